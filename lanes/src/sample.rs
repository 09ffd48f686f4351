//! Tells from a sample of the gathered ramps whether a world is calm, before any filter is made for it.

use worldscript_stdlib::Floats;

use crate::backoff::Backoff;
use crate::constants::ConstantPool;
use crate::crossings::gathered_ramps;
use crate::plan::{Batch, Plan};
use crate::ramp_read::{RampRead, Stretch};

/// It takes one lane in so many.
const STEP: usize = 61;

#[derive(Default)]
pub(crate) struct Sample {
    /// The cells of its ramps on the last run, if it was taken then.
    before: Vec<f64>,
    backoff: Backoff<512>,
}

/// Each with its lane and its cell.
fn ramps(plan: &Plan) -> impl Iterator<Item = (&Batch, &RampRead, usize, usize)> {
    let reads = plan.batches.iter().flat_map(|batch| gathered_ramps(batch).map(move |(read, _)| (batch, read)));
    reads.flat_map(move |(batch, read)| {
        (0..batch.lanes).step_by(STEP).map(move |lane| (batch, read, lane, read.access.cell(lane, &plan.indexes)))
    })
}

impl Sample {
    pub fn forget(&mut self) {
        self.before.clear();
    }

    /// Counts a run, and says whether it has just seen that at most one ramp in so many is crossed.
    pub fn is_calm(&mut self, plan: &Plan, constants: &ConstantPool, cells: Floats, one_in: usize) -> bool {
        if self.before.is_empty() {
            if self.backoff.is_due() {
                self.before.extend(ramps(plan).map(|(.., cell)| cells.get(cell)));
            }
            return false;
        }
        let is_crossed = |&((batch, read, lane, cell), &before): &((_, &RampRead, _, _), &f64)| {
            let (now, Stretch { middle, reach }) = (cells.get(cell), Stretch::of(read.numbers(batch, constants)(lane)));
            now != before && now.min(before) <= middle + reach && now.max(before) >= middle - reach
        };
        let is_calm = ramps(plan).zip(&self.before).filter(is_crossed).count() * one_in <= self.before.len();
        self.before.clear();
        self.backoff.fail();
        is_calm
    }
}
