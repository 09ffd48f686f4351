//! What a kernel needs of a vector, so that each is written once for every width and both precisions.
//!
//! A strip is an `f32x16` or two `f64x8`, and the library spells those out in as many registers as the processor needs.
//! A batch of at most eight lanes runs on half a strip.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use bytemuck::Pod;
use fearless_simd::prelude::*;
use fearless_simd::{f32x8, f32x16, f64x8, i32x8, i32x16, i64x8, mask32x8, mask32x16, mask64x8};
use worldscript_stdlib::Precision;

use super::pack::Pack;

pub(super) trait Float:
    Pod + PartialOrd + Into<f64> + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    const PRECISION: Precision;
    const MIN_POSITIVE: Self;

    fn nearest(number: f64) -> Self;
}

macro_rules! floats {
    ($($float:ident: $precision:ident;)+) => {$(
        impl Float for $float {
            const PRECISION: Precision = Precision::$precision;
            const MIN_POSITIVE: Self = $float::MIN_POSITIVE;

            #[inline(always)]
            fn nearest(number: f64) -> Self {
                number as Self
            }
        }
    )+};
}

floats! {
    f32: Single;
    f64: Double;
}

/// The size of one of the processor's vector registers.
const fn register_bytes<S: Simd>() -> usize {
    size_of::<f32>() * S::f32s::LEN
}

/// AVX-512 has twice as many registers as the rest, and is so quick that it mostly waits for memory.
pub(super) const fn is_avx512<S: Simd>() -> bool {
    register_bytes::<S>() == 64
}

/// The same number, of which the optimiser then knows nothing. Unlike `black_box`, this keeps it in a register.
#[inline(always)]
#[allow(unused_mut, reason = "only x86-64 has the block")]
fn opaque(mut number: u64) -> u64 {
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    // SAFETY: it holds no instruction.
    unsafe {
        std::arch::asm!("/* {} */", inout(reg) number, options(pure, nomem, nostack, preserves_flags));
    }
    number
}

/// A yes or no for each lane.
pub(super) trait Mask: Copy + BitAnd<Output = Self> + BitOr<Output = Self> + Not<Output = Self> {
    type Simd: Simd;
    const LANES: usize;

    fn from_bits(simd: Self::Simd, bits: u64) -> Self;
    fn bits(self) -> u64;

    #[inline(always)]
    fn any(self) -> bool {
        self.bits() != 0
    }

    /// The stores are volatile, or the optimiser would join several with shuffles that cost more than they save.
    ///
    /// # Safety
    /// There must be room for a bit for each lane. For a whole strip or more, it must start at a strip's bytes.
    unsafe fn write(self, to: *mut u8);
}

pub(super) trait Vector:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self> + Neg<Output = Self>
{
    type Simd: Simd;
    type Float: Float;
    type Mask: Mask<Simd = Self::Simd>;
    /// The vectors that a [`Pack`] is made of in the end. Any other is its own only part.
    type Part: Vector<Simd = Self::Simd, Float = Self::Float>;
    const LANES: usize;

    fn simd(self) -> Self::Simd;
    fn part(self, nth: usize) -> Self::Part;
    fn broadcast(simd: Self::Simd, number: Self::Float) -> Self;
    fn generate(simd: Self::Simd, number: impl FnMut(usize) -> Self::Float) -> Self;
    fn lane(&self, lane: usize) -> Self::Float;

    /// # Safety
    /// All its lanes must be readable, in strips that start `stride` strips apart.
    unsafe fn read(simd: Self::Simd, first: *const Self::Float, stride: usize) -> Self;

    /// # Safety
    /// The same goes for the indexes, and each must name a readable cell.
    unsafe fn gather(simd: Self::Simd, cells: *const Self::Float, indexes: *const u32, stride: usize) -> Self;

    /// # Safety
    /// All its lanes must be writable, in a row.
    unsafe fn write(self, first: *mut Self::Float);

    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    fn floor(self) -> Self;
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn above(self, other: Self) -> Self::Mask;
    fn at_least(self, other: Self) -> Self::Mask;
    fn same(self, other: Self) -> Self::Mask;

