//! How values follow goals, and what is remembered of them.

use worldscript_bytecode::{Field, FieldId, FormulaId, Initial, Program, Role, Slew, Slot};
use worldscript_lanes::{Occasion, Opcode, Val};
use worldscript_stdlib::{Gauge, Setting, TOLERANCE};

use super::ancestry::with_ancestor;
use super::code::{Code, Owner};
use super::contributions::Amount;
use super::expression::Expressions;
use super::{Builder, Context, neighbours};
use crate::analysis::{Awaited, Traits, needed_ancestor, reads_around};
use crate::key::{Key, OfField};
use crate::{Subject, flag};

/// The share of its span that a field may move in one Tick, unless it takes its goal at once.
#[inline]
pub(super) fn delta_max(cx: Context, field: FieldId) -> Option<f64> {
    delta_max_with(cx, field, cx.analysis.traits.of(field))
}

#[inline(always)]
fn delta_max_with(cx: Context, field: FieldId, traits: &Traits) -> Option<f64> {
    // Readings come for fields all over a program, whose declarations are rarely in the cache.
    let slew = if traits.follows_setting { Slew::Setting } else { cx.program.field(field).slew };
    Some(cx.precision().round(match slew {
        Slew::Instant => return None,
        Slew::Setting => cx.setting(Setting::DeltaMax),
        Slew::Own(own) => cx.patches.get(Slot::DeltaMax(field)).unwrap_or(own),
    }))
}

/// The same on the field's own scale.
pub(crate) fn reach(cx: Context, field: FieldId) -> Option<f64> {
    Some(delta_max(cx, field)? * cx.extent(field).span)
}

/// A goal further than this from the value is a jump.
#[inline(always)]
pub(crate) fn longest_step(cx: Context, field: FieldId, traits: &Traits) -> Option<f64> {
    Some((delta_max_with(cx, field, traits)? + TOLERANCE) * traits.extent.span)
}

/// A share of a field's [size](crate::analysis::Extent::size), in units of which its span has so many.
pub(super) fn tolerance(b: &mut Builder, field: FieldId, share: f64, span: f64) -> Amount {
    if !b.cx.extent(field).is_open {
        return Amount::Fixed(b.cx.precision().round(share * span).into());
    }
    let value = b.of_field(field, OfField::Value);
    Amount::Computed(b.aside(value.scope, |b| {
        let size = b.abs(value);
        let size = b.max(size, 1.0);
        b.mul(size, share)
    }))
}

/// The number of a field's traits, if those and the settings say all about how it moves.
#[inline]
pub(super) fn usual_traits(cx: Context, field: FieldId) -> Option<u64> {
    let (declared, traits) = (cx.program.field(field), &cx.analysis.traits);
    let is_special =
        declared.delta_max().is_some() || declared.sums || declared.reports_cuts || cx.is_traced(Subject::Field(field));
    (!is_special && traits.of(field).scope.is_none()).then(|| traits.number(field))
}

/// Whether a field has a value; `None` if it never waits.
pub(super) fn ready(b: &mut Builder, field: FieldId) -> Option<Val> {
    all_ready(b, [(field, None)])
}

pub(super) fn all_ready(b: &mut Builder, fields: impl IntoIterator<Item = Awaited>) -> Option<Val> {
    let waiting = &b.cx.analysis.waiting;
    fields.into_iter().filter(|&(field, _)| waiting.may_wait(field)).fold(None, |all, (field, instance)| {
        let ready = b.of_field(field, OfField::Ready);
        let ready = b.load_at(ready, instance);
        Some(b.both(all, ready))
    })
}

/// Works out the initial value of a field that has a formula for it.
pub(super) fn initial(b: &mut Builder, field: FieldId, formula: FormulaId) {
    let (code, extent) = (&Code::new(b.cx, Owner::Initial(formula, field)), b.cx.extent(field));
    b.occasion = Occasion::Setup;
    b.job(b.cx.program.scope(field), |b| {
        let result = Expressions::new(b, code).value(code.row.shape.result);
        let value = b.clamp(result, extent.low, extent.high);
        b.keep(Key::Field(field, OfField::Initial), value);
    });
}

/// What a field that takes readings does in the first phase.
pub(super) fn step(b: &mut Builder, field: FieldId) {
    if b.cx.analysis.waiting.may_wait(field) {
        // Outputs and snapshots read it, even if no job does.
        b.of_field(field, OfField::Ready);
    }
    if let Traits { steps: true, scope, .. } = *b.cx.analysis.traits.of(field) {
        // What reads a named instance then need not wait for a pass over all the others.
        for instance in b.cx.analysis.picked_of(field).filter(|_| scope.is_some()) {
            b.job(None, |b| {
                let goal = b.of_field(field, OfField::Goal);
                let goal = b.load_at(goal, Some(instance));
                let next = stepped_at(b, field, Some(instance), goal);
                b.keep(Key::Field(field, OfField::Picked(instance)), next);
            });
        }
        b.own_job(scope, |b| {
            let goal = b.of_field(field, OfField::Goal);
            let goal = b.load(goal);
            let next = stepped(b, field, goal);
            b.keep(Key::value(field), next);
        });
    }
}

/// The value after one step toward a goal.
pub(super) fn stepped(b: &mut Builder, field: FieldId, goal: Val) -> Val {
    stepped_at(b, field, None, goal)
}

fn stepped_at(b: &mut Builder, field: FieldId, instance: Option<u32>, goal: Val) -> Val {
    let Some(reach) = reach(b.cx, field) else { return goal };
    let value = b.of_field(field, OfField::Value);
    let value = b.load_at(value, instance);
    b.step(value, goal, reach)
}

