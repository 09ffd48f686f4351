//! What loading works out once, and a world shares with its twin.

use std::collections::BTreeMap;
use std::sync::Arc;

use worldscript_bytecode::{FieldId, Limit, Limits, PatchTable, Program, Settings, Slew, StateId, TextId};
use worldscript_lanes::{
    COPIES, Flag, Footprint, Hierarchy, Machine, PlanError, Planner, Schedule, prefetch, release_freed_memory,
};
use worldscript_stdlib::{Automatic, Gauge, Threads, Zone};

use crate::analysis::Analysis;
use crate::evolve::Pace;
use crate::key::{Key, OfDeviation, OfField, Total, Vars};
use crate::lower::{Context, Driver, FirstJobs, Readers, Unit, Updating, Workspace, goal_part, plan};
use crate::profile::Purposes;
use crate::simulation::PatchBuffers;
use crate::{EdgeList, LoadError, Options, census, flag, host};

pub(crate) struct Executable {
    pub program: Arc<Program>,
    pub analysis: Analysis,
    pub seed: u64,
    pub limits: Limits,
    pub zone: Option<Zone>,
    pub reads_calendar: bool,
    /// Of two lists for one population, the first counts.
    edges: Vec<(StateId, Arc<EdgeList>)>,
    pub vars: Vars,
    pub footprint: Footprint,
    pub pace: Pace,
    pub cells: CellMap,
    pub readers: Readers,
    /// For planning.
    threads: Threads,
    first_jobs: FirstJobs,
}

const NO_CELL: u32 = u32::MAX;

/// The cells that a simulation reads or writes on every Tick.
#[derive(Default)]
pub(crate) struct CellMap {
    /// By field: the first cells of its value, its goal, and whether it is ready; else [`NO_CELL`].
    fields: Vec<[u32; 3]>,
    /// Those of [`flag::DETECTORS`] that some job can raise.
    pub detectors: Vec<(Flag, Automatic)>,
    pub gauges: Vec<(Gauge, usize)>,
    pub automatic: Vec<(Automatic, usize)>,
    pub scores: Vec<(TextId, usize)>,
    /// By [`Total`], if the program declares a deviation.
    pub totals: Option<[usize; 3]>,
    /// By deviation: the two cells of its first instance whose sum is the Tick on which it opened.
    pub opened: Vec<[usize; 2]>,
    /// The instances of the fields that have a `Δmax` and that some rule could modify.
    pub modifiable: u64,
    /// Open populations are left out of that. This is how many such fields each of them has.
    pub open_modifiable: Vec<(StateId, u64)>,
    /// The fields whose initial values have a formula.
    pub initialised: Vec<FieldId>,
    /// By field, if any has its age read: the first cell of that.
    pub ages: Vec<Option<u32>>,
}

impl CellMap {
    #[inline]
    pub fn prefetch(&self, field: FieldId) {
        prefetch(self.fields.as_ptr().wrapping_add(field.index()));
    }

    /// The cells of an instance, which every field has.
    #[inline(always)]
    pub fn value_and_goal(&self, field: FieldId, instance: u32) -> [usize; 2] {
        let [value, goal, _] = self.fields[field.index()];
        [value as usize + instance as usize, goal as usize + instance as usize]
    }
}

/// A Tick's jobs, before they have memory.
struct Draft {
    schedule: Schedule,
    vars: Vars,
    first_jobs: FirstJobs,
}

impl Draft {
    fn new(cx: Context, threads: Threads, purposes: Option<&mut Purposes>) -> Result<Self, PlanError> {
        let planner = Planner::new(cx.program.precision, Unit::count(cx.program));
        let planner = if cx.is_for_copies { planner.for_copies() } else { planner };
        let (planner, vars, first_jobs) = plan(cx, planner, threads, purposes);
        Ok(Self { schedule: planner.close()?, vars, first_jobs })
    }
}

fn load_error(error: PlanError, footprint: Footprint) -> LoadError {
    match error {
        PlanError::OutOfMemory => LoadError::OutOfMemory { needed: footprint.bytes },
        PlanError::Unsound(cause) => LoadError::Internal(cause),
    }
}

/// From this many units on, planning repays more threads, and frees enough memory to matter.
const MANY_UNITS: usize = 20_000;

fn threads(program: &Program, options: &Options) -> Threads {
    Threads::if_worth(Unit::count(program) >= MANY_UNITS || options.parallel_from == 0, options.threads)
}

/// The jobs of a world with no populations, for so many copies of it.
fn schedule_copies(cx: Context, threads: Threads, count: usize) -> Option<(Schedule, Hierarchy)> {
    let cx = Context { is_for_copies: true, ..cx };
    let (draft, mut copies) = (Draft::new(cx, threads, None).ok()?, Hierarchy::default());
    copies.declare(COPIES, count.try_into().ok()?, None, Vec::new());
    Some((draft.schedule, copies))
}

