//! From what a block's lines wish for to a candidate that keeps within εmax, bounds, leashes and bans.

use std::ops::Range;

use worldscript_bytecode::Slot;

use super::registry::{Registry, Tunable, differ};
use super::{Evidence, Shift};

#[derive(Clone)]
pub(super) struct Draft {
    /// By tunable.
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
        Self { wishes: vec![None; registry.tunables.len()], wished: Vec::new(), grounds: Vec::new() }
    }

    /// A later wish for a number starts from the earlier one.
    pub fn wish(&mut self, registry: &Registry, slot: Slot, change: impl FnOnce(f64) -> f64) {
        let tunable = registry.position(slot);
        let so_far = self.wishes[tunable].unwrap_or_else(|| {
            self.wished.push(tunable);
            registry.tunables[tunable].memory.value
        });
        self.wishes[tunable] = Some(change(so_far));
    }

    /// Turns the wishes into `candidate`, and tells whether that changes anything.
    pub fn grant(&mut self, registry: &Registry, allowance: Allowance, candidate: &mut Vec<Shift>) -> bool {
        candidate.clear();
        self.wished.sort_unstable();
        for position in 0..self.wished.len() {
            let at = self.wished[position];
            let (tunable, Some(wish)) = (&registry.tunables[at], self.wishes[at]) else { continue };
            if let Some(chain) = &tunable.chain {
                self.grant_chain(registry, chain.clone(), allowance, candidate);
                self.wishes[chain.clone()].fill(None);
            } else {
                candidate.extend(Some(shift(tunable, wish, allowance)).filter(|shift| differ(shift.old, shift.new)));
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
        let weights = registry.tunables[chain].iter().zip(wishes);
        let others = weights.clone().filter(|(_, wish)| wish.is_none()).map(|(tunable, _)| tunable.memory.value);
        let (count, before) = (others.clone().count(), others.sum::<f64>());
        let given: f64 = weights.clone().filter_map(|(_, wish)| wish).sum();
        let total = if count == 0 { given } else { given.max(1.0) };
        let goals = weights.map(|(tunable, wish)| match wish {
            _ if total == 0.0 => (tunable, tunable.memory.value),
            Some(wish) => (tunable, wish / total),
            None if before > 0.0 => (tunable, (total - given) * tunable.memory.value / before),
            None => (tunable, (total - given) / count as f64),
        });
        let allowed = |(tunable, goal): (&Tunable, f64)| {
            let Shift { old, new, .. } = shift(tunable, goal, allowance);
            if differ(old, goal) { (new - old) / (goal - old) } else { 1.0 }
        };
        let share = goals.clone().map(allowed).fold(1.0, f64::min);
        let shifts = goals.map(|(tunable, goal)| {
            let value = tunable.memory.value;
            shift(tunable, value + share * (goal - value), allowance)
        });
        if shifts.clone().any(|shift| differ(shift.old, shift.new)) {
            candidate.extend(shifts);
        }
    }
}

fn shift(tunable: &Tunable, wish: f64, Allowance { epsilon, tick }: Allowance) -> Shift {
    Shift { slot: tunable.slot, old: tunable.memory.value, new: tunable.cut(wish, tunable.reach(epsilon, tick)) }
}
