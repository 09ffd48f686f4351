//! How values follow goals, and what is remembered of them.

use worldscript_bytecode::{FieldId, FormulaId, Slot};
use worldscript_lanes::{Opcode, Val};
use worldscript_stdlib::{Setting, TOLERANCE};

use super::code::{Code, Owner};
use super::expression::Expressions;
use super::{Builder, Context};
use crate::key::{Key, OfField};
use crate::{Subject, flag};

/// The share of its span that a field may move in one Tick.
pub(super) fn delta_max(cx: Context, field: FieldId) -> f64 {
    cx.precision().round(match cx.program.field(field).delta_max {
        Some(own) => cx.patches.get(Slot::DeltaMax(field)).unwrap_or(own),
        None => cx.setting(Setting::DeltaMax),
    })
}

/// The same on the field's own scale.
pub(crate) fn reach(cx: Context, field: FieldId) -> f64 {
    delta_max(cx, field) * cx.extent(field).span
}

/// A goal further than this from the value is a jump.
pub(crate) fn longest_step(cx: Context, field: FieldId) -> f64 {
    (delta_max(cx, field) + TOLERANCE) * cx.extent(field).span
}

/// The number of a field's traits, if those and the settings say all about how it moves.
#[inline]
pub(super) fn usual_traits(cx: Context, field: FieldId) -> Option<u64> {
    let (declared, traits) = (cx.program.field(field), &cx.analysis.traits);
    let is_special = declared.delta_max.is_some() || declared.sums || cx.is_traced(Subject::Field(field));
    (!is_special && traits.of(field).scope.is_none()).then(|| traits.number(field))
}

/// Whether a field has stopped waiting; `None` if it never waits.
pub(super) fn ready(b: &mut Builder, field: FieldId) -> Option<Val> {
    let ready = b.cx.analysis.waiting.may_wait(field).then(|| b.of_field(field, OfField::Ready));
    ready.map(|ready| b.load(ready))
}

pub(super) fn step(b: &mut Builder, field: FieldId) {
    b.own_job(b.cx.program.scope(field), |b| {
        let goal = b.of_field(field, OfField::Goal);
        let goal = b.load(goal);
        let next = stepped(b, field, goal);
        b.keep(Key::value(field), next);
    });
}

/// The value after one step toward a goal.
pub(super) fn stepped(b: &mut Builder, field: FieldId, goal: Val) -> Val {
    let value = b.of_field(field, OfField::Value);
    b.step(value, goal, reach(b.cx, field))
}

pub(super) fn derive(b: &mut Builder, field: FieldId, formula: FormulaId) {
    let (code, extent) = (&Code::new(b.cx, Owner::Formula(formula, Some(field))), b.cx.extent(field));
    b.own_job(b.cx.program.scope(field), |b| {
        let ready = ready(b, field);
        let mut expressions = Expressions::watching_faults(b, code);
        let result = expressions.value(code.row.shape.result);
        if let Some(fault) = expressions.fault {
            let fault = b.both(ready, fault);
            b.raise(flag::SATURATED, fault);
        }
        let goal = b.clamp(result, extent.low, extent.high);
        let [value, started] = [OfField::Value, OfField::Started].map(|part| b.of_field(field, part));
        let offset = b.sub(goal, value);
        let jump = b.mul(offset, started);
        b.raise_beyond(flag::JUMPED, jump, longest_step(b.cx, field));
        let next = stepped(b, field, goal);
        start_or_go_on(b, field, ready, goal, next);
    });
}

/// A computed field takes `goal` at once when it is first ready, and `next` from then on.
pub(super) fn start_or_go_on(b: &mut Builder, field: FieldId, ready: Option<Val>, goal: Val, next: Val) {
    let [value, started] = [OfField::Value, OfField::Started].map(|part| b.of_field(field, part));
    let first = ready.map_or(goal, |ready| b.select(ready, goal, value));
    b.keep(Key::goal(field), first);
    let chosen = b.select(started, next, first);
    b.write(value, chosen);
    let ready = b.or_yes(ready);
    b.write(started, ready);
}

/// Remembers this Tick's value for `前值`.
pub(super) fn history(b: &mut Builder, field: FieldId) {
    b.job(b.cx.program.scope(field), |b| {
        let [value, fresh] = [OfField::Value, OfField::Fresh].map(|part| b.of_field(field, part));
        let inputs = [b.load(value), b.load(fresh)];
        for ticks in b.cx.analysis.pasts_of(field) {
            let [past] = b.windowed(Opcode::Lag, (Key::Field(field, OfField::History(ticks)), ticks), &inputs);
            b.keep(Key::Field(field, OfField::Past(ticks)), past);
        }
        let ready = ready(b, field);
        let ready = b.or_yes(ready);
        let still_fresh = b.sub(1.0, ready);
        b.write(fresh, still_fresh);
    });
}
