//! Pushes cells to the [replicas](crate::replicas) for which they have changed enough to matter.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{i8x16, i8x64, mask8x64, u8x64};
use worldscript_stdlib::Precision;

use super::Executor;
use super::prefetch::{LINE, prefetch, prefetch_for_write};
use super::ramps::line;
use super::vector::{Float, is_avx512};
use crate::buffer::Buffer;
use crate::changes::Changes;
use crate::crossings::{BLOCK, Block, Crossings, Row, Target, WINDOW, position};
use crate::replica_set::Filter;
use crate::{Runner, STRIP, Vectors};

/// So many pushes wait for memory together.
const ROUND: usize = 192;
/// One more row may follow those.
const ROOM: usize = ROUND + BLOCK;
/// How many rows ahead they are prefetched.
const LOOKAHEAD: usize = 8;
/// Replicas that take no more are near enough for a store to fetch them unasked.
const CACHED_BYTES: usize = 8 << 20;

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
            Precision::Single => targets.for_each(|target| self.store_line(self.cells(), target.narrowed())),
            Precision::Double => targets.for_each(|target| self.store_line(self.cells(), target)),
        }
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
        let (changes, words) = (unsafe { &*self.executor.changes }, filter.words.as_flattened());
        let (mut hits, mut found, mut pushes) = (Hits { rows: &mut [(0, 0); _], count: 0 }, [0; ROOM], 0);
        let mut rows = filter.rows[rows.clone()].iter().zip(rows.start..);
        while hits.count > 0 || rows.size_hint().0 > 0 {
            while hits.count < ROUND
                && let Some((row, index)) = rows.next()
            {
                hits.add(u64::from_le(changes[row.block as usize]) & row.cells, (index * BLOCK) as u32);
            }
            pushes += self.deliver_cells::<F>(filter, hits.take(&mut found, words));
        }
        pushes
    }

    #[inline(always)]
    fn crossed<S: Simd, F: Float>(&self, simd: S, filter: &Crossings, blocks: Range<usize>) -> usize {
        let (mut hits, targets) = (Hits { rows: &mut [(0, 0); _], count: 0 }, filter.targets.words::<Target<F>>());
        let (mut found, mut count, mut pushes) = ([0; ROOM], 0, 0);
        let positions = u8x64::from_fn(simd, |position| position as u8);
        for (block, index) in filter.blocks[blocks.clone()].iter().zip(blocks) {
            let Some(moves) = self.moves::<F>(block, index) else { continue };
            let rows = filter.rows[block.rows.clone()].iter().zip(&filter.windows[block.rows.clone()]);
            for ((row, &window), index) in rows.zip(block.rows.start..) {
                let later = std::ptr::from_ref(row).wrapping_add(LOOKAHEAD);
                (0..size_of_val(row)).step_by(LINE).for_each(|byte| prefetch(later.wrapping_byte_add(byte)));
                let missed = missed(simd, row, window, &moves);
                // Only AVX-512 can compress a row with one instruction.
                if is_avx512::<S>() {
                    let more = missed.to_bitmask().count_zeros() as usize;
                    append(&mut found[count..], index * BLOCK, positions.compress(!missed), more);
                    count += more;
                    if count > ROUND {
                        pushes += self.deliver_lines(targets, &found[..std::mem::take(&mut count)]);
                    }
                } else {
                    hits.add(!missed.to_bitmask(), (index * BLOCK) as u32);
                    while hits.count >= ROUND {
                        pushes += self.deliver_lines(targets, hits.take(&mut found, targets));
                    }
                }
            }
        }
        while hits.count > 0 {
            pushes += self.deliver_lines(targets, hits.take(&mut found, targets));
        }
        pushes + self.deliver_lines(targets, &found[..count])
    }

    /// The lower and the higher end of each cell's move, quantised and in the order of their [positions](position), if
    /// any has moved. The others cross nothing.
    #[inline(always)]
    fn moves<F: Float>(&self, block: &Block, index: usize) -> Option<[[i8; BLOCK]; 2]> {
        let now = self.cells::<F>()[block.first_cell..].first_chunk::<BLOCK>().expect("cells come in whole blocks");
        // SAFETY: `new` checked that there is room for every block, and no other thread takes this one.
        let before = unsafe { &mut *self.pushed.cast::<[F; BLOCK]>().add(index) };
        if !(0..BLOCK).fold(false, |any, cell| any | (now[cell] != before[cell])) {
            return None;
        }
        let [mut lows, mut highs] = [[0u32; STRIP]; 2];
        for first in (0..BLOCK).step_by(STRIP) {
            for (lane, cell) in (first..first + STRIP).enumerate() {
                let [from, to] = [before[cell], now[cell]].map(|value| value.into() as f32);
                let ends = [if from < to { from } else { to }, if from > to { from } else { to }];
                let [low, high] = ends.map(|value| block.scales.quantise(cell, value));
                let high = if now[cell] == before[cell] { i8::MIN } else { high };
                for (bytes, byte) in [(&mut lows[lane], low), (&mut highs[lane], high)] {
                    *bytes |= u32::from_le(u32::from(byte as u8) << (8 * position(first)));
                }
            }
        }
        *before = *now;
        Some(bytemuck::cast([lows, highs]))
    }

    /// Takes the places of replicas in the rows, and counts them.
    #[inline(never)]
    fn deliver_lines<F: Float>(&self, targets: &[Target<F>], places: &[u32]) -> usize {
        self.prefetch_replicas::<F>(places, |place| targets[place].word);
        let cells = self.cells();
        for &place in places {
            self.store_line(cells, targets[place as usize]);
        }
        places.len()
    }

    /// The same for changes.
    #[inline(never)]
    fn deliver_cells<F: Float>(&self, filter: &Changes, places: &[u32]) -> usize {
        let (rows, words, cells) = (&filter.rows[..], filter.words.as_flattened(), self.cells::<F>());
        self.prefetch_replicas::<F>(places, |place| words[place]);
        for &place in places {
            let place = place as usize;
            self.store(words[place], cells[rows[place / BLOCK].block as usize * BLOCK + place % BLOCK]);
        }
        places.len()
    }

    /// In a loop of their own, more of these misses overlap.
    #[inline(always)]
    fn prefetch_replicas<F>(&self, places: &[u32], word_at: impl Fn(usize) -> u32) {
        for &place in if self.replicas.len() > CACHED_BYTES { places } else { &[] } {
            prefetch_for_write(self.replicas.cast::<F>().wrapping_add(word_at(place as usize) as usize));
        }
    }

    /// Takes each cell with one of its replicas.
    #[inline(always)]
    fn copy<F: Float>(&self, pairs: impl Iterator<Item = [u32; 2]>) {
        let cells = self.cells::<F>();
        pairs.for_each(|[cell, word]| self.store(word, cells[cell as usize]));
    }

    #[inline(always)]
    fn store_line<F: Float>(&self, cells: &[F], Target { word, cell, foot, slope }: Target<F>) {
        self.store(word, line(cells[cell as usize], foot, slope));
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

/// The ramps of a row whose stretches lie wholly to one side of their cells' moves.
#[inline(always)]
fn missed<S: Simd>(simd: S, row: &Row, window: u8, [lows, highs]: &[[i8; BLOCK]; 2]) -> mask8x64<S> {
    let (window, cells) = (usize::from(window).min(BLOCK - WINDOW), u8x64::load_array_ref(simd, &row.cells));
    let lows = i8x64::block_splat(i8x16::from_slice(simd, &lows[window..][..WINDOW]));
    let highs = i8x64::block_splat(i8x16::from_slice(simd, &highs[window..][..WINDOW]));
    highs.swizzle_dyn_within_blocks(cells).simd_lt(i8x64::load_array_ref(simd, &row.starts))
        | lows.swizzle_dyn_within_blocks(cells).simd_gt(i8x64::load_array_ref(simd, &row.ends))
}

/// Rows with replicas that are still to be pushed. How many a row has is unpredictable, so they are taken one from each
/// row in turn, with no branch.
struct Hits<'a> {
    /// A bit for each such replica, and the place of the row's first. They are borrowed so that the count can stay in a
    /// register.
    rows: &'a mut [(u64, u32); ROOM],
    count: usize,
}

impl Hits<'_> {
    #[inline(always)]
    fn add(&mut self, bits: u64, first: u32) {
        self.rows[self.count % ROOM] = (bits, first);
        self.count += usize::from(bits != 0);
    }

    /// Lists the place of one replica of each row, and asks for what a table has there.
    #[inline(always)]
    fn take<'a, T>(&mut self, places: &'a mut [u32; ROOM], table: &[T]) -> &'a [u32] {
        let places = &mut places[..std::mem::take(&mut self.count)];
        for (at, place) in places.iter_mut().enumerate() {
            let (bits, first) = self.rows[at];
            *place = first + bits.trailing_zeros();
            prefetch(table.as_ptr().wrapping_add(*place as usize));
            self.add(bits & (bits - 1), first);
        }
        places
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
