//! What loading works out once, and a world shares with its twin.

use std::sync::Arc;

use worldscript_bytecode::{FieldId, Limit, Limits, PatchTable, Program, Settings, Slew, TextId};
use worldscript_lanes::{Footprint, Machine, PlanError, Schedule, release_freed_memory};
use worldscript_stdlib::{Automatic, Gauge};

use crate::analysis::Analysis;
use crate::key::{Key, OfDeviation, Total, Vars};
use crate::lower::{Context, Driver, FirstJobs, Planning, Unit, Updating, Workspace};
use crate::profile::Purposes;
use crate::simulation::PatchBuffers;
use crate::{LoadError, Options, census, host};

pub(crate) struct Executable {
    pub program: Arc<Program>,
    pub analysis: Analysis,
    pub seed: u64,
    pub limits: Limits,
    pub vars: Vars,
    pub footprint: Footprint,
    pub cells: CellMap,
    /// Whether planning may use a second thread.
    is_helped: bool,
    first_jobs: FirstJobs,
}

/// The cells that a simulation reads or writes on every Tick.
#[derive(Default)]
pub(crate) struct CellMap {
    pub gauges: Vec<(Gauge, usize)>,
    pub automatic: Vec<(Automatic, usize)>,
    pub scores: Vec<(TextId, usize)>,
    /// By [`Total`], if the program declares a deviation.
    pub totals: Option<[usize; 3]>,
    /// By deviation.
    pub records: Vec<RecordCells>,
    /// The instances of the fields that have a `Δmax` and that some rule could modify.
    pub modifiable: u64,
    /// The fields whose initial values have a formula.
    pub initialised: Vec<FieldId>,
}

/// The cells of a deviation's first instance.
pub(crate) struct RecordCells {
    pub intensity: usize,
    /// The two whose sum is the Tick on which it opened.
    pub opened: [usize; 2],
}

/// A Tick's jobs, before they have memory.
struct Draft {
    schedule: Schedule,
    vars: Vars,
    first_jobs: FirstJobs,
}

impl Draft {
    fn new(cx: Context, is_helped: bool, purposes: Option<&mut Purposes>) -> Result<Self, PlanError> {
        let mut workspace = Workspace::default();
        let mut driver = Driver::new(cx, &mut workspace, Planning::new(cx, is_helped, purposes));
        driver.tick();
        let (planner, vars, first_jobs) = driver.sink.finish();
        drop(workspace);
        Ok(Self { schedule: planner.close()?, vars, first_jobs })
    }
}

fn load_error(error: PlanError, footprint: Footprint) -> LoadError {
    match error {
        PlanError::OutOfMemory => LoadError::OutOfMemory { needed: footprint.bytes },
        PlanError::Unsound(cause) => LoadError::Internal(cause),
    }
}

/// From this many units on, planning repays a second thread, and frees enough memory to matter.
const MANY_UNITS: usize = 20_000;

fn is_helped(program: &Program, options: &Options) -> bool {
    options.threads != 1 && (Unit::count(program) >= MANY_UNITS || options.parallel_from == 0)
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
) -> Result<(Analysis, Draft, Footprint), LoadError> {
    let (limits, headcount) = (&options.limits, census::headcount(program, &options.census, &options.limits)?);
    let mut analysis = Analysis::new(program, headcount, &options.traced);
    let count = |field| analysis.count(program.scope(field));
    if let Some((&field, &instance)) = analysis.picked.iter().filter(|&(&field, &row)| row >= count(field)).min() {
        let place = program.place_name(field, Some(instance)).to_string();
        return Err(LoadError::NoSuchInstance { place, count: count(field) });
    }
    let draft = Draft::new(Context { program, patches, analysis: &analysis }, is_helped(program, options), None);
    let draft = draft.map_err(|error| load_error(error, Footprint::default()))?;
    analysis.modifiers.forget_amounts();
    let Footprint { work, bytes } = draft.schedule.footprint(&analysis.headcount);
    // `ReadingLog` has a bit for each cell.
    let bytes = bytes.saturating_add(bytes / 32 + census::hierarchy_bytes(program, &analysis.headcount));
    let footprint = crate::evolve::footprint(program, Footprint { work, bytes });
    limits.check(Limit::Budget, footprint.work)?;
    // Cells are numbered with 32 bits, whatever the limit says.
    let addressable = Limits { memory: limits.memory.min(u64::from(u32::MAX - 1) * 4), ..*limits };
    addressable.check(Limit::Memory, footprint.bytes)?;
    Ok((analysis, draft, footprint))
}

/// What a world would take, or why its limits would refuse it, without making it.
pub fn measure(program: &Program, options: &Options) -> Result<Footprint, LoadError> {
    admit(program, &PatchTable::default(), options).map(|(.., footprint)| footprint)
}

impl Executable {
    pub fn new(program: Arc<Program>, patches: &PatchTable, options: &Options) -> Result<(Self, Machine), LoadError> {
        let (analysis, Draft { schedule, vars, first_jobs }, footprint) = admit(&program, patches, options)?;
        if !host::has_room_for(footprint.bytes) {
            return Err(LoadError::OutOfMemory { needed: footprint.bytes });
        }
        let Options { seed, limits, .. } = *options;
        let count = |field| analysis.count(program.scope(field));
        let fields = (0..program.fields.len() as u32).map(FieldId);
        let modifiable = fields
            .filter(|&field| program.field(field).slew != Slew::Instant)
            .map(|field| {
                analysis.modified_instances(&program, field).map_or(count(field).into(), |few| few.len() as u64)
            })
            .sum();
        let machine = schedule.finish(census::hierarchy(&program, &options.census, &analysis.headcount));
        let machine = machine.map_err(|error| load_error(error, footprint))?;
        tidy_up(&program);
        let is_helped = is_helped(&program, options);
        let cell = |var: u32| machine.place(var).expect("the world's variables have cells");
        let totals = [Total::Load, Total::Intensity, Total::HighestLevel].map(|total| vars.id(Key::Total(total)));
        let record = |deviation: u32| {
            let of = |part| cell(vars.id(Key::Deviation(deviation.into(), part)).expect("every deviation has it"));
            RecordCells { intensity: of(OfDeviation::Intensity), opened: [0, 1].map(OfDeviation::Opened).map(of) }
        };
        let mut cells = CellMap {
            modifiable,
            initialised: program.initial_formulas().map(|(field, _)| field).collect(),
            records: (0..program.deviations.len() as u32).map(record).collect(),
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
        Ok((Self { program, analysis, seed, limits, vars, footprint, cells, is_helped, first_jobs }, machine))
    }

    /// The first cell of a variable, if the program needs it and it outlives a register.
    #[inline]
    pub fn cell(&self, machine: &Machine, key: Key) -> Option<usize> {
        machine.place(self.vars.id(key)?)
    }

    #[inline]
    /// Whether this reading of a field stands for none.
    pub fn is_sentinel(&self, field: FieldId, reading: f64) -> bool {
        let is_it = |&sentinel: &f64| self.program.precision.round(sentinel) == self.program.precision.round(reading);
        self.analysis.traits.of(field).has_sentinels
            && self.program.intake(field).is_some_and(|it| it.missing.iter().any(is_it))
    }

    pub fn context<'a>(&'a self, patches: &'a PatchTable) -> Context<'a> {
        Context { program: &self.program, patches, analysis: &self.analysis }
    }

    /// What each job of the machine is for.
    pub fn purposes(&self, patches: &PatchTable) -> Purposes {
        let mut purposes = Purposes::new();
        Draft::new(self.context(patches), self.is_helped, Some(&mut purposes)).expect("it has been planned before");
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
