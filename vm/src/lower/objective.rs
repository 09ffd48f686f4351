//! What a search measures on every Tick.

use worldscript_bytecode::{Objective, RuleId};
use worldscript_lanes::{Fold, Val};

use super::code::{Code, Owner};
use super::expression::Expressions;
use super::ramps::{Ramp, Term};
use super::template::Var;
use super::{Builder, Context, fold};
use crate::key::{Key, OfDeviation, OfObjective, OfRule};

pub(super) fn objective(b: &mut Builder, objective: Objective) {
    let Context { program, analysis, .. } = b.cx;
    let (loss, count, excesses): (Var, Var, Vec<Var>) = match objective {
        Objective::Deviation(id) => {
            let scope = program.deviations[id.index()].scope;
            let excesses = analysis.recorders.get(id.index()).iter().map(|action| {
                let shape = program.shape_of(action.rule);
                b.var(Key::Rule(action.rule, OfRule::Excess(action.recording(shape).1)), shape.scope)
            });
            let excesses = excesses.collect();
            (b.var(Key::Deviation(id, OfDeviation::Intensity), scope), b.aside(scope, |b| b.load(1.0)), excesses)
        }
        Objective::Expression(formula) => {
            let code = &Code::new(b.cx, Owner::Formula(formula, None));
            let [loss, count] = b.aside_many(code.row.shape.scope, |b| {
                let (ready, value) = (code.is_live(b), Expressions::new(b, code).value(code.row.shape.result));
                let ready = b.or_yes(ready);
                [b.select(ready, value, 0.0), ready]
            });
            (loss, count, Vec::new())
        }
    };
    b.job(None, |b| {
        for (part, vars) in
            [(OfObjective::Loss, vec![loss]), (OfObjective::Count, vec![count]), (OfObjective::Excess, excesses)]
        {
            let sum = fold::fold(b, Fold::Sum, vars).unwrap_or_else(|| b.load(0.0));
            b.keep(Key::Objective(objective, part), sum);
        }
    });
}

/// A ramp is level beyond its top, so a deviation at full intensity shows a search no way down. The distances do.
pub(super) fn excess(b: &mut Builder, (rule, otherwise): (RuleId, bool), condition: &[Term], strength: Val) {
    let mut sum = b.load(0.0);
    for &Term { ramp, .. } in condition {
        let Ramp { x, foot, rise } = ramp.negated_if(b, otherwise);
        let (sign, offset) = (b.calculate([rise], |_, [rise, ..]| rise.signum()), b.sub(x, foot));
        let distance = b.mul(offset, sign);
        let beyond = b.max(distance, 0.0);
        sum = b.add(sum, beyond);
    }
    let excess = b.select(strength, sum, 0.0);
    b.keep(Key::Rule(rule, OfRule::Excess(otherwise)), excess);
}
