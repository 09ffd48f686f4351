//! Links: aggregation from members up, and constraints from above.

use worldscript_bytecode::{Aggregation, FieldId, Link, LinkId, LinkKind, Slot};
use worldscript_lanes::{Fold, Val};

use super::merge::probe;
use super::template::Var;
use super::{Builder, Context, field, fold};
use crate::key::{Key, OfField, Probe};

/// Each link into a field, with its coefficient.
fn links_into<'a>(cx: Context<'a>, field: FieldId) -> impl ExactSizeIterator<Item = (&'a Link, f64)> {
    cx.program.links_into(field).map(move |index| {
        let link = &cx.program.links[index];
        (link, cx.patches.get(Slot::Link(LinkId(index as u32))).unwrap_or(link.coefficient))
    })
}

/// Gives an aggregated field its first value before any rule reads it.
pub(super) fn first_value(b: &mut Builder, field: FieldId) {
    b.only_at_start = true;
    b.own_job(b.cx.program.scope(field), |b| {
        let (ready, goal) = (field::ready(b, field), goal(b, field));
        let value = b.of_field(field, OfField::Value);
        let unchanged = b.load(value);
        field::start_or_go_on(b, field, ready, goal, unchanged);
    });
}

pub(super) fn aggregate(b: &mut Builder, field: FieldId) {
    b.own_job(b.cx.program.scope(field), |b| {
        let mut goal = goal(b, field);
        if let Some(ready) = field::ready(b, field) {
            let value = b.of_field(field, OfField::Value);
            goal = b.select(ready, goal, value);
        }
        b.keep(Key::goal(field), goal);
        let next = field::stepped(b, field, goal);
        b.keep(Key::value(field), next);
    });
}

/// The mean of its links by their coefficients, leaving out those with no members or no weight.
fn goal(b: &mut Builder, field: FieldId) -> Val {
    let links = links_into(b.cx, field);
    let (is_alone, mut sum, mut total) = (links.len() == 1, b.load(0.0), b.load(0.0));
    for ((link, coefficient), nth) in links.zip(0..) {
        let (value, weight) = of_link(b, link);
        probe(b, field, Probe::Link(nth), value);
        let share = b.select(weight, coefficient, 0.0);
        let part = if is_alone { value } else { b.mul(value, share) };
        (sum, total) = (b.add(sum, part), b.add(total, share));
    }
    let mean = if is_alone { sum } else { b.div(sum, total) };
    let (extent, value) = (b.cx.extent(field), b.of_field(field, OfField::Value));
    let goal = b.clamp(mean, extent.low, extent.high);
    b.select(total, goal, value)
}

/// One link's value on its target's scale, and the number or weight of the members behind it.
fn of_link(b: &mut Builder, link: &Link) -> (Val, Var) {
    let LinkKind::Aggregate { mode, own_values } = link.kind else { unreachable!("the verifier checks roles") };
    let (source, extent) = (b.of_field(link.source, OfField::Value), b.cx.extent(link.source));
    let (value, weight) = match (mode, link.inverted) {
        (Aggregation::Mean, _) => mean_of(b, source),
        (Aggregation::Sum, _) => fold_of(b, Fold::Sum, source),
        (Aggregation::Greatest, false) | (Aggregation::Least, true) => fold_of(b, Fold::Max, source),
        (Aggregation::Greatest, true) | (Aggregation::Least, false) => fold_of(b, Fold::Min, source),
        (Aggregation::Weighted(by), _) => {
            let by = b.of_field(by, OfField::Value);
            let weights = b.aside(source.scope, |b| b.max(by, 0.0));
            let products = b.aside(source.scope, |b| b.mul(source, weights));
            let [sum, weight] = [products, weights].map(|var| fold::lift(b, Fold::Sum, var));
            (b.div(sum, weight), weight)
        }
    };
    if mode == Aggregation::Sum && link.inverted {
        let mirror = b.mul(weight, extent.low + extent.high);
        (b.sub(mirror, value), weight)
    } else if own_values || mode == Aggregation::Sum {
        (if link.inverted { b.sub(extent.low + extent.high, value) } else { value }, weight)
    } else {
        let degree = b.normalise(value, extent);
        let degree = b.complement_if(link.inverted, degree);
        (b.denormalise(degree, b.cx.extent(link.target)), weight)
    }
}

/// A fold over the members of the job's instance, and their number.
fn fold_of(b: &mut Builder, fold: Fold, source: Var) -> (Val, Var) {
    let count = match fold::is_visible(b, source.scope) {
        true => b.aside(None, |b| b.load(1.0)),
        false => fold::lift(b, Fold::Count, source),
    };
    let folded = fold::lift(b, fold, source);
    (b.load(folded), count)
}

fn mean_of(b: &mut Builder, source: Var) -> (Val, Var) {
    let (sum, count) = fold_of(b, Fold::Sum, source);
    (b.div(sum, count), count)
}

/// What the constraints on a field add to its goal; `None` if it has none.
pub(super) fn pull(b: &mut Builder, field: FieldId, goal: Val) -> Option<Val> {
    let (extent, links) = (b.cx.extent(field), links_into(b.cx, field));
    let goal = (links.len() > 0).then(|| b.normalise(goal, extent))?;
    let zero = b.load(0.0);
    let share = links.zip(0..).fold(zero, |sum, ((link, coefficient), nth)| {
        let source = b.of_field(link.source, OfField::Value);
        let source = if fold::is_visible(b, source.scope) { b.load(source) } else { mean_of(b, source).0 };
        let mut force = b.normalise(source, b.cx.extent(link.source));
        let toward = b.complement_if(link.inverted, force);
        if let Some(ready) = field::ready(b, link.source) {
            force = b.mul(force, ready);
        }
        let (gap, force) = (b.sub(toward, goal), b.mul(force, coefficient));
        let pull = b.mul(force, gap);
        probe(b, field, Probe::Link(nth), pull);
        b.add(sum, pull)
    });
    Some(b.stretch(share, extent))
}
