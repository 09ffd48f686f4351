//! A running program.

use std::sync::{Arc, OnceLock};

use worldscript_bytecode::{
    CausalGraph, Evolution, FieldId, ImageError, Instances, Limits, Members, PatchError, PatchTable, Program, Readable,
    RuleId, Scope, Slot, StateId,
};
use worldscript_lanes::{Footprint, Runner, Vectors};
use worldscript_stdlib::{Setting, Stamp};

use crate::analysis::Intake;
use crate::evolve::{Evolver, Host};
use crate::executable::Executable;
use crate::key::{Key, OfEvent, OfField, OfTrack};
use crate::readings::Reading;
use crate::sampler::Sampler;
use crate::simulation::{PatchBuffers, Simulation};
use crate::snapshot::InstanceTable;
use crate::{Census, EdgeList, FeedError, LoadError, Values, flag, network};

#[derive(Clone, Debug)]
pub struct Options {
    pub seed: u64,
    /// The seconds of a Tick in a new world whose program has durations, in place of the source's.
    pub tick: Option<f64>,
    /// 0 for as many as there are cores.
    pub threads: usize,
    /// The work, as a [`Footprint`] counts it, from which a stage of a Tick is shared among threads.
    pub parallel_from: u64,
    /// From this many small populations on, they share their batches.
    pub unroll_from: usize,
    /// From this many gathers on, a stage reads replicas of its cells while few of those change.
    pub replicate_from: usize,
    pub vectors: Vectors,
    pub census: Vec<Census>,
    /// For the populations that are networks.
    pub edges: Vec<(StateId, Arc<EdgeList>)>,
    pub allow_rule_evolution: bool,
    pub limits: Limits,
    /// What keeps its intermediate results, so that it can be explained.
    pub traced: Vec<Subject>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Rule(RuleId),
    Field(FieldId),
}

impl Subject {
    pub fn scope(self, program: &Program) -> Scope {
        match self {
            Self::Rule(rule) => program.rule(rule).shape.scope,
            Self::Field(field) => program.scope(field),
        }
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            seed: 0,
            tick: None,
            threads: 0,
            parallel_from: Runner::PARALLEL_FROM,
            unroll_from: 8,
            replicate_from: Runner::REPLICATE_FROM,
            vectors: Vectors::default(),
            census: Vec::new(),
            edges: Vec::new(),
            allow_rule_evolution: false,
            limits: Limits::default(),
            traced: Vec::new(),
        }
    }
}

impl Options {
    fn runner(&self) -> Runner {
        let mut runner = Runner::new(self.vectors, self.threads, self.parallel_from);
        runner.replicate_from = self.replicate_from;
        runner
    }
}

pub struct World {
    pub(crate) executable: Arc<Executable>,
    pub(crate) live: Simulation,
    pub(crate) evolver: Option<Box<Evolver>>,
    pub(crate) runner: Runner,
    pub(crate) buffers: PatchBuffers,
    /// For the next Tick.
    pub(crate) readings: Vec<Reading>,
    sampler: Sampler,
    pub(crate) instances: Instances,
    pub(crate) tables: Arc<[InstanceTable]>,
    /// Whether the last Tick ran here, and not before a snapshot.
    pub(crate) has_ticked: bool,
    graph: OnceLock<CausalGraph>,
}

/// A program with its durations counted for the Tick that it has under these patches.
pub(crate) fn for_its_tick(
    program: Arc<Program>,
    patches: &PatchTable,
    limits: &Limits,
) -> Result<Arc<Program>, LoadError> {
    let seconds = patches.setting(&program, Setting::TickSeconds);
    program.for_tick(seconds, limits).map_err(|error| match error {
        ImageError::Duration(excess) => LoadError::Duration(excess),
        ImageError::Limit { excess, .. } => LoadError::Limit(excess),
        ImageError::File(_) | ImageError::Invalid { .. } => {
            LoadError::Internal("the durations of an image contradict each other")
        }
    })
}

