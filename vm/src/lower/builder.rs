//! Writes the jobs of one unit into a template, an instruction at a time.

use smallvec::SmallVec;
use worldscript_bytecode::{FieldId, Ref, Scope};
use worldscript_lanes::{self as lanes, Family, Flag, Fold, Occasion, Opcode, Val};
use worldscript_stdlib::Math;

use super::template::{Arguments, Formula, IdStep, Jobs, Number, Reduction, TemplateJob, Var};
use super::{Context, Template};
use crate::Subject;
use crate::analysis::Extent;
use crate::key::{Key, OfField, population};

pub(super) struct Builder<'a> {
    pub cx: Context<'a>,
    template: &'a mut Template,
    /// The job in hand.
    draft: &'a mut Box<TemplateJob>,
    spare: &'a mut Jobs,
    /// The rule or field whose variables follow from the unit's first id.
    subject: Option<Subject>,
    /// How many ids and numbers the unit gives.
    given: [usize; 2],
    /// Those numbers, if the template is for this unit alone. Working with them at once is quicker than noting the steps.
    known: Option<&'a [f64]>,
    /// When the jobs from here on run.
    pub occasion: Occasion,
}

/// The buffers of earlier jobs, for later builders.
#[derive(Default)]
pub(super) struct Drafts {
    /// It stands in while no job is in hand.
    idle: Box<TemplateJob>,
    spare: Jobs,
}

/// Whatever an instruction can read.
pub(super) trait Input {
    fn load(self, builder: &mut Builder) -> Val;
}

impl Input for Val {
    fn load(self, _: &mut Builder) -> Val {
        self
    }
}

impl Input for f64 {
    #[inline(always)]
    fn load(self, builder: &mut Builder) -> Val {
        builder.draft.job.number(self)
    }
}

impl Input for Number {
    #[inline(always)]
    fn load(self, builder: &mut Builder) -> Val {
        match builder.resolve(self) {
            Ok(number) => number.load(builder),
            Err(at) => {
                builder.draft.numbers.push([builder.draft.job.arguments() as u32, at]);
                0.0.load(builder)
            }
        }
    }
}

impl Input for Var {
    #[inline(always)]
    fn load(self, builder: &mut Builder) -> Val {
        let var = builder.parameter(self);
        builder.draft.job.read(var)
    }
}

macro_rules! instructions {
    ($($name:ident($($input:ident),+) = $opcode:expr,)+) => {
        impl Builder<'_> {$(
            pub fn $name(&mut self, $($input: impl Input),+) -> Val {
                let inputs = [$($input.load(self)),+];
                self.op($opcode, &inputs)
            }
        )+}
    };
}

instructions! {
    abs(a) = Opcode::Math(Math::Absolute),
    sqrt(a) = Opcode::Math(Math::SquareRoot),
    negate(a) = Opcode::Math(Math::Negate),
    add(a, b) = Opcode::Math(Math::Add),
    sub(a, b) = Opcode::Math(Math::Subtract),
    mul(a, b) = Opcode::Math(Math::Multiply),
    div(a, b) = Opcode::Math(Math::Divide),
    min(a, b) = Opcode::Math(Math::Least),
    max(a, b) = Opcode::Math(Math::Greatest),
    clamp(x, low, high) = Opcode::Math(Math::Saturate),
    above(a, b) = Opcode::Above,
    same(a, b) = Opcode::Same,
    difference(a, b, closeness) = Opcode::Difference,
    peak(a, b, closeness, width) = Opcode::Peak,
    select(test, yes, no) = Opcode::Select,
    share(high, low, wanted) = Opcode::Share,
    step(value, goal, reach) = Opcode::Step,
    rank(holder, claimant, intensity, base) = Opcode::Rank,
    damping(rank, sensitivity) = Opcode::Damping,
    damp(change, rising, falling) = Opcode::Damp,
}

