//! The small words in which jobs are written.

use worldscript_bytecode::{FieldId, Scale, Scope};
use worldscript_lanes::{Flag, Job, Opcode, Population, Val, Var};
use worldscript_stdlib::Setting;

use super::stencil::Number;
use super::{Lowering, Target};
use crate::Subject;
use crate::key::{Key, OfField, population};

/// A value of the job in hand, or a number.
pub(super) trait Operand {
    fn into_val(self, job: &mut Job) -> Val;
}

impl Operand for Val {
    fn into_val(self, _: &mut Job) -> Val {
        self
    }
}

impl Operand for f32 {
    #[inline(always)]
    fn into_val(self, job: &mut Job) -> Val {
        job.number(self)
    }
}

impl Operand for Var {
    #[inline(always)]
    fn into_val(self, job: &mut Job) -> Val {
        job.read(self)
    }
}

macro_rules! operations {
    ($($name:ident($($input:ident),+) = $opcode:ident,)+) => {
        impl Lowering<'_> {$(
            #[allow(clippy::too_many_arguments)]
            pub(super) fn $name(&mut self, $($input: impl Operand),+) -> Val {
                let inputs = [$($input.into_val(self.job)),+];
                self.job.op(Opcode::$opcode, &inputs)
            }
        )+}
    };
}

operations! {
    abs(a) = Abs,
    sqrt(a) = Sqrt,
    add(a, b) = Add,
    sub(a, b) = Sub,
    mul(a, b) = Mul,
    div(a, b) = Div,
    min(a, b) = Min,
    max(a, b) = Max,
    above(a, b) = Above,
    same(a, b) = Same,
    clamp(x, low, high) = Clamp,
    select(test, yes, no) = Select,
    approach(value, goal, reach) = Step,
    held_by(holder, claimant, intensity, base) = Grip,
    leeway(grip, sensitivity) = Leeway,
    damp(change, rising, falling) = Damp,
    along(known, level, rate, ticks, low, high, otherwise) = Extend,
}

pub(super) fn scope_of(var: Var) -> Scope {
    var.population.map(Into::into)
}

