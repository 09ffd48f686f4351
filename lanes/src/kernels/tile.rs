//! The lanes of one batch that one dispatch covers, and where their operands are.

use std::cell::Cell;
use std::ops::Range;

use super::Executor;
use super::column::{At, Bits, Column, Listed, Source};
use super::pack::Pack;
use super::prefetch::prefetch_for_write;
use super::vector::{Float, Strip, is_avx512};
use crate::plan::{Batch, Operand, Space};
use crate::{Population, STRIP, Topology, tile_lanes};

pub(super) struct Tile<'a, V: Strip> {
    pub simd: V::Simd,
    pub executor: &'a Executor<'a>,
    pub lanes: Range<usize>,
    /// The padded lanes of the whole batch, which is how far apart the rows of its rings are.
    pub width: usize,
    pub population: Population,
    /// A bit for each of the first registers, set while it is known to hold only zeros.
    zeros: Cell<u64>,
    /// Where offset 0 of each [`Space`] of numbers is for lane 0 of the batch.
    bases: [*mut V::Float; 8],
}

impl<'a, V: Strip> Tile<'a, V> {
    /// The lanes of a whole one.
    pub const LANES: usize = tile_lanes(V::Float::PRECISION);

    /// It covers nothing until it is [moved](Self::move_to).
    #[inline(always)]
    pub fn new(simd: V::Simd, executor: &'a Executor<'a>, registers: *mut u8) -> Self {
        let [columns, scalars] = [&executor.constants.columns, &executor.constants.scalars]
            .map(|buffer| buffer.words::<V::Float>().as_ptr().cast_mut());
        let (registers, cells) = (registers.cast::<V::Float>(), executor.cells.cast());
        let replicas = executor.replicas.as_ptr().cast_mut().cast();
        let bases = [registers, cells, columns, scalars, scalars, registers, replicas, cells];
        Self { simd, executor, lanes: 0..0, width: 0, population: None, zeros: Cell::new(0), bases }
    }

    /// What it knows of zeros stays, so it may change batches only where it runs half strips, which note none.
    #[inline(always)]
    pub fn move_to(&mut self, batch: &Batch, lanes: Range<usize>) {
        (self.lanes, self.width, self.population) = (lanes, batch.width(), batch.population);
        if !V::IS_SHORT {
            self.bases[Space::Register as usize] = self.bases[Space::Invariant as usize].wrapping_sub(self.lanes.start);
        }
    }

    /// Half a strip is always a whole batch, which spares finding its place in each operand.
    #[inline(always)]
    fn first_lane(&self) -> usize {
        if V::IS_SHORT { 0 } else { self.lanes.start }
    }

    #[inline(always)]
    fn strip_count(&self) -> usize {
        if V::IS_SHORT { 1 } else { self.lanes.len().div_ceil(STRIP) }
    }

    #[inline(always)]
    pub fn strips(&self) -> impl Iterator<Item = At<V>> + use<V> {
        self.strips_after::<{ usize::MAX }>()
    }

    /// The parts of all strips.
    #[inline(always)]
    pub fn parts(&self) -> impl Iterator<Item = At<V::Part>> + use<V> {
        self.strips().flat_map(At::parts)
    }

    /// The strips in packs of `N`.
    #[inline(always)]
    pub fn packs<const N: usize>(&self) -> impl Iterator<Item = At<Pack<V, N>>> + use<V, N> {
        let simd = self.simd;
        (0..self.strip_count() / N).map(move |pack| At { simd, lane: pack * N * STRIP })
    }

    /// The strips that those leave over.
    #[inline(always)]
    pub fn strips_after<const N: usize>(&self) -> impl Iterator<Item = At<V>> + use<V, N> {
        let (simd, count) = (self.simd, self.strip_count());
        (count / N * N..count).map(move |strip| At { simd, lane: strip * STRIP })
    }

