//! One tile of one batch, and its operands as pointers.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, mask32x8};

use super::Board;
use crate::STRIP;
use crate::plan::{Batch, Port, Space};

pub(super) type Vector<S> = f32x8<S>;
pub(super) type Mask<S> = mask32x8<S>;

pub(super) struct Frame<'a, S> {
    pub simd: S,
    pub board: &'a Board<'a>,
    pub lanes: Range<usize>,
    /// The padded lanes of the whole batch, which is how far apart the rows of its rings are.
    pub width: usize,
    /// Where offset 0 of each [`Space`] of numbers is for the first lane.
    bases: [*mut f32; 5],
}

/// The first lane of a strip, counted from its tile's. Only [`Frame::strips`] makes them.
#[derive(Clone, Copy)]
pub(super) struct At(usize);

impl At {
    #[inline(always)]
    pub fn lane(self) -> usize {
        self.0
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

/// A tile of flags.
#[derive(Clone, Copy)]
pub(super) struct Bits(*mut u8);

impl<'a, S: Simd> Frame<'a, S> {
    #[inline(always)]
    pub fn new(simd: S, board: &'a Board<'a>, batch: &Batch, lanes: Range<usize>, registers: *mut f32) -> Self {
        let constants = board.tuning.constants.as_ptr().cast_mut().cast::<f32>();
        let bases = [
            registers,
            board.cells.wrapping_add(lanes.start),
            constants.wrapping_add(lanes.start),
            registers,
            constants,
        ];
        Self { simd, board, lanes, width: batch.width(), bases }
    }

    #[inline(always)]
    pub fn strips(&self) -> impl Iterator<Item = At> + use<S> {
        (0..self.lanes.len().div_ceil(STRIP)).map(|strip| At(strip * STRIP))
    }

    #[inline(always)]
    pub fn splat(&self, value: f32) -> Vector<S> {
        Vector::splat(self.simd, value)
    }

    #[inline(always)]
    pub fn column(&self, port: Port) -> Column<S> {
        let first = self.bases[port.space as usize].wrapping_add(port.offset as usize);
        Column { simd: self.simd, first, advance: if port.is_uniform() { 0 } else { usize::MAX } }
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

impl Port {
    #[inline(always)]
    pub(super) fn is_uniform(self) -> bool {
        matches!(self.space, Space::UniformRegister | Space::UniformConstant)
    }
}

impl<S: Simd> Column<S> {
    #[inline(always)]
    pub fn load(self, at: At) -> Vector<S> {
        // SAFETY: the port is in range for every strip of its batch, and no other lane writes these cells.
        let strip = unsafe { &*self.first.add(at.0 & self.advance).cast::<[f32; STRIP]>() };
        Vector::load_array_ref(self.simd, strip)
    }

    /// The value of an operand that is the same in all lanes.
    #[inline(always)]
    pub fn uniform(self) -> Vector<S> {
        self.load(At(0))
    }

    #[inline(always)]
    pub fn store(self, at: At, vector: Vector<S>) {
        // SAFETY: as for `load`; outputs are whole registers or cells that no other lane of the stage touches.
        vector.store_array(unsafe { &mut *self.first.add(at.0).cast::<[f32; STRIP]>() });
    }

    #[inline(always)]
    pub fn store_uniform(self, vector: Vector<S>) {
        self.store(At(0), vector);
    }
}

impl Bits {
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
