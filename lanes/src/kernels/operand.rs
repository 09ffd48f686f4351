//! A tile of one operand, as a pointer to load from or store to.

use fearless_simd::i32x8;
use fearless_simd::prelude::*;

use super::pack::{Mask, Masks, Pack, Vector, strips};
use crate::STRIP;

/// How many words ahead the streams of constants and indexes are asked for: gathers confuse the processor's own
/// guesses. Any further, and the streams would push gathered cells out of the nearest cache.
const AHEAD: usize = 256;
/// The same for columns of cells.
const CELLS_AHEAD: usize = 128;

/// `N` strips in a row, by their first lane counted from the tile's. They come from a [`Frame`](super::frame::Frame).
#[derive(Clone, Copy)]
pub(super) struct Run<const N: usize>(pub usize);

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
    pub simd: S,
    pub first: *mut f32,
    pub stride: usize,
}

/// A tile of scattered cells.
#[derive(Clone, Copy)]
pub(super) struct Listed<S> {
    pub simd: S,
    pub cells: *const f32,
    pub indexes: *const u32,
    pub stride: usize,
}

#[derive(Clone, Copy)]
pub(super) enum Source<S> {
    Column(Column<S>),
    Listed(Listed<S>),
}

/// A tile of flags or signs.
#[derive(Clone, Copy)]
pub(super) struct Bits(pub *mut u8);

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

    /// For an operand that [is plain](crate::plan::Port::is_plain).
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
