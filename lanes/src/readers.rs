//! Who must run again when a cell changes.

use worldscript_stdlib::Floats;

use crate::bitset::{BitSet, Bits, WORD};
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
    cells: Lists<u32>,
    /// By strip of cells, the first lane of each strip of lanes that reads it in order.
    strips: Lists<u32>,
}

impl Readers {
    pub fn new(plan: &Plan, numbering: &Numbering) -> Self {
        let batches = plan.batches.iter().enumerate().filter(|(_, batch)| can_skip(batch));
        let reads = batches.flat_map(|(index, batch)| batch.reads.iter().map(move |&read| (index, batch.lanes, read)));
        let is_in_strips = |read| matches!(read, Access::Run(first) if (first as usize).is_multiple_of(STRIP));
        let strips = reads.clone().filter(|it| is_in_strips(it.2)).flat_map(|(index, lanes, read)| {
            let edge =
                move |lane| ((read.cell(lane, &plan.indexes) / STRIP) as u32, numbering.lane(index, lane) as u32);
            (0..lanes).step_by(STRIP).map(edge)
        });
        let cells = reads.filter(|it| !is_in_strips(it.2)).flat_map(|(index, lanes, read)| {
            let is_shared = matches!(read, Access::Cell(_));
            let reader =
                move |lane| if is_shared { WHOLE_BATCH | index as u32 } else { numbering.lane(index, lane) as u32 };
            (0..if is_shared { 1 } else { lanes })
                .map(move |lane| (read.cell(lane, &plan.indexes) as u32, reader(lane)))
        });
        Self { cells: Lists::new(plan.world_cells, cells), strips: Lists::new(plan.world_cells / STRIP, strips) }
    }

    /// Marks the lanes that these changes concern, and counts them. It may stop once they are over `allowed`.
    pub fn mark(
        &self,
        (numbering, ramps): (&Numbering, &RampIndex),
        (changes, cells): (&[Change], Floats),
        (dirty, asleep): (&mut BitSet, &mut Bits),
        allowed: usize,
    ) -> usize {
        let mut marked = 0;
        // Each lookup is two cache misses in a row. In passes, those of different cells overlap.
        for changes in changes.chunks(64) {
            for &Change { cell, .. } in changes {
                self.cells.prefetch_range(cell);
                self.strips.prefetch_range(cell / STRIP);
                ramps.prefetch_range(cell);
            }
            for &Change { cell, .. } in changes {
                self.cells.prefetch(cell);
                self.strips.prefetch(cell / STRIP);
                ramps.prefetch(cell);
            }
            for &change @ Change { cell, .. } in changes {
                for &reader in self.cells.get(cell) {
                    if let Some(batch) = reader.checked_sub(WHOLE_BATCH) {
                        let words = numbering.words_of(batch as usize);
                        marked += words.len() * WORD / IN_A_ROW;
                        dirty.insert_words(words);
                    } else {
                        marked += 1;
                        dirty.insert(reader as usize);
                    }
                }
                let in_strips = self.strips.get(cell / STRIP);
                in_strips.iter().for_each(|&first| dirty.insert(first as usize + cell % STRIP));
                marked += in_strips.len() + ramps.mark(change, cells.get(cell), dirty, asleep);
                if marked > allowed {
                    return marked;
                }
            }
        }
        marked
    }
}
