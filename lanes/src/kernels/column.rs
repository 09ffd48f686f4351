//! A tile of one operand, as a pointer to load from or store to.
//!
//! Only a [`Tile`](super::tile::Tile) makes these, from audited operands, and the [`At`]s that index them are its own or
//! parts of those.

use super::pack::offset;
use super::prefetch::{LINE, prefetch, prefetch_for_write};
use super::vector::{Float, Mask, Strip, Vector};
use crate::STRIP;

/// How many bytes ahead the streams of constants and indexes are prefetched: gathers confuse the processor's own
/// guesses. Any further, and the streams would push gathered cells out of the nearest cache.
const STREAM_AHEAD: usize = 1024;

/// The same for columns of cells.
const CELLS_AHEAD: usize = 512;

/// The lanes of one `V`, by the first of them counted from the tile's.
#[derive(Clone, Copy)]
pub(super) struct At<V: Vector> {
    pub simd: V::Simd,
    pub lane: usize,
}

impl<V: Vector> At<V> {
    #[inline(always)]
    pub fn splat(self, number: f64) -> V {
        self.broadcast(V::Float::nearest(number))
    }

    #[inline(always)]
    pub fn broadcast(self, number: V::Float) -> V {
        V::broadcast(self.simd, number)
    }

    /// 1 where the mask is set, else 0.
    #[inline(always)]
    pub fn indicator(self, mask: V::Mask) -> V {
        self.splat(1.0).only(mask)
    }

    #[inline(always)]
    pub fn parts(self) -> impl Iterator<Item = At<V::Part>> {
        let lanes = V::Part::LANES;
        (0..V::LANES / lanes).map(move |part| At { simd: self.simd, lane: self.lane + part * lanes })
    }

    /// How far the first of these lanes is from the tile's, in a column whose strips start `stride` strips apart.
    #[inline(always)]
    fn word(self, stride: usize) -> usize {
        if V::LANES < STRIP { offset(self.lane, stride) } else { self.lane * stride }
    }

    /// Visits the cache lines that hold these lanes of a column, but so many bytes on.
    #[inline(always)]
    fn lines<T>(self, first: *const T, stride: usize, ahead: usize, visit: impl Fn(*const u8)) {
        // Half a strip at the start of a tile may be a whole batch, which has nothing ahead.
        if V::LANES < STRIP && self.lane > 0 {
            visit(first.wrapping_add(self.word(stride)).cast::<u8>().wrapping_add(ahead));
        }
        for strip in 0..V::LANES / STRIP {
            let start = first.wrapping_add((self.lane + strip * STRIP) * stride).cast::<u8>().wrapping_add(ahead);
            (0..STRIP * size_of::<T>() / LINE).for_each(|line| visit(start.wrapping_add(line * LINE)));
        }
    }
}

/// A number for each lane, or with a stride of 0 one for all.
#[derive(Clone, Copy)]
pub(super) struct Column<F> {
    pub first: *mut F,
    pub stride: usize,
    /// The first lane's, read once. The optimiser could not tell that a kernel's stores leave it alone.
    pub scalar: F,
}

/// A column whose one number, if it has no more, fills a strip in memory. Loading from it then takes no branch.
#[repr(align(64))]
pub(super) struct Splatted<F> {
    strip: [F; STRIP],
    column: Column<F>,
}

/// Scattered cells.
#[derive(Clone, Copy)]
pub(super) struct Listed<F> {
    pub cells: *const F,
    pub indexes: *const u32,
    pub stride: usize,
}

#[derive(Clone, Copy)]
pub(super) enum Source<F> {
    Column(Column<F>),
    Listed(Listed<F>),
}

/// Flags or signs, a bit for each lane.
#[derive(Clone, Copy)]
pub(super) struct Bits(pub *mut u8);

impl<F: Float> Column<F> {
    #[inline(always)]
    pub fn load<V: Vector<Float = F>>(self, at: At<V>) -> V {
        if self.stride == 0 { at.broadcast(self.scalar) } else { self.load_strided(at, self.stride) }
    }

    /// For an operand that [is plain](crate::plan::Operand::is_plain).
    #[inline(always)]
    pub fn load_plain<V: Vector<Float = F>>(self, at: At<V>) -> V {
        debug_assert_eq!(self.stride, 1);
        self.load_strided(at, 1)
    }

