//! What loading works out once, and a world shares with its twin.

use std::sync::Arc;

use worldscript_bytecode::{FieldId, Limit, Limits, PatchTable, Program, Settings, TextId};
use worldscript_lanes::{Footprint, Job, Kinship, Machine, Planner, Schedule, release_freed_memory};
use worldscript_stdlib::{Automatic, Gauge};

use crate::course::Workbench;
use crate::key::{Key, OfDeviation, Total, Vars, population};
use crate::lower::{FirstJobs, Lowering, Noted, Stencils, Target, Unit};
use crate::profile::Roster;
use crate::survey::{Families, Survey};
use crate::{LoadError, Options, Subject, census};

pub(crate) struct Blueprint {
    pub program: Arc<Program>,
    pub survey: Survey,
    pub seed: u64,
    pub limits: Limits,
    pub traced: Vec<Subject>,
    pub vars: Vars,
    pub footprint: Footprint,
    pub wiring: Wiring,
    /// Whether planning may use a second thread.
    is_helped: bool,
    first_jobs: FirstJobs,
}

/// The cells that a course reads or writes on every Tick.
#[derive(Default)]
pub(crate) struct Wiring {
    /// With which of the value's halves each takes.
    pub gauges: Vec<(Gauge, usize, usize)>,
    pub automatic: Vec<(Automatic, usize)>,
    pub scores: Vec<(TextId, usize)>,
    /// By [`Total`], if the program declares a deviation.
    pub totals: Option<[usize; 3]>,
    /// By deviation.
    pub records: Vec<RecordCells>,
    /// The instances of the fields that some rule could modify.
    pub modifiable: u64,
}

/// The cells of a deviation's first instance.
pub(crate) struct RecordCells {
    pub intensity: usize,
    /// The halves of the Tick on which it opened.
    pub opened: [usize; 2],
}

/// A Tick's jobs, before they have memory.
struct Draft {
    schedule: Schedule,
    vars: Vars,
    first_jobs: FirstJobs,
}

fn draft(
    program: &Program,
    patches: &PatchTable,
    survey: &Survey,
    traced: &[Subject],
    kinship: &Kinship,
    is_helped: bool,
    roster: Option<&mut Roster>,
) -> Draft {
    let mut planner = Planner::new(Unit::count(program), is_helped);
    let mut vars = Vars::new(program, survey, &mut planner);
    let mut first_jobs = Noted::new(program);
    let target = Target::Plan { planner: &mut planner, vars: &mut vars, first_jobs: &mut first_jobs, kinship, roster };
    Lowering::new(program, patches, (survey, &Families::new(program, survey)), traced, target, &mut Job::default())
        .with_stencils(&mut Stencils::default())
        .tick();
    let first_jobs = FirstJobs::new(first_jobs);
    Draft { schedule: planner.close(), vars, first_jobs }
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
) -> Result<(Survey, Kinship, Draft, Footprint), LoadError> {
    let (limits, headcount) = (&options.limits, census::headcount(program, &options.census, &options.limits)?);
    let mut survey = Survey::new(program);
    options.traced.iter().for_each(|&subject| survey.trace(subject));
    let count = |field| headcount.count(population(program.scope(field)));
    if let Some((&field, &instance)) = survey.picked.iter().filter(|&(&field, &row)| row >= count(field)).min() {
        let place = program.place_name(field, Some(instance)).to_string();
        return Err(LoadError::NoSuchInstance { place, count: count(field) });
    }
    let draft = draft(program, patches, &survey, &options.traced, &headcount, is_helped(program, options), None);
    survey.modifiers.forget_amounts();
    let Footprint { work, cells } = draft.schedule.footprint(&headcount);
    // `Senses` has a bit for each cell.
    let cells = cells.saturating_add(cells / 32 + census::kinship_cells(program, &headcount));
    let footprint = crate::evolve::footprint(program, Footprint { work, cells });
    limits.check(Limit::Budget, footprint.work)?;
    // Cells are numbered with 32 bits, whatever the limit says.
    let addressable = Limits { memory: limits.memory.min(u64::from(u32::MAX - 1) * 4), ..*limits };
    addressable.check(Limit::Memory, footprint.bytes())?;
    Ok((survey, headcount, draft, footprint))
}