fn tidy_up(program: &Program) {
    if Unit::count(program) >= MANY_UNITS {
        release_freed_memory();
    }
}

/// Plans a world and refuses it if it is over its limits, all before any memory is taken for its instances.
fn admit(
    program: &Program,
    patches: &PatchTable,
    options: &Options,
) -> Result<(Analysis, Draft, Pace, Footprint), LoadError> {
    let (limits, headcount) = (&options.limits, census::headcount(program, &options.census, &options.limits)?);
    let threads = threads(program, options);
    let mut analysis = Analysis::new(program, headcount, options, threads);
    let count = |field| analysis.count(program.scope(field));
    if let Some(&(field, instance)) = analysis.picked.iter().find(|&&(field, row)| row >= count(field)) {
        let place = program.place_name(field, Some(instance)).to_string();
        return Err(LoadError::NoSuchInstance { place, count: count(field) });
    }
    tidy_up(program);
    let draft = Draft::new(Context::new(program, patches, &analysis), threads, None);
    let draft = draft.map_err(|error| load_error(error, Footprint::default()))?;
    let Footprint { work, bytes } = draft.schedule.footprint(&analysis.headcount);
    // `ReadingLog` has a bit for each cell.
    let bytes = bytes.saturating_add(bytes / 32 + census::hierarchy_bytes(program, &analysis.headcount));
    let fields = (0..program.fields.len() as u32).map(FieldId);
    let inputs =
        || fields.filter(|&field| !program.field(field).role.refuses_readings()).map(|it| u64::from(count(it))).sum();
    let as_lanes = |count| {
        let (schedule, copies) = schedule_copies(Context::new(program, patches, &analysis), threads, count)?;
        Some(schedule.footprint(&copies))
    };
    let pace = Pace::new(program, Footprint { work, bytes }, inputs, as_lanes, limits);
    analysis.modifiers.forget_amounts();
    analysis.families.forget_members();
    tidy_up(program);
    let footprint = crate::evolve::footprint(program, Footprint { work, bytes }, &pace);
    limits.check(Limit::Budget, footprint.work)?;
    // Cells are numbered with 32 bits, whatever the limit says.
    let addressable = Limits { memory: limits.memory.min(u64::from(u32::MAX - 1) * 4), ..*limits };
    addressable.check(Limit::Memory, footprint.bytes)?;
    Ok((analysis, draft, pace, footprint))
}

/// What a world would take, or why its limits would refuse it, without making it.
pub fn measure(program: &Program, options: &Options) -> Result<Footprint, LoadError> {
    admit(program, &PatchTable::default(), options).map(|(.., footprint)| footprint)
}

impl Executable {
    pub fn new(program: Arc<Program>, patches: &PatchTable, options: &Options) -> Result<(Self, Machine), LoadError> {
        let (analysis, Draft { schedule, vars, first_jobs }, pace, footprint) = admit(&program, patches, options)?;
        if !host::has_room_for(footprint.bytes) {
            return Err(LoadError::OutOfMemory { needed: footprint.bytes });
        }
        let Options { seed, limits, .. } = *options;
        let count = |field| analysis.count(program.scope(field));
        let fields = (0..program.fields.len() as u32).map(FieldId);
        let (mut modifiable, mut open_modifiable) = (0, BTreeMap::new());
        for field in fields.filter(|&field| program.field(field).slew != Slew::Instant) {
            let scope = program.scope(field);
            match (analysis.modified_instances(&program, field), scope.zip(program.ceiling(scope))) {
                (Some(few), _) => modifiable += few.len() as u64,
                (None, Some((state, _))) => *open_modifiable.entry(state).or_default() += 1,
                (None, None) => modifiable += u64::from(count(field)),
            }
        }
        let machine = schedule.finish(census::hierarchy(&program, &options.census, &analysis.headcount));
        let machine = machine.map_err(|error| load_error(error, footprint))?;
        tidy_up(&program);
        let threads = threads(&program, options);
        let cell = |var: u32| machine.place(var).expect("the world's variables have cells");
        let totals = [Total::Load, Total::Intensity, Total::HighestLevel].map(|total| vars.id(Key::Total(total)));
        let opened = |deviation: u32| {
            let of = |part| cell(vars.id(Key::Deviation(deviation.into(), part)).expect("every deviation has it"));
            [0, 1].map(OfDeviation::Opened).map(of)
        };
        let of_field = |field| {
            let place = |part| machine.place(vars.id(Key::Field(FieldId(field), part))?);
            let ready = analysis.waiting.may_wait(FieldId(field)) || program.field(FieldId(field)).role.is_computed();
            let goal = goal_part(&program, FieldId(field));
            [place(OfField::Value), place(goal), ready.then(|| place(OfField::Ready)).flatten()]
                .map(|cell| cell.map_or(NO_CELL, |cell| cell as u32))
        };
        let age = |field| vars.id(Key::Field(FieldId(field), OfField::Age)).map(|var| cell(var) as u32);
        let mut cells = CellMap {
            ages: (0..program.fields.len() as u32).take_while(|_| !analysis.aged.is_empty()).map(age).collect(),
            fields: (0..program.fields.len() as u32).map(of_field).collect(),
            detectors: flag::DETECTORS.into_iter().filter(|&(flag, _)| machine.has(flag)).collect(),
            modifiable,
            open_modifiable: open_modifiable.into_iter().collect(),
            initialised: program.initial_formulas().map(|(field, _)| field).collect(),
            opened: (0..program.deviations.len() as u32).map(opened).collect(),
            totals: totals[0].map(|_| totals.map(|var| var.map_or(0, cell))),
            ..CellMap::default()
        };
        for (key, var) in vars.without_subjects() {
            match key {
                Key::Gauge(gauge) => cells.gauges.push((gauge, cell(var))),
                Key::Automatic(kind) => cells.automatic.push((kind, cell(var))),
                Key::Score(name) => cells.scores.push((name, cell(var))),
                _ => {}
            }
        }
        let (zone, reads_calendar) = (program.zone(), program.reads_calendar());
        let readers = Readers::new(Context::new(&program, patches, &analysis));
        Ok((
            Self {
                program,
                analysis,
                seed,
                limits,
                zone,
                reads_calendar,
                edges: options.edges.clone(),
                vars,
                footprint,
                pace,
                cells,
                readers,
                threads,
                first_jobs,
            },
            machine,
        ))
    }

