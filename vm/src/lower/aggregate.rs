//! Links: aggregation from members up, and constraints from above.

use worldscript_bytecode::{Aggregation, FieldId, Link, LinkId, LinkKind, Slot};
use worldscript_lanes::{Fold, Occasion, Val};

use super::ancestry::with_ancestor;
use super::merge::probe;
use super::template::Var;
use super::{Builder, Context, field, fold};
use crate::analysis::inputs_of;
use crate::key::{Key, OfField, Probe};

/// Each link into a field, with its coefficient.
fn links_into<'a>(cx: Context<'a>, field: FieldId) -> impl ExactSizeIterator<Item = (&'a Link, f64)> {
    cx.program.links_into(field).map(move |index| {
        let link = &cx.program.links[index];
        (link, cx.patches.get(Slot::Link(LinkId(index as u32))).unwrap_or(link.coefficient))
    })
}

/// Settles whether an aggregated field waits, and gives it its first value before any rule reads it.
pub(super) fn first_value(b: &mut Builder, field: FieldId) {
    b.occasion = Occasion::Start;
    b.own_job(b.cx.program.scope(field), |b| {
        let Aggregate { wanted, present, .. } = combine(b, field);
        let (extent, declared) = (b.cx.extent(field), b.cx.program.field(field));
        let ready = match declared.is_nullable {
            true => b.cx.analysis.waiting.may_wait(field).then(|| b.above(present, 0.0)),
            // All instances of such a field's sources wait together.
            false => field::all_ready(
                b,
                links_into(b.cx, field).flat_map(|(link, _)| inputs_of(link)).map(|it| (it, Some(0))),
            ),
        };
        let (goal, value) = (b.clamp(wanted, extent.low, extent.high), b.of_field(field, OfField::Value));
        let going = (field::goes_on(b, field, ready), b.load(value));
        field::start_or_go_on(b, field, ready, goal, Some(going));
    });
}

pub(super) fn aggregate(b: &mut Builder, field: FieldId) {
    b.own_job(b.cx.program.scope(field), |b| {
        let (Aggregate { wanted, .. }, ready) = (combine(b, field), field::ready(b, field));
        let mut goal = field::bounded(b, field, wanted, ready);
        if let Some(ready) = ready {
            let value = b.of_field(field, OfField::Value);
            goal = b.select(ready, goal, value);
        }
        b.keep(Key::goal(field), goal);
        let next = field::stepped(b, field, goal);
        b.keep(Key::value(field), next);
    });
}

/// What one link, or all those into a field, make of their members.
struct Aggregate {
    /// On the target's scale, but not yet within its range.
    wanted: Val,
    /// Above 0 where there is anything to aggregate. Only a start needs it.
    present: Val,
}

/// The mean of its links by their coefficients, leaving out those with no members or no weight. With none left, it is
/// the value that the field has.
fn combine(b: &mut Builder, field: FieldId) -> Aggregate {
    let links = links_into(b.cx, field);
    let (is_alone, mut sum, mut total, mut present) = (links.len() == 1, b.load(0.0), b.load(0.0), b.load(0.0));
    for ((link, coefficient), nth) in links.zip(0..) {
        let (aggregate, weight) = of_link(b, link);
        probe(b, field, Probe::Link(nth), aggregate.wanted);
        probe(b, field, Probe::LinkWeight(nth), weight);
        let share = b.select(weight, coefficient, 0.0);
        let part = if is_alone { aggregate.wanted } else { b.mul(aggregate.wanted, share) };
        (sum, total) = (b.add(sum, part), b.add(total, share));
        if b.occasion == Occasion::Start {
            present = b.max(present, aggregate.present);
        }
    }
    let (mean, value) = (if is_alone { sum } else { b.div(sum, total) }, b.of_field(field, OfField::Value));
    Aggregate { wanted: b.select(total, mean, value), present }
}