impl<'a> Builder<'a> {
    /// Empties the template, for a unit that gives these arguments.
    pub fn new(
        cx: Context<'a>,
        (subject, arguments): (Option<Subject>, &Arguments),
        template: &'a mut Template,
        Drafts { idle, spare }: &'a mut Drafts,
    ) -> Self {
        spare.append(&mut template.jobs);
        template.id_steps.clear();
        template.number_steps.clear();
        template.reductions.clear();
        template.is_specific = false;
        let given = [arguments.ids.len(), arguments.numbers.len()];
        Self { cx, template, draft: idle, spare, subject, given, known: None, occasion: Occasion::Tick }
    }

    /// Makes the template one for the unit with these arguments alone.
    pub fn only_for(self, arguments: &'a Arguments) -> Self {
        Self { known: Some(&arguments.numbers), ..self }
    }

    #[inline(always)]
    fn resolve(&self, number: Number) -> Result<f64, u32> {
        number.known().or_else(|at| self.known.map(|known| known[at as usize]).ok_or(at))
    }

    /// Writes a job of this scope. Another may be in hand, and then comes after this one.
    #[inline]
    pub fn job<T>(&mut self, scope: Scope, write: impl FnOnce(&mut Self) -> T) -> T {
        let mut draft = self.spare.pop().unwrap_or_default();
        draft.job.begin(population(scope), self.cx.precision());
        (draft.job.occasion, draft.is_own, draft.form, draft.changed) = (self.occasion, false, None, None);
        draft.ids.clear();
        draft.numbers.clear();
        let outer = std::mem::replace(self.draft, draft);
        let result = write(self);
        self.template.jobs.push(std::mem::replace(self.draft, outer));
        result
    }

    /// The same for the job that lines up with those of the unit's family.
    #[inline]
    pub fn own_job(&mut self, scope: Scope, write: impl FnOnce(&mut Self)) {
        self.job(scope, |builder| {
            builder.draft.is_own = true;
            write(builder);
        });
    }

    /// Writes jobs that run only on a Tick on which something may take its first value.
    pub fn at_start(&mut self, write: impl FnOnce(&mut Self)) {
        let usual = std::mem::replace(&mut self.occasion, Occasion::Start);
        write(self);
        self.occasion = usual;
    }

    /// Keeps the template from serving any other unit.
    pub fn specialise(&mut self) {
        self.template.is_specific = true;
    }

    /// Lines the job in hand up with the others of a family.
    pub fn join_family(&mut self, family: Family) {
        self.draft.job.family = family;
    }

    /// Keeps the job in hand from those that read something else here.
    pub fn load_apart(&mut self, var: Var) -> Val {
        self.draft.job.set_apart();
        self.load(var)
    }

    /// Computes one value in a job of its own.
    pub fn aside(&mut self, scope: Scope, compute: impl FnOnce(&mut Self) -> Val) -> Var {
        self.aside_many(scope, |builder| [compute(builder)])[0]
    }

    pub fn aside_many<const N: usize>(
        &mut self,
        scope: Scope,
        compute: impl FnOnce(&mut Self) -> [Val; N],
    ) -> [Var; N] {
        let results = [(); N].map(|()| self.temporary(scope));
        self.job(scope, |builder| {
            let values = compute(builder);
            results.into_iter().zip(values).for_each(|(result, value)| builder.write(result, value));
        });
        results
    }

    /// Folds the members' values into a variable of their parent, which has this scope.
    pub fn reduce(&mut self, fold: Fold, from: Var, parent: Scope) -> Var {
        let (to, after, occasion) = (self.temporary(parent), self.template.jobs.len(), self.occasion);
        self.template.reductions.push(Reduction { after, fold, from, to, occasion });
        to
    }

    /// That of the job in hand.
    pub fn scope(&self) -> Scope {
        self.draft.job.population.map(Into::into)
    }

    #[inline(always)]
    fn id(&mut self, step: IdStep) -> u32 {
        self.template.id_steps.push(step);
        (self.given[0] + self.template.id_steps.len() - 1) as u32
    }

