//! Delayed actions. Each has rings with a row for each Tick to come.
//!
//! Firings of one action that fall due on the same Tick share a row, as their total strength and weighted amounts.

use worldscript_bytecode::fingerprint::{hash_name, mix};
use worldscript_bytecode::{Action, RuleId, Timing, Verb};
use worldscript_lanes::{Fold, Opcode, Val};

use super::code::{Code, Owner};
use super::event::strength_of;
use super::expression::Expressions;
use super::merge::FORCEFUL;
use super::template::Var;
use super::{Builder, fold, rule, salts};
use crate::analysis::{ActionId, Effect};
use crate::flag;
use crate::key::{Key, OfField, OfRule, Queued};

pub(super) fn delays(b: &mut Builder, rule: RuleId) {
    let (shapes, cancellation) = (&b.cx.analysis.shapes, cancellation(b, rule));
    let code = &Code::new(b.cx, Owner::Rule(rule));
    let mut effects = shapes.of(b.cx.program, rule).effects.iter().filter(|effect| effect.is_delayed);
    for ((action, _), index) in code.row.shape.all_actions().zip(0..) {
        let Timing::Delayed { shortest, longest, gain } = action.timing() else { continue };
        // A change is made on the Tick before it shows, and an event on the Tick itself.
        let is_event = matches!(action, Action::Emerge { .. });
        let ends = [shortest, longest].map(|ticks| ticks + u32::from(is_event));
        b.job(code.row.shape.scope, |b| {
            let queues = Queues::new(b, ActionId { rule, index }, ends, cancellation);
            let fired = strength_of(b, queues.action);
            let fired = b.load(fired);
            let weight = gain.map_or(fired, |gain| b.mul(fired, code.number(gain)));
            match is_event {
                true => event(b, code, queues, [fired, weight]),
                false => change(b, code, effects.next().expect("it is a modification"), queues, [fired, weight]),
            }
            if cancellation[0].is_some() {
                queues.note_empty_rows(b, ends[0]);
            }
        });
    }
}

/// The rings of one action.
#[derive(Clone, Copy)]
struct Queues {
    action: ActionId,
    longest: u32,
    ticks: Val,
    /// What this Tick's cancellations leave of the firings that wait, and of their size.
    survives: Val,
    scaling: Val,
    /// The Ticks to come for which nothing waits, and whose rows a cancellation can pass over.
    empty: Val,
}

impl Queues {
    fn new(b: &mut Builder, action: ActionId, [shortest, longest]: [u32; 2], cancellation: [Option<Var>; 2]) -> Self {
        let ticks = if shortest == longest { b.load(f64::from(longest)) } else { draw(b, action, shortest, longest) };
        let [survives, scaling] = cancellation.map(|left| {
            let left = left.map(|left| b.load(left));
            b.or_yes(left)
        });
        let empty = cancellation[0].map(|_| b.local(Key::Rule(action.rule, OfRule::Empty(action.index))));
        let empty = if let Some(empty) = empty { b.load(empty) } else { b.load(0.0) };
        Self { action, longest, ticks, survives, scaling, empty }
    }

    /// After a drop, only this Tick's firing waits. So dropping costs as much as has been queued since the last time.
    fn note_empty_rows(self, b: &mut Builder, shortest: u32) {
        let fewer = b.sub(self.empty, 1.0);
        let next = b.select(self.survives, fewer, f64::from(shortest) - 2.0);
        let next = b.max(next, 0.0);
        b.keep(Key::Rule(self.action.rule, OfRule::Empty(self.action.index)), next);
    }

    /// Queues a value, and gives what is due.
    fn pass(self, b: &mut Builder, part: Queued, value: Val, keep: Val) -> Val {
        let ring = Key::Rule(self.action.rule, OfRule::Queue(self.action.index, part));
        b.windowed::<1>(Opcode::Queue, (ring, self.longest), &[value, self.ticks, keep, self.empty])[0]
    }

    fn due(self, part: Queued) -> Key {
        Key::Rule(self.action.rule, OfRule::Due(self.action.index, part))
    }
}

