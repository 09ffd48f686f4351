//! A filter that finds, 64 at a time, the gathered ramps of a stage that their cells have crossed.
//!
//! It quantises each cell to a byte, on a scale that just covers the cell's ramps. That keeps the order of numbers, so
//! the filter may name a ramp that was not crossed but never misses one.

use std::ops::Range;

use worldscript_stdlib::{LARGEST, Precision};

use crate::buffer::{Buffer, with_room};
use crate::constants::ConstantPool;
use crate::numbering::can_skip;
use crate::plan::{Batch, Operand, Plan};
use crate::ramp_read::{RampRead, Stretch};
use crate::{Lists, STRIP};

/// The cells of a block and the ramps of a row, which are the bytes of a vector.
pub(crate) const BLOCK: usize = 64;

pub(crate) struct Crossings {
    /// Those in which some ramp reads a cell.
    pub blocks: Vec<Block>,
    pub rows: Vec<Row>,
    /// A [`Target`] for each ramp of each row, as three words of the plan's precision.
    pub targets: Buffer,
}

pub(crate) struct Block {
    pub first_cell: usize,
    pub rows: Range<usize>,
    pub scales: Scales,
}

#[repr(align(64))]
pub(crate) struct Scales {
    origins: [f32; BLOCK],
    factors: [f32; BLOCK],
}

/// Ramps that read cells of one block.
#[repr(align(64))]
pub(crate) struct Row {
    pub cells: [u8; BLOCK],
    /// The ends of their stretches, quantised.
    pub starts: [u8; BLOCK],
    pub ends: [u8; BLOCK],
}

/// The replica of a ramp. It holds the *line* `(foot − cell) · slope`, which spares the kernel two columns.
#[derive(Clone, Copy)]
pub(crate) struct Target {
    /// Where its cell is listed in [`Plan::indexes`].
    pub word: u32,
    pub foot: f64,
    pub slope: f64,
}

#[derive(Clone, Copy)]
struct Ramp {
    cell: u8,
    start: f32,
    end: f32,
}

impl Scales {
    fn covering(ramps: &[Ramp]) -> Self {
        let (mut origins, mut ends) = ([LARGEST as f32; BLOCK], [-LARGEST as f32; BLOCK]);
        for &Ramp { cell, start, end } in ramps {
            let cell = usize::from(cell);
            (origins[cell], ends[cell]) = (origins[cell].min(start.max(-LARGEST as f32)), ends[cell].max(end));
        }
        // A factor of 0 or an infinite one could make NaN.
        let factors = std::array::from_fn(|cell| (251.0 / (ends[cell] - origins[cell])).clamp(1e-30, 1e30));
        Self { origins, factors }
    }

    /// From 1 to 254. The lowest and the highest of those are beyond all of the cell's ramps.
    #[inline(always)]
    pub fn quantise(&self, cell: usize, value: f32) -> u8 {
        /// Adding it leaves a whole number in the lowest bits, and takes no branch as a cast would.
        const SHIFT: f32 = (1 << 23) as f32;
        let steps = ((value - self.origins[cell]) * self.factors[cell]).clamp(-1.0, 252.0);
        (steps + (SHIFT + 2.0)).to_bits() as u8
    }
}

/// Whether its lanes could read replicas. One that gathers what it has just scattered needs the new value, and the
/// kernels for half a strip know nothing of replicas.
pub(crate) fn may_replicate(batch: &Batch) -> bool {
    can_skip(batch) && batch.lanes > STRIP / 2 && batch.writes.iter().all(|write| write.list().is_none())
}

/// The ramps of a batch that could read a replica, each with its list.
pub(crate) fn gathered_ramps(batch: &Batch) -> impl Iterator<Item = (&RampRead, Operand)> + Clone {
    let ramps = if may_replicate(batch) { &batch.ramps[..] } else { &[] };
    ramps.iter().filter(|read| read.is_alone).filter_map(|read| Some((read, read.access.list()?)))
}