impl World {
    pub fn new(program: Arc<Program>, options: Options) -> Result<Self, LoadError> {
        let mut patches = PatchTable::default();
        if let Some(seconds) = options.tick.filter(|_| program.has_durations()) {
            // A length that is out of bounds is refused when it comes as a patch.
            let _ = patches.apply(&program, &[(Slot::Setting(Setting::TickSeconds), seconds)]);
        }
        let edges = options.edges.clone();
        let world = Self::with_patches(program, options, patches)?;
        world.check_edges(&edges)?;
        Ok(world)
    }

    /// A world that starts with these patches, which must be of this program.
    pub(crate) fn with_patches(
        program: Arc<Program>,
        mut options: Options,
        patches: PatchTable,
    ) -> Result<Self, LoadError> {
        if !options.allow_rule_evolution && program.evolutions.iter().any(Evolution::switches_rules) {
            return Err(LoadError::RuleEvolution);
        }
        let program = for_its_tick(program, &patches, &options.limits)?;
        let (executable, mut machine) = Executable::new(program, &patches, &options)?;
        let mut instances = Instances::declared(&executable.program);
        for Census { state, count, ids, .. } in options.census.iter_mut().rev() {
            let declared = executable.program.states[state.index()].population.expect("it has been checked");
            let listed = ids.take().map(|ids| Members { count: *count, ids: Some(Arc::new(ids.into())) });
            instances.replace(*state, listed.unwrap_or_else(|| Members::numbered(declared, *count)));
        }
        network::connect(&executable, &mut machine, &instances)?;
        let mut live = Simulation::new(&executable, machine, patches, (&instances, &options.census));
        let runner = options.runner();
        let tables =
            options.census.into_iter().filter_map(|census| InstanceTable::new(&executable.program, &instances, census));
        let (tables, evolver) = (tables.collect(), Evolver::if_needed(&executable, &mut live));
        Ok(Self { evolver, tables, ..Self::of(Arc::new(executable), live, instances, runner) })
    }

    /// A world that goes on from here, and shares its plan. Of the options only those for threads and vectors count.
    pub fn duplicate(&self, options: &Options) -> Self {
        let plain = Self::of(self.executable.clone(), self.live.clone(), self.instances.clone(), options.runner());
        let (evolver, readings, tables) = (self.evolver.clone(), self.readings.clone(), self.tables.clone());
        Self { evolver, readings, tables, has_ticked: self.has_ticked, ..plain }
    }

    /// One that does not evolve.
    pub(crate) fn of(executable: Arc<Executable>, live: Simulation, instances: Instances, runner: Runner) -> Self {
        let (evolver, buffers, readings, sampler, tables, graph) = Default::default();
        Self {
            executable,
            live,
            evolver,
            runner,
            buffers,
            readings,
            sampler,
            instances,
            tables,
            has_ticked: false,
            graph,
        }
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.executable.program
    }

    pub fn seed(&self) -> u64 {
        self.executable.seed
    }

    /// The work of a Tick at its worst, and the memory for it.
    pub fn footprint(&self) -> Footprint {
        self.executable.footprint
    }

    /// How many Ticks have run.
    pub fn tick(&self) -> u64 {
        self.live.health.tick
    }

    #[inline]
    pub fn count(&self, scope: Scope) -> u32 {
        self.instances.of(scope).count
    }

    pub fn instances(&self) -> &Instances {
        &self.instances
    }

    /// The id that a census gave an instance.
    #[inline]
    pub fn instance_id(&self, state: StateId, instance: u32) -> Option<&str> {
        self.instances.of(Some(state)).id(instance)
    }

    #[inline]
    pub(crate) fn check_instance(&self, state: StateId, instance: u32) -> Result<(), FeedError> {
        match self.count(Some(state)) {
            count if instance < count => Ok(()),
            count => Err(FeedError::NoSuchInstance { state: self.program().state_name(state).into(), instance, count }),
        }
    }

