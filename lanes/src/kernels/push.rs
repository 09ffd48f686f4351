//! Pushes cells to the [replicas](crate::replicas) for which they have changed enough to matter.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::u8x64;
use worldscript_stdlib::Precision;

use super::Executor;
use super::prefetch::{LINE, prefetch, prefetch_for_write};
use super::ramps::line;
use super::vector::{Float, is_avx512};
use crate::buffer::Buffer;
use crate::changes::Changes;
use crate::crossings::{BLOCK, Block, Crossings, Target};
use crate::replica_set::Filter;
use crate::{Runner, Vectors};

/// So many pushes wait for memory together.
const ROUND: usize = 192;
/// How many rows ahead they are prefetched.
const LOOKAHEAD: usize = 8;

pub(crate) struct Push<'a> {
    executor: &'a Executor<'a>,
    filter: &'a Filter,
    /// The cells of each block as they were last pushed.
    pushed: *mut u8,
    /// With their length in bytes.
    replicas: *mut [u8],
}

// SAFETY: threads take different parts of the filter, and a block or a replica is in one part only.
unsafe impl Sync for Push<'_> {}

impl<'a> Push<'a> {
    pub fn new(executor: &'a Executor, filter: &'a Filter, pushed: &'a mut Buffer, replicas: &'a mut Buffer) -> Self {
        assert!(pushed.floats(executor.plan.precision).len() >= filter.compared_cells());
        Self { executor, filter, pushed: pushed.words_mut().as_mut_ptr(), replicas: replicas.words_mut() }
    }

    /// Pushes to these replicas, changed or not.
    pub fn cells_to(&mut self, words: impl Iterator<Item = u32>) {
        let pairs = words.map(|word| [self.executor.indexes[word as usize], word]);
        match self.executor.plan.precision {
            Precision::Single => self.copy::<f32>(pairs),
            Precision::Double => self.copy::<f64>(pairs),
        }
    }

    /// The same for the replicas of ramps.
    pub fn lines(&mut self, targets: impl Iterator<Item = Target>) {
        match self.executor.plan.precision {
            Precision::Single => targets.for_each(|target| self.store_line::<f32>(target)),
            Precision::Double => targets.for_each(|target| self.store_line::<f64>(target)),
        }
    }

    #[inline]
    fn store_line<F: Float>(&self, Target { word, foot, slope }: Target) {
        let cell = self.cells::<F>()[self.executor.indexes[word as usize] as usize];
        self.store(word, line(cell, F::nearest(foot), F::nearest(slope)));
    }

    /// Pushes to those that the filter finds, and counts them.
    pub fn filtered(&self, runner: &mut Runner, is_shared: bool) -> usize {
        let vectors = runner.scratch.vectors;
        let push = |part, parts| self.of_part(vectors, self.filter.part(part, parts)) as u64;
        (if is_shared { runner.sum(push) } else { push(0, 1) }) as usize
    }

    fn of_part(&self, vectors: Vectors, part: Range<usize>) -> usize {
        with_simd!(vectors.0, [as_avx512, as_avx2, as_sse2], simd => simd.vectorize(
            #[inline(always)]
            || match (self.filter, self.executor.plan.precision) {
                (Filter::Crossings(filter), Precision::Single) => self.crossed::<_, f32>(simd, filter, part),
                (Filter::Crossings(filter), Precision::Double) => self.crossed::<_, f64>(simd, filter, part),
                (Filter::Changes(filter), Precision::Single) => self.changed::<f32>(filter, part),
                (Filter::Changes(filter), Precision::Double) => self.changed::<f64>(filter, part),
            }
        ))
    }

    #[inline(always)]
    fn changed<F: Float>(&self, filter: &Changes, rows: Range<usize>) -> usize {
        // SAFETY: the executor borrows them, and nothing runs while it is borrowed in turn.
        let changes = unsafe { &*self.executor.changes };
        let mut hits = Hits { rows: &mut [(0, 0, 0); _], count: 0 };
        let (mut found, mut pushes) = ([[0; ROUND + BLOCK]; 2], 0);
        let mut rows = filter.rows[rows.clone()].iter().zip(rows.start as u32..);
        while hits.count > 0 || rows.size_hint().0 > 0 {
            while hits.count < ROUND
                && let Some((row, index)) = rows.next()
            {
                hits.add(u64::from_le(changes[row.block as usize]) & row.cells, row.block * BLOCK as u32, index);
            }
            let taken = hits.take(&mut found, |first, _, position| {
                let cell = first + position;
                prefetch(self.executor.cells.cast::<F>().wrapping_add(cell as usize));
                cell
            });
            pushes += self.deliver_cells::<F>(filter, &mut found, taken);
        }
        pushes
    }

