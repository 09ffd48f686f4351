//! Makes one goal of all that a Tick asks of a field: priority, convergence, the mean, opposition, and then pulls.

use smallvec::SmallVec;
use worldscript_bytecode::{Direction, FieldId, RuleSlot};
use worldscript_lanes::{MOST_PAIRS, Opcode, Val};

use super::shares::{Pair, Pairs, Share};
use super::stencil::Pattern;
use super::{Lowering, SLACK, delta_max};
use crate::key::{Key, OfField, Probe};
use crate::{Subject, flag};

/// A contribution this strong breaks through constraints.
pub(super) const FORCEFUL: f32 = 0.9 - SLACK;
/// A smaller share of the span has no sign.
pub(crate) const SIGNED: f32 = 1e-6;
/// A step of this share of the span is turbulent.
const TURBULENT: f32 = 0.15 - SLACK;

pub(super) fn can_be_turbulent(delta_max: f32) -> bool {
    delta_max >= TURBULENT
}

type Operands = SmallVec<[Val; 2 + 2 * MOST_PAIRS]>;

impl Lowering<'_> {
    pub(super) fn merge(&mut self, field: FieldId) {
        let is_constrained = !self.program.links_into(field).is_empty();
        if is_constrained || self.survey.modifiers.count(field) > 0 && self.stamp_merge(field) != Some(true) {
            let mut shares = self.shares(field);
            self.lower_merge(field, &mut shares, is_constrained);
        }
    }

    fn stamp_merge(&mut self, field: FieldId) -> Option<bool> {
        let (modifiers, traits) = (self.survey.modifiers.plain(field)?, self.usual_traits(field)?);
        let is_patched = modifiers.iter().any(|(it, _)| self.patches.kinds(it.rule).has_like(RuleSlot::Amount(it.nth)));
        if is_patched || modifiers.len() > MOST_PAIRS || self.survey.gravest(field).is_some() {
            return None;
        }
        let give = |this: &mut Self, sheet: &mut Vec<u32>| {
            for (modifier, amount) in modifiers {
                sheet.extend([this.var(Key::strength(modifier.rule, false), None).id, amount.to_bits()]);
            }
        };
        let blanks = (0..modifiers.len()).map(|nth| Share::blank([2 * nth, 2 * nth + 1]));
        let lower = |this: &mut Lowering| this.lower_merge(field, &mut Vec::from_iter(blanks.clone()), false);
        let subject = (field.0, self.families.of_field(field));
        Some(self.stamp(Pattern::Merge(modifiers.len() as u32, traits), subject, give, lower))
    }

    fn lower_merge(&mut self, field: FieldId, shares: &mut [Share], is_constrained: bool) {
        let is_modified = !shares.is_empty();
        self.begin_for(field);
        let (scale, goal) = (self.program.scale(field), self.of_field(field, OfField::Goal));
        let is_quick = can_be_turbulent(delta_max(self.program, self.patches, field));
        let turbulence = if is_quick { TURBULENT * scale.span() } else { f32::MAX };
        let few = self.survey.modified_instances(self.program, field);
        let counts_later = is_constrained || few.is_some();
        let mut next = if is_modified { self.aim(field, shares, turbulence, counts_later) } else { self.val(goal) };

        if let Some(mut pull) = self.pull(field, next) {
            if let Some(peak) = self.peak(field) {
                let breaks_through = self.at_least(peak, FORCEFUL);
                self.probe(field, Probe::BreaksThrough, breaks_through);
                pull = self.select(breaks_through, 0.0, pull);
            }
            self.probe(field, Probe::Pull, pull);
            let pulled = self.add(next, pull);
            next = self.clamp(pulled, scale.low, scale.high);
        }
        if is_modified && counts_later {
            let value = self.of_field(field, OfField::Value);
            let offset = self.sub(next, value);
            let distance = self.abs(offset);
            let turbulent = self.at_least(distance, turbulence);
            let each: Vec<_> = few.into_iter().flatten().map(|instance| self.only(Some(instance), turbulent)).collect();
            let counted = each.into_iter().reduce(|a, b| self.max(a, b)).unwrap_or(turbulent);
            self.raise(flag::TURBULENT, self.subject(field.0), counted);
        }
        self.job.write(goal, next);
        self.submit();
    }

    /// The goal before any pull. With `counts_later`, it leaves the counting of turbulence to the caller.
    fn aim(&mut self, field: FieldId, shares: &mut [Share], turbulence: f32, counts_later: bool) -> Val {
        let scale = self.program.scale(field);
        let least = SIGNED * scale.span();
        let mut pairs = self.pairs(field, shares, least);
        self.filter_by_priority(&mut pairs);
        let (gravest, directions) = (self.survey.gravest(field), [Direction::Up, Direction::Down]);
        let restraints = gravest.map(|gravest| directions.map(|worse| self.restraint(field, worse, gravest)));
        for (restraint, sign) in restraints.into_iter().flatten().zip([1.0, -1.0]) {
            if let Some(factor) = restraint.contribution {
                self.weaken(&mut pairs, sign, least, factor);
            }
        }
        while pairs.len() > MOST_PAIRS {
            let last: Pairs = pairs.drain(pairs.len() - MOST_PAIRS..).collect();
            let pooled = self.pool(&last, least);
            pairs.extend([0, 2, 4].map(|at| Pair { strength: pooled[at], amount: pooled[at + 1], is_urgent: false }));
        }

        let sums = self.program.field(field).sums;
        let [mut net, total] = if sums { self.sum(&pairs) } else { self.net(field, least, &pairs) };
        if let Some([rising, falling]) = restraints {
            net = self.damp(net, rising.net, falling.net);
        }
        self.probe(field, Probe::Net, net);

        let turbulent = if counts_later { flag::IGNORED } else { flag::TURBULENT };
        let [absorbed, turbulent] = [flag::ABSORBED, turbulent].map(|flag| self.job.flag(flag, self.subject(field.0)));
        let [value, goal] = [OfField::Value, OfField::Goal].map(|part| self.of_field(field, part));
        let [value, goal] = [value, goal].map(|var| self.job.read(var));
        let [low, high, least, turbulence] = [scale.low, scale.high, least, turbulence].map(|limit| self.val(limit));
        self.job.op(Opcode::Aim, &[absorbed, turbulent, value, goal, net, total, low, high, least, turbulence])
    }

    fn net(&mut self, field: FieldId, least: f32, pairs: &[Pair]) -> [Val; 2] {
        let mut operands =
            Operands::from_slice(&[self.job.flag(flag::OPPOSED, self.subject(field.0)), self.job.number(least)]);
        operands.extend(pairs.iter().flat_map(Pair::operands));
        self.job.emit(Opcode::Net, &operands)
    }

    fn sum(&mut self, pairs: &[Pair]) -> [Val; 2] {
        let zero = self.val(0.0);
        pairs.iter().fold([zero, zero], |[net, total], pair| {
            let weighted = self.mul(pair.strength, pair.amount);
            [self.add(net, weighted), self.add(total, pair.strength)]
        })
    }

    /// Where an urgent contribution fired, only those count.
    fn filter_by_priority(&mut self, pairs: &mut [Pair]) {
        let urgent = pairs.iter().filter(|pair| pair.is_urgent).map(|pair| pair.strength);
        let Some(any_urgent) = urgent.reduce(|a, b| self.max(a, b)) else { return };
        for pair in pairs.iter_mut().filter(|pair| !pair.is_urgent) {
            pair.strength = self.select(any_urgent, 0.0, pair.strength);
        }
    }

    /// Scales the strength and amount of each contribution that goes the way of `sign`.
    fn weaken(&mut self, pairs: &mut [Pair], sign: f32, least: f32, weakening: Val) {
        for pair in pairs {
            let toward_worse = self.mul(pair.amount, sign);
            let worsens = self.at_least(toward_worse, least);
            let factor = self.select(worsens, weakening, 1.0);
            (pair.strength, pair.amount) = (self.mul(pair.strength, factor), self.mul(pair.amount, factor));
        }
    }

    pub(super) fn probe(&mut self, field: FieldId, probe: Probe, value: Val) {
        if self.is_traced(Subject::Field(field)) {
            self.keep(Key::Field(field, OfField::Probe(probe)), value);
        }
    }
}
