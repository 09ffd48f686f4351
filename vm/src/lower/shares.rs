//! Collects the contributions to a field as a few `(strength, amount)` pairs.
//!
//! A merge depends only on the total strength and mean amount of its rises, of its falls and of the rest. So any number
//! of contributions, from any number of instances, can be pooled into three that merge alike.

use std::borrow::Cow;

use smallvec::SmallVec;
use worldscript_bytecode::{FieldId, RuleSlot, Scope, Slot};
use worldscript_lanes::{Fold, MOST_PAIRS, Opcode, UNCHANGED, Val, Var};

use super::emit::{Operand, scope_of};
use super::stencil::blank_input;
use super::{Lowering, Target};
use crate::key::{Key, OfRule, Queued};
use crate::survey::{Effect, Modifier, Survey};

#[derive(Clone, Copy)]
pub(super) enum Amount {
    Fixed(f32),
    Computed(Var),
}

impl Operand for Amount {
    fn into_val(self, job: &mut worldscript_lanes::Job) -> Val {
        match self {
            Self::Fixed(number) => job.number(number),
            Self::Computed(var) => job.read(var),
        }
    }
}

/// One contribution, as its rule or the timeline hands it on.
#[derive(Clone, Copy)]
pub(super) struct Share {
    strength: Var,
    amount: Amount,
    /// Whether its rule records a deviation of the highest priority.
    is_urgent: bool,
    /// The one instance that it is for.
    instance: Option<u32>,
}

impl Share {
    /// One whose strength and amount are these inputs of a stencil.
    pub fn blank([strength, amount]: [usize; 2]) -> Self {
        let strength = Var { id: blank_input(strength), population: None };
        Self { strength, amount: Amount::Fixed(f32::from_bits(blank_input(amount))), is_urgent: false, instance: None }
    }
}

/// One contribution within the job that merges it.
#[derive(Clone, Copy)]
pub(super) struct Pair {
    pub strength: Val,
    pub amount: Val,
    pub is_urgent: bool,
}

impl Pair {
    pub fn operands(&self) -> [Val; 2] {
        [self.strength, self.amount]
    }
}

pub(super) type Pairs = SmallVec<[Pair; MOST_PAIRS]>;

/// An amount that is just a number belongs to the job that uses it: a timeline, or else the merge, unless patching it
/// would mean lowering a long merge.
#[inline(always)]
pub(super) fn is_left_to_reader(survey: &Survey, field: FieldId, effect: &Effect) -> bool {
    effect.literal.is_some() && (effect.is_delayed || !survey.traits.of(field).is_crowded)
}