/// One link's aggregate, and the number or weight of the members behind it.
fn of_link(b: &mut Builder, link: &Link) -> (Aggregate, Val) {
    let LinkKind::Aggregate { mode, own_values } = link.kind else { unreachable!("the verifier checks roles") };
    let (members, extent) = (Members::new(b, link), b.cx.extent(link.source));
    let mut present = members.count(b);
    let (value, mut weight) = match (mode, link.inverted) {
        (Aggregation::Mean, _) => {
            let sum = members.fold(b, Fold::Sum);
            (b.div(sum, present), present)
        }
        (Aggregation::Sum, _) => (members.fold(b, Fold::Sum), present),
        (Aggregation::Greatest, false) | (Aggregation::Least, true) => (members.fold(b, Fold::Max), present),
        (Aggregation::Greatest, true) | (Aggregation::Least, false) => (members.fold(b, Fold::Min), present),
        (Aggregation::Weighted(by), _) => {
            let by = b.of_field(by, OfField::Value);
            let weights = b.aside(members.values.scope, |b| {
                let weight = b.max(by, 0.0);
                members.ready.map_or(weight, |ready| b.mul(weight, ready))
            });
            let products = b.aside(members.values.scope, |b| b.mul(members.values, weights));
            let [sum, weight] = [products, weights].map(|var| fold::lift(b, Fold::Sum, var));
            (b.div(sum, weight), b.load(weight))
        }
    };
    let wanted = if mode == Aggregation::Sum && link.inverted {
        let mirror = b.mul(weight, extent.low + extent.high);
        b.sub(mirror, value)
    } else if own_values || mode == Aggregation::Sum {
        if link.inverted { b.sub(extent.low + extent.high, value) } else { value }
    } else {
        let degree = b.normalise(value, extent);
        let degree = b.complement_if(link.inverted, degree);
        b.denormalise(degree, b.cx.extent(link.target))
    };
    if mode == Aggregation::Sum && b.cx.program.field(link.target).is_nullable {
        // The sum of an empty group is 0, and counts.
        let all = Members { ready: None, ..members }.count(b);
        present = b.select(all, present, 1.0);
        weight = present;
    }
    (Aggregate { wanted, present }, weight)
}

/// The values of a link's source, among the members of the job's instance.
#[derive(Clone, Copy)]
struct Members {
    values: Var,
    /// Whether each has a value, and a weight if it needs one. Those that wait are left out.
    ready: Option<Var>,
}

impl Members {
    fn new(b: &mut Builder, link: &Link) -> Self {
        let (values, waiting) = (b.of_field(link.source, OfField::Value), &b.cx.analysis.waiting);
        let ready = match inputs_of(link).filter(|&input| waiting.may_wait(input)).collect::<Vec<_>>()[..] {
            [] => None,
            [source] if source == link.source => Some(b.of_field(source, OfField::Ready)),
            ref inputs => Some(b.aside(values.scope, |b| {
                field::all_ready(b, inputs.iter().map(|&input| (input, None))).expect("they may wait")
            })),
        };
        Self { values, ready }
    }

    fn count(self, b: &mut Builder) -> Val {
        let count = match self.ready {
            Some(ready) => fold::lift(b, Fold::Sum, ready),
            None if fold::is_visible(b, self.values.scope) => return b.load(1.0),
            None => fold::lift(b, Fold::Count, self.values),
        };
        b.load(count)
    }

    fn fold(self, b: &mut Builder, fold: Fold) -> Val {
        let Self { values, ready } = self;
        let values = ready.map_or(values, |ready| b.aside(values.scope, |b| b.select(ready, values, fold.identity())));
        let folded = fold::lift(b, fold, values);
        b.load(folded)
    }
}

/// What the constraints on a field add to its goal; `None` if it has none.
pub(super) fn pull(b: &mut Builder, field: FieldId, goal: Val) -> Option<Val> {
    let (extent, links) = (b.cx.extent(field), links_into(b.cx, field));
    let goal = (links.len() > 0).then(|| b.normalise(goal, extent))?;
    let zero = b.load(0.0);
    let share = links.zip(0..).fold(zero, |sum, ((link, coefficient), nth)| {
        let source = b.of_field(link.source, OfField::Value);

        let mut force = b.normalise(source, b.cx.extent(link.source));
        let toward = b.complement_if(link.inverted, force);
        let ready = field::ready(b, link.source);
        if let Some(ready) = with_ancestor(b, ready, source.scope) {
            force = b.mul(force, ready);
        }
        let (gap, force) = (b.sub(toward, goal), b.mul(force, coefficient));
        let pull = b.mul(force, gap);
        probe(b, field, Probe::Link(nth), pull);
        b.add(sum, pull)
    });
    Some(b.stretch(share, extent))
}
