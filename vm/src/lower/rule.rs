//! Whether a rule fires, and what its actions then hand on.

use worldscript_bytecode::{Action, Direction, FormulaId, Modification, RuleId, Timing, Verb};
use worldscript_lanes::{Fold, Opcode, Val};
use worldscript_stdlib::{Gauge, TOLERANCE};

use super::code::{Code, Owner};
use super::contributions::is_left_to_reader;
use super::expression::Expressions;
use super::ramps::{Term, Terms};
use super::template::{Arguments, Number};
use super::unit::Pattern;
use super::{Builder, Context, fold, objective, ramps, track};
use crate::analysis::{announces, reads};
use crate::flag;
use crate::key::{Key, OfField, OfRule, OfTrack, Probe};

/// With fewer rules, a shape does not repay keeping its template. A longer one would make it large.
const MANY: u32 = 48;
const LONGEST_ROW: usize = 128;

/// A strength that no condition has.
const OUT_OF_REACH: f64 = 2.0;

#[inline]
pub(super) fn arguments(cx: Context, rule: RuleId, arguments: &mut Arguments) -> Option<Pattern> {
    let code = Code::new(cx, Owner::Rule(rule));
    code.arguments(arguments);
    let is_short = code.row.shape.code().len() + code.row.refs.len() <= LONGEST_ROW;
    let is_plain = !code.is_traced && !cx.analysis.detectors.contains(&rule);
    let is_common = cx.analysis.shapes.rule_count(code.row.shape_id) >= MANY;
    (is_common && code.row.shape.scope.is_none() && is_plain && is_short).then_some(())?;
    Some(Pattern::rule(code.row.shape_id, cx.analysis.traits.of_row(&code.row)?, code.patch_pattern()?))
}

pub(super) fn rule(b: &mut Builder, rule: RuleId) {
    let code = &Code::new(b.cx, Owner::Rule(rule));
    let (shape, attributes) = (code.row.shape, &code.row.shape.attributes);
    b.own_job(shape.scope, |b| {
        let mut live = is_live(b, code, rule);
        if let Some(at) = attributes.forecast {
            let full = track::var(b, code.row.id(at), OfTrack::Full);
            let full = b.load(full);
            live = Some(b.both(live, full));
        }
        let terms = &mut Terms::new();
        Expressions::new(b, code).add_terms(shape.start_and_stop().0, false, terms);
        let strength = match !shape.is_timed() && shape.otherwise.is_empty() && !code.is_traced {
            true => gate(b, code, terms, live),
            false => strength_in_steps(b, code, rule, terms, live),
        };
        actions(b, code, (rule, false), terms, strength);
    });
}

/// Whether all that a rule reads has a value. A sensor gets its first only on a start, so a rule of the world that waits
/// for nothing else need not gather that on every Tick.
fn is_live(b: &mut Builder, code: &Code, rule: RuleId) -> Option<Val> {
    let Context { program, analysis, .. } = b.cx;
    let awaited = || reads(program, code.row).map(|(field, _)| field).filter(|&field| analysis.waiting.may_wait(field));
    let may_wait = analysis.waiting.is_possible() && awaited().next().is_some();
    if !may_wait || b.scope().is_some() || !awaited().all(|field| analysis.traits.of(field).awaits_reading) {
        return code.is_live(b);
    }
    let live = b.local(Key::Rule(rule, OfRule::Live));
    b.at_start(|b| b.own_job(None, |b| code.is_live(b).into_iter().for_each(|ready| b.write(live, ready))));
    Some(b.load(live))
}

/// The strength with which a rule fires, in one instruction.
fn gate<'a>(b: &mut Builder<'a>, code: &Code<'a>, terms: &[Term], live: Option<Val>) -> Val {
    let least = least_strength(b, code);
    let least = match live {
        Some(live) => b.select(live, least, OUT_OF_REACH),
        None => b.load(least),
    };
    let head = [b.flag(flag::FIRED), least];
    ramps::evaluate_with(b, Opcode::Gate, head, terms)
}

