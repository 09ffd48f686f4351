//! Lowers many rules, steps or merges that are alike by lowering one.
//!
//! That one is lowered as usual, but with a *blank* for each of its inputs: the numbers and fields of a rule's row, or
//! the contributions to a merge. What comes out is a stencil: jobs with blanks among their arguments, and the steps by
//! which those follow from the inputs. If lowering asks for something that a stencil cannot say, it is spoiled, and
//! each of its kind is lowered by itself.

use foldhash::HashMap;
use worldscript_bytecode::{PatchTable, Scope, Settings, ShapeId};
use worldscript_lanes::{Form, Job, UNCHANGED, Val};

use super::emit::Operand;
use super::{Lowering, Target};
use crate::flag;
use crate::key::{Key, OfField};

/// These two bound the memory that stencils take.
pub(super) const LONGEST_ROW: usize = 128;
const MOST_STENCILS: usize = 1 << 13;

/// Things with one pattern lower alike but for their inputs. Each has the number of its fields' traits.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Pattern {
    /// With that of its patches last.
    Rule(ShapeId, u64, u64),
    Step(u64),
    /// Of this many plain contributions.
    Merge(u32, u64),
}

/// A blank is a position on the *sheet*, dressed as a NaN that no arithmetic makes. The sheet has the rule or field
/// that is the subject, then the inputs, and then what each step gives.
const BLANK: u32 = 0x7FF0_0000;

pub(super) const fn blank_input(index: usize) -> u32 {
    BLANK + 1 + index as u32
}

fn position(word: u32) -> Option<usize> {
    (word & 0xFFF0_0000 == BLANK).then(|| (word - BLANK) as usize)
}

/// Whether a word differs from the old one, or is a blank that will.
fn is_new(word: u32, old: u32, differs: &[bool]) -> bool {
    position(word).map_or(word != old, |at| differs[at])
}

/// A number that may be a blank, so that only [`Lowering::calculate`] can look at it.
#[derive(Clone, Copy)]
pub(super) struct Number(f32);

impl From<f32> for Number {
    fn from(value: f32) -> Self {
        Self(value)
    }
}

impl Operand for Number {
    #[inline(always)]
    fn into_val(self, job: &mut Job) -> Val {
        job.number(self.0)
    }
}

#[derive(Clone, Copy)]
enum Step {
    Calculate(fn([f32; 3]) -> f32, [f32; 3]),
    /// The variable of this key, but about what is at this position.
    Var(Key, usize, Scope),
    Temp,
    /// A [`flag::side`] of the subject.
    Side(bool),
}

pub(crate) struct Stencil {
    pattern: Pattern,
    /// How much of the sheet comes before the steps.
    given: usize,
    steps: Vec<Step>,
    jobs: Vec<Cutout>,
    is_spoiled: bool,
}

struct Cutout {
    job: Job,
    form: Option<Form>,
    /// Each blank argument, with its position on the sheet.
    blanks: Vec<[u32; 2]>,
}

#[derive(Default)]
pub(crate) struct Stencils {
    /// Those under which they were cut.
    settings: Settings,
    /// When retuning for new settings, a table with the old ones.
    former: Option<PatchTable>,
    numbers: HashMap<Pattern, u32>,
    all: Vec<Stencil>,
    sheet: Vec<u32>,
}

impl Stencils {
    /// Stencils that give only the numbers which are not as they were under the settings of this table.
    pub fn differing_from(former: PatchTable) -> Self {
        Self { former: Some(former), ..Self::default() }
    }

    pub(super) fn give_differences(&self) -> bool {
        self.former.is_some()
    }

    pub(super) fn clear(&mut self) {
        self.numbers.clear();
        self.all.clear();
    }

    /// Forgets those that were cut under other settings.
    pub(super) fn follow(&mut self, settings: &Settings) {
        if std::mem::replace(&mut self.settings, *settings) != *settings {
            self.clear();
        }
    }
}

impl Stencil {
    pub(super) fn temp(&mut self) -> u32 {
        self.step(Step::Temp)
    }

    /// A variable about the input with this index, or else about the subject or about nothing.
    pub(super) fn var(&mut self, key: Key, input: Option<usize>, scope: Scope) -> u32 {
        self.is_spoiled |= match key {
            Key::Rule(..) | Key::Gauge(..) => false,
            Key::Field(..) => input.is_none() && matches!(self.pattern, Pattern::Rule(..)),
            _ => input.is_none(),
        };
        let at = input.map_or(0, |index| 1 + index);
        // A value's variable has its field's number.
        if let Key::Field(_, OfField::Value) = key { BLANK + at as u32 } else { self.step(Step::Var(key, at, scope)) }
    }

    pub(super) fn add(&mut self, job: &Job) {
        let blanks = job.args().iter().zip(0..).filter_map(|(&word, arg)| Some([arg, position(word)? as u32]));
        self.jobs.push(Cutout { job: job.clone(), form: None, blanks: blanks.collect() });
    }

