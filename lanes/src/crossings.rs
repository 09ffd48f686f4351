//! A filter that finds, 64 at a time, the gathered ramps of a stage that their cells have crossed.
//!
//! It quantises each cell to a byte, on a scale that just covers the cell's ramps. That keeps the order of numbers, so
//! the filter may name a ramp that was not crossed but never misses one.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use worldscript_stdlib::{LARGEST, Precision};

use crate::STRIP;
use crate::buffer::{Buffer, filled, with_room};
use crate::constants::ConstantPool;
use crate::numbering::can_skip;
use crate::plan::{Batch, Operand, Plan};
use crate::ramp_read::{RampRead, Stretch};

/// The cells of a block and the ramps of a row, which are the bytes of a vector.
pub(crate) const BLOCK: usize = 64;
/// The cells that one row may read, which are the bytes that any processor can shuffle at once.
pub(crate) const WINDOW: usize = 16;

pub(crate) struct Crossings {
    /// Those in which some ramp reads a cell.
    pub blocks: Vec<Block>,
    pub rows: Vec<Row>,
    /// For each row, the [position] at which its window starts.
    pub windows: Vec<u8>,
    /// A [`Target`] in the plan's precision for each *place*, which is a ramp of a row.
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

/// Ramps that read cells of one window of a block.
#[derive(Clone)]
#[repr(align(64))]
pub(crate) struct Row {
    /// Their positions within that.
    pub cells: [u8; BLOCK],
    /// The ends of their stretches, quantised.
    pub starts: [i8; BLOCK],
    pub ends: [i8; BLOCK],
}

/// The replica of a ramp. It holds the *line* `(foot − cell) · slope`, which spares the kernel two columns.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct Target<F = f64> {
    /// Where its cell is listed in [`Plan::indexes`].
    pub word: u32,
    pub cell: u32,
    pub foot: F,
    pub slope: F,
}

impl Row {
    /// No value reaches its stretches.
    const PADDING: Self = Self { cells: [0; BLOCK], starts: [i8::MAX; BLOCK], ends: [i8::MIN; BLOCK] };
}

impl Target {
    pub fn narrowed(self) -> Target<f32> {
        Target { word: self.word, cell: self.cell, foot: self.foot as f32, slope: self.slope as f32 }
    }
}

impl Scales {
    /// Takes the cell of each ramp, and the ends of its stretch.
    fn covering<'a>(ramps: impl Iterator<Item = (usize, &'a [f32; 2])>) -> Self {
        let (mut origins, mut ends) = ([LARGEST as f32; BLOCK], [-LARGEST as f32; BLOCK]);
        for (cell, &[start, end]) in ramps {
            (origins[cell], ends[cell]) = (origins[cell].min(start.max(-LARGEST as f32)), ends[cell].max(end));
        }
        // A factor of 0 or an infinite one could make NaN.
        let factors = std::array::from_fn(|cell| (251.0 / (ends[cell] - origins[cell])).clamp(1e-30, 1e30));
        Self { origins, factors }
    }

    /// From −127 to 126. The lowest and the highest of those are beyond all of the cell's ramps.
    #[inline(always)]
    pub fn quantise(&self, cell: usize, value: f32) -> i8 {
        /// Adding it leaves a whole number in the lowest bits, and takes no branch as a cast would.
        const SHIFT: f32 = (1 << 23) as f32;
        let steps = ((value - self.origins[cell]) * self.factors[cell]).clamp(-1.0, 252.0);
        (steps + (SHIFT + 130.0)).to_bits() as i8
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
    (plan, constants): (&'a Plan, &'a ConstantPool),
) -> impl Fn(usize) -> (Target, Stretch) + use<'a> {
    let numbers = read.numbers(batch, constants);
    move |lane| {
        let (numbers @ [foot, slope, _], word) = (numbers(lane), list.word(lane));
        (Target { word: word as u32, cell: plan.indexes.words()[word], foot, slope }, Stretch::of(numbers))
    }
}

/// Which byte of its block's vectors stands for a cell. In this order, four strips become bytes with no shuffle.
#[inline(always)]
pub(crate) fn position(cell: usize) -> usize {
    cell % STRIP * (BLOCK / STRIP) + cell % BLOCK / STRIP
}

/// The same, counted from the first block.
fn key(cell: u32) -> usize {
    cell as usize / BLOCK * BLOCK + position(cell as usize)
}