    #[inline(always)]
    fn crossed<S: Simd, F: Float>(&self, simd: S, filter: &Crossings, blocks: Range<usize>) -> usize {
        let mut hits = Hits { rows: &mut [(0, 0, 0); _], count: 0 };
        let (mut found, mut count, mut pushes) = ([[0; ROUND + BLOCK]; 2], 0, 0);
        let positions = u8x64::from_fn(simd, |position| position as u8);
        let cell_of = |first: u32, row: u32, at: u32| first + u32::from(filter.rows[row as usize].cells[at as usize]);
        for (block, index) in filter.blocks[blocks.clone()].iter().zip(blocks) {
            let Some(moves) = self.moves::<F>(block, index) else { continue };
            let [lows, highs] = moves.map(|bytes| u8x64::load_array(simd, bytes));
            for (row, index) in filter.rows[block.rows.clone()].iter().zip(block.rows.start..) {
                let later = std::ptr::from_ref(row).wrapping_add(LOOKAHEAD);
                (0..size_of_val(row)).step_by(LINE).for_each(|byte| prefetch(later.wrapping_byte_add(byte)));
                let [cells, starts, ends] =
                    [&row.cells, &row.starts, &row.ends].map(|it| u8x64::load_array_ref(simd, it));
                let crossed = highs.swizzle_dyn(cells).simd_ge(starts) & lows.swizzle_dyn(cells).simd_le(ends);
                // Only AVX-512 can compress a row with one instruction.
                if is_avx512::<S>() {
                    let more = crossed.to_bitmask().count_ones() as usize;
                    append(&mut found[0][count..], block.first_cell, cells.compress(crossed), more);
                    append(&mut found[1][count..], index * BLOCK, positions.compress(crossed), more);
                    count += more;
                    if count > ROUND {
                        pushes += self.deliver_lines::<F>(filter, &found, std::mem::take(&mut count));
                    }
                } else {
                    hits.add(crossed.to_bitmask(), block.first_cell as u32, index as u32);
                    while hits.count >= ROUND {
                        let taken = hits.take(&mut found, cell_of);
                        pushes += self.deliver_lines::<F>(filter, &found, taken);
                    }
                }
            }
        }
        while hits.count > 0 {
            let taken = hits.take(&mut found, cell_of);
            pushes += self.deliver_lines::<F>(filter, &found, taken);
        }
        pushes + self.deliver_lines::<F>(filter, &found, count)
    }

    /// The lower and the higher end of each cell's move, quantised, if any has moved. The others cross nothing.
    #[inline(always)]
    fn moves<F: Float>(&self, block: &Block, index: usize) -> Option<[[u8; BLOCK]; 2]> {
        let now = self.cells::<F>()[block.first_cell..].first_chunk::<BLOCK>().expect("cells come in whole blocks");
        // SAFETY: `new` checked that there is room for every block, and no other thread takes this one.
        let before = unsafe { &mut *self.pushed.cast::<[F; BLOCK]>().add(index) };
        if !(0..BLOCK).fold(false, |any, cell| any | (now[cell] != before[cell])) {
            return None;
        }
        let [mut lows, mut highs] = [[0; BLOCK]; 2];
        for cell in 0..BLOCK {
            let [from, to] = [before[cell], now[cell]].map(|value| block.scales.quantise(cell, value.into() as f32));
            (lows[cell], highs[cell]) = (from.min(to), if now[cell] == before[cell] { 0 } else { from.max(to) });
        }
        *before = *now;
        Some([lows, highs])
    }