    /// Gives the next Tick a reading, on the field's own scale. NaN stands for one that was unreadable.
    /// One that the field declares `缺失值` is no reading.
    #[inline(always)]
    pub fn feed(&mut self, field: FieldId, instance: u32, value: f64) -> Result<(), FeedError> {
        if self.executable.analysis.traits.of(field).intake == Intake::Refusal {
            return Err(FeedError::Derived(self.program().field_name(field).to_string()));
        }
        if self.executable.analysis.traits.of(field).scope.is_some() || instance > 0 {
            self.check_instance(self.program().field(field).state, instance)?;
        }
        if !self.executable.is_sentinel(field, value) {
            self.readings.push(Reading { field, instance, value: self.program().precision.round(value) });
        }
        Ok(())
    }

    /// For how many of its instances a field has taken a reading.
    pub fn count_fed(&self, field: FieldId) -> u32 {
        self.live.log.count_seen(self.live.cells_of(&self.executable, field, OfField::Value))
    }

    pub fn is_fed(&self, field: FieldId, instance: u32) -> bool {
        self.live.log.has_seen(self.live.cells_of(&self.executable, field, OfField::Value).start + instance as usize)
    }

    /// The field and instance of each reading that waits for the next Tick.
    pub fn pending(&self) -> impl Iterator<Item = (FieldId, u32)> {
        self.readings.iter().map(|reading| (reading.field, reading.instance))
    }

    /// Every field and instance that has taken a reading.
    pub fn fed(&self) -> impl Iterator<Item = (FieldId, u32)> {
        (0..self.program().fields.len() as u32).map(FieldId).flat_map(|field| {
            let cells = self.live.cells_of(&self.executable, field, OfField::Value).zip(0..);
            cells.filter(|&(cell, _)| self.live.log.has_seen(cell)).map(move |(_, instance)| (field, instance))
        })
    }

    /// Changes numbers from the next Tick on: all of them, or with an error none.
    pub fn patch(&mut self, entries: &[(Slot, f64)]) -> Result<(), PatchError> {
        self.repatch(&[], entries)
    }

    /// The same, after forgetting some patches. Those slots follow the source and the settings again.
    pub fn repatch(&mut self, forgotten: &[Slot], entries: &[(Slot, f64)]) -> Result<(), PatchError> {
        if self.new_tick_length(forgotten, entries).is_some() {
            return Err(PatchError::TickLength);
        }
        // Initial values may read a parameter.
        self.turn_over();
        let Self { executable, live, buffers, instances, .. } = self;
        live.repatch(executable, buffers, forgotten, entries)?;
        if let Some(evolver) = &mut self.evolver {
            evolver.patched(&mut Host { executable, live, buffers, instances }, forgotten, entries);
        }
        Ok(())
    }

    /// The length that a patch would give the Tick of a program with durations, if that is not what it has.
    pub fn new_tick_length(&self, forgotten: &[Slot], entries: &[(Slot, f64)]) -> Option<f64> {
        const TICK: Slot = Slot::Setting(Setting::TickSeconds);
        let given = entries.iter().rfind(|entry| entry.0 == TICK).map(|entry| entry.1);
        let wanted = given.or_else(|| forgotten.contains(&TICK).then(|| self.program().setting(Setting::TickSeconds)));
        wanted.filter(|&seconds| seconds != self.setting(Setting::TickSeconds) && self.program().has_durations())
    }

    /// Says when the next Tick starts. Later ones follow it by their length.
    pub fn set_time(&mut self, start: Stamp) {
        self.change(|simulation, _| simulation.health.next_time = Some(start));
    }

    /// When the last Tick started, if the world has a time.
    pub fn time(&self) -> Option<Stamp> {
        self.live.health.time
    }

    /// As the program says, with no search through its code.
    pub fn reads_calendar(&self) -> bool {
        self.executable.reads_calendar
    }

