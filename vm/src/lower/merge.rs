//! Makes one goal of all that a Tick asks of a field: priority, convergence, the mean, opposition, and then pulls.

use smallvec::SmallVec;
use worldscript_bytecode::{Direction, FieldId, RuleId, RuleSlot};
use worldscript_lanes::{MOST_PAIRS, Opcode, Val};
use worldscript_stdlib::TOLERANCE;

use super::contributions::{self, Amount, Contribution, Pair, Pairs};
use super::template::Arguments;
use super::unit::Pattern;
use super::{Builder, Context, aggregate, deviation, field, fold};
use crate::analysis::Modifier;
use crate::key::{Key, OfField, Probe};
use crate::{Subject, flag};

/// A contribution this strong breaks through constraints.
pub(super) const FORCEFUL: f64 = 0.9 - TOLERANCE;

/// A step of this share of the span is turbulent.
const TURBULENT: f64 = 0.15 - TOLERANCE;

type Operands = SmallVec<[Val; 10 + 2 * MOST_PAIRS]>;

pub(super) fn can_be_turbulent(delta_max: f64) -> bool {
    delta_max >= TURBULENT
}

/// An amount under this share of its field's size has no sign.
pub(crate) const LEAST_SIGNED: f64 = 1e-6;

/// A field's modifiers with their amounts, if those and the number of its traits say all about its merge.
#[inline]
fn plain(cx: Context<'_>, field: FieldId) -> Option<(impl Iterator<Item = (RuleId, f64)>, u64)> {
    let (modifiers, traits) = (cx.analysis.modifiers.plain(field)?, field::usual_traits(cx, field)?);
    let is_patched = |it: Modifier| match cx.program.parameters.is_empty() {
        true => cx.patches.kinds(it.rule).has_like(RuleSlot::Amount(it.nth)),
        false => (cx.analysis.shapes.effect(cx.program, it).literal)
            .is_some_and(|(literal, _)| cx.patches.get(literal.slot(cx.program, it)).is_some()),
    };
    let is_free = cx.analysis.gravest(field).is_none() && cx.program.links_into(field).is_empty();
    let is_as_written = || cx.patches.is_empty() || !cx.analysis.modifiers.get(field).any(is_patched);
    let fits = (1..=MOST_PAIRS).contains(&cx.analysis.modifiers.count(field));
    (is_free && fits && is_as_written()).then_some((modifiers, traits))
}

#[inline]
pub(super) fn arguments(cx: Context, field: FieldId, Arguments { ids, numbers }: &mut Arguments) -> Option<Pattern> {
    let (modifiers, traits) = plain(cx, field)?;
    modifiers.for_each(|(rule, amount)| {
        ids.push(rule.0);
        numbers.push(amount);
    });
    Some(Pattern::merge(numbers.len() as u32, cx.analysis.families.padding(field), traits))
}

pub(super) fn merge(b: &mut Builder, field: FieldId) {
    let mut contributions = match plain(b.cx, field) {
        Some((modifiers, _)) => contributions::from_arguments(b, modifiers.count()),
        None => contributions::of_field(b, field),
    };
    let (is_modified, is_constrained) = (!contributions.is_empty(), !b.cx.program.links_into(field).is_empty());
    if !is_modified && !is_constrained {
        return;
    }
    b.own_job(b.cx.program.scope(field), |b| {
        let (extent, goal) = (b.cx.extent(field), b.of_field(field, OfField::Goal));
        let is_quick = field::delta_max(b.cx, field).is_some_and(can_be_turbulent);
        let turbulence = if is_quick { TURBULENT * extent.span } else { f32::MAX.into() };
        let few = b.cx.analysis.modified_instances(b.cx.program, field);
        let counts_later = is_constrained || few.is_some();

        let mut next =
            if is_modified { aim(b, field, &mut contributions, turbulence, counts_later) } else { b.load(goal) };
        if let Some(mut pull) = aggregate::pull(b, field, next) {
            if let Some(peak) = contributions::peak(b, field) {
                let breaks_through = b.at_least(peak, FORCEFUL);
                probe(b, field, Probe::BreaksThrough, breaks_through);
                pull = b.select(breaks_through, 0.0, pull);
            }
            probe(b, field, Probe::Pull, pull);
            let pulled = b.add(next, pull);
            next = b.clamp(pulled, extent.low, extent.high);
        }
        if is_modified && counts_later {
            let value = b.of_field(field, OfField::Value);
            let offset = b.sub(next, value);
            let distance = b.abs(offset);
            let turbulent = b.at_least(distance, turbulence);
            let counted = few.map_or(turbulent, |few| {
                let one = b.load(1.0);
                let is_modified = fold::placed(b, &Vec::from_iter(few.into_iter().map(|instance| (instance, one))));
                b.mul(turbulent, is_modified)
            });
            b.raise(flag::TURBULENT, counted);
        }
        if b.cx.is_traced(Subject::Field(field)) {
            let stepped = field::stepped(b, field, next);
            probe(b, field, Probe::NextValue, stepped);
        }
        b.write(goal, next);
    });
}