impl Lowering<'_> {
    #[inline(always)]
    fn share(&mut self, field: FieldId, modifier: Modifier) -> Share {
        let (rule, facts) = (modifier.rule, self.survey.shapes.of(self.program, modifier.rule));
        let (scope, effect) = (facts.scope, &self.survey.shapes.effects(facts)[modifier.nth as usize]);
        let due = |part| Key::Rule(rule, OfRule::Due(effect.action, part));
        let (slot, is_left) = (RuleSlot::Amount(effect.nth), is_left_to_reader(self.survey, field, effect));
        let is_retuned = matches!(self.target, Target::Retune { .. });
        let amount = match effect.literal {
            _ if effect.is_delayed => Amount::Computed(self.var(due(Queued::Amount), scope)),
            Some(_) if is_left && is_retuned && !self.patches.kinds(rule).has_like(slot) => {
                Amount::Fixed(f32::from_bits(UNCHANGED))
            }
            Some((at, direction)) if is_left => {
                let patched = self.patches.get(Slot::Rule(rule, slot));
                let size = patched.map_or(self.program.row_onward(rule).1[at.index()], |size| size as f32);
                Amount::Fixed(direction.sign() * size)
            }
            _ => Amount::Computed(self.var(Key::Rule(rule, OfRule::Amount(effect.action)), scope)),
        };
        let strength = match effect.is_delayed {
            true => self.var(due(Queued::Strength), scope),
            false => self.var(Key::strength(rule, effect.otherwise), scope),
        };
        Share { strength, amount, is_urgent: effect.is_urgent, instance: effect.target.instance }
    }

    pub(super) fn shares(&mut self, field: FieldId) -> SmallVec<[Share; MOST_PAIRS]> {
        self.survey.modifiers.get(field).map(|modifier| self.share(field, modifier)).collect()
    }

    /// The contributions to the field whose job is in hand. `least` is the least amount that has a sign.
    pub(super) fn pairs(&mut self, field: FieldId, shares: &mut [Share], least: f32) -> Pairs {
        let kind = |share: &Share| (share.is_urgent, share.instance, share.strength.population);
        shares.sort_by_key(kind);
        let mut pairs = Pairs::new();
        for alike in shares.chunk_by(|a, b| kind(a) == kind(b)) {
            let Share { is_urgent, instance, strength, .. } = alike[0];
            let scope = scope_of(strength);
            let destination = if instance.is_some() { None } else { self.program.scope(field) };
            let mut few = Cow::Borrowed(alike);
            while few.len() > if scope == destination { MOST_PAIRS } else { 3 } {
                few = few.chunks(MOST_PAIRS).flat_map(|chunk| self.pool_aside(chunk, least)).collect();
            }
            if scope != destination {
                few = self.pool_aside(&few, least).map(|share| self.over_members(share, destination)).to_vec().into();
            }
            for share in few.iter() {
                let (strength, amount) = (self.val(share.strength), self.val(share.amount));
                pairs.push(Pair { strength: self.only(instance, strength), amount, is_urgent });
            }
        }
        pairs
    }

    fn pool_aside(&mut self, shares: &[Share], least: f32) -> [Share; 3] {
        let results = [(); 6].map(|()| self.temp(scope_of(shares[0].strength)));
        self.aside_into(results, |this| {
            let pairs: Pairs = (shares.iter())
                .map(|share| Pair {
                    strength: this.val(share.strength),
                    amount: this.val(share.amount),
                    is_urgent: false,
                })
                .collect();
            this.pool(&pairs, least)
        });
        [0, 2, 4].map(|at| Share { strength: results[at], amount: Amount::Computed(results[at + 1]), ..shares[0] })
    }

    pub(super) fn pool(&mut self, pairs: &[Pair], least: f32) -> [Val; 6] {
        let mut operands = vec![self.val(least)];
        operands.extend(pairs.iter().flat_map(Pair::operands));
        self.job.emit(Opcode::Pool, &operands)
    }

    /// Pools one share of each member into one for their ancestor.
    fn over_members(&mut self, share: Share, ancestor: Scope) -> Share {
        let weighted = self.aside(scope_of(share.strength), |this| this.mul(share.strength, share.amount));
        let [strength, weighted] = [share.strength, weighted].map(|var| self.lift_to(Fold::Sum, var, ancestor));
        Share { strength, amount: Amount::Computed(self.aside(ancestor, |this| this.div(weighted, strength))), ..share }
    }

    /// Folds variables with `Max`, each for all instances of the job in hand or for one.
    pub(super) fn highest(&mut self, vars: impl IntoIterator<Item = (Var, Option<u32>)>) -> Option<Val> {
        let (for_one, for_all): (Vec<_>, Vec<_>) = vars.into_iter().partition(|(_, instance)| instance.is_some());
        let highest = self.fold(Fold::Max, for_all.into_iter().map(|(var, _)| var).collect());
        for_one.into_iter().fold(highest, |highest, (var, instance)| {
            let anywhere = self.lift_to(Fold::Max, var, None);
            let anywhere = self.val(anywhere);
            let here = self.only(instance, anywhere);
            Some(highest.map_or(here, |highest| self.max(highest, here)))
        })
    }

    /// The strength of the strongest contribution, or at least 1 where the timeline brings a forceful one.
    pub(super) fn peak(&mut self, field: FieldId) -> Option<Val> {
        let peaks = self.survey.modifiers.get(field).map(|modifier| {
            let (rule, effect) = (modifier.rule, self.survey.shapes.effect(self.program, modifier));
            let key = match effect.is_delayed {
                true => Key::Rule(rule, OfRule::Due(effect.action, Queued::Forceful)),
                false => Key::strength(rule, effect.otherwise),
            };
            (self.var(key, self.survey.shapes.of(self.program, rule).scope), effect.target.instance)
        });
        let peaks: Vec<_> = peaks.collect();
        self.highest(peaks)
    }
}