    /// Takes cells, and the places of their replicas in the rows. Each push misses the cache twice, and in loops of their
    /// own those misses overlap.
    #[inline(never)]
    fn deliver_lines<F: Float>(
        &self,
        filter: &Crossings,
        [cells, places]: &[[u32; ROUND + BLOCK]; 2],
        count: usize,
    ) -> usize {
        let (targets, values) = (filter.targets.words::<F>().as_chunks::<3>().0, self.cells::<F>());
        let word = |first: &F| bytemuck::cast_slice::<_, u32>(std::slice::from_ref(first))[0];
        for [first, _, last] in places[..count].iter().map(|&place| &targets[place as usize]) {
            prefetch(last);
            prefetch_for_write(self.replicas.cast::<F>().wrapping_add(word(first) as usize));
        }
        for (&cell, &place) in cells.iter().zip(&places[..count]) {
            let [first, foot, slope] = &targets[place as usize];
            self.store(word(first), line(values[cell as usize], *foot, *slope));
        }
        count
    }

    /// The same for changes.
    #[inline(never)]
    fn deliver_cells<F: Float>(
        &self,
        filter: &Changes,
        [cells, places]: &mut [[u32; ROUND + BLOCK]; 2],
        count: usize,
    ) -> usize {
        let (words, replicas) = (filter.words.as_flattened(), self.replicas.cast::<F>());
        for place in &mut places[..count] {
            *place = words[*place as usize];
            prefetch_for_write(replicas.wrapping_add(*place as usize));
        }
        self.copy::<F>(cells.iter().zip(&places[..count]).map(|(&cell, &word)| [cell, word]));
        count
    }

    /// Takes each cell with one of its replicas.
    #[inline(always)]
    fn copy<F: Float>(&self, pairs: impl Iterator<Item = [u32; 2]>) {
        let cells = self.cells::<F>();
        pairs.for_each(|[cell, word]| self.store(word, cells[cell as usize]));
    }

    #[inline(always)]
    fn store<F: Float>(&self, word: u32, value: F) {
        assert!((word as usize) < self.replicas.len() / size_of::<F>());
        // SAFETY: it is in range, and no other thread pushes to it.
        unsafe { *self.replicas.cast::<F>().add(word as usize) = value }
    }

    #[inline(always)]
    fn cells<F: Float>(&self) -> &[F] {
        // SAFETY: they are of the plan's precision, and nothing writes them while the executor is borrowed.
        unsafe { std::slice::from_raw_parts(self.executor.cells.cast(), self.executor.plan.cells) }
    }
}

/// Rows with replicas that are still to be pushed. How many a row has is unpredictable, so they are taken one from each
/// row in turn, with no branch.
struct Hits<'a> {
    /// A bit for each such replica, the first cell of the row's block, and the row. They are borrowed so that the
    /// count can stay in a register.
    rows: &'a mut [(u64, u32, u32); ROUND + BLOCK],
    count: usize,
}

impl Hits<'_> {
    #[inline(always)]
    fn add(&mut self, bits: u64, first_cell: u32, row: u32) {
        self.rows[self.count] = (bits, first_cell, row);
        self.count += usize::from(bits != 0);
    }

    /// Lists the cell and the place of one replica of each row, and counts them. `cell_of` gets the first cell, the row
    /// and the position in it.
    #[inline(always)]
    fn take(
        &mut self,
        [cells, places]: &mut [[u32; ROUND + BLOCK]; 2],
        cell_of: impl Fn(u32, u32, u32) -> u32,
    ) -> usize {
        let taken = std::mem::take(&mut self.count);
        for at in 0..taken {
            let (bits, first_cell, row) = self.rows[at];
            let position = bits.trailing_zeros() % u64::BITS;
            (cells[at], places[at]) = (cell_of(first_cell, row, position), row * BLOCK as u32 + position);
            self.add(bits & (bits - 1), first_cell, row);
        }
        taken
    }
}

/// Writes `base` plus each of so many offsets. Their number is unpredictable but mostly small, so it writes a few more.
#[inline(always)]
fn append<S: Simd>(to: &mut [u32], base: usize, offsets: u8x64<S>, count: usize) {
    let add = |(to, &offset): (&mut u32, &u8)| *to = base as u32 + u32::from(offset);
    let to = &mut to[..BLOCK];
    to.iter_mut().zip(offsets.split().0.split().0.as_slice()).for_each(add);
    if count > BLOCK / 4 {
        to.iter_mut().zip(offsets.as_slice()).for_each(add);
    }
}