    pub fn temporary(&mut self, scope: Scope) -> Var {
        Var { id: self.id(IdStep::Temporary(scope)), scope }
    }

    #[inline]
    pub fn var(&mut self, key: Key, scope: Scope) -> Var {
        let is_about_subject = match (key, self.subject) {
            (Key::Rule(rule, _), Some(Subject::Rule(own))) => rule == own,
            (Key::Field(field, _), Some(Subject::Field(own))) => field == own,
            _ => false,
        };
        self.template.is_specific |= !is_about_subject && !matches!(key, Key::Gauge(_));
        Var { id: self.id(IdStep::Var(key, is_about_subject.then_some(0), scope)), scope }
    }

    /// A variable of what the unit names at this position, after its subject.
    #[inline]
    pub fn var_of_named(&mut self, key: Key, at: Ref, scope: Scope) -> Var {
        // A value's variable has its field's id.
        let is_value = matches!(key, Key::Field(_, OfField::Value));
        Var { id: if is_value { 1 + at.0 } else { self.id(IdStep::Var(key, Some(1 + at.0), scope)) }, scope }
    }

    /// A variable of the scope of the job in hand.
    pub fn local(&mut self, key: Key) -> Var {
        self.var(key, self.scope())
    }

    #[inline]
    pub fn of_field(&mut self, field: FieldId, part: OfField) -> Var {
        self.var(Key::Field(field, part), self.cx.analysis.traits.of(field).scope)
    }

    /// Notes that the job's next argument is this variable's id.
    #[inline(always)]
    fn parameter(&mut self, var: Var) -> lanes::Var {
        self.draft.ids.push([self.draft.job.arguments() as u32, var.id]);
        lanes::Var { id: 0, population: population(var.scope) }
    }

    #[inline(always)]
    pub fn load(&mut self, input: impl Input) -> Val {
        input.load(self)
    }

    /// Reads a variable of the world.
    pub fn load_global(&mut self, key: Key) -> Val {
        self.var(key, None).load(self)
    }

    /// The row of the instance in hand, if its population is unrolled.
    pub fn unrolled_row(&mut self) -> Option<Val> {
        let state = self.scope().filter(|state| self.cx.analysis.unrolled.contains(state))?;
        Some(self.local(Key::Row(state)).load(self))
    }

    /// Reads a variable, for one given instance if there is one.
    pub fn load_at(&mut self, var: Var, instance: Option<u32>) -> Val {
        let Some(instance) = instance.filter(|_| var.scope.is_some()) else { return self.load(var) };
        let var = self.parameter(var);
        self.draft.job.pick(var, instance)
    }

    /// Reads a variable of the scope of the job in hand, for an instruction that looks at other instances.
    pub fn load_across(&mut self, var: Var) -> Val {
        let var = self.parameter(var);
        self.draft.job.read_across(var)
    }

    /// The value stays usable.
    pub fn write(&mut self, var: Var, value: Val) {
        let var = self.parameter(var);
        self.draft.job.write(var, value);
    }

    /// Writes a variable of the scope of the job in hand.
    pub fn keep(&mut self, key: Key, value: Val) {
        let var = self.local(key);
        self.write(var, value);
    }

    #[inline]
    pub fn emit<const N: usize>(&mut self, opcode: Opcode, inputs: &[Val]) -> [Val; N] {
        self.draft.job.emit(opcode, inputs)
    }

    #[inline]
    pub fn op(&mut self, opcode: Opcode, inputs: &[Val]) -> Val {
        self.draft.job.op(opcode, inputs)
    }

    /// An instruction that keeps the ring of this key, with a window of so many Ticks.
    pub fn windowed<const N: usize>(&mut self, opcode: Opcode, (key, ticks): (Key, u32), inputs: &[Val]) -> [Val; N] {
        let ring = self.local(key);
        let ring = self.parameter(ring);
        let mut operands = SmallVec::<[Val; 8]>::from_slice(&self.draft.job.ring(ring, opcode, ticks));
        operands.extend_from_slice(inputs);
        self.emit(opcode, &operands)
    }