    /// The first cell of a variable, if the program needs it and it outlives a register.
    #[inline(always)]
    pub fn cell(&self, machine: &Machine, key: Key) -> Option<usize> {
        let of = |field: FieldId, part: usize| {
            Some(self.cells.fields[field.index()][part]).filter(|&cell| cell != NO_CELL).map(|cell| cell as usize)
        };
        match key {
            Key::Field(field, OfField::Value) => of(field, 0),
            Key::Field(field, OfField::Goal) => of(field, 1),
            Key::Field(field, OfField::Ready) => of(field, 2),
            _ => machine.place(self.vars.id(key)?),
        }
    }

    pub fn edges_of(&self, state: StateId) -> Option<&Arc<EdgeList>> {
        self.edges.iter().find(|given| given.0 == state).map(|(_, edges)| edges)
    }

    /// Whether this reading of a field stands for none.
    #[inline]
    pub fn is_sentinel(&self, field: FieldId, reading: f64) -> bool {
        let is_it = |&sentinel: &f64| self.program.precision.round(sentinel) == self.program.precision.round(reading);
        self.analysis.traits.of(field).has_sentinels
            && self.program.intake(field).is_some_and(|it| it.missing.iter().any(is_it))
    }

    pub fn context<'a>(&'a self, patches: &'a PatchTable) -> Context<'a> {
        Context::new(&self.program, patches, &self.analysis)
    }

    /// A machine for so many copies of a world with no populations, if the limits and the host have room for it.
    pub fn plan_copies(&self, patches: &PatchTable, count: usize) -> Option<Machine> {
        let (schedule, copies) = schedule_copies(self.context(patches), self.threads, count)?;
        let bytes = schedule.footprint(&copies).bytes;
        let fits = bytes <= self.limits.memory.min(u32::MAX.into()) && host::has_room_for(bytes);
        fits.then(|| schedule.finish(copies).ok())?
    }

    /// What each job of the machine is for.
    pub fn purposes(&self, patches: &PatchTable) -> Purposes {
        let mut purposes = Purposes::new();
        Draft::new(self.context(patches), self.threads, Some(&mut purposes)).expect("it has been planned before");
        purposes
    }

    /// Stores the numbers that `patches` give the jobs of the units in the buffers.
    pub fn update(
        &self,
        machine: &mut Machine,
        patches: &PatchTable,
        PatchBuffers { workspace, units }: &mut PatchBuffers,
    ) {
        Driver::new(self.context(patches), workspace, self.updating(machine)).units(units.iter().copied(), false);
        machine.commit_numbers();
    }

    /// The same for the units that follow a setting which was not so `before`.
    pub fn follow_settings(&self, machine: &mut Machine, patches: &PatchTable, before: &Settings) {
        let (cx, former, mut workspace) = (self.context(patches), patches.under(*before), Workspace::default());
        let mut driver = Driver::new(cx, &mut workspace, self.updating(machine)).differing_from(&former);
        driver.units(Unit::following(cx, before), true);
        machine.commit_numbers();
        tidy_up(&self.program);
    }

    fn updating<'a>(&'a self, machine: &'a mut Machine) -> Updating<'a> {
        Updating { program: &self.program, machine, first_jobs: &self.first_jobs }
    }
}
