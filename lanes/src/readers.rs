//! Who must run again when a cell changes.

use std::ops::Range;

use crate::STRIP;
use crate::bitset::{BitSet, WORD};
use crate::job::Occasion;
use crate::kernels::prefetch;
use crate::plan::{Access, Batch, Plan, Stage};

/// With fewer lanes that could be skipped, padding included, running them all is as fast.
const LEAST_LANES: usize = 512;
/// Marking a lane and running it by itself costs about as much as running this many in a row.
pub(crate) const MARK_COST: usize = 24;
/// Marks a reader that is the number of a batch, all of whose lanes read one cell.
const WHOLE_BATCH: u32 = 1 << 31;

/// For each cell of the world, the lanes that read it. Lanes are numbered through all batches.
pub(crate) struct Readers {
    /// Each batch's first word of a [`BitSet`], and last the number of words. One that runs whole has a single word.
    first_words: Vec<u32>,
    /// The batches that run on every Tick.
    always_running: Vec<u32>,
    world_cells: usize,
    /// Where the list of each key starts. A key is a cell or, after those, a strip of cells that strips of lanes read.
    starts: Vec<u32>,
    lanes: Vec<u32>,
    /// For batches that run whole, cut up for threads.
    wholes: Vec<Stage>,
}

pub(crate) fn runs_whole(batch: &Batch) -> bool {
    batch.population.is_some() || batch.reduction.is_some()
}

pub(crate) fn can_skip(batch: &Batch) -> bool {
    !batch.always_runs && batch.occasion == Occasion::Tick
}

impl Readers {
    pub fn new(plan: &Plan) -> Option<Self> {
        let world_cells = plan.world_cells;
        let (mut first_words, mut always_running, mut wholes) = (vec![0u32], Vec::new(), Vec::new());
        for (index, batch) in plan.batches.iter().enumerate() {
            let words = if runs_whole(batch) { 1 } else { batch.lanes.div_ceil(WORD) };
            first_words.push(first_words[index].saturating_add(words as u32));
            always_running.extend((batch.always_runs && batch.occasion == Occasion::Tick).then_some(index as u32));
            wholes.extend(runs_whole(batch).then(|| Stage::new(&plan.batches, index..index + 1)));
        }
        let skippable: usize = plan.batches.iter().filter(|batch| can_skip(batch)).map(Batch::width).sum();
        if skippable < LEAST_LANES || first_words[plan.batches.len()] >= WHOLE_BATCH / WORD as u32 {
            return None;
        }

        let mut readers =
            Self { first_words, always_running, world_cells, starts: Vec::new(), lanes: Vec::new(), wholes };
        let mut starts = vec![0u32; world_cells + world_cells / STRIP + 1];
        readers.each_edge(plan, |key, _| starts[key] += 1);
        (1..starts.len()).for_each(|key| starts[key] += starts[key - 1]);
        let mut lanes = vec![0; starts[starts.len() - 1] as usize];
        readers.each_edge(plan, |key, reader| {
            starts[key] -= 1;
            lanes[starts[key] as usize] = reader;
        });
        (readers.starts, readers.lanes) = (starts, lanes);
        Some(readers)
    }

    /// Visits each key with each of its readers.
    fn each_edge(&self, plan: &Plan, mut visit: impl FnMut(usize, u32)) {
        for (index, batch) in plan.batches.iter().enumerate().filter(|(_, batch)| can_skip(batch)) {
            let (first_lane, lanes) = (self.lane(index, 0), 0..batch.lanes);
            for &access in &batch.reads {
                match access {
                    Access::Run(first) if (first as usize).is_multiple_of(STRIP) => {
                        lanes.clone().step_by(STRIP).for_each(|lane| {
                            visit(self.world_cells + (first as usize + lane) / STRIP, (first_lane + lane) as u32)
                        })
                    }
                    Access::Cell(cell) => visit(cell as usize, WHOLE_BATCH | index as u32),
                    _ => lanes
                        .clone()
                        .for_each(|lane| visit(access.cell(lane, &plan.indexes), (first_lane + lane) as u32)),
                }
            }
        }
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

    /// Marks the lanes that read any of these cells, unless they are over `allowed`. Returns how many more are allowed.
    pub fn mark(&self, cells: &[u32], dirty: &mut BitSet, mut allowed: usize) -> Option<usize> {
        let keys = |cell: u32| [(cell as usize, 0), (self.world_cells + cell as usize / STRIP, cell as usize % STRIP)];
        // Each lookup is two cache misses in a row. In passes, those of different cells overlap.
        for cells in cells.chunks(64) {
            let each_key = || cells.iter().flat_map(|&cell| keys(cell));
            each_key().for_each(|(key, _)| prefetch(&raw const self.starts[key]));
            each_key().for_each(|(key, _)| prefetch(self.lanes.as_ptr().wrapping_add(self.starts[key] as usize)));
            let mut marked = 0;
            for (key, within_strip) in each_key() {
                let readers = &self.lanes[self.starts[key] as usize..self.starts[key + 1] as usize];
                marked += readers.len();
                for &reader in readers {
                    if reader < WHOLE_BATCH {
                        dirty.insert(reader as usize + within_strip);
                    } else {
                        let words = self.words_of((reader - WHOLE_BATCH) as usize);
                        marked += words.len() * WORD / MARK_COST;
                        dirty.insert_words(words);
                    }
                }
            }
            allowed = allowed.checked_sub(marked)?;
        }
        Some(allowed)
    }
}