    /// How many lanes on the next tile starts, or 0 if this thread will not run one.
    #[inline(always)]
    fn next_tile(&self) -> usize {
        if self.lanes.end + Self::LANES <= self.executor.horizon.min(self.width) { Self::LANES } else { 0 }
    }

    /// The same, but also 0 if the cells are few enough to stay in the outer cache, and that keeps up unasked.
    #[inline(always)]
    pub fn lookahead(&self) -> usize {
        let cached_bytes = if is_avx512::<V::Simd>() { 12 << 20 } else { 1 << 20 };
        if self.executor.plan.cells * size_of::<V::Float>() > cached_bytes { self.next_tile() } else { 0 }
    }

    #[inline(always)]
    fn is_whole(&self) -> bool {
        !V::IS_SHORT && self.lanes.len() == Self::LANES
    }

    #[inline(always)]
    fn zeros_bit(&self, operand: Operand) -> u64 {
        let is_register = matches!(operand.space, Space::Register | Space::Invariant);
        u64::from(is_register).unbounded_shl(operand.offset / Self::LANES as u32)
    }

    #[inline(always)]
    pub fn knows_zeros(&self) -> bool {
        !V::IS_SHORT && self.zeros.get() != 0
    }

    #[inline(always)]
    pub fn is_all_zeros(&self, operand: Operand) -> bool {
        self.zeros.get() & self.zeros_bit(operand) != 0
    }

    /// Only where there is a whole tile is each register that large, and so has a bit of its own.
    #[inline(always)]
    pub fn set_all_zeros(&self, operand: Operand, is_so: bool) {
        let bit = self.zeros_bit(operand);
        self.zeros.set(self.zeros.get() & !bit | if is_so && self.is_whole() { bit } else { 0 });
    }

    /// Whether this is a whole tile in which no lane has raised a flag.
    #[inline(always)]
    pub fn none_raised(&self, flag: Bits) -> bool {
        // SAFETY: the operand is in range for every strip of its batch, and a whole tile has these words.
        let word = |nth| unsafe { flag.0.cast::<u64>().add(nth).read_unaligned() };
        self.is_whole() && word(0) == 0 && (1..Self::LANES / 64).all(|nth| word(nth) == 0)
    }

    /// Lowers a flag in every lane.
    #[inline(always)]
    pub fn lower(&self, flag: Bits) {
        // SAFETY: the operand is in range for every strip of its batch, and these bytes are the tile's own.
        unsafe { flag.0.write_bytes(0, self.strip_count() * V::LANES / 8) }
    }

    #[inline(always)]
    pub fn column(&self, operand: Operand) -> Column<V::Float> {
        let stride = usize::from(operand.stride);
        let base = self.bases[operand.space as usize & 7];
        Self::column_at(base.wrapping_add(operand.offset as usize + self.first_lane() * stride), stride)
    }

    #[inline(always)]
    fn column_at(first: *mut V::Float, stride: usize) -> Column<V::Float> {
        // SAFETY: the operand is a column or scalar, and in range for this tile. No other lane writes it.
        Column { first, stride, scalar: unsafe { *first } }
    }

    /// The first `N` operands.
    #[inline(always)]
    pub fn columns<const N: usize>(&self, operands: &[Operand]) -> [Column<V::Float>; N] {
        let (operands, mut columns) = (&operands[..N], [self.column(operands[0]); N]);
        // With iterators or `from_fn`, the array would be built in memory and not in registers.
        let mut at = 1;
        while at < N {
            columns[at] = self.column(operands[at]);
            at += 1;
        }
        columns
    }

    /// A [`Space::Gathered`] operand.
    #[inline(always)]
    pub fn listed(&self, operand: Operand) -> Listed<V::Float> {
        self.listed_among(operand, 0, operand.stride.into())
    }

