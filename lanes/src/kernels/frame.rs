//! One tile of one batch, and its operands as pointers.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, mask32x8};

use super::Board;
use super::pack::{Masks, Pack, strips};
use crate::STRIP;
use crate::plan::{Batch, Port, Space};

/// How many lanes ahead a batch of the world asks for its columns.
pub(super) const AHEAD: usize = 128;

pub(super) type Vector<S> = f32x8<S>;
pub(super) type Mask<S> = mask32x8<S>;

pub(super) struct Frame<'a, S> {
    pub simd: S,
    pub board: &'a Board<'a>,
    pub lanes: Range<usize>,
    /// The padded lanes of the whole batch, which is how far apart the rows of its rings are.
    pub width: usize,
    strips: usize,
    /// Where offset 0 of each [`Space`] of numbers is for the first lane.
    bases: [*mut f32; 8],
    /// For each space: all ones, or 0 if it has one strip for all lanes. As data, it costs kernels no branch.
    advances: &'a [usize; 8],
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
    /// All ones, or 0 for an operand that has one strip for all lanes.
    advance: usize,
}

/// A tile of scattered cells.
#[derive(Clone, Copy)]
pub(super) struct Listed<S> {
    simd: S,
    cells: *const f32,
    indexes: *const u32,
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
        let constants = board.tuning.constants.as_ptr().cast_mut().cast::<f32>();
        let [cells, own_constants] = [board.cells, constants].map(|first| first.wrapping_add(lanes.start));
        let indexes = board.plan.indexes.as_ptr().wrapping_add(lanes.start).cast_mut().cast();
        let bases = [registers, cells, own_constants, registers, constants, constants, indexes, registers];
        let advances = std::hint::black_box(&[usize::MAX, usize::MAX, usize::MAX, 0, 0, 0, 0, 0]);
        let strips = if NARROW { 1 } else { lanes.len().div_ceil(STRIP) };
        Self { simd, board, lanes, strips, width: batch.width(), bases, advances }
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

    /// Whether [`Column::uniform`] gives an operand's value in every strip of this tile.
    #[inline(always)]
    pub fn is_uniform(&self, port: Port) -> bool {
        matches!(port.space, Space::UniformRegister | Space::UniformConstant)
    }

    /// Whether [`Column::load_varying`] may load an operand.
    #[inline(always)]
    pub fn is_varying(&self, port: Port) -> bool {
        matches!(port.space, Space::Register | Space::Cells | Space::Constants)
    }

    /// A [`Space::Gathered`] operand.
    #[inline(always)]
    pub fn listed(&self, port: Port) -> Listed<S> {
        Listed { simd: self.simd, cells: self.board.cells, indexes: self.column(port).first.cast() }
    }

    /// For each instance, its ancestor's cell of a column.
    #[inline(always)]
    pub fn ancestors(&self, column: Port, lineage: Port) -> Listed<S> {
        let indexes = self.board.kinship.lineage(lineage.offset)[..self.width][self.lanes.start..].as_ptr();
        Listed { simd: self.simd, cells: self.board.cells.wrapping_add(column.offset as usize), indexes }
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
        let first = self.bases[port.space as usize & 7].wrapping_add(port.offset as usize);
        Column { simd: self.simd, first, advance: self.advances[port.space as usize & 7] }
    }

    /// The first `N` operands.
    #[inline(always)]
    pub fn columns<const N: usize>(&self, ports: &[Port]) -> [Column<S>; N] {
        let mut columns = [Column { simd: self.simd, first: std::ptr::null_mut(), advance: 0 }; N];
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
        Bits(self.board.flags.wrapping_add(port.offset as usize + self.lanes.start / STRIP))
    }
}

impl<S: Simd> Listed<S> {
    #[inline(always)]
    fn prefetch_ahead(self, at: At) {
        super::prefetch(self.indexes.wrapping_add(at.0 + AHEAD));
    }

    /// Indexes are loaded in pairs, since loads are what a gather runs short of.
    #[inline(always)]
    pub fn load(self, at: At) -> Vector<S> {
        let mut values = [0.0; STRIP];
        for (pair, values) in values.as_chunks_mut::<2>().0.iter_mut().enumerate() {
            // SAFETY: the list is in range for every strip of its batch, as is each index in it, and an earlier stage
            // wrote the cells that it names.
            unsafe {
                let indexes = self.indexes.add(at.0 + 2 * pair).cast::<u64>().read_unaligned();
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
            Self::Column(column) => column.pack(run),
            Self::Listed(listed) => {
                listed.prefetch_ahead(run.strip(0));
                Pack(strips!(i => listed.load(run.strip(i))))
            }
        }
    }
}

impl<S: Simd> Column<S> {
    #[inline(always)]
    pub fn load(self, at: At) -> Vector<S> {
        self.load_varying(Run(at.0 & self.advance))
    }

    /// For an operand that [`Frame::is_varying`].
    #[inline(always)]
    pub fn load_varying(self, at: At) -> Vector<S> {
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
        let (first, step) = (run.0 & self.advance, STRIP & self.advance);
        Pack(strips!(i => self.load_varying(Run(first + i * step))))
    }

    #[inline(always)]
    pub fn pack_varying<const N: usize>(self, run: Run<N>) -> Pack<S, N> {
        Pack(strips!(i => self.load_varying(run.strip(i))))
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
        self.load_varying(Run(0))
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
        // SAFETY: the port is in range for every strip of its batch.
        let bytes = unsafe { *self.0.add(run.0 / STRIP).cast::<[u8; N]>() };
        Masks(strips!(i => Mask::from_bitmask(simd, bytes[i].into())))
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
    (value.bitcast::<fearless_simd::i32x8<S>>() & mask.to_vector()).bitcast()
}