/// Firings that fall due together make one event, with the mean of their strengths and of their payloads.
fn event(b: &mut Builder, code: &Code, queues: Queues, [fired, weight]: [Val; 2]) {
    let ((action, otherwise), once) = (queues.action.in_shape(code.row.shape), b.above(fired, 0.0));
    let firings = queues.pass(b, Queued::Firings, once, queues.survives);
    let total = queues.pass(b, Queued::Strength, weight, queues.scaling);
    let mean = b.div(total, firings);
    let strength = b.clamp(mean, 0.0, 1.0);
    b.keep(queues.due(Queued::Strength), strength);
    let flag = b.side_flag(flag::FELL_DUE, otherwise);
    b.emit::<0>(Opcode::Raise, &[flag, strength]);
    for (reg, nth) in action.operands().zip(0..) {
        let value = b.local(Key::Rule(queues.action.rule, OfRule::Payload(reg)));
        let value = b.mul(value, once);
        let total = queues.pass(b, Queued::Datum(nth), value, queues.survives);
        let mean = b.div(total, firings);
        b.keep(queues.due(Queued::Datum(nth)), mean);
    }
}

fn change<'a>(b: &mut Builder<'a>, code: &Code<'a>, effect: &Effect, queues: Queues, [fired, weight]: [Val; 2]) {
    let Queues { action, survives, scaling, .. } = queues;
    let (modification, _) = action.modification(code.row.shape);
    let amount = match effect.literal {
        Some(_) => rule::amount(&mut Expressions::new(b, code), modification),
        None => {
            let computed = b.local(Key::Rule(action.rule, OfRule::Amount(action.index)));
            b.load(computed)
        }
    };
    let weighted = b.mul(weight, amount);
    let strength = queues.pass(b, Queued::Strength, fired, survives);
    let mut total = queues.pass(b, Queued::Amount, weighted, scaling);
    if modification.verb == Verb::Set {
        let weight = queues.pass(b, Queued::Gain, weight, scaling);
        let (wanted, value) = (b.div(total, weight), code.read(b, modification.target, OfField::Value));
        let change = b.sub(wanted, value);
        total = b.mul(change, weight);
    }
    let amount = b.div(total, strength);
    b.keep(queues.due(Queued::Amount), amount);
    b.keep(queues.due(Queued::Strength), strength);
    if !b.cx.program.links_into(code.row.id(modification.target.field)).is_empty() {
        let forceful = b.at_least(fired, FORCEFUL);
        let any_forceful = queues.pass(b, Queued::Forceful, forceful, survives);
        b.keep(queues.due(Queued::Forceful), any_forceful);
    }
}

fn draw(b: &mut Builder, action: ActionId, shortest: u32, longest: u32) -> Val {
    let salt = mix(hash_name(b.cx.program.rule_name(action.rule)), action.index.into());
    let [first, second] = salts(salt).map(|salt| b.load(salt));
    let row = b.unrolled_row();
    let (by_lane, row) = (u32::from(b.scope().is_some() && row.is_none()), row.unwrap_or_else(|| b.load(0.0)));
    let [shortest, choices, by_lane] = [shortest, longest - shortest + 1, by_lane].map(Val::immediate);
    b.op(Opcode::Draw, &[first, second, row, shortest, choices, by_lane])
}

/// What this Tick's `取消` actions leave of the strengths that a rule has queued, and of the amounts.
fn cancellation(b: &mut Builder, rule: RuleId) -> [Option<Var>; 2] {
    let (program, mut drops, mut factors) = (b.cx.program, Vec::new(), Vec::new());
    for &action in b.cx.analysis.cancellers.get(&rule).into_iter().flatten() {
        let row = program.rule(action.rule);
        let (Action::Cancel { factor, .. }, _) = action.in_shape(row.shape) else { continue };
        let (fired, left) = (strength_of(b, action), factor.map_or(0.0, |factor| row.number(factor)));
        let left = b.aside(row.shape.scope, |b| b.select(fired, left, 1.0));
        factors.push(left);
        drops.extend(factor.is_none().then_some(left));
    }
    let scope = program.shape_of(rule).scope;
    [drops, factors].map(|vars| {
        (!vars.is_empty()).then(|| b.aside(scope, |b| fold::fold(b, Fold::Product, vars).expect("there is one")))
    })
}