    /// Floats from 0 up are ordered like their bits, and integer comparisons run on more of a processor's units. So
    /// these three are quicker than their namesakes, but need an `other` that is not negative.
    fn min_size(self, other: Self) -> Self;
    fn max_size(self, other: Self) -> Self;
    fn above_size(self, other: Self) -> Self::Mask;

    /// This where the mask is set, else `other`.
    fn where_else(self, mask: Self::Mask, other: Self) -> Self;

    /// This where the mask is set, else 0.
    fn only(self, mask: Self::Mask) -> Self;

    /// A vector like this one, with one number in every lane.
    #[inline(always)]
    fn splat(self, number: f64) -> Self {
        Self::broadcast(self.simd(), Self::Float::nearest(number))
    }

    #[inline(always)]
    fn is_positive(self) -> Self::Mask {
        self.above(self.splat(0.0))
    }

    #[inline(always)]
    fn clamp(self, low: Self, high: Self) -> Self {
        self.max(low).min(high)
    }
}

/// The vectors in which an interpreter runs: a strip, or half of one.
pub(super) trait Strip: Vector {
    /// As many lanes in 64 bits, for running sums.
    type Wide: Vector<Simd = Self::Simd, Float = f64>;

    /// Whether it is half a strip, and so all the lanes of its batch.
    const IS_SHORT: bool = Self::LANES < crate::STRIP;

    /// How many of the processor's registers it takes.
    const REGISTERS: usize = (Self::LANES * size_of::<Self::Float>()).div_ceil(register_bytes::<Self::Simd>());

    fn widened(self) -> Self::Wide;
    fn rounded(wide: Self::Wide) -> Self;
}

/// Two indexes. Reading them is volatile, or the optimiser might use the processor's own gathers, which are slower.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct IndexPair(u64);

/// Forwards methods to the library's.
macro_rules! forward {
    ($($name:ident($($other:ident)?) -> $result:ty = $method:path;)+) => {$(
        #[inline(always)]
        fn $name(self $(, $other: Self)?) -> $result {
            $method(self $(, $other)?)
        }
    )+};
}

/// The same for the comparisons of sizes, which are done on integers where the processor has them in that width.
macro_rules! by_size {
    ($integers:ident; $($name:ident -> $result:ty = $method:path, $back:path;)+) => {$(
        #[inline(always)]
        fn $name(self, other: Self) -> $result {
            match size_of::<Self::Float>() == 4 || is_avx512::<S>() {
                true => $back($method(self.bitcast::<$integers<S>>(), other.bitcast::<$integers<S>>())),
                false => $method(self, other),
            }
        }
    )+};
}

