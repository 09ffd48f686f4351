//! From what a block's lines wish for to a candidate that keeps within εmax, bounds, leashes and bans.

use std::ops::Range;

use worldscript_bytecode::Slot;

use super::registry::{Knob, Registry, differ};
use super::{Evidence, Shift};

#[derive(Clone)]
pub(super) struct Draft {
    /// By knob.
    wishes: Vec<Option<f64>>,
    wished: Vec<usize>,
    /// Why the wishes were made.
    pub grounds: Vec<Evidence>,
}

/// What limits every move on one Tick.
#[derive(Clone, Copy)]
pub(super) struct Allowance {
    pub epsilon: f64,
    pub tick: u64,
}

impl Draft {
    pub fn new(registry: &Registry) -> Self {
        Self { wishes: vec![None; registry.knobs.len()], wished: Vec::new(), grounds: Vec::new() }
    }

    /// A later wish for a number starts from the earlier one.
    pub fn wish(&mut self, registry: &Registry, slot: Slot, change: impl FnOnce(f64) -> f64) {
        let knob = registry.position(slot);
        let so_far = self.wishes[knob].unwrap_or_else(|| {
            self.wished.push(knob);
            registry.knobs[knob].memory.value
        });
        self.wishes[knob] = Some(change(so_far));
    }

    /// Turns the wishes into `candidate`, and tells whether that changes anything.
    pub fn grant(&mut self, registry: &Registry, allowance: Allowance, candidate: &mut Vec<Shift>) -> bool {
        candidate.clear();
        self.wished.sort_unstable();
        for position in 0..self.wished.len() {
            let at = self.wished[position];
            let (knob, Some(wish)) = (&registry.knobs[at], self.wishes[at]) else { continue };
            if let Some(chain) = &knob.chain {
                self.grant_chain(registry, chain.clone(), allowance, candidate);
                self.wishes[chain.clone()].fill(None);
            } else {
                candidate.extend(Some(shift(knob, wish, allowance)).filter(|shift| differ(shift.old, shift.new)));
                self.wishes[at] = None;
            }
        }
        self.wished.clear();
        if candidate.is_empty() {
            self.grounds.clear();
        }
        !candidate.is_empty()
    }

    /// Weights sum to 1, so they all go the same share of the way to their goals: as far as the most limited may.
    fn grant_chain(&self, registry: &Registry, chain: Range<usize>, allowance: Allowance, candidate: &mut Vec<Shift>) {
        let wishes = self.wishes[chain.clone()].iter().map(|wish| wish.map(|wish| wish.clamp(0.0, 1.0)));
        let weights = registry.knobs[chain].iter().zip(wishes);
        let others = weights.clone().filter(|(_, wish)| wish.is_none()).map(|(knob, _)| knob.memory.value);
        let (count, before) = (others.clone().count(), others.sum::<f64>());
        let given: f64 = weights.clone().filter_map(|(_, wish)| wish).sum();
        let total = if count == 0 { given } else { given.max(1.0) };
        let goals = weights.map(|(knob, wish)| match wish {
            _ if total == 0.0 => (knob, knob.memory.value),
            Some(wish) => (knob, wish / total),
            None if before > 0.0 => (knob, (total - given) * knob.memory.value / before),
            None => (knob, (total - given) / count as f64),
        });
        let allowed = |(knob, goal): (&Knob, f64)| {
            let Shift { old, new, .. } = shift(knob, goal, allowance);
            if differ(old, goal) { (new - old) / (goal - old) } else { 1.0 }
        };
        let share = goals.clone().map(allowed).fold(1.0, f64::min);
        let shifts = goals.map(|(knob, goal)| {
            let value = knob.memory.value;
            shift(knob, value + share * (goal - value), allowance)
        });
        if shifts.clone().any(|shift| differ(shift.old, shift.new)) {
            candidate.extend(shifts);
        }
    }
}

fn shift(knob: &Knob, wish: f64, Allowance { epsilon, tick }: Allowance) -> Shift {
    Shift { slot: knob.slot, old: knob.memory.value, new: knob.cut(wish, knob.reach(epsilon, tick)) }
}