    /// Whether the next Tick would read a calendar that it does not have. It would then record a bad input.
    #[inline]
    pub fn lacks_time(&self) -> bool {
        let health = &self.live.health;
        self.executable.reads_calendar && health.next_time.or(health.time).or(self.program().start).is_none()
    }

    pub fn setting(&self, setting: Setting) -> f64 {
        self.patches().setting(self.program(), setting)
    }

    pub fn patches(&self) -> &PatchTable {
        &self.live.patches
    }

    /// Leaves one reading for each instance of a field that combines them.
    pub(crate) fn sample(&mut self) {
        if self.executable.program.intakes.is_empty() {
            return;
        }
        self.sampler.absorb(&self.executable.program, &mut self.readings, |it| (it.field, it.instance, it.value));
        let combined = self.sampler.drain(&self.executable.program);
        self.readings.extend(combined.map(|(field, instance, value)| Reading { field, instance, value }));
    }

    /// Runs one Tick.
    pub fn step(&mut self) {
        self.turn_over();
        self.sample();
        let Self { executable, live, buffers, instances, runner, readings, .. } = self;
        match &mut self.evolver {
            Some(evolver) => evolver.step(&mut Host { executable, live, buffers, instances }, runner, readings),
            None => live.tick(executable, runner, readings),
        }
        self.readings.clear();
        self.has_ticked = true;
    }

    /// Whether stability has been under `崩溃阈值` for 50 Ticks in a row.
    pub fn collapsed(&self) -> bool {
        self.live.health.has_collapsed()
    }

    /// How many rules fired on the last Tick, each counted once for each instance.
    pub fn fired(&self) -> u64 {
        self.live.machine.count(flag::FIRED)
    }

    /// The share of its work that the last Tick skipped, because the inputs were as on the Tick before.
    pub fn skipped(&self) -> f64 {
        self.live.machine.skipped()
    }

    /// Each rule that fired on the last Tick, or whose `否则` did, at least once.
    pub fn fired_rules(&self, mut visit: impl FnMut(RuleId)) {
        let mut last = None;
        for (rule, _) in [flag::FIRED, flag::OTHERWISE].into_iter().flat_map(|flag| self.live.machine.raised(flag)) {
            if last.replace(rule) != Some(rule) {
                visit(RuleId(rule));
            }
        }
    }

    /// A value at the end of the last Tick: NaN if it waits, and `None` if there is no such instance.
    #[inline]
    pub fn read(&self, readable: Readable) -> Option<f64> {
        let program = self.program();
        let (key, scope, instance) = match readable {
            Readable::Gauge(gauge) => return Some(self.live.health.gauge(gauge)),
            Readable::Parameter(parameter) => return Some(self.patches().value(program, Slot::Parameter(parameter))),
            Readable::Field(field, instance) => {
                let values = self.column(field);
                return ((instance as usize) < values.len()).then(|| values.get(instance as usize));
            }
            Readable::Event(event, instance) => {
                (Key::Event(event, OfEvent::Strength), program.events[event.index()].scope, instance)
            }
            Readable::Trend(track, projection, instance) => {
                let field = program.tracks[track.index()].field;
                if self.read(Readable::Field(field, instance))?.is_nan() {
                    return Some(f64::NAN);
                }
                let scope = program.scope(field);
                (Key::Track(track, OfTrack::Projection(projection)), scope, instance)
            }
        };
        (instance < self.count(scope)).then(|| self.get(key, instance))
    }

    #[inline(always)]
    pub fn column(&self, field: FieldId) -> Values<'_> {
        self.live.values(&self.executable, field, self.has_ticked)
    }

    /// A variable of the live simulation; 0 if the program does not need it.
    pub(crate) fn get(&self, key: Key, instance: u32) -> f64 {
        self.live.get(&self.executable, key, instance).unwrap_or(0.0)
    }

    pub(crate) fn graph(&self) -> &CausalGraph {
        self.graph.get_or_init(|| CausalGraph::new(self.program()))
    }
}
