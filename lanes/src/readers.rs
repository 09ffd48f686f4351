//! Who must run again when a cell changes.

use worldscript_stdlib::Floats;

use crate::bitset::{BitSet, WORD};
use crate::numbering::{LANES, Numbering, can_skip};
use crate::plan::{Access, Plan};
use crate::ramp_index::{Change, RampIndex};
use crate::{Lists, STRIP};

/// Marking a lane costs about as much as running this many in a row and looking for changes.
const IN_A_ROW: usize = 4;
/// Marks a reader that is the number of a batch, all of whose lanes read one cell.
const WHOLE_BATCH: u32 = LANES;

/// For each cell of the world, the lanes that any change of it concerns. Those of ramps are in a [`RampIndex`].
pub(crate) struct Readers {
    world_cells: usize,
    /// A key is a cell or, after those, a strip of cells that strips of lanes read.
    lanes: Lists<u32>,
}

impl Readers {
    pub fn new(plan: &Plan, numbering: &Numbering) -> Self {
        let (world_cells, batches) = (plan.world_cells, plan.batches.iter().enumerate().filter(|it| can_skip(it.1)));
        let edges = batches.flat_map(|(index, batch)| {
            let first_lane = numbering.lane(index, 0) as u32;
            batch.reads.iter().flat_map(move |&access| {
                let step = match access {
                    Access::Run(first) if (first as usize).is_multiple_of(STRIP) => STRIP,
                    Access::Run(_) | Access::Listed(_) => 1,
                    Access::Cell(_) => batch.lanes,
                };
                (0..batch.lanes).step_by(step).map(move |lane| match (access, access.cell(lane, &plan.indexes)) {
                    (Access::Cell(cell), _) => (cell, WHOLE_BATCH | index as u32),
                    (_, cell) if step == STRIP => ((world_cells + cell / STRIP) as u32, first_lane + lane as u32),
                    (_, cell) => (cell as u32, first_lane + lane as u32),
                })
            })
        });
        Self { world_cells, lanes: Lists::new(world_cells + world_cells / STRIP, edges) }
    }

    /// Marks the lanes that these changes concern, and counts them. It may stop once they are over `allowed`.
    pub fn mark(
        &self,
        (numbering, ramps): (&Numbering, &RampIndex),
        (changes, cells): (&[Change], Floats),
        dirty: &mut BitSet,
        allowed: usize,
    ) -> usize {
        let mut marked = 0;
        let keys = |&Change { cell, .. }: &Change| [(cell, 0), (self.world_cells + cell / STRIP, cell % STRIP)];
        // Each lookup is two cache misses in a row. In passes, those of different cells overlap.
        for changes in changes.chunks(64) {
            let each_key = || changes.iter().flat_map(keys);
            each_key().for_each(|(key, _)| self.lanes.prefetch_range(key));
            changes.iter().for_each(|change| ramps.prefetch_range(change.cell));
            each_key().for_each(|(key, _)| self.lanes.prefetch(key));
            changes.iter().for_each(|change| ramps.prefetch(change.cell));
            for (key, within_strip) in each_key() {
                for &reader in self.lanes.get(key) {
                    marked += 1;
                    if reader < WHOLE_BATCH {
                        dirty.insert(reader as usize + within_strip);
                    } else {
                        let words = numbering.words_of((reader - WHOLE_BATCH) as usize);
                        marked += words.len() * WORD / IN_A_ROW;
                        dirty.insert_words(words);
                    }
                }
            }
            for &change in changes {
                let crossed = ramps.crossed(change, cells.get(change.cell));
                marked += crossed.len();
                if marked > allowed {
                    return marked;
                }
                crossed.for_each(|lane| dirty.insert(lane));
            }
        }
        marked
    }
}
