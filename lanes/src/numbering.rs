//! Numbers the lanes of all batches, so that a set of them can say which must run.

use std::ops::Range;

use crate::bitset::{BitSet, WORD};
use crate::job::Occasion;
use crate::plan::{Batch, Plan, Stage};

/// With fewer lanes that could be skipped, padding included, running them all is as fast.
const LEAST_LANES: usize = 512;
/// No lane has so high a number.
pub(crate) const LANES: u32 = 1 << 30;

pub(crate) struct Numbering {
    /// Each batch's first word of a [`BitSet`], and last the number of words. One that runs whole has a single word.
    first_words: Vec<u32>,
    /// The batches that run on every Tick.
    always_running: Vec<u32>,
    /// For batches that run whole, cut up for threads.
    wholes: Vec<Stage>,
}

pub(crate) fn runs_whole(batch: &Batch) -> bool {
    batch.population.is_some() || batch.reduction.is_some()
}

pub(crate) fn can_skip(batch: &Batch) -> bool {
    !batch.always_runs && batch.occasion == Occasion::Tick
}

impl Numbering {
    pub fn new(plan: &Plan) -> Option<Self> {
        let (mut first_words, mut always_running, mut wholes) = (vec![0u32], Vec::new(), Vec::new());
        for (index, batch) in plan.batches.iter().enumerate() {
            let words = if runs_whole(batch) { 1 } else { batch.lanes.div_ceil(WORD) };
            first_words.push(first_words[index].saturating_add(words as u32));
            always_running.extend((batch.always_runs && batch.occasion == Occasion::Tick).then_some(index as u32));
            wholes.extend(runs_whole(batch).then(|| Stage::new(&plan.batches, index..index + 1)));
        }
        let skippable: usize = plan.batches.iter().filter(|batch| can_skip(batch)).map(Batch::width).sum();
        let fits = skippable >= LEAST_LANES && first_words[plan.batches.len()] < LANES / WORD as u32;
        fits.then_some(Self { first_words, always_running, wholes })
    }

    #[inline]
    pub fn lane(&self, batch: usize, lane: usize) -> usize {
        self.first_words[batch] as usize * WORD + lane
    }

    #[inline]
    pub fn words(&self, batches: Range<usize>) -> Range<usize> {
        self.first_words[batches.start] as usize..self.first_words[batches.end] as usize
    }

    #[inline]
    pub fn words_of(&self, batch: usize) -> Range<usize> {
        self.words(batch..batch + 1)
    }

    /// The batch that a word belongs to, which is `from` or a later one.
    pub fn batch_of(&self, word: usize, from: usize) -> usize {
        from + self.first_words[from + 1..].partition_point(|&first| first as usize <= word)
    }

    pub fn whole(&self, batch: usize) -> &Stage {
        &self.wholes[self.wholes.partition_point(|whole| whole.batches.start < batch)]
    }

    pub fn mark_always_running(&self, dirty: &mut BitSet) {
        self.always_running.iter().for_each(|&batch| dirty.insert_words(self.words_of(batch as usize)));
    }
}