/// A wanted value, within the field's range. Where `counts`, a cut of more than rounding is reported.
pub(super) fn bounded(b: &mut Builder, field: FieldId, wanted: Val, counts: Option<Val>) -> Val {
    let (extent, scale) = (b.cx.extent(field), b.cx.program.scale(field));
    let bounded = b.clamp(wanted, extent.low, extent.high);
    if b.cx.program.field(field).reports_cuts {
        let ends = [scale.low, scale.high].map(|end| if end.is_finite() { end.abs() } else { 1.0 });
        let cut = b.sub(wanted, bounded);
        let cut = counts.map_or(cut, |counts| b.select(counts, cut, 0.0));
        b.raise_beyond(flag::CUT, cut, b.cx.precision().closeness() * ends[0].max(ends[1]));
    }
    bounded
}

pub(super) fn derive(b: &mut Builder, field: FieldId, formula: FormulaId) {
    let code = &Code::new(b.cx, Owner::Formula(formula, Some(field)));
    b.own_job(b.cx.program.scope(field), |b| {
        let ready = all_ready(b, b.cx.analysis.waiting.awaited(field).iter().copied());
        let ready = with_ancestor(b, ready, needed_ancestor(b.cx.program, code.row));
        let ready = reads_around(code.row).fold(ready, |all, (around, at)| {
            neighbours::ready(b, around, code.field(at)).map(|ready| b.both(all, ready)).or(all)
        });
        let mut expressions = Expressions { ready, ..Expressions::watching_faults(b, code) };
        let result = expressions.value(code.row.shape.result);
        if let Some(fault) = expressions.fault {
            let fault = b.both(ready, fault);
            b.raise(flag::SATURATED, fault);
        }
        let goal = bounded(b, field, result, ready);
        let going = longest_step(b.cx, field, b.cx.analysis.traits.of(field)).map(|longest| {
            let (value, goes_on) = (b.of_field(field, OfField::Value), goes_on(b, field, ready));
            let offset = b.sub(goal, value);
            let jump = b.mul(offset, goes_on);
            b.raise_beyond(flag::JUMPED, jump, longest);
            (goes_on, stepped(b, field, goal))
        });
        start_or_go_on(b, field, ready, goal, going);
    });
}

/// Whether a computed field had a value before, and still has.
pub(super) fn goes_on(b: &mut Builder, field: FieldId, ready: Option<Val>) -> Val {
    let was_ready = b.of_field(field, OfField::Ready);
    let was_ready = b.load(was_ready);
    b.both(ready, was_ready)
}

/// A computed field stays as it is until it is ready, and then takes `goal` at once. `going` says where it has a value
/// already, and what it takes there instead.
pub(super) fn start_or_go_on(
    b: &mut Builder,
    field: FieldId,
    ready: Option<Val>,
    goal: Val,
    going: Option<(Val, Val)>,
) {
    let value = b.of_field(field, OfField::Value);
    let first = ready.map_or(goal, |ready| b.select(ready, goal, value));
    let is_slim = goal_part(b.cx.program, field) == OfField::Value;
    if !is_slim {
        b.keep(Key::goal(field), first);
    }
    let chosen = going.map_or(first, |(goes_on, next)| b.select(goes_on, next, first));
    b.write(value, chosen);
    let keep_ready = |b: &mut Builder| {
        let ready = b.or_yes(ready);
        b.keep(Key::Field(field, OfField::Ready), ready);
    };
    if !is_slim || ready.is_some() {
        return keep_ready(b);
    }
    // It never ceases to have a value, so only a start has anything to say.
    b.at_start(|b| b.job(b.scope(), keep_ready));
}

/// Where a field's goal is. A population's derived field that takes it at once needs no second column.
pub(crate) fn goal_part(program: &Program, field: FieldId) -> OfField {
    let Field { role, slew, .. } = *program.field(field);
    let is_value = matches!(role, Role::Derived(_)) && slew == Slew::Instant && program.scope(field).is_some();
    if is_value { OfField::Value } else { OfField::Goal }
}

/// Whether a field's past begins with its initial value, and not with the first that it takes.
pub(crate) fn has_given_past(field: &Field) -> bool {
    matches!(field.role, Role::Derived(_)) && field.initial != Initial::Default
}

/// Remembers this Tick's value for `前值`.
pub(super) fn history(b: &mut Builder, field: FieldId) {
    b.job(b.cx.program.scope(field), |b| {
        let [value, fresh] = [OfField::Value, OfField::Fresh].map(|part| b.of_field(field, part));
        let ready = if has_given_past(b.cx.program.field(field)) { None } else { ready(b, field) };
        // Filling takes a pass over the ring, so it is left until the wait is over.
        let (value, is_fresh) = (b.load(value), b.load(fresh));
        let inputs = [value, b.both(ready, is_fresh)];
        for ticks in b.cx.analysis.pasts_of(field) {
            let [past] = b.windowed(Opcode::Lag, (Key::Field(field, OfField::History(ticks)), ticks), &inputs);
            b.keep(Key::Field(field, OfField::Past(ticks)), past);
        }
        let ready = b.or_yes(ready);
        let still_fresh = b.sub(1.0, ready);
        b.write(fresh, still_fresh);
    });
}

/// Adds this Tick to the time since a field had a reading.
pub(super) fn grow_older(b: &mut Builder, field: FieldId) {
    b.job(b.cx.program.scope(field), |b| {
        let (age, tick) = (b.of_field(field, OfField::Age), b.load_global(Key::Gauge(Gauge::TimeScale)));
        let older = b.add(age, tick);
        b.write(age, older);
    });
}
