//! One tile of one batch, and its operands as pointers.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i32x8, mask32x8};

use super::Board;
use super::pack::{Masks, Pack, strips};
use crate::plan::{Batch, Port, Space};
use crate::{STRIP, TILE};

/// How many words ahead the streams of constants and indexes are asked for. Gathers confuse the processor's own guesses.
const AHEAD: usize = 256;

const CELLS_AHEAD: usize = 128;

pub(super) type Vector<S> = f32x8<S>;
pub(super) type Mask<S> = mask32x8<S>;

pub(super) struct Frame<'a, S> {
    pub simd: S,
    pub board: &'a Board<'a>,
    pub lanes: Range<usize>,
    /// The padded lanes of the whole batch, which is how far apart the rows of its rings are.
    pub width: usize,
    pub is_world: bool,
    strips: usize,
    /// Where offset 0 of each [`Space`] of numbers is for lane 0 of the batch.
    bases: [*mut f32; 8],
}

/// `N` strips in a row, by their first lane counted from the tile's. Only a [`Frame`] makes them.
#[derive(Clone, Copy)]
pub(super) struct Run<const N: usize>(usize);

pub(super) type At = Run<1>;

impl<const N: usize> Run<N> {
    #[inline(always)]
    pub fn lane(self) -> usize {
        self.0
    }

    #[inline(always)]
    fn strip(self, index: usize) -> At {
        Run(self.0 + index * STRIP)
    }
}

/// A tile of an operand.
#[derive(Clone, Copy)]
pub(super) struct Column<S> {
    simd: S,
    first: *mut f32,
    stride: usize,
}

/// A tile of scattered cells.
#[derive(Clone, Copy)]
pub(super) struct Listed<S> {
    simd: S,
    cells: *const f32,
    indexes: *const u32,
    stride: usize,
}

#[derive(Clone, Copy)]
pub(super) enum Source<S> {
    Column(Column<S>),
    Listed(Listed<S>),
}

/// A tile of flags or signs.
#[derive(Clone, Copy)]
pub(super) struct Bits(*mut u8);

impl<'a, S: Simd> Frame<'a, S> {
    #[inline(always)]
    pub fn new<const NARROW: bool>(
        simd: S,
        board: &'a Board<'a>,
        batch: &Batch,
        lanes: Range<usize>,
        registers: *mut f32,
    ) -> Self {
        let [constants, indexes] =
            [board.tuning.constants.words(), board.indexes].map(|words| words.as_ptr().cast_mut().cast());
        let tile = registers.wrapping_sub(lanes.start);
        let bases = [tile, board.cells, constants, registers, constants, indexes, registers, registers];
        let strips = if NARROW { 1 } else { lanes.len().div_ceil(STRIP) };
        Self { simd, board, lanes, strips, is_world: batch.population.is_none(), width: batch.width(), bases }
    }

    #[inline(always)]
    pub fn strips(&self) -> impl Iterator<Item = At> + use<S> {
        (0..self.strips).map(|strip| Run(strip * STRIP))
    }

    /// The strips in runs of `N`, and those that are left over.
    #[inline(always)]
    pub fn runs<const N: usize>(
        &self,
    ) -> (impl Iterator<Item = Run<N>> + use<S, N>, impl Iterator<Item = At> + use<S, N>) {
        let strips = self.strips;
        ((0..strips / N).map(|run| Run(run * N * STRIP)), (strips / N * N..strips).map(|strip| Run(strip * STRIP)))
    }

    /// A [`Space::Gathered`] operand.
    #[inline(always)]
    pub fn listed(&self, port: Port) -> Listed<S> {
        let Column { simd, first, stride } = self.column(port);
        Listed { simd, cells: self.board.cells, indexes: first.cast(), stride }
    }

    /// The same, and the next of those that are [woven](Port::are_woven) with it. The optimiser then needs only one
    /// pointer for them all.
    #[inline(always)]
    pub fn listed_among(&self, first: Port, position: usize, stride: usize) -> Listed<S> {
        let listed = self.listed(first);
        Listed { indexes: listed.indexes.wrapping_add(position * STRIP), stride, ..listed }
    }

    #[inline(always)]
    pub fn column_among(&self, first: Port, position: usize, stride: usize) -> Column<S> {
        let column = self.column(first);
        Column { first: column.first.wrapping_add(position * STRIP), stride, ..column }
    }