/// The goal before any pull. With `counts_later`, it leaves the counting of turbulence to the caller.
fn aim(
    b: &mut Builder,
    field: FieldId,
    contributions: &mut [Contribution],
    turbulence: f64,
    counts_later: bool,
) -> Val {
    let extent = b.cx.extent(field);
    let least = field::tolerance(b, field, LEAST_SIGNED, extent.span);
    let mut pairs = contributions::pairs(b, contributions, least);
    pairs.extend(contributions::padding(b, field));
    filter_by_priority(b, field, &mut pairs);
    let (gravest, directions) = (b.cx.analysis.gravest(field), [Direction::Up, Direction::Down]);
    let restraints = gravest.map(|gravest| directions.map(|worse| deviation::restraint(b, field, worse, gravest)));
    for (factors, worse) in restraints.into_iter().flatten().zip(directions) {
        if let Some(factor) = factors.contribution {
            weaken(b, &mut pairs, worse, least, factor);
        }
    }
    while pairs.len() > MOST_PAIRS {
        let last: Pairs = pairs.drain(pairs.len() - MOST_PAIRS..).collect();
        let pooled = contributions::pool(b, &last, least);
        pairs.extend([0, 2, 4].map(|at| Pair { strength: pooled[at], amount: pooled[at + 1], is_urgent: false }));
    }

    let turbulent = if counts_later { flag::IGNORED } else { flag::TURBULENT };
    let [value, goal] = [OfField::Value, OfField::Goal].map(|part| b.of_field(field, part));
    let mut operands = Operands::from_slice(&[b.flag(flag::ABSORBED), b.flag(turbulent), b.load(value), b.load(goal)]);
    operands.extend([extent.low, extent.high, turbulence].map(|limit| b.load(limit)));
    operands.push(b.load(least));
    let (sums, is_traced) = (b.cx.program.field(field).sums, b.cx.is_traced(Subject::Field(field)));
    let reports_cuts = b.cx.program.field(field).reports_cuts;
    if !sums && !is_traced && !reports_cuts && restraints.is_none() {
        let least = contributions::least_that_matters(b, contributions, least);
        operands.extend(net_operands(b, least, &pairs));
        return b.op(Opcode::Merge, &operands);
    }

    let [mut net, total] = if sums {
        sum(b, &pairs)
    } else {
        let operands = net_operands(b, least, &pairs);
        b.emit(Opcode::Net, &operands)
    };
    if let Some([rising, falling]) = restraints {
        net = b.damp(net, rising.net, falling.net);
    }
    if reports_cuts {
        let wanted = b.add(value, net);
        field::bounded(b, field, wanted, Some(total));
    }
    operands.extend([net, total]);
    let aimed = b.op(Opcode::Aim, &operands);
    if is_traced {
        let wanted = b.add(value, net);
        let is_whole = b.same(wanted, aimed);
        for (step, value) in [(Probe::Net, net), (Probe::Strength, total), (Probe::IsWhole, is_whole)] {
            probe(b, field, step, value);
        }
    }
    aimed
}

fn net_operands(b: &mut Builder, least: Amount, pairs: &[Pair]) -> Operands {
    [b.flag(flag::OPPOSED), b.load(least)].into_iter().chain(pairs.iter().flat_map(Pair::operands)).collect()
}

fn sum(b: &mut Builder, pairs: &[Pair]) -> [Val; 2] {
    let zero = b.load(0.0);
    pairs.iter().fold([zero, zero], |[net, total], pair| {
        let weighted = b.mul(pair.strength, pair.amount);
        [b.add(net, weighted), b.add(total, pair.strength)]
    })
}

/// Where an urgent contribution fired, only those count.
fn filter_by_priority(b: &mut Builder, field: FieldId, pairs: &mut [Pair]) {
    let urgent = pairs.iter().filter(|pair| pair.is_urgent).map(|pair| pair.strength);
    let Some(any_urgent) = urgent.reduce(|one, other| b.max(one, other)) else { return };
    probe(b, field, Probe::Urgency, any_urgent);
    for pair in pairs.iter_mut().filter(|pair| !pair.is_urgent) {
        pair.strength = b.select(any_urgent, 0.0, pair.strength);
    }
}

/// Scales the strength and amount of each contribution that goes the worse way.
fn weaken(b: &mut Builder, pairs: &mut [Pair], worse: Direction, least: Amount, weakening: Val) {
    for pair in pairs {
        let toward_worse = b.mul(pair.amount, worse.sign());
        let falls_short = b.above(least, toward_worse);
        let factor = b.select(falls_short, 1.0, weakening);
        (pair.strength, pair.amount) = (b.mul(pair.strength, factor), b.mul(pair.amount, factor));
    }
}

/// Keeps a step on the way to a traced field's goal.
pub(super) fn probe(b: &mut Builder, field: FieldId, probe: Probe, value: Val) {
    if b.cx.is_traced(Subject::Field(field)) {
        b.keep(Key::Field(field, OfField::Probe(probe)), value);
    }
}
