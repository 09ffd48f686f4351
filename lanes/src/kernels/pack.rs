//! Several vectors treated as one.
//!
//! A kernel is a long chain of dependent operations, and a processor looks too few instructions ahead to overlap many
//! turns of such a loop. Applying each operation to `N` vectors in a row gives it `N` chains to work on.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use super::vector::{Mask, Vector};
use crate::STRIP;

#[derive(Clone, Copy)]
pub(super) struct Pack<T, const N: usize>(pub [T; N]);

/// A pack of `$value` for each `$index`. Unlike `array::from_fn` it leaves the optimiser no call to inline.
macro_rules! pack {
    ($index:ident => $value:expr) => {{
        let $index = 0;
        let mut all = [$value; N];
        let mut $index = 1;
        while $index < N {
            all[$index] = $value;
            $index += 1;
        }
        Pack(all)
    }};
}

/// Applies methods to each vector, or to each two.
macro_rules! each {
    ($($name:ident($($other:ident)?) -> $result:ty;)+) => {$(
        #[inline(always)]
        fn $name(self $(, $other: Self)?) -> $result {
            pack!(i => self.0[i].$name($($other.0[i])?))
        }
    )+};
}

macro_rules! operators {
    ($($trait:ident $method:ident($($other:ident)?),)+) => {$(
        impl<T: Copy + $trait<Output = T>, const N: usize> $trait for Pack<T, N> {
            type Output = Self;

            each! { $method($($other)?) -> Self; }
        }
    )+};
}

operators! {
    Add add(other), Sub sub(other), Mul mul(other), Div div(other), Neg neg(),
    BitAnd bitand(other), BitOr bitor(other), Not not(),
}

impl<M: Mask, const N: usize> Mask for Pack<M, N> {
    type Simd = M::Simd;
    const LANES: usize = N * M::LANES;

    #[inline(always)]
    fn from_bits(simd: M::Simd, bits: u64) -> Self {
        pack!(i => M::from_bits(simd, bits >> (i * M::LANES)))
    }

    #[inline(always)]
    fn bits(self) -> u64 {
        self.0.iter().enumerate().fold(0, |bits, (i, mask)| bits | mask.bits() << (i * M::LANES))
    }

    #[inline(always)]
    unsafe fn write(self, to: *mut u8) {
        for i in 0..N {
            // SAFETY: the caller has room for them all.
            unsafe { self.0[i].write(to.add(i * M::LANES / 8)) }
        }
    }
}

/// How far a lane is from the first, where strips start `stride` strips apart.
#[inline(always)]
pub(super) const fn offset(lane: usize, stride: usize) -> usize {
    lane / STRIP * STRIP * stride + lane % STRIP
}

impl<V: Vector, const N: usize> Vector for Pack<V, N> {
    type Simd = V::Simd;
    type Float = V::Float;
    type Mask = Pack<V::Mask, N>;
    type Part = V::Part;
    const LANES: usize = N * V::LANES;

    #[inline(always)]
    fn simd(self) -> V::Simd {
        self.0[0].simd()
    }

    #[inline(always)]
    fn part(self, nth: usize) -> V::Part {
        let each = V::LANES / V::Part::LANES;
        self.0[nth / each].part(nth % each)
    }

    #[inline(always)]
    fn broadcast(simd: V::Simd, number: V::Float) -> Self {
        Self([V::broadcast(simd, number); N])
    }

    #[inline(always)]
    fn generate(simd: V::Simd, mut number: impl FnMut(usize) -> V::Float) -> Self {
        pack!(i => V::generate(simd, |lane| number(i * V::LANES + lane)))
    }

    #[inline(always)]
    fn lane(&self, lane: usize) -> V::Float {
        self.0[lane / V::LANES].lane(lane % V::LANES)
    }

    #[inline(always)]
    unsafe fn read(simd: V::Simd, first: *const V::Float, stride: usize) -> Self {
        // SAFETY: the caller vouches for the lanes of them all.
        pack!(i => unsafe { V::read(simd, first.add(offset(i * V::LANES, stride)), stride) })
    }

    #[inline(always)]
    unsafe fn gather(simd: V::Simd, cells: *const V::Float, indexes: *const u32, stride: usize) -> Self {
        // SAFETY: the caller vouches for the lanes of them all.
        pack!(i => unsafe { V::gather(simd, cells, indexes.add(offset(i * V::LANES, stride)), stride) })
    }

    #[inline(always)]
    unsafe fn write(self, first: *mut V::Float) {
        for i in 0..N {
            // SAFETY: the caller vouches for the lanes of them all.
            unsafe { self.0[i].write(first.add(i * V::LANES)) }
        }
    }

    each! {
        abs() -> Self;
        sqrt() -> Self;
        floor() -> Self;
        min(other) -> Self;
        max(other) -> Self;
        above(other) -> Self::Mask;
        at_least(other) -> Self::Mask;
        same(other) -> Self::Mask;
        min_size(other) -> Self;
        max_size(other) -> Self;
        above_size(other) -> Self::Mask;
    }

    #[inline(always)]
    fn where_else(self, mask: Self::Mask, other: Self) -> Self {
        pack!(i => self.0[i].where_else(mask.0[i], other.0[i]))
    }

    #[inline(always)]
    fn only(self, mask: Self::Mask) -> Self {
        pack!(i => self.0[i].only(mask.0[i]))
    }
}
