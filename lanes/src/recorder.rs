//! Writes jobs down briefly for a [`Planner`](crate::Planner).
//!
//! A million jobs have few *forms*: code without its arguments. So a job goes on a *tape* as the number of its form and
//! its arguments. The scheduler can look ahead on a tape, and several threads can record while it reads.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::fast::FixedState;
use hashbrown::HashTable;
use worldscript_stdlib::Precision;

use crate::Arguments;
use crate::job::{Family, Job, Occasion, Use, Var};
use crate::opcode::{Fold, Opcode};
use crate::planner::Unrolled;

/// Stands for the population of a form that all unrolled ones share.
pub(crate) const ANY_UNROLLED: u32 = u32::MAX;

/// A job's code without its arguments, as one recorder numbers it.
#[derive(Clone, Copy, Debug)]
pub struct Form(u32);

#[derive(Default)]
pub struct Tape {
    /// The number of its recorder.
    pub(crate) recorder: usize,
    /// The forms that no earlier tape of that recorder had, each with its hash.
    pub(crate) forms: Vec<(u64, Arc<Job>)>,
    pub(crate) orders: Vec<Order>,
    /// Those of each order's arguments in turn.
    pub(crate) words: Vec<u32>,
}

#[derive(Clone, Copy)]
pub(crate) struct Order {
    pub form: u32,
    pub family: Family,
    /// Those of its population if that is unrolled, and else 0.
    pub instances: u8,
    /// What it folds with, if it is a reduction and no job.
    pub fold: Option<Fold>,
}

/// Each form with its hash and number.
pub(crate) type Forms = HashTable<(u64, Arc<Job>, u32)>;

pub struct Recorder {
    number: usize,
    forms: Forms,
    tape: Tape,
    unrolled: Unrolled,
    precision: Precision,
}

impl Tape {
    /// Stands for the id of a variable until the tape is [played](crate::Planner::play), which gives it at this position.
    pub const fn placeholder(position: usize) -> u32 {
        !(position as u32)
    }
}

impl Recorder {
    pub(crate) fn new(number: usize, unrolled: Unrolled, precision: Precision) -> Self {
        Self { number, forms: Forms::new(), tape: Tape::default(), unrolled, precision }
    }

    /// Takes a job with [its form](Self::form_of), and gives its arguments on the tape, which may still change.
    #[inline]
    pub fn submit(&mut self, Form(form): Form, family: Family, job: &Job) -> Arguments<&mut [u32]> {
        self.write(Order { form, family, instances: self.unrolled.instances(job.population), fold: None }, &job.args)
    }

    /// Folds the members' values of `from` into `to`, a variable of their parent.
    pub fn reduce(&mut self, fold: Fold, from: Var, to: Var, occasion: Occasion) {
        let (mut job, instances) = (Job { occasion, ..Job::default() }, self.unrolled.instances(from.population));
        job.begin(from.population.filter(|_| instances == 0), self.precision);
        if instances == 0 {
            job.argument(Use::Read, from.id);
            job.argument(Use::Write, to.id);
        } else if fold == Fold::Count {
            let count = job.number(instances.into());
            job.write(to, count);
        } else {
            let members = Vec::from_iter((0..instances).map(|instance| job.pick(from, instance.into())));
            let folded = job.op(Opcode::Reduce(fold), &members);
            job.write(to, folded);
        }
        let Form(form) = self.form_of(&job);
        self.write(Order { form, family: Family::default(), instances: 0, fold: Some(fold) }, &job.args);
    }

    pub fn form_of(&mut self, job: &Job) -> Form {
        let owner = if self.unrolled.instances(job.population) > 0 { Some(ANY_UNROLLED) } else { job.population };
        let operands: &[u8] = bytemuck::cast_slice(&job.operands);
        let hash = FixedState::default().hash_one((job.digest, owner, &job.code, operands));
        if let Some(&(.., number)) = self.forms.find(hash, |(_, it, _)| it.population == owner && it.has_form_of(job)) {
            return Form(number);
        }
        let (number, form) = (self.forms.len() as u32, Arc::new(Job { population: owner, ..job.clone() }));
        self.forms.insert_unique(hash, (hash, form.clone(), number), |form| form.0);
        self.tape.forms.push((hash, form));
        Form(number)
    }

    #[inline]
    fn write(&mut self, order: Order, args: &Arguments) -> Arguments<&mut [u32]> {
        assert_eq!(args.precision, self.precision);
        let first = self.tape.words.len();
        self.tape.orders.push(order);
        self.tape.words.extend_from_slice(&args.words);
        Arguments { words: &mut self.tape.words[first..], precision: self.precision }
    }

    /// Gives what it has recorded in exchange for an empty tape. Its tapes must be played in the order of these calls.
    pub fn change_tape(&mut self, tape: &mut Tape) {
        self.tape.recorder = self.number;
        std::mem::swap(&mut self.tape, tape);
    }
}
