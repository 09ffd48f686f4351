//! One tile of one batch, and where its operands are.

use std::cell::Cell;
use std::ops::Range;

use fearless_simd::prelude::*;

use super::Board;
use super::operand::{At, Bits, Column, Listed, Run, Source};
use super::pack::{Pack, Vector};
use super::prefetch::claim;
use crate::plan::{Batch, Port, Space};
use crate::{STRIP, TILE};

pub(super) struct Frame<'a, S> {
    pub simd: S,
    pub board: &'a Board<'a>,
    pub lanes: Range<usize>,
    /// The padded lanes of the whole batch, which is how far apart the rows of its rings are.
    pub width: usize,
    pub is_of_the_world: bool,
    strips: usize,
    /// A bit for each of the first registers, set while it is known to hold only zeros.
    zeros: Cell<u64>,
    /// Where offset 0 of each [`Space`] of numbers is for lane 0 of the batch.
    bases: [*mut f32; 8],
}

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
        Self {
            simd,
            board,
            lanes,
            strips,
            width: batch.width(),
            zeros: Cell::new(0),
            is_of_the_world: batch.population.is_none(),
            bases,
        }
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

    /// How many lanes on the next tile starts, or 0 if this thread will not run one.
    #[inline(always)]
    pub fn next_tile(&self) -> usize {
        if self.lanes.end + TILE <= self.board.horizon.min(self.width) { TILE } else { 0 }
    }

    /// Only in a whole tile is each register that large, and so has a number of its own.
    #[inline(always)]
    fn zeros_bit(&self, port: Port) -> u64 {
        let is_known = port.space == Space::Register && self.lanes.len() == TILE;
        u64::from(is_known).unbounded_shl(port.offset / TILE as u32)
    }

    #[inline(always)]
    pub fn is_all_zeros(&self, port: Port) -> bool {
        self.zeros.get() & self.zeros_bit(port) != 0
    }

    #[inline(always)]
    pub fn set_all_zeros(&self, port: Port, is_so: bool) {
        let bit = self.zeros_bit(port);
        self.zeros.set(self.zeros.get() & !bit | if is_so { bit } else { 0 });
    }

    /// Whether this is a whole tile in which no lane has raised a flag.
    #[inline(always)]
    pub fn none_raised(&self, flag: Bits) -> bool {
        // SAFETY: the port is in range for every strip of its batch, and these bytes are the tile's own.
        self.lanes.len() == TILE && unsafe { *flag.0.cast::<[u8; TILE / STRIP]>() }.iter().fold(0, |a, b| a | b) == 0
    }

    /// A [`Space::Gathered`] operand.
    #[inline(always)]
    pub fn listed(&self, port: Port) -> Listed<S> {
        let Column { simd, first, stride } = self.column(port);
        Listed { simd, cells: self.board.cells, indexes: first.cast(), stride }
    }

    /// One of the lists that are [woven](Port::are_woven) with `first`. With a constant position and stride, the
    /// optimiser needs only one pointer for them all.
    #[inline(always)]
    pub fn listed_among(&self, first: Port, position: usize, stride: usize) -> Listed<S> {
        let listed = self.listed(first);
        Listed { indexes: listed.indexes.wrapping_add(position * STRIP), stride, ..listed }
    }

    /// The same for columns.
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
            // A store that waits for its line holds up all later ones, and a tile's flags are too few to be foreseen.
            let ahead = first.wrapping_add(self.next_tile() / STRIP);
            (0..TILE / STRIP).step_by(48).for_each(|byte| claim(ahead.wrapping_add(byte + 47)));
        }
        Bits(first)
    }
}