    /// For each instance, its ancestor's cell of a column.
    #[inline(always)]
    pub fn ancestors(&self, column: Port, lineage: Port) -> Listed<S> {
        let indexes = self.board.kinship.lineage(lineage.offset)[..self.width][self.lanes.start..].as_ptr();
        Listed { simd: self.simd, cells: self.board.cells.wrapping_add(column.offset as usize), indexes, stride: 1 }
    }

    /// An operand that may be [`Space::Gathered`].
    #[inline(always)]
    pub fn source(&self, port: Port) -> Source<S> {
        if port.space == Space::Gathered {
            Source::Listed(self.listed(port))
        } else {
            Source::Column(self.column(port))
        }
    }

    /// The bits of a [`Space::Signed`] operand, whose [`column`](Self::column) is its magnitude.
    #[inline(always)]
    pub fn signs(&self, port: Port) -> Bits {
        Bits(self.column(port).first.wrapping_add(STRIP).cast::<u8>().wrapping_add(self.lanes.start / STRIP))
    }

    #[inline(always)]
    pub fn splat(&self, value: f32) -> Vector<S> {
        Vector::splat(self.simd, value)
    }

    #[inline(always)]
    pub fn column(&self, port: Port) -> Column<S> {
        let stride = usize::from(port.stride);
        let first = self.bases[port.space as usize & 7].wrapping_add(port.offset as usize + self.lanes.start * stride);
        Column { simd: self.simd, first, stride }
    }

    /// The first `N` operands.
    #[inline(always)]
    pub fn columns<const N: usize>(&self, ports: &[Port]) -> [Column<S>; N] {
        let mut columns = [Column { simd: self.simd, first: std::ptr::null_mut(), stride: 0 }; N];
        for (column, &port) in columns.iter_mut().zip(&ports[..N]) {
            *column = self.column(port);
        }
        columns
    }

    /// The same number in a run of strips.
    #[inline(always)]
    pub fn pack<const N: usize>(&self, _: Run<N>, value: f32) -> Pack<S, N> {
        Pack::splat(self.simd, value)
    }

    /// One row of a ring.
    #[inline(always)]
    pub fn row(&self, ring: Port, row: usize) -> Column<S> {
        let column = self.column(ring);
        Column { first: column.first.wrapping_add(row * self.width), ..column }
    }

    #[inline(always)]
    pub fn bits(&self, port: Port) -> Bits {
        let first = self.board.flags.wrapping_add(port.offset as usize + self.lanes.start / STRIP);
        if self.strips == TILE / STRIP {
            // A tile's flags are two cache lines, too few for the processor to see a stream in them.
            (2..4).for_each(|line| super::prefetch(first.wrapping_add(64 * line)));
        }
        Bits(first)
    }
}

impl<S: Simd> Listed<S> {
    #[inline(always)]
    pub fn pack<const N: usize>(self, run: Run<N>) -> Pack<S, N> {
        let (first, step) = (run.0 * self.stride, STRIP * self.stride);
        let pack = Pack(strips!(i => self.load(first + i * step)));
        for strip in 0..N {
            super::prefetch(self.indexes.wrapping_add(first + strip * step + AHEAD));
        }
        pack
    }

    /// Indexes are loaded in pairs, since loads are what a gather runs short of.
    #[inline(always)]
    fn load(self, first: usize) -> Vector<S> {
        let mut values = [0.0; STRIP];
        for (pair, values) in values.as_chunks_mut::<2>().0.iter_mut().enumerate() {
            // SAFETY: the list is in range for every strip of its batch, as is each index in it, and an earlier stage
            // wrote the cells that it names.
            unsafe {
                let indexes = self.indexes.add(first + 2 * pair).cast::<u64>().read_unaligned();
                let (low, high) = (*self.cells.add(indexes as u32 as usize), *self.cells.add((indexes >> 32) as usize));
                *values = if cfg!(target_endian = "little") { [low, high] } else { [high, low] };
            }
        }
        Vector::load_array(self.simd, values)
    }
}

impl<S: Simd> Source<S> {
    #[inline(always)]
    pub fn pack<const N: usize>(self, run: Run<N>) -> Pack<S, N> {
        match self {
            Self::Column(column) => {
                column.prefetch_ahead(run, CELLS_AHEAD);
                column.pack(run)
            }
            Self::Listed(listed) => listed.pack(run),
        }
    }
}

impl<S: Simd> Column<S> {
    #[inline(always)]
    pub fn load(self, at: At) -> Vector<S> {
        self.load_plain(Run(at.0 * self.stride))
    }

