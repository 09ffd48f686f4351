//! The candidates of a round. A few good ones are carried from round to round, and the others are drawn around them.
//!
//! The draws are those of differential evolution, which follows narrow valleys, and steps of every size from a thousandth of
//! a number's range to all of it, since nothing says on which scale it matters.

use worldscript_bytecode::Slot;
use worldscript_bytecode::fingerprint::mix;
use worldscript_stdlib::LARGEST;

use super::Shift;
use super::candidate::{Allowance, Draft};
use super::registry::{Registry, Tunable};
use crate::initial::fraction;

/// One candidate in so many is carried over.
pub(super) const ELITE_SHARE: usize = 8;
const HALVINGS: usize = 9;

pub(super) struct Sampler<'a> {
    pub registry: &'a Registry,
    pub draft: &'a mut Draft,
    /// What the search names, in order.
    pub searched: &'a [Slot],
    /// Those and the weights that move with them. A candidate has a value for each.
    pub tunables: &'a [usize],
    pub tick: u64,
    pub seed: u64,
}

impl Sampler<'_> {
    /// The given candidates, of which the present is the first, then the elites, best first, and then new ones.
    pub fn candidates(mut self, given: &[Vec<f64>], elites: &[f64], count: usize) -> Vec<f64> {
        let (present, mut all) = (&given[0][..], Vec::with_capacity(count * self.tunables.len()));
        let mut elites = Vec::from_iter(elites.chunks_exact(present.len()).take(count / ELITE_SHARE));
        given.iter().map(Vec::as_slice).chain(elites.iter().copied()).for_each(|known| self.add(known, &mut all));
        elites.push(present);
        for nth in all.len() / present.len()..count {
            let drawn = self.draw(nth, &elites);
            self.add(&drawn, &mut all);
        }
        all
    }

    fn draw(&mut self, nth: usize, elites: &[&[f64]]) -> Vec<f64> {
        let [one, other] = [(); 2].map(|()| elites[self.below(elites.len())]);
        let (best, present) = (elites[0], elites[elites.len() - 1]);
        let (stretch, halvings) = (2.0 * self.uniform() - 0.5, self.below(HALVINGS));
        let mut value = |at: usize| {
            let tunable = &self.registry.tunables[self.tunables[at]];
            let [low, high] = range(tunable, self.tick);
            let step = (2.0 * self.uniform() - 1.0) / f64::from(1 << (halvings + self.below(3)));
            match nth % 8 {
                0 => low + self.uniform() * (high - low),
                1 => present[at] + step * (high - low),
                2 => best[at] * (1.0 + 4.0 * step),
                3 => present[at] + (best[at] - present[at]) * stretch + step * (high - low) / 16.0,
                4 | 5 => best[at] + (one[at] - other[at]) * (stretch + step),
                _ => best[at] + step * (high - low),
            }
        };
        (0..best.len()).map(&mut value).collect()
    }

    /// Adds the nearest candidate that evolution could come to, in however many steps.
    fn add(&mut self, wanted: &[f64], all: &mut Vec<f64>) {
        let tunables = self.tunables.iter().map(|&tunable| &self.registry.tunables[tunable]);
        for (tunable, &value) in
            tunables.clone().zip(wanted).filter(|(it, _)| self.searched.binary_search(&it.slot).is_ok())
        {
            self.draft.wish(self.registry, tunable.slot, |_| value);
        }
        let mut shifts: Vec<Shift> = Vec::new();
        self.draft.grant(self.registry, Allowance { epsilon: f64::INFINITY, tick: self.tick }, &mut shifts);
        let mut shifts = shifts.into_iter().peekable();
        all.extend(
            tunables.map(|it| shifts.next_if(|shift| shift.slot == it.slot).map_or(it.memory.value, |shift| shift.new)),
        );
    }

    fn uniform(&mut self) -> f64 {
        self.seed = mix(self.seed, 1);
        fraction(self.seed)
    }

    fn below(&mut self, count: usize) -> usize {
        (self.uniform() * count as f64) as usize
    }
}

/// Where to look. On a side that has no bound, that is as far as the number is large.
fn range(tunable: &Tunable, tick: u64) -> [f64; 2] {
    let (value, [low, high]) = (tunable.memory.value, tunable.reach(f64::INFINITY, tick));
    let size = value.abs().max(tunable.span);
    [if low > -LARGEST / 2.0 { low } else { value - size }, if high < LARGEST / 2.0 { high } else { value + size }]
}