impl Lowering<'_> {
    pub(super) fn begin(&mut self, scope: Scope) {
        self.job.begin(population(scope), 0);
    }

    pub(super) fn submit(&mut self) {
        self.target.submit(self.job, &mut None, self.purpose);
    }

    /// Computes one value in a job of its own, and leaves the job in hand as it is.
    pub(super) fn aside(&mut self, scope: Scope, compute: impl FnOnce(&mut Self) -> Val) -> Var {
        let result = self.temp(scope);
        self.aside_into([result], |this| [compute(this)]);
        result
    }

    /// The same for several values and given variables, all of one scope.
    pub(super) fn aside_into<const N: usize>(
        &mut self,
        results: [Var; N],
        compute: impl FnOnce(&mut Self) -> [Val; N],
    ) {
        let mut other = self.spare_jobs.pop().unwrap_or_default();
        other.only_at_start = self.job.only_at_start;
        std::mem::swap(self.job, &mut other);
        self.begin(scope_of(results[0]));
        let values = compute(self);
        results.into_iter().zip(values).for_each(|(result, value)| self.job.write(result, value));
        self.submit();
        self.spare_jobs.push(std::mem::replace(self.job, other));
    }

    /// A variable that carries a value from one job to another.
    pub(super) fn temp(&mut self, scope: Scope) -> Var {
        match &mut self.target {
            Target::Plan { planner, .. } => planner.var(population(scope), false),
            Target::Retune { .. } => Var { id: 0, population: population(scope) },
            Target::Stencil(stencil) => Var { id: stencil.temp(), population: population(scope) },
        }
    }

    #[inline(always)]
    pub(super) fn var(&mut self, key: Key, scope: Scope) -> Var {
        self.var_at(key, None, scope)
    }

    /// The same, with the index among the references of the row in hand of what the key is about.
    #[inline(always)]
    pub(super) fn var_at(&mut self, key: Key, input: Option<usize>, scope: Scope) -> Var {
        let population = population(scope);
        let id = match &mut self.target {
            Target::Plan { vars, .. } => vars.id(key),
            Target::Retune { .. } => Some(0),
            Target::Stencil(stencil) => Some(stencil.var(key, input, scope)),
        };
        id.map_or_else(|| self.new_var(key, population), |id| Var { id, population })
    }

    #[inline(never)]
    fn new_var(&mut self, key: Key, population: Population) -> Var {
        let Target::Plan { planner, vars, .. } = &mut self.target else {
            unreachable!("only planning makes variables")
        };
        let is_shown = |rule| self.survey.is_shown(self.program, rule);
        let var = planner.var(population, !key.is_passing() || matches!(key, Key::Rule(rule, _) if is_shown(rule)));
        vars.insert(key, var);
        var
    }

    /// A variable of the scope of the job in hand.
    pub(super) fn own(&mut self, key: Key) -> Var {
        self.var(key, self.job.population.map(Into::into))
    }

    #[inline(always)]
    pub(super) fn of_field(&mut self, field: FieldId, part: OfField) -> Var {
        self.var(
            Key::Field(field, part),
            if part == OfField::Ready { None } else { self.survey.traits.of(field).scope },
        )
    }

    pub(super) fn val(&mut self, operand: impl Operand) -> Val {
        operand.into_val(self.job)
    }

    /// Writes a variable of the job's scope. The value stays usable.
    pub(super) fn keep(&mut self, key: Key, value: Val) {
        let var = self.own(key);
        self.job.write(var, value);
    }

    pub(super) fn raise(&mut self, flag: Flag, subject: u32, test: Val) {
        let flag = self.job.flag(flag, subject);
        self.job.emit::<0>(Opcode::Raise, &[flag, test]);
    }

    pub(super) fn raise_beyond(&mut self, flag: Flag, subject: u32, x: Val, limit: f32) {
        let operands = [self.job.flag(flag, subject), x, self.val(limit)];
        self.job.emit::<0>(Opcode::RaiseBeyond, &operands);
    }

    /// For whole numbers and limits that already allow for rounding.
    pub(super) fn at_least(&mut self, a: impl Operand, limit: impl Into<Number>) -> Val {
        let under = self.calculate([limit.into()], |[limit, ..]| limit.next_down());
        self.above(a, under)
    }

    /// Both of two tests that are 0 or 1, where no test means yes.
    pub(super) fn both(&mut self, a: Option<Val>, b: Val) -> Val {
        a.map_or(b, |a| self.min(a, b))
    }

    /// Whether all these fields have stopped waiting; `None` if they never wait.
    pub(super) fn ready(&mut self, fields: impl IntoIterator<Item = FieldId>) -> Option<Val> {
        let waiting = &self.survey.waiting;
        fields.into_iter().filter(|&field| waiting.may_wait(field)).fold(None, |all, field| {
            let ready = self.of_field(field, OfField::Ready);
            let ready = self.val(ready);
            Some(self.both(all, ready))
        })
    }

    pub(super) fn or_yes(&mut self, test: Option<Val>) -> Val {
        test.unwrap_or_else(|| self.job.number(1.0))
    }

    pub(super) fn normalise(&mut self, value: impl Operand, scale: &Scale) -> Val {
        if (scale.low, scale.high) == (0.0, 1.0) {
            return self.val(value);
        }
        let offset = self.sub(value, scale.low);
        self.div(offset, scale.span())
    }

    pub(super) fn denormalise(&mut self, degree: Val, scale: &Scale) -> Val {
        let offset = self.stretch(degree, scale);
        if scale.low == 0.0 { offset } else { self.add(offset, scale.low) }
    }

    /// A share of a span, in the scale's own unit.
    pub(super) fn stretch(&mut self, share: Val, scale: &Scale) -> Val {
        if scale.span() == 1.0 { share } else { self.mul(share, scale.span()) }
    }

    pub(super) fn setting(&self, setting: Setting) -> f32 {
        self.patches.setting(setting) as f32
    }

    pub(super) fn is_traced(&self, subject: Subject) -> bool {
        self.traced.contains(&subject)
    }
}
