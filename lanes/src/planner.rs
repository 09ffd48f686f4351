//! Numbers the variables and the forms of all recorders, and passes their tapes on to the scheduler.

use worldscript_stdlib::Precision;

use crate::job::{Job, Population, Var};
use crate::opcode::MOST_UNROLLED;
use crate::recorder::{ANY_UNROLLED, Forms, Recorder, Tape};
use crate::schedule::{Member, Schedule};
use crate::scheduler::Scheduler;
use crate::{COPIES, PlanError};

/// Jobs are numbered in the order in which they were played.
pub type JobId = u32;

pub struct Planner {
    vars: u32,
    members: Vec<Member>,
    short_columns: Vec<(u32, u8)>,
    forms: Forms,
    /// By recorder, the number here of each of its forms.
    numbers: Vec<Vec<u32>>,
    scheduler: Scheduler,
    is_well_formed: bool,
    /// What the variables and jobs of the world are planned as.
    world: Population,
    unrolled: Unrolled,
}

#[derive(Clone, Default)]
pub(crate) struct Unrolled(Vec<u8>);

impl Unrolled {
    /// Those of a population if it is unrolled, and else 0.
    #[inline]
    pub fn instances(&self, population: Population) -> u8 {
        population.and_then(|population| self.0.get(population as usize)).map_or(0, |&count| count)
    }
}

impl Planner {
    /// For about this many jobs.
    pub fn new(precision: Precision, jobs: usize) -> Self {
        Self {
            vars: 0,
            members: Vec::new(),
            short_columns: Vec::new(),
            forms: Forms::new(),
            numbers: Vec::new(),
            scheduler: Scheduler::new(jobs, precision),
            is_well_formed: true,
            world: None,
            unrolled: Unrolled::default(),
        }
    }

    /// Plans the world, which must have no populations, as a population of [`Copies`](crate::Copies).
    pub fn for_copies(self) -> Self {
        Self { world: Some(COPIES), ..self }
    }

    /// Plans each job of a small population as one of the world for each instance, so that it shares a batch with its like
    /// from other populations. This one must be closed, with no parent and no members, and no job of it may
    /// take its lane for its instance.
    pub fn unroll(&mut self, population: u32, count: u32) {
        assert!((1..=MOST_UNROLLED).contains(&count) && self.vars == 0);
        let Unrolled(counts) = &mut self.unrolled;
        counts.resize(counts.len().max(population as usize + 1), 0);
        counts[population as usize] = count as u8;
    }

    /// A new variable, 0 until something writes it. One that is not `kept` must be written before it is read on each
    /// Tick, and may then live in a register.
    #[inline]
    pub fn var(&mut self, population: Population, kept: bool) -> Var {
        let var = Var { id: self.vars, population: population.or(self.world) };
        self.vars += 1;
        match self.unrolled.instances(population) {
            0 => self.members.extend(var.population.map(|_| Member { var, kept })),
            instances => self.short_columns.push((var.id, instances)),
        }
        var
    }

    /// All that it will ever have, so this is called once, and after the last [`unroll`](Self::unroll).
    pub fn recorders(&self) -> impl Iterator<Item = Recorder> + use<> {
        let (unrolled, precision) = (self.unrolled.clone(), self.scheduler.precision);
        (0..).map(move |number| Recorder::new(number, unrolled.clone(), precision))
    }

    #[inline]
    pub fn next_job(&self) -> JobId {
        self.scheduler.jobs() as JobId
    }

    /// Keeps later jobs of the world after all earlier ones, so that like jobs meet in one stage.
    pub fn barrier(&mut self) {
        self.scheduler.barrier();
    }

    /// Schedules the jobs of a tape, and leaves it empty. `vars` has the id behind each [placeholder](Tape::placeholder).
    pub fn play(&mut self, tape: &mut Tape, vars: &[u32]) {
        self.numbers.resize_with(self.numbers.len().max(tape.recorder + 1), Vec::new);
        for (hash, job) in tape.forms.drain(..) {
            let known = self.forms.find(hash, |(_, it, _)| it.population == job.population && it.has_form_of(&job));
            let number = known.map(|form| form.2).unwrap_or_else(|| {
                self.declare(&job);
                let number = self.forms.len() as u32;
                self.forms.insert_unique(hash, (hash, job, number), |form| form.0);
                number
            });
            self.numbers[tape.recorder].push(number);
        }
        tape.orders.iter_mut().for_each(|order| order.form = self.numbers[tape.recorder][order.form as usize]);
        self.scheduler.read(tape, vars, self.vars as usize);
        tape.orders.clear();
        tape.words.clear();
    }

    fn declare(&mut self, job: &Job) {
        let is_unrolled = job.population == Some(ANY_UNROLLED);
        self.is_well_formed &= job.is_well_formed();
        assert!(!is_unrolled || !job.code.iter().any(|instruction| instruction.opcode.counts_lanes()));
        let population = job.population.filter(|_| !is_unrolled).or(self.world);
        self.scheduler.declare(Job { population, ..job.without_copies() });
    }

    pub fn close(self) -> Result<Schedule, PlanError> {
        PlanError::unless(self.is_well_formed, "an instruction lacks the operands of its signature")?;
        let (is_of_copies, short_columns) = (self.world.is_some(), self.short_columns);
        Ok(Schedule { is_of_copies, short_columns, ..self.scheduler.close(self.vars as usize, self.members)? })
    }
}
