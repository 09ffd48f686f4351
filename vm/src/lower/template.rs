//! The jobs of a unit, with its own numbers and ids left as parameters.

use worldscript_bytecode::{Precision, Scope};
use worldscript_lanes::{Fold, Form, Job, Occasion};

use crate::key::Key;

/// A number of a job: known while lowering, or at some position among a unit's [numbers](Arguments::numbers).
///
/// A position is *NaN-boxed*, so that either kind fits one register. No arithmetic gives a NaN with those bits.
#[derive(Clone, Copy)]
pub(super) struct Number(u64);

/// A variable of a job. Its id will be at this position among a unit's [ids](Arguments::ids).
#[derive(Clone, Copy)]
pub(super) struct Var {
    pub id: u32,
    pub scope: Scope,
}

/// What one unit gives its template. The template's steps add to both lists.
#[derive(Default)]
pub(crate) struct Arguments {
    /// First the rule, field or other subject that the unit is about, and then what it names.
    pub(super) ids: Vec<u32>,
    /// Each is rounded to the world's precision.
    pub(super) numbers: Vec<f64>,
}

/// A function of up to three numbers, whose result is then rounded.
pub(super) type Formula = fn(Precision, [f64; 3]) -> f64;

/// How one more id follows from earlier ones.
#[derive(Clone, Copy)]
pub(super) enum IdStep {
    /// The variable of this key. With a position, that of the same key about the id which is there.
    Var(Key, Option<u32>, Scope),
    /// A new variable that carries a value from one job to another.
    Temporary(Scope),
    /// The subject's [side](crate::flag::side).
    Side(bool),
}

#[derive(Clone, Default)]
pub(super) struct TemplateJob {
    pub job: Job,
    /// Whether it is the unit's own, and so joins the unit's family.
    pub is_own: bool,
    /// The recorder's number for its code, once it has been submitted.
    pub form: Option<Form>,
    /// The job's arguments that are parameters, each with the position of its value.
    pub ids: Vec<[u32; 2]>,
    pub numbers: Vec<[u32; 2]>,
    /// The only arguments that an update need store, where those are known.
    pub changed: Option<Vec<usize>>,
}

/// Jobs are boxed because the builder moves each several times.
pub(super) type Jobs = Vec<Box<TemplateJob>>;

/// A fold of the members' values into their parent's, which comes after so many of the jobs.
#[derive(Clone, Copy)]
pub(super) struct Reduction {
    pub after: usize,
    pub fold: Fold,
    pub from: Var,
    pub to: Var,
    pub occasion: Occasion,
}

#[derive(Clone, Default)]
pub(crate) struct Template {
    pub(super) id_steps: Vec<IdStep>,
    pub(super) number_steps: Vec<(Formula, [Number; 3])>,
    pub(super) jobs: Jobs,
    pub(super) reductions: Vec<Reduction>,
    /// Whether it names something that is no parameter, and so fits only the unit for which it was made.
    pub(super) is_specific: bool,
}

impl Number {
    const BOX: u64 = u64::MAX << u32::BITS;

    #[inline(always)]
    pub fn argument(position: u32) -> Self {
        Self(Self::BOX | u64::from(position))
    }

    /// Its value if that is known, and else its position.
    #[inline(always)]
    pub fn known(self) -> Result<f64, u32> {
        if self.0 < Self::BOX { Ok(f64::from_bits(self.0)) } else { Err(self.0 as u32) }
    }

    #[inline(always)]
    pub fn value(self, numbers: &[f64]) -> f64 {
        self.known().unwrap_or_else(|at| numbers[at as usize])
    }
}

impl From<f64> for Number {
    #[inline(always)]
    fn from(number: f64) -> Self {
        Self(number.to_bits())
    }
}

impl Template {
    /// Adds the numbers that follow from those of one unit.
    #[inline]
    pub(super) fn calculate(&self, precision: Precision, numbers: &mut Vec<f64>) {
        for &(formula, [a, b, c]) in &self.number_steps {
            numbers.push(precision.round(formula(precision, [a.value(numbers), b.value(numbers), c.value(numbers)])));
        }
    }

    /// Notes which numbers of its jobs may not be as in `former`, the same unit under other settings. That unit gives
    /// so many numbers of its own.
    pub(super) fn compare_with(&mut self, former: &Self, given: usize) {
        let mut differs = vec![false; given];
        for ((_, new), (_, old)) in self.number_steps.iter().zip(&former.number_steps) {
            differs.push(new.iter().zip(old).any(|(new, old)| match (new.known(), old.known()) {
                (Ok(new), Ok(old)) => new.to_bits() != old.to_bits(),
                (Err(at), _) | (_, Err(at)) => differs[at as usize],
            }));
        }
        for (new, old) in self.jobs.iter_mut().zip(&former.jobs) {
            new.numbers.retain(|&[_, at]| differs[at as usize]);
            let known =
                new.job.numbers().zip(old.job.numbers()).filter(|(new, old)| new.1.to_bits() != old.1.to_bits());
            let parameters = new.numbers.iter().map(|&[argument, _]| argument as usize);
            new.changed = Some(known.map(|((argument, _), _)| argument).chain(parameters).collect());
        }
        self.number_steps.truncate(differs[given..].iter().rposition(|&differs| differs).map_or(0, |last| last + 1));
    }
}