    /// A flag about the unit's subject.
    pub fn flag(&mut self, flag: Flag) -> Val {
        self.flag_about(flag, 0)
    }

    /// A flag about a rule's own side, or that of its `否则`.
    pub fn side_flag(&mut self, flag: Flag, otherwise: bool) -> Val {
        let side = self.id(IdStep::Side(otherwise));
        self.flag_about(flag, side)
    }

    fn flag_about(&mut self, flag: Flag, id: u32) -> Val {
        self.draft.ids.push([self.draft.job.arguments() as u32, id]);
        self.draft.job.flag(flag, 0)
    }

    pub fn raise(&mut self, flag: Flag, test: Val) {
        let flag = self.flag(flag);
        self.emit::<0>(Opcode::Raise, &[flag, test]);
    }

    pub fn raise_beyond(&mut self, flag: Flag, x: Val, limit: impl Input) {
        let operands = [self.flag(flag), x, self.load(limit)];
        self.emit::<0>(Opcode::RaiseBeyond, &operands);
    }

    /// Applies a formula now if all its inputs are known, and otherwise for each unit. They must be [rounded](Context::rounded).
    #[inline(always)]
    pub fn calculate<const N: usize>(&mut self, inputs: [Number; N], formula: Formula) -> Number {
        let (precision, mut known, mut are_known) = (self.cx.precision(), [0.0; 3], true);
        for (known, input) in known.iter_mut().zip(inputs) {
            match self.resolve(input) {
                Ok(number) => *known = number,
                Err(_) => are_known = false,
            }
        }
        debug_assert!(known.iter().all(|&number| precision.round(number).to_bits() == number.to_bits()));
        if are_known { precision.round(formula(precision, known)).into() } else { self.defer(&inputs, formula) }
    }

    #[inline(never)]
    fn defer(&mut self, inputs: &[Number], formula: Formula) -> Number {
        let inputs = std::array::from_fn(|nth| inputs.get(nth).copied().unwrap_or(0.0.into()));
        self.template.number_steps.push((formula, inputs));
        Number::argument((self.given[1] + self.template.number_steps.len() - 1) as u32)
    }

    pub fn minus(&mut self, number: Number) -> Number {
        self.calculate([number], |_, [number, ..]| -number)
    }

    /// For whole numbers and limits that already allow for rounding.
    pub fn at_least(&mut self, a: impl Input, limit: impl Into<Number>) -> Val {
        let limit = limit.into().known().map_or_else(Number::argument, |limit| self.cx.rounded(limit));
        let under = self.calculate([limit], |precision, [limit, ..]| precision.next_down(limit));
        self.above(a, under)
    }

    /// Both of two tests that are 0 or 1, where no test means yes.
    pub fn both(&mut self, a: Option<Val>, b: Val) -> Val {
        a.map_or(b, |a| self.min(a, b))
    }

    pub fn or_yes(&mut self, test: Option<Val>) -> Val {
        test.unwrap_or_else(|| self.load(1.0))
    }

    pub fn complement_if(&mut self, wanted: bool, degree: Val) -> Val {
        if wanted { self.sub(1.0, degree) } else { degree }
    }

    pub fn normalise(&mut self, value: impl Input, extent: &Extent) -> Val {
        if (extent.low, extent.high) == (0.0, 1.0) || extent.is_open {
            return self.load(value);
        }
        let offset = self.sub(value, extent.low);
        self.div(offset, extent.span)
    }

    pub fn denormalise(&mut self, degree: Val, extent: &Extent) -> Val {
        let offset = self.stretch(degree, extent);
        if extent.origin() == 0.0 { offset } else { self.add(offset, extent.low) }
    }

    /// A share of a span, in the scale's own unit.
    pub fn stretch(&mut self, share: Val, extent: &Extent) -> Val {
        if extent.span == 1.0 { share } else { self.mul(share, extent.span) }
    }
}