/// For one of [`gathered_ramps`], the target and the stretch of each lane, with the numbers as they are now.
pub(crate) fn targets<'a>(
    batch: &Batch,
    (read, list): (&RampRead, Operand),
    constants: &'a ConstantPool,
) -> impl Fn(usize) -> (Target, Stretch) + use<'a> {
    let numbers = read.numbers(batch, constants);
    move |lane| {
        let numbers @ [foot, slope, _] = numbers(lane);
        (Target { word: list.word(lane) as u32, foot, slope }, Stretch::of(numbers))
    }
}

/// How many such ramps of a stage read each block of cells.
pub(crate) struct Histogram(Vec<u32>);

impl Histogram {
    pub fn new(plan: &Plan, batches: &[Batch]) -> Self {
        let (indexes, mut counts) = (plan.indexes.words::<u32>(), vec![0; plan.world_cells.div_ceil(BLOCK)]);
        for batch in batches {
            for (_, list) in gathered_ramps(batch) {
                (0..batch.lanes).for_each(|lane| counts[indexes[list.word(lane)] as usize / BLOCK] += 1);
            }
        }
        Self(counts)
    }

    /// Those that a filter would have.
    pub fn blocks(&self) -> usize {
        self.0.iter().filter(|&&count| count > 0).count()
    }

    pub fn rows(&self) -> usize {
        self.0.iter().map(|&count| (count as usize).div_ceil(BLOCK)).sum()
    }
}

impl Crossings {
    pub fn new(plan: &Plan, batches: &[Batch], histogram: Histogram, constants: &ConstantPool) -> Self {
        let (indexes, blocks, rows) = (plan.indexes.words::<u32>(), histogram.blocks(), histogram.rows());
        let mut filter = Self { blocks: with_room(blocks), rows: with_room(rows), targets: Buffer::default() };
        filter.targets.grow_to(rows * BLOCK * 3 * plan.precision.bytes());
        let padded = histogram.0.iter().map(|&count| (count as usize).next_multiple_of(BLOCK));
        let mut places = Vec::from_iter(padded.scan(0, |next, count| Some(std::mem::replace(next, *next + count))));
        let reads = batches.iter().flat_map(|batch| gathered_ramps(batch).map(move |ramp| (batch, ramp)));
        let all = reads.flat_map(|(batch, ramp)| (0..batch.lanes).map(targets(batch, ramp, constants)));
        let ramps = all.map(|(target, Stretch { middle, reach })| {
            let cell = indexes[target.word as usize] as usize;
            filter.set_target(plan.precision, places[cell / BLOCK], target);
            places[cell / BLOCK] += 1;
            let [start, end] = [middle - reach, middle + reach].map(|bound| bound as f32);
            ((cell / BLOCK) as u32, Ramp { cell: (cell % BLOCK) as u8, start, end })
        });
        let by_block = Lists::counted(histogram.0, ramps);
        for block in (0..plan.world_cells.div_ceil(BLOCK)).filter(|&block| !by_block.get(block).is_empty()) {
            filter.add(block * BLOCK, by_block.get(block));
        }
        filter
    }

    fn set_target(&mut self, precision: Precision, place: usize, Target { word, foot, slope }: Target) {
        self.targets.words_mut::<u32>()[3 * place * precision.bytes() / size_of::<u32>()] = word;
        self.targets.floats_mut(precision).write(3 * place + 1..3 * place + 3, [foot, slope].into_iter());
    }

    fn add(&mut self, first_cell: usize, ramps: &[Ramp]) {
        let (scales, first_row) = (Scales::covering(ramps), self.rows.len());
        for ramps in ramps.chunks(BLOCK) {
            // No value reaches the stretches of the padding.
            let mut row = Row { cells: [0; BLOCK], starts: [u8::MAX; BLOCK], ends: [0; BLOCK] };
            for (at, &Ramp { cell, start, end }) in ramps.iter().enumerate() {
                row.cells[at] = cell;
                [row.starts[at], row.ends[at]] = [start, end].map(|value| scales.quantise(cell.into(), value));
            }
            self.rows.push(row);
        }
        self.blocks.push(Block { first_cell, rows: first_row..self.rows.len(), scales });
    }
}