macro_rules! vectors {
    ($($vector:ident: [$float:ident; $lanes:literal], $integers:ident, $mask:ident, $split:ident;)+) => {$(
        impl<S: Simd> Mask for $mask<S> {
            type Simd = S;
            const LANES: usize = $lanes;

            #[inline(always)]
            fn from_bits(simd: S, bits: u64) -> Self {
                Self::from_bitmask(simd, bits)
            }

            #[inline(always)]
            fn bits(self) -> u64 {
                self.to_bitmask()
            }

            #[inline(always)]
            unsafe fn write(self, to: *mut u8) {
                let (low, high) = self.to_vector().simd.$split(self);
                let (low, high) = (low.to_bitmask(), high.to_bitmask());
                let is_one_register = size_of::<$vector<S>>() <= register_bytes::<S>();
                // SAFETY: the caller has the room, and each strip's two bytes are aligned.
                unsafe {
                    match ($lanes, is_one_register) {
                        (8, true) => to.write_volatile(self.bits() as u8),
                        // The optimiser would otherwise join the halves with a slow shuffle.
                        (8, false) => to.write_volatile((low | opaque(high) << 4) as u8),
                        (_, true) => to.cast::<u16>().write_volatile((self.bits() as u16).to_le()),
                        (_, false) => {
                            to.write_volatile(low as u8);
                            to.add(1).write_volatile(high as u8);
                        }
                    }
                }
            }
        }

        impl<S: Simd> Vector for $vector<S> {
            type Simd = S;
            type Float = $float;
            type Mask = $mask<S>;
            type Part = Self;
            const LANES: usize = $lanes;

            #[inline(always)]
            fn simd(self) -> S {
                self.simd
            }

            #[inline(always)]
            fn part(self, _: usize) -> Self {
                self
            }

            #[inline(always)]
            fn broadcast(simd: S, number: $float) -> Self {
                SimdBase::splat(simd, number)
            }

            #[inline(always)]
            fn generate(simd: S, number: impl FnMut(usize) -> $float) -> Self {
                Self::from_fn(simd, number)
            }

            #[inline(always)]
            fn lane(&self, lane: usize) -> $float {
                self[lane]
            }

            #[inline(always)]
            unsafe fn read(simd: S, first: *const $float, _: usize) -> Self {
                // SAFETY: the caller vouches for these lanes, which lie in one strip.
                Self::load_array_ref(simd, unsafe { &*first.cast::<[$float; $lanes]>() })
            }

            /// Indexes are loaded in pairs, since loads are what a gather runs short of.
            #[inline(always)]
            unsafe fn gather(simd: S, cells: *const $float, indexes: *const u32, _: usize) -> Self {
                let mut values = [0.0; $lanes];
                for (pair, values) in values.as_chunks_mut::<2>().0.iter_mut().enumerate() {
                    // SAFETY: the caller vouches for these indexes, which lie in one strip, and for their cells.
                    unsafe {
                        let indexes = indexes.add(2 * pair).cast::<IndexPair>().read_volatile().0;
                        let (low, high) = (*cells.add(indexes as u32 as usize), *cells.add((indexes >> 32) as usize));
                        *values = if cfg!(target_endian = "little") { [low, high] } else { [high, low] };
                    }
                }
                Self::load_array(simd, values)
            }

            #[inline(always)]
            unsafe fn write(self, first: *mut $float) {
                // SAFETY: the caller vouches for these lanes.
                self.store_array(unsafe { &mut *first.cast::<[$float; $lanes]>() });
            }

            forward! {
                abs() -> Self = SimdBase::abs;
                sqrt() -> Self = SimdFloat::sqrt;
                floor() -> Self = SimdFloat::floor;
                min(other) -> Self = SimdBase::min;
                max(other) -> Self = SimdBase::max;
                above(other) -> $mask<S> = SimdBase::simd_gt;
                at_least(other) -> $mask<S> = SimdBase::simd_ge;
                same(other) -> $mask<S> = SimdBase::simd_eq;
            }

            by_size! {
                $integers;
                min_size -> Self = SimdBase::min, Bytes::bitcast;
                max_size -> Self = SimdBase::max, Bytes::bitcast;
                above_size -> $mask<S> = SimdBase::simd_gt, std::convert::identity;
            }

            #[inline(always)]
            fn where_else(self, mask: $mask<S>, other: Self) -> Self {
                mask.select(self, other)
            }

            #[inline(always)]
            fn only(self, mask: $mask<S>) -> Self {
                (self.bitcast::<$integers<S>>() & mask.to_vector()).bitcast()
            }
        }
    )+};
}

vectors! {
    f32x8: [f32; 8], i32x8, mask32x8, split_mask32x8;
    f32x16: [f32; 16], i32x16, mask32x16, split_mask32x16;
    f64x8: [f64; 8], i64x8, mask64x8, split_mask64x8;
}

macro_rules! strips {
    ($($strip:ty => $wide:ty: |$own:ident| $widened:expr, |$other:pat_param| $rounded:expr;)+) => {$(
        impl<S: Simd> Strip for $strip {
            type Wide = $wide;

            #[inline(always)]
            fn widened(self) -> $wide {
                let $own = self;
                $widened
            }

            #[inline(always)]
            fn rounded($other: $wide) -> Self {
                $rounded
            }
        }
    )+};
}

strips! {
    f32x16<S> => Pack<f64x8<S>, 2>: |own| Pack(own.widen().into()), |Pack([low, high])| low.narrow(high);
    f32x8<S> => f64x8<S>: |own| own.widen().0.combine(own.widen().1), |wide| wide.split().0.narrow(wide.split().1);
    Pack<f64x8<S>, 2> => Self: |own| own, |wide| wide;
    f64x8<S> => Self: |own| own, |wide| wide;
}