    #[inline(always)]
    fn load_strided<V: Vector<Float = F>>(self, at: At<V>, stride: usize) -> V {
        // SAFETY: the operand is in range for every strip of its batch, and no other lane writes these cells.
        unsafe { V::read(at.simd, self.first.add(at.word(stride)), stride) }
    }

    /// For an operand that is usually a constant, and so either a scalar or part of a stream.
    #[inline(always)]
    pub fn stream<V: Vector<Float = F>>(self, at: At<V>) -> V {
        if self.stride == 0 { at.broadcast(self.scalar) } else { self.stream_strided(at) }
    }

    /// The same where it is no scalar.
    #[inline(always)]
    pub fn stream_strided<V: Vector<Float = F>>(self, at: At<V>) -> V {
        at.lines(self.first, self.stride, STREAM_AHEAD, prefetch);
        self.load_strided(at, self.stride)
    }

    /// The operand with the same stride that starts so many words on. It must be no scalar.
    #[inline(always)]
    pub fn shifted(self, words: usize) -> Self {
        Self { first: self.first.wrapping_add(words), ..self }
    }

    /// Asks for the strips so many lanes on, if any, so that memory works while these are computed.
    #[inline(always)]
    pub fn prefetch<V: Vector>(self, at: At<V>, lanes: usize) {
        if lanes > 0 {
            at.lines(self.first, 1, lanes * size_of::<F>(), prefetch);
        }
    }

    /// Takes later strips of an output away from the cores that gathered from them on the last Tick.
    #[inline(always)]
    pub fn prefetch_for_write<V: Vector>(self, at: At<V>) {
        at.lines(self.first, 1, CELLS_AHEAD, prefetch_for_write);
    }

    #[inline(always)]
    pub fn store<V: Vector<Float = F>>(self, at: At<V>, vector: V) {
        // SAFETY: as for a load; outputs are plain registers, or cells that no other lane of the stage touches.
        unsafe { vector.write(self.first.add(at.lane)) }
    }
}

impl<F: Float> Splatted<F> {
    #[inline(always)]
    pub fn new(column: Column<F>) -> Self {
        Self { strip: [column.scalar; STRIP], column }
    }

    #[inline(always)]
    pub fn load<V: Strip<Float = F>>(&self, at: At<V>) -> V {
        if V::IS_SHORT {
            return self.column.load(at);
        }
        let first = if self.column.stride == 0 { self.strip.as_ptr().cast_mut() } else { self.column.first };
        Column { first, ..self.column }.load_strided(at, self.column.stride)
    }
}

impl<F: Float> Listed<F> {
    #[inline(always)]
    pub fn load<V: Vector<Float = F>>(self, at: At<V>) -> V {
        // SAFETY: the list is in range for every strip of its batch, as is each index in it, and no other lane writes
        // the cells that it names.
        let values = unsafe { V::gather(at.simd, self.cells, self.indexes.add(at.word(self.stride)), self.stride) };
        at.lines(self.indexes, self.stride, STREAM_AHEAD, prefetch);
        values
    }
}

impl<F: Float> Source<F> {
    #[inline(always)]
    pub fn load<V: Vector<Float = F>>(self, at: At<V>) -> V {
        match self {
            Self::Column(column) => {
                at.lines(column.first, column.stride, CELLS_AHEAD, prefetch);
                column.load(at)
            }
            Self::Listed(listed) => listed.load(at),
        }
    }
}

impl Bits {
    #[inline(always)]
    pub fn load<V: Vector>(self, at: At<V>) -> V::Mask {
        let mut bytes = [0; 8];
        // SAFETY: the operand is in range for every strip of its batch.
        let own = unsafe { std::slice::from_raw_parts(self.0.add(at.lane / 8), V::LANES / 8) };
        bytes[..V::LANES / 8].copy_from_slice(own);
        V::Mask::from_bits(at.simd, u64::from_le_bytes(bytes))
    }

    #[inline(always)]
    pub fn store<V: Vector>(self, at: At<V>, mask: V::Mask) {
        // SAFETY: the operand is in range for every strip of its batch, and each strip has bytes of its own.
        unsafe { mask.write(self.0.add(at.lane / 8)) }
    }
}