/// The least strength with which a rule holds: above 0, and out of reach if it is switched off.
fn least_strength(b: &mut Builder, code: &Code) -> Number {
    if !code.is_enabled() {
        return OUT_OF_REACH.into();
    }
    b.calculate([code.threshold(), b.cx.rounded(TOLERANCE)], |_, [threshold, tolerance, _]| {
        (threshold - tolerance).max(1e-30)
    })
}

/// What [`gate`] does at once, with timers and `否则` in between.
fn strength_in_steps<'a>(b: &mut Builder<'a>, code: &Code<'a>, rule: RuleId, terms: &[Term], live: Option<Val>) -> Val {
    let (shape, attributes) = (code.row.shape, &code.row.shape.attributes);
    let (condition, (_, stop)) = (ramps::evaluate(b, terms), shape.start_and_stop());
    let enabled = b.load(f64::from(code.is_enabled()));
    let live = b.both(live, enabled);
    let least = least_strength(b, code);
    let mut holds = b.at_least(condition, least);

    let counts_run = attributes.rising || attributes.sustain.or(attributes.release).is_some();
    let run = counts_run.then(|| b.local(Key::Rule(rule, OfRule::Run)));
    if let (Some(release), Some(run)) = (attributes.release, run) {
        let lingers = b.above(condition, code.number(release));
        let lingers = b.min(lingers, run);
        holds = b.max(holds, lingers);
    }
    let (mut strength, mut tie) = (condition, None);
    if let Some(stop) = stop {
        let (held, stop) = (b.local(Key::Rule(rule, OfRule::Held)), Expressions::new(b, code).condition(stop));
        let (starts, stops, is_latched) = (holds, b.at_least(stop, least), b.above(held, 0.0));
        (strength, tie, holds) = (b.select(starts, condition, held), Some((starts, stop)), b.max(starts, is_latched));
        holds = b.select(stops, 0.0, holds);
    }
    let holds = b.min(holds, live);
    let (mut fires, mut has_begun) = (holds, holds);
    if let Some(run) = run {
        let longer = b.add(run, 1.0);
        let length = b.mul(longer, holds);
        let needed = attributes.sustain.map_or(1.0.into(), |sustain| code.number(sustain));
        let mut lasts = |exactly| {
            let is_long = if exactly { b.same(longer, needed) } else { b.at_least(longer, needed) };
            b.min(is_long, holds)
        };
        fires = lasts(attributes.rising);
        has_begun = if attributes.rising && stop.is_some() { lasts(false) } else { fires };
        b.write(run, length);
    }
    if stop.is_some() {
        let held = b.mul(strength, has_begun);
        b.keep(Key::Rule(rule, OfRule::Held), held);
    }
    if let Some(cooldown) = attributes.cooldown {
        let rest = b.local(Key::Rule(rule, OfRule::Rest));
        fires = b.select(rest, 0.0, fires);
        let shorter = b.sub(rest, 1.0);
        let left = b.max(shorter, 0.0);
        let next = b.select(fires, code.number(cooldown), left);
        b.write(rest, next);
    }

    if code.is_traced {
        for (probe, value) in [(Probe::Condition, condition), (Probe::Live, live), (Probe::Holds, holds)] {
            b.keep(Key::Rule(rule, OfRule::Probe(probe)), value);
        }
    }
    if !shape.otherwise.is_empty() {
        let (fails, lack) = (b.sub(live, holds), b.sub(1.0, condition));
        // Where both conditions hold, the one that stops the rule gives the strength.
        let lack = tie.map_or(lack, |(starts, stop)| b.select(starts, stop, lack));
        let strength = b.mul(lack, fails);
        b.raise(flag::OTHERWISE, strength);
        actions(b, code, (rule, true), terms, strength);
    }
    b.raise(flag::FIRED, fires);
    b.mul(strength, fires)
}