/// Where such ramps of a stage would lie in a filter.
pub(crate) struct RowLayout {
    /// By [key], the place of a cell's first ramp.
    places: Vec<u32>,
    /// For each row, the key at which its window starts.
    windows: Vec<usize>,
}

impl RowLayout {
    pub fn new(plan: &Plan, batches: &[Batch]) -> Self {
        let (indexes, mut counts) = (plan.indexes.words::<u32>(), filled(0, plan.world_cells.next_multiple_of(BLOCK)));
        for batch in batches {
            for (_, list) in gathered_ramps(batch) {
                (0..batch.lanes).for_each(|lane| counts[key(indexes[list.word(lane)])] += 1);
            }
        }
        let (mut windows, mut next) = (Vec::new(), 0);
        for (key, count) in counts.iter_mut().enumerate().filter(|(_, count)| **count > 0) {
            if windows.last().is_some_and(|first| key >= first + WINDOW) {
                next = windows.len() * BLOCK;
            }
            next += std::mem::replace(count, next as u32) as usize;
            windows.resize(next.div_ceil(BLOCK), key.min(key / BLOCK * BLOCK + BLOCK - WINDOW));
        }
        Self { places: counts, windows }
    }

    /// Each block that has rows, with those.
    pub fn blocks(&self) -> impl Iterator<Item = (usize, Range<usize>)> {
        let of_blocks = self.windows.chunk_by(|one, other| one / BLOCK == other / BLOCK);
        of_blocks.scan(0, |end, own| Some((own[0] / BLOCK, std::mem::replace(end, *end + own.len())..*end)))
    }

    pub fn rows(&self) -> usize {
        self.windows.len()
    }
}

impl Crossings {
    pub fn new(plan: &Plan, batches: &[Batch], layout: RowLayout, constants: &ConstantPool) -> Self {
        let reads = batches.iter().flat_map(|batch| gathered_ramps(batch).map(move |ramp| (batch, ramp)));
        let all = reads.flat_map(|(batch, ramp)| (0..batch.lanes).map(targets(batch, ramp, (plan, constants))));
        match plan.precision {
            Precision::Single => Self::of(layout, all.map(|(target, stretch)| (target.narrowed(), stretch))),
            Precision::Double => Self::of(layout, all),
        }
    }

    /// Sorting the ramps by block first, and then within each, misses the cache far less than going straight to places.
    fn of<F: Pod>(layout: RowLayout, ramps: impl Iterator<Item = (Target<F>, Stretch)>) -> Self {
        let (count, mut buffer) = (layout.rows() * BLOCK, Buffer::default());
        buffer.grow_to(count * size_of::<Target<F>>());
        let (targets, mut bounds) = (buffer.words_mut::<Target<F>>(), filled([0.0; 2], count));
        let mut ends = vec![0; layout.places.len() / BLOCK];
        layout.blocks().for_each(|(block, rows)| ends[block] = rows.start * BLOCK);
        ramps.for_each(|(target, Stretch { middle, reach })| {
            let end = &mut ends[target.cell as usize / BLOCK];
            (targets[*end], bounds[*end]) = (target, [middle - reach, middle + reach].map(|bound| bound as f32));
            *end += 1;
        });

        let windows = Vec::from_iter(layout.windows.iter().map(|key| (key % BLOCK) as u8));
        let (mut blocks, mut rows) = (with_room(layout.blocks().count()), filled(Row::PADDING, layout.rows()));
        let mut unsorted = Vec::new();
        for (block, own) in layout.blocks() {
            let places = own.start * BLOCK..ends[block];
            targets[places.clone()].clone_into(&mut unsorted);
            let ramps = unsorted.iter().map(|target| target.cell as usize % BLOCK).zip(&bounds[places]);
            let (scales, mut next) = (Scales::covering(ramps.clone()), layout.places.as_chunks::<BLOCK>().0[block]);
            for (&target, (cell, bounds)) in unsorted.iter().zip(ramps) {
                let place = next[position(cell)] as usize;
                next[position(cell)] += 1;
                let (row, at) = (&mut rows[place / BLOCK], place % BLOCK);
                (targets[place], row.cells[at]) = (target, position(cell) as u8 - windows[place / BLOCK]);
                [row.starts[at], row.ends[at]] = bounds.map(|bound| scales.quantise(cell, bound));
            }
            blocks.push(Block { first_cell: block * BLOCK, rows: own, scales });
        }
        Self { blocks, rows, windows, targets: buffer }
    }
}