    /// One of the lists that are [interleaved](Operand::are_interleaved) with `first`. With a constant position and
    /// stride, the optimiser needs only one pointer for them all.
    #[inline(always)]
    pub fn listed_among(&self, first: Operand, position: usize, stride: usize) -> Listed<V::Float> {
        let word = first.offset as usize + position * STRIP + self.first_lane() * stride;
        Listed { cells: self.executor.cells.cast(), indexes: self.executor.indexes.as_ptr().wrapping_add(word), stride }
    }

    /// The same for columns.
    #[inline(always)]
    pub fn column_among(&self, first: Operand, position: usize, stride: usize) -> Column<V::Float> {
        Self::column_at(self.column(first).first.wrapping_add(position * STRIP), stride)
    }

    /// For each instance, its ancestor's cell of a column.
    #[inline(always)]
    pub fn ancestors(&self, column: Operand, lineage: Operand) -> Listed<V::Float> {
        let indexes = self.executor.hierarchy.lineage(lineage.offset)[..self.width][self.first_lane()..].as_ptr();
        Listed {
            cells: self.executor.cells.cast::<V::Float>().wrapping_add(column.offset as usize),
            indexes,
            stride: 1,
        }
    }

    #[inline(always)]
    pub fn topology(&self) -> Option<&'a Topology> {
        self.executor.hierarchy.topology(self.population?)
    }

    /// All the lanes of an operand that is [read across them](crate::opcode::Kind::Column).
    #[inline(always)]
    pub fn whole_column(&self, operand: Operand) -> &[V::Float] {
        let first = self.executor.cells.cast::<V::Float>().wrapping_add(operand.offset as usize);
        // SAFETY: the column is in range, and nothing in this stage writes it.
        unsafe { std::slice::from_raw_parts(first, self.width) }
    }

    /// Stores one of the tile's lanes of an output.
    #[inline(always)]
    pub fn store_lane(&self, out: Column<V::Float>, lane: usize, value: f64) {
        assert!(self.lanes.contains(&lane));
        // SAFETY: the operand is in range for this tile, and no other lane touches this one's cell.
        unsafe { *out.first.add(lane - self.first_lane()) = V::Float::nearest(value) }
    }

    /// An operand that may be [`Space::Gathered`].
    #[inline(always)]
    pub fn source(&self, operand: Operand) -> Source<V::Float> {
        match operand.space {
            Space::Gathered => Source::Listed(self.listed(operand)),
            _ => Source::Column(self.column(operand)),
        }
    }

    /// The bits of a [`Space::Signed`] operand, whose [`column`](Self::column) is its magnitude.
    #[inline(always)]
    pub fn signs(&self, operand: Operand) -> Bits {
        Bits(self.column(operand).first.wrapping_add(1).cast::<u8>().wrapping_add(self.first_lane() / 8))
    }

    /// Where the changes of an output are to be noted, if they are.
    #[inline(always)]
    pub fn changes(&self, output: Operand) -> Option<Bits> {
        let (bits, first) = (self.executor.changes, output.offset as usize);
        let is_noted = !V::IS_SHORT && first + self.width <= bits.len() * u64::BITS as usize && output.can_be_noted();
        is_noted.then(|| Bits(bits.cast::<u8>().wrapping_add((first + self.first_lane()) / 8)))
    }

    /// One row of a ring.
    #[inline(always)]
    pub fn row(&self, ring: Operand, row: usize) -> Column<V::Float> {
        Self::column_at(self.column(ring).first.wrapping_add(row * self.width), 1)
    }

    #[inline(always)]
    pub fn flag(&self, operand: Operand) -> Bits {
        let first = self.executor.flags.wrapping_add(operand.offset as usize + self.first_lane() / 8);
        if self.is_whole() {
            // A store that waits for its line holds up all later ones, and a tile's flags are too few to be foreseen.
            let ahead = first.wrapping_add(self.next_tile() / 8);
            (0..Self::LANES / 8).step_by(48).for_each(|byte| prefetch_for_write(ahead.wrapping_add(byte + 47)));
        }
        Bits(first)
    }
}