/// Stores the strength of a rule or of its `否则`, and what the actions of that side compute.
fn actions<'a>(b: &mut Builder<'a>, code: &Code<'a>, (rule, otherwise): (RuleId, bool), terms: &[Term], strength: Val) {
    let (shape, Context { program, analysis, .. }) = (code.row.shape, b.cx);
    let mut are_left = (analysis.shapes.of(program, rule).effects.iter())
        .filter(|effect| effect.otherwise == otherwise)
        .map(|effect| is_left_to_reader(analysis, code.row.id(effect.target.field), effect));
    let mut expressions = Expressions::watching_faults(b, code);
    for ((action, _), index) in shape.all_actions().zip(0..).filter(|((_, side), _)| *side == otherwise) {
        match action {
            Action::Modify(modification) if are_left.next() == Some(false) => {
                let amount = amount(&mut expressions, modification);
                expressions.b.keep(Key::Rule(rule, OfRule::Amount(index)), amount);
            }
            Action::Flow(flow) => {
                let amount = expressions.value(flow.amount);
                let amount = expressions.b.select(strength, amount, 0.0);
                expressions.b.keep(Key::Rule(rule, OfRule::Amount(index)), amount);
            }
            Action::Emerge { .. } | Action::Spawn { .. } => {
                for reg in action.operands() {
                    let value = expressions.value(reg);
                    expressions.b.keep(Key::Rule(rule, OfRule::Payload(reg)), value);
                }
            }
            _ => {}
        }
        if action.population().is_some() {
            let pending = matches!(action, Action::Move { .. }).then(|| {
                let draw = expressions.uniform_of_action(index, strength);
                let rest = expressions.b.sub(1.0, draw);
                expressions.b.select(strength, rest, 0.0)
            });
            expressions.b.keep(Key::Rule(rule, OfRule::Pending(index)), pending.unwrap_or(strength));
        }
    }
    if let Some(fault) = expressions.fault {
        let fired_with_fault = b.min(fault, strength);
        b.raise(flag::ACTION_SATURATED, fired_with_fault);
    }
    if announces(if otherwise { &shape.otherwise } else { &shape.actions }) {
        let flag = b.side_flag(flag::ANNOUNCED, otherwise);
        b.emit::<0>(Opcode::Raise, &[flag, strength]);
    }
    if analysis.detectors.contains(&rule) {
        objective::excess(b, (rule, otherwise), terms, strength);
    }
    b.keep(Key::strength(rule, otherwise), strength);
}

/// The change that a modification asks for. A delayed `设置为` gives its target, since the value will have moved.
pub(super) fn amount(expressions: &mut Expressions, modification: &Modification) -> Val {
    let code = expressions.code;
    let given = match (modification.verb, code.constant(modification.amount)) {
        (Verb::Add(Direction::Down), Some(number)) => {
            let fall = expressions.b.minus(number);
            expressions.b.load(fall)
        }
        (Verb::Add(Direction::Down), None) => {
            let size = expressions.value(modification.amount);
            expressions.b.negate(size)
        }
        _ => expressions.value(modification.amount),
    };
    let b = &mut *expressions.b;
    let change = match modification.verb {
        Verb::Add(_) => given,
        Verb::Multiply(_) => {
            let (value, growth) = (code.read(b, modification.target, OfField::Value), b.sub(given, 1.0));
            b.mul(value, growth)
        }
        Verb::Set => {
            let extent = b.cx.extent(code.field(modification.target.field));
            let wanted = b.clamp(given, extent.low, extent.high);
            if let Timing::Delayed { .. } = modification.timing {
                return wanted;
            }
            let value = code.read(b, modification.target, OfField::Value);
            b.sub(wanted, value)
        }
    };
    if modification.timing != Timing::Feedback {
        return change;
    }
    let stability = b.load_global(Key::Gauge(Gauge::Stability));
    let doubled = b.mul(stability, 2.0);
    let damping = b.min(doubled, 1.0);
    b.mul(change, damping)
}

/// A condition of an Evolve block, which holds if it does for any instance.
pub(super) fn guard(b: &mut Builder, formula: FormulaId) {
    let code = &Code::new(b.cx, Owner::Formula(formula, None));
    let shape = code.row.shape;
    let holds = b.aside(shape.scope, |b| {
        let (ready, condition) = (code.is_live(b), Expressions::new(b, code).degree(shape.result));
        let least = least_strength(b, code);
        let holds = b.at_least(condition, least);
        b.both(ready, holds)
    });
    b.job(None, |b| {
        let anywhere = fold::lift(b, Fold::Max, holds);
        let anywhere = b.load(anywhere);
        b.keep(Key::Holds(formula), anywhere);
    });
}