    /// Leaves out of the jobs what is sure to be as in `former`, which was cut under other settings.
    fn keep_differences(&mut self, former: &Self) {
        let mut differs = vec![false; self.given];
        for steps in self.steps.iter().zip(&former.steps) {
            differs.push(match steps {
                (Step::Calculate(_, new), Step::Calculate(_, old)) => {
                    new.iter().zip(old).any(|(new, old)| is_new(new.to_bits(), old.to_bits(), &differs))
                }
                _ => false,
            });
        }
        for (Cutout { job, blanks, .. }, former) in self.jobs.iter_mut().zip(&former.jobs) {
            blanks.retain(|&[_, at]| differs[at as usize]);
            let same =
                job.args_mut().iter_mut().zip(former.job.args()).filter(|(new, old)| !is_new(**new, **old, &differs));
            same.for_each(|(arg, _)| *arg = UNCHANGED);
        }
        self.steps.truncate(differs[self.given..].iter().rposition(|&differs| differs).map_or(0, |last| last + 1));
    }

    fn step(&mut self, step: Step) -> u32 {
        self.steps.push(step);
        BLANK + (self.given + self.steps.len() - 1) as u32
    }
}

impl Lowering<'_> {
    /// A function of up to three numbers: at once, or with a blank among them whenever that is filled in.
    #[inline(always)]
    pub(super) fn calculate<const N: usize>(&mut self, inputs: [Number; N], function: fn([f32; 3]) -> f32) -> Number {
        let inputs = std::array::from_fn(|index| inputs.get(index).map_or(0.0, |input| input.0));
        match &mut self.target {
            Target::Stencil(stencil) if inputs.iter().any(|input| position(input.to_bits()).is_some()) => {
                Number(f32::from_bits(stencil.step(Step::Calculate(function, inputs))))
            }
            _ => Number(function(inputs)),
        }
    }

    /// The rule or field in hand, as the subject of a flag.
    pub(super) fn subject(&self, id: u32) -> u32 {
        if let Target::Stencil(_) = self.target { BLANK } else { id }
    }

    /// The same for the rule in hand or its `否则`.
    pub(super) fn side(&mut self, rule: u32, otherwise: bool) -> u32 {
        match &mut self.target {
            Target::Stencil(stencil) => stencil.step(Step::Side(otherwise)),
            _ => flag::side(rule, otherwise),
        }
    }

    /// Submits the jobs of a subject through the stencil of its pattern, and says whether it could. `give` lists the
    /// inputs, and `lower` lowers the subject with blanks for them.
    #[inline(always)]
    pub(super) fn stamp(
        &mut self,
        pattern: Pattern,
        (subject, family): (u32, u32),
        give: impl FnOnce(&mut Self, &mut Vec<u32>),
        lower: impl Fn(&mut Lowering),
    ) -> bool {
        let Some(stencils) = self.stencils.take() else { return false };
        let Stencils { former, numbers, all, sheet, .. } = &mut *stencils;
        sheet.clear();
        sheet.push(subject);
        give(self, sheet);
        let number = numbers.get(&pattern).copied().or_else(|| {
            (all.len() < MOST_STENCILS).then(|| {
                let cut = |patches| self.cut_stencil(patches, pattern, sheet.len(), &lower);
                let mut stencil = cut(self.patches);
                former.iter().for_each(|former| stencil.keep_differences(&cut(former)));
                all.push(stencil);
                *numbers.entry(pattern).or_insert(all.len() as u32 - 1)
            })
        });
        let stencil = number.map(|number| &mut all[number as usize]).filter(|stencil| !stencil.is_spoiled);
        let is_stamped = stencil.map(|stencil| self.fill_in(stencil, family, sheet)).is_some();
        self.stencils = Some(stencils);
        is_stamped
    }

    #[cold]
    fn cut_stencil(
        &self,
        patches: &PatchTable,
        pattern: Pattern,
        given: usize,
        lower: &dyn Fn(&mut Lowering),
    ) -> Stencil {
        let mut stencil = Stencil { pattern, given, steps: Vec::new(), jobs: Vec::new(), is_spoiled: false };
        let (context, target) = ((self.survey, self.families), Target::Stencil(&mut stencil));
        lower(&mut Lowering::new(self.program, patches, context, self.traced, target, &mut Job::default()));
        stencil
    }

    fn fill_in(&mut self, stencil: &mut Stencil, family: u32, sheet: &mut Vec<u32>) {
        for step in &stencil.steps {
            let number = |input: f32| position(input.to_bits()).map_or(input, |at| f32::from_bits(sheet[at]));
            let word = match *step {
                Step::Calculate(function, [a, b, c]) => function([number(a), number(b), number(c)]).to_bits(),
                Step::Var(key, at, scope) => self.var(key.about(sheet[at]), scope).id,
                Step::Temp => self.temp(None).id,
                Step::Side(otherwise) => flag::side(sheet[0], otherwise),
            };
            sheet.push(word);
        }
        stencil.jobs.last_mut().expect("the subject's own job comes last").job.family = family;
        for Cutout { job, form, blanks } in &mut stencil.jobs {
            let args = job.args_mut();
            blanks.iter().for_each(|&[arg, at]| args[arg as usize] = sheet[at as usize]);
            self.target.submit(job, form, self.purpose);
        }
    }
}
