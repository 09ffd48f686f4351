//! What each candidate of a round came to, and which of them is better than the present beyond chance.
//!
//! All had the same readings and draws, so each is compared with the present in pairs, segment by segment of the window.

use super::Reason;
use super::trial::is_much_worse;

const SEGMENTS: u64 = 32;
/// How many standard errors a gain must be, since the best of many candidates looks good by luck more often than one would.
/// One that takes away a large share of the loss needs fewer, but more than the 1 that a single segment can give.
const CONFIDENCE: f64 = 3.0;
const LEAST_CONFIDENCE: f64 = 1.2;
/// A gain must also be this share of how much the candidates differ, or a search would polish for ever.
const LEAST_GAIN: f64 = 0.01;
/// Losses that differ by less than this share do so by rounding alone.
const TIE: f64 = 1e-6;

/// The first candidates of every round: the numbers as they are, and as the source or the operator gave them.
pub(super) const PRESENT: usize = 0;
pub(super) const ANCHOR: usize = 1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Loss,
    Excess,
    /// Of the values behind the first two.
    Count,
    Unrest,
}

const PARTS: usize = Part::Unrest as usize + 1;

#[derive(Default)]
pub(super) struct Scores {
    candidates: usize,
    ticks: u64,
    /// By segment, then part, then candidate.
    sums: Vec<f64>,
}

/// The candidate to head for, and in what it is better.
#[derive(Clone, Copy)]
pub(super) struct Winner {
    pub candidate: usize,
    pub part: Part,
}

impl Scores {
    pub fn reset(&mut self, candidates: usize, ticks: u64) {
        (self.candidates, self.ticks) = (candidates, ticks);
        self.sums.clear();
        self.sums.resize(SEGMENTS as usize * PARTS * candidates, 0.0);
    }

    /// By candidate, those to which this Tick of the window adds.
    #[inline]
    pub fn sums(&mut self, nth: u64, part: Part) -> &mut [f64] {
        let row = (nth * SEGMENTS / self.ticks) as usize * PARTS + part as usize;
        &mut self.sums[row * self.candidates..][..self.candidates]
    }

    /// By segment.
    fn each(&self, part: Part, candidate: usize) -> impl Iterator<Item = f64> {
        self.sums[part as usize * self.candidates + candidate..].iter().copied().step_by(PARTS * self.candidates)
    }

    fn count(&self, candidate: usize) -> f64 {
        self.each(Part::Count, candidate).sum()
    }

    pub fn mean(&self, part: Part, candidate: usize) -> f64 {
        let count = if part == Part::Unrest { self.ticks as f64 } else { self.count(candidate).max(1.0) };
        self.each(part, candidate).sum::<f64>() / count
    }

    /// Whether it leaves something to measure, and spares the rest of the world.
    fn is_harmless(&self, candidate: usize) -> bool {
        self.count(candidate) > 0.0
            && !is_much_worse(self.mean(Part::Unrest, candidate), self.mean(Part::Unrest, PRESENT))
    }

    /// The harmless candidates, best first.
    pub fn ranking(&self) -> Vec<usize> {
        let harmless = (0..self.candidates).filter(|&candidate| self.is_harmless(candidate));
        let mut ranked =
            Vec::from_iter(harmless.map(|it| ([Part::Loss, Part::Excess].map(|part| self.mean(part, it)), it)));
        ranked.sort_by(|(one, _), (other, _)| one[0].total_cmp(&other[0]).then(one[1].total_cmp(&other[1])));
        ranked.into_iter().map(|(_, candidate)| candidate).collect()
    }

    /// The mean gain over the present, and what is left of it after allowing for chance.
    fn gain(&self, part: Part, candidate: usize) -> (f64, f64) {
        let means = |it| self.each(part, it).zip(self.each(Part::Count, it)).map(|(sum, count)| sum / count.max(1.0));
        let gains = means(PRESENT).zip(means(candidate)).map(|(present, own)| present - own);
        let (sum, squares) = gains.fold((0.0, 0.0), |(sum, squares), gain| (sum + gain, squares + gain * gain));
        let [present, own] = [PRESENT, candidate].map(|it| self.mean(part, it));
        let left = if (0.0..present).contains(&own) { own / present } else { 1.0 };
        (present - own, sum - (CONFIDENCE * left).max(LEAST_CONFIDENCE) * f64::sqrt(squares))
    }

    fn rounding(&self, part: Part) -> f64 {
        TIE * self.mean(part, PRESENT).abs()
    }

    fn least_gain(&self, part: Part) -> f64 {
        let mut means = Vec::from_iter((0..self.candidates).map(|candidate| self.mean(part, candidate)));
        means.sort_by(f64::total_cmp);
        (LEAST_GAIN * (means[means.len() / 2] - means[0])).max(self.rounding(part))
    }

    /// The surest of these, if any is sure.
    fn surest(&self, part: Part, candidates: impl Iterator<Item = usize>) -> Option<Winner> {
        let least = self.least_gain(part);
        let gains = candidates.map(|candidate| (candidate, self.gain(part, candidate)));
        let sure = gains.filter(|&(_, (gain, certain))| gain > least && certain > 0.0);
        sure.min_by(|(_, one), (_, other)| other.1.total_cmp(&one.1)).map(|(candidate, _)| Winner { candidate, part })
    }

    /// The way back to the anchor takes no proof, so that what chance has led astray does not stay there.
    pub fn winner(&self, ranking: &[usize]) -> Result<Winner, Reason> {
        let (all, harmless) = (0..self.candidates, ranking.iter().copied());
        let gain = |part, candidate| self.gain(part, candidate).0;
        let no_worse = harmless.clone().filter(|&candidate| gain(Part::Loss, candidate) >= -self.rounding(Part::Loss));
        let returns = ranking.contains(&ANCHOR) && gain(Part::Loss, ANCHOR) > self.least_gain(Part::Loss);
        let is_tied = |part| all.clone().all(|candidate| gain(part, candidate).abs() <= self.rounding(part));
        (self.surest(Part::Loss, harmless))
            .or(returns.then_some(Winner { candidate: ANCHOR, part: Part::Loss }))
            .or_else(|| self.surest(Part::Excess, no_worse))
            .ok_or_else(|| match self.surest(Part::Loss, all.clone()) {
                Some(_) => Reason::HigherRate,
                None if self.mean(Part::Loss, PRESENT) != 0.0 && is_tied(Part::Loss) && is_tied(Part::Excess) => {
                    Reason::NoEffect
                }
                None => Reason::NoEvidence,
            })
    }
}
