//! Takes jobs one by one, and writes them down briefly for the scheduler.
//!
//! A million jobs have few *forms*: code without its arguments. So a job goes on a tape as the number of its form and
//! its arguments. The scheduler can look ahead on a tape, and can read one on another core while the next is written.

use std::hash::BuildHasher;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::JoinHandle;

use foldhash::fast::FixedState;
use hashbrown::HashTable;
use worldscript_stdlib::Precision;

use crate::job::{Job, Occasion, Population, Use, Var};
use crate::opcode::{Fold, MOST_UNROLLED, Opcode};
use crate::schedule::{Member, Schedule};
use crate::scheduler::{Order, Scheduler, Tape};
use crate::{COPIES, PlanError};

/// The orders of a full tape, which still fits the cache.
const TAPE: usize = 1024;
/// How many tapes may wait for another core.
const BACKLOG: usize = 16;

/// Stands for the population of a form that all unrolled ones share.
const ANY_UNROLLED: u32 = u32::MAX;

/// Jobs are numbered in the order in which they were submitted.
pub type JobId = u32;

/// A job's code without its arguments, as one planner numbers it.
#[derive(Clone, Copy, Debug)]
pub struct Form(u32);

pub struct Planner {
    vars: u32,
    members: Vec<Member>,
    short_columns: Vec<(u32, u8)>,
    jobs: JobId,
    /// Each form with its hash and number.
    forms: HashTable<(u64, Job, u32)>,
    tape: Tape,
    reader: Reader,
    is_well_formed: bool,
    /// What the variables and jobs of the world are planned as.
    world: Population,
    /// By population, its instances if it is unrolled and else 0.
    unrolled: Vec<u8>,
}

/// Who reads the tapes. Both make the same schedule.
enum Reader {
    Here(Box<Scheduler>),
    Helper(SyncSender<Tape>, JoinHandle<Scheduler>),
}

impl Reader {
    fn helper(jobs: usize, precision: Precision) -> Option<Self> {
        let (sender, tapes) = sync_channel(BACKLOG);
        let mut scheduler = Scheduler::new(jobs, precision);
        let read_all = move || {
            tapes.into_iter().for_each(|mut tape| scheduler.read(&mut tape));
            scheduler
        };
        Some(Self::Helper(sender, std::thread::Builder::new().spawn(read_all).ok()?))
    }
}

impl Planner {
    /// For about this many jobs. With `helped`, a second thread does part of the work, if one can be started.
    pub fn new(precision: Precision, jobs: usize, helped: bool) -> Self {
        let helper = helped.then(|| Reader::helper(jobs, precision)).flatten();
        let reader = helper.unwrap_or_else(|| Reader::Here(Box::new(Scheduler::new(jobs, precision))));
        Self {
            vars: 0,
            members: Vec::new(),
            short_columns: Vec::new(),
            jobs: 0,
            forms: HashTable::new(),
            tape: Tape::default(),
            reader,
            is_well_formed: true,
            world: None,
            unrolled: Vec::new(),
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
        self.unrolled.resize(self.unrolled.len().max(population as usize + 1), 0);
        self.unrolled[population as usize] = count as u8;
    }

    #[inline]
    fn instances(&self, population: Population) -> u8 {
        population.and_then(|population| self.unrolled.get(population as usize)).map_or(0, |&count| count)
    }

    /// A new variable, 0 until something writes it. One that is not `kept` must be written before it is read on each
    /// Tick, and may then live in a register.
    #[inline]
    pub fn var(&mut self, population: Population, kept: bool) -> Var {
        let var = Var { id: self.vars, population: population.or(self.world) };
        self.vars += 1;
        match self.instances(population) {
            0 => self.members.extend(var.population.map(|_| Member { var, kept })),
            instances => self.short_columns.push((var.id, instances)),
        }
        var
    }

    #[inline]
    pub fn next_job(&self) -> JobId {
        self.jobs
    }

    /// Keeps later jobs of the world after all earlier ones, so that like jobs meet in one stage.
    pub fn barrier(&mut self) {
        self.write(Order::Barrier, &[]);
    }

    /// Takes a job with [its form](Self::form_of).
    #[inline]
    pub fn submit(&mut self, Form(form): Form, job: &Job) {
        self.jobs += 1;
        self.write(Order::Job { form, family: job.family, instances: self.instances(job.population) }, &job.args);
    }

    /// Folds the members' values of `from` into `to`, a variable of their parent.
    pub fn reduce(&mut self, fold: Fold, from: Var, to: Var, occasion: Occasion) {
        let (mut job, instances) = (Job { occasion, ..Job::default() }, u32::from(self.instances(from.population)));
        if instances == 0 {
            (job.uses, job.args) = (vec![Use::Read, Use::Write], vec![from.id.into(), to.id.into()]);
            job.population = from.population;
        } else if fold == Fold::Count {
            let count = job.number(instances.into());
            job.write(to, count);
        } else {
            let members = Vec::from_iter((0..instances).map(|instance| job.pick(from, instance)));
            let folded = job.op(Opcode::Reduce(fold), &members);
            job.write(to, folded);
        }
        let Form(form) = self.form_of(&job);
        self.write(Order::Reduce { form, fold }, &job.args);
    }

    pub fn form_of(&mut self, job: &Job) -> Form {
        let is_unrolled = self.instances(job.population) > 0;
        let owner = if is_unrolled { Some(ANY_UNROLLED) } else { job.population };
        let operands: &[u8] = bytemuck::cast_slice(&job.operands);
        let hash = FixedState::default().hash_one((job.digest, owner, &job.code, operands));
        if let Some(&(.., number)) = self.forms.find(hash, |(_, it, _)| it.population == owner && it.has_form_of(job)) {
            return Form(number);
        }
        let number = self.forms.len() as u32;
        self.forms.insert_unique(hash, (hash, Job { population: owner, ..job.clone() }, number), |form| form.0);
        self.is_well_formed &= job.is_well_formed();
        assert!(!is_unrolled || !job.code.iter().any(|instruction| instruction.opcode.counts_lanes()));
        let population = job.population.filter(|_| !is_unrolled).or(self.world);
        self.tape.forms.push(Job { population, ..job.without_copies() });
        Form(number)
    }

    #[inline]
    fn write(&mut self, order: Order, args: &[u64]) {
        self.tape.orders.push(order);
        self.tape.args.extend_from_slice(args);
        if self.tape.orders.len() == TAPE {
            self.hand_over();
        }
    }

    fn hand_over(&mut self) {
        self.tape.vars = self.vars as usize;
        match &mut self.reader {
            Reader::Here(scheduler) => scheduler.read(&mut self.tape),
            Reader::Helper(tapes, _) => {
                let (orders, args) = (Vec::with_capacity(TAPE), Vec::with_capacity(self.tape.args.capacity()));
                let full = std::mem::replace(&mut self.tape, Tape { orders, args, ..Tape::default() });
                tapes.send(full).expect("the scheduler does not panic");
            }
        }
    }

    pub fn close(mut self) -> Result<Schedule, PlanError> {
        self.hand_over();
        let scheduler = match self.reader {
            Reader::Here(scheduler) => *scheduler,
            Reader::Helper(tapes, thread) => {
                drop(tapes);
                thread.join().expect("the scheduler does not panic")
            }
        };
        PlanError::unless(self.is_well_formed, "an instruction lacks the operands of its signature")?;
        let (is_of_copies, short_columns) = (self.world.is_some(), self.short_columns);
        Ok(Schedule { is_of_copies, short_columns, ..scheduler.close(self.members)? })
    }
}