/// What a world would take, or why its limits would refuse it, without making it.
pub fn measure(program: &Program, options: &Options) -> Result<Footprint, LoadError> {
    admit(program, &PatchTable::default(), options).map(|(.., footprint)| footprint)
}

impl Blueprint {
    pub fn new(program: Arc<Program>, patches: &PatchTable, options: &Options) -> Result<(Self, Machine), LoadError> {
        let (survey, headcount, Draft { schedule, vars, first_jobs }, footprint) = admit(&program, patches, options)?;
        let (seed, limits, traced) = (options.seed, options.limits, options.traced.clone());
        let count = |field| headcount.count(population(program.scope(field)));
        let fields = (0..program.fields.len() as u32).map(FieldId);
        let modifiable = fields
            .map(|field| survey.modified_instances(&program, field).map_or(count(field).into(), |few| few.len() as u64))
            .sum();
        let machine = schedule.finish(census::kinship(&program, &options.census, &headcount));
        tidy_up(&program);
        let is_helped = is_helped(&program, options);
        let cell = |var: u32| machine.place(var).expect("the world's variables have cells");
        let totals = [Total::Load, Total::Intensity, Total::HighestLevel].map(|total| vars.id(Key::Total(total)));
        let record = |deviation: u32| {
            let of = |part| cell(vars.id(Key::Deviation(deviation.into(), part)).expect("every deviation has it"));
            RecordCells { intensity: of(OfDeviation::Intensity), opened: [0, 1].map(OfDeviation::Opened).map(of) }
        };
        let mut wiring = Wiring {
            modifiable,
            records: (0..program.deviations.len() as u32).map(record).collect(),
            totals: totals[0].map(|_| totals.map(|var| var.map_or(0, cell))),
            ..Wiring::default()
        };
        for (key, var) in vars.without_subjects() {
            match key {
                Key::Gauge(gauge, half) => wiring.gauges.push((gauge, half, cell(var))),
                Key::Automatic(kind) => wiring.automatic.push((kind, cell(var))),
                Key::Score(name) => wiring.scores.push((name, cell(var))),
                _ => {}
            }
        }
        Ok((Self { program, survey, seed, limits, traced, vars, footprint, wiring, is_helped, first_jobs }, machine))
    }

    /// The first cell of a variable, if the program needs it and it outlives a register.
    #[inline]
    pub fn cell(&self, machine: &Machine, key: Key) -> Option<usize> {
        machine.place(self.vars.id(key)?)
    }

    /// What each job of the machine is for.
    pub fn roster(&self, machine: &Machine, patches: &PatchTable) -> Roster {
        let mut roster = Roster::new();
        draft(&self.program, patches, &self.survey, &self.traced, machine.kinship(), self.is_helped, Some(&mut roster));
        roster
    }

    /// Stores the numbers that `patches` give the jobs of the units on the bench.
    pub fn retune(&self, machine: &mut Machine, patches: &PatchTable, bench: &mut Workbench) {
        let Workbench { job, stencils, units } = bench;
        self.retuning(machine, patches, job).with_stencils(stencils).units(units.iter().copied());
        machine.settle();
    }

    /// The same for those that follow a setting which was not so `before`.
    pub fn follow_settings(&self, machine: &mut Machine, patches: &PatchTable, before: &Settings, job: &mut Job) {
        let units = Unit::following(&self.program, &self.survey, [before, patches.settings()]);
        let mut stencils = Stencils::differing_from(patches.under(*before));
        self.retuning(machine, patches, job).with_stencils(&mut stencils).units(units);
        machine.settle();
        tidy_up(&self.program);
    }

    fn retuning<'a>(&'a self, machine: &'a mut Machine, patches: &'a PatchTable, job: &'a mut Job) -> Lowering<'a> {
        let target = Target::Retune { machine, first_jobs: &self.first_jobs, next: 0 };
        Lowering::new(&self.program, patches, (&self.survey, Families::NONE), &self.traced, target, job)
    }
}