    /// For an operand that [`Port::is_plain`].
    #[inline(always)]
    pub fn load_plain(self, at: At) -> Vector<S> {
        // SAFETY: the port is in range for every strip of its batch, and no other lane writes these cells.
        Vector::load_array_ref(self.simd, unsafe { &*self.first.add(at.0).cast::<[f32; STRIP]>() })
    }

    /// Asks for later strips, so that memory works while these are computed.
    #[inline(always)]
    pub fn prefetch_ahead<const N: usize>(self, run: Run<N>, lanes: usize) {
        for line in 0..N.div_ceil(2) {
            super::prefetch(self.first.wrapping_add(run.0 + lanes + 2 * line * STRIP));
        }
    }

    #[inline(always)]
    pub fn pack<const N: usize>(self, run: Run<N>) -> Pack<S, N> {
        let (first, step) = (run.0 * self.stride, STRIP * self.stride);
        Pack(strips!(i => self.load_plain(Run(first + i * step))))
    }

    /// The same for an operand that is usually a constant, and so either uniform or part of a stream.
    #[inline(always)]
    pub fn stream<const N: usize>(self, run: Run<N>) -> Pack<S, N> {
        if self.stride == 0 {
            return Pack::repeat(self.uniform());
        }
        for strip in 0..N {
            super::prefetch(self.first.wrapping_add(run.0 * self.stride + strip * (STRIP * self.stride) + AHEAD));
        }
        self.pack(run)
    }

    #[inline(always)]
    pub fn pack_plain<const N: usize>(self, run: Run<N>) -> Pack<S, N> {
        Pack(strips!(i => self.load_plain(run.strip(i))))
    }

    /// Takes later strips of an output away from the cores that gathered from them on the last Tick.
    #[inline(always)]
    pub fn claim_ahead<const N: usize>(self, run: Run<N>) {
        for line in 0..N.div_ceil(2) {
            super::prefetch::claim(self.first.wrapping_add(run.0 + CELLS_AHEAD + 2 * line * STRIP));
        }
    }

    #[inline(always)]
    pub fn store_pack<const N: usize>(self, run: Run<N>, pack: Pack<S, N>) {
        for (index, vector) in pack.0.into_iter().enumerate() {
            self.store(run.strip(index), vector);
        }
    }

    /// The value in the tile's first lane.
    #[inline(always)]
    pub fn first(self) -> f32 {
        self.uniform()[0]
    }

    /// The value of an operand that is the same in all lanes.
    #[inline(always)]
    pub fn uniform(self) -> Vector<S> {
        self.load_plain(Run(0))
    }

    #[inline(always)]
    pub fn store(self, at: At, vector: Vector<S>) {
        // SAFETY: as for `load`; outputs are whole registers or cells that no other lane of the stage touches.
        vector.store_array(unsafe { &mut *self.first.add(at.0).cast::<[f32; STRIP]>() });
    }

    #[inline(always)]
    pub fn store_uniform(self, vector: Vector<S>) {
        self.store(Run(0), vector);
    }
}

impl Bits {
    #[inline(always)]
    pub fn masks<S: Simd, const N: usize>(self, simd: S, run: Run<N>) -> Masks<S, N> {
        // SAFETY: signs are in range for every strip of their batch, and for three bytes more.
        let bytes = unsafe { *self.0.add(run.0 / STRIP).cast() };
        let bits = i32x8::splat(simd, i32::from_le_bytes(bytes));
        Masks(strips!(i => {
            let own = i32x8::from_fn(simd, |lane| 1 << (i * STRIP + lane));
            (bits & own).simd_eq(own)
        }))
    }

    #[inline(always)]
    pub fn store_masks<S: Simd, const N: usize>(self, run: Run<N>, masks: Masks<S, N>) {
        for (index, mask) in masks.0.into_iter().enumerate() {
            self.store(run.strip(index), mask);
        }
    }

    #[inline(always)]
    pub fn store<S: Simd>(self, at: At, mask: Mask<S>) {
        // SAFETY: the port is in range for every strip of its batch, and each strip has a byte of its own.
        unsafe { *self.0.add(at.0 / STRIP) = mask.to_bitmask() as u8 }
    }
}

/// The value where the mask is set, else 0.
#[inline(always)]
pub(super) fn masked<S: Simd>(mask: Mask<S>, value: Vector<S>) -> Vector<S> {
    (value.bitcast::<i32x8<S>>() & mask.to_vector()).bitcast()
}
