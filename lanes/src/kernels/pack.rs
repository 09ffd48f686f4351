//! Several strips treated as one vector.
//!
//! A kernel is a long chain of dependent operations, and a processor looks too few instructions ahead to overlap many
//! turns of such a loop. Applying each operation to `N` strips in a row gives it `N` chains to work on.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Sub};

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i32x8, mask32x8};

pub(super) type Vector<S> = f32x8<S>;
pub(super) type Mask<S> = mask32x8<S>;

#[derive(Clone, Copy)]
pub(super) struct Pack<S: Simd, const N: usize>(pub [Vector<S>; N]);

#[derive(Clone, Copy)]
pub(super) struct Masks<S: Simd, const N: usize>(pub [Mask<S>; N]);

/// An array of `$value` for each `$index`. Unlike `array::from_fn` it leaves the optimiser no call to inline.
macro_rules! strips {
    ($index:ident => $value:expr) => {{
        let $index = 0;
        let mut all = [$value; N];
        let mut $index = 1;
        while $index < N {
            all[$index] = $value;
            $index += 1;
        }
        all
    }};
}
pub(super) use strips;

macro_rules! operators {
    ($($type:ident $trait:ident $method:ident,)+) => {$(
        impl<S: Simd, const N: usize> $trait for $type<S, N> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(strips!(i => self.0[i].$method(other.0[i])))
            }
        }
    )+};
}

operators! { Pack Add add, Pack Sub sub, Pack Mul mul, Pack Div div, Masks BitAnd bitand, Masks BitOr bitor, }

macro_rules! methods {
    ($($name:ident = $method:ident -> $result:ident,)+) => {
        impl<S: Simd, const N: usize> Pack<S, N> {$(
            #[inline(always)]
            pub fn $name(self, other: Self) -> $result<S, N> {
                $result(strips!(i => self.0[i].$method(other.0[i])))
            }
        )+}
    };
}

methods! {
    min = min -> Pack,
    max = max -> Pack,
    at_least = simd_ge -> Masks,
    same = simd_eq -> Masks,
}

impl<S: Simd, const N: usize> Neg for Pack<S, N> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self(strips!(i => -self.0[i]))
    }
}

impl<S: Simd, const N: usize> Pack<S, N> {
    #[inline(always)]
    pub fn repeat(vector: Vector<S>) -> Self {
        Self([vector; N])
    }

    #[inline(always)]
    pub fn splat(simd: S, value: f32) -> Self {
        Self::repeat(Vector::splat(simd, value))
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        Self(strips!(i => self.0[i].abs()))
    }

    #[inline(always)]
    pub fn negated(self, masks: Masks<S, N>) -> Self {
        masks.select(-self, self)
    }

    /// Floats from 0 up are ordered like their bits, and integer comparisons run on more of a processor's units. So
    /// these three are quicker than their namesakes, but need an `other` that is not negative.
    #[inline(always)]
    pub fn max_size(self, other: Self) -> Self {
        Self(strips!(i => self.bits(i).max(other.bits(i)).bitcast()))
    }

    #[inline(always)]
    pub fn min_size(self, other: Self) -> Self {
        Self(strips!(i => self.bits(i).min(other.bits(i)).bitcast()))
    }

    #[inline(always)]
    pub fn above_size(self, other: Self) -> Masks<S, N> {
        Masks(strips!(i => self.bits(i).simd_gt(other.bits(i))))
    }

    #[inline(always)]
    fn bits(self, strip: usize) -> i32x8<S> {
        self.0[strip].bitcast()
    }
}

impl<S: Simd, const N: usize> Masks<S, N> {
    /// The value where the mask is set, else 0.
    #[inline(always)]
    pub fn keep(self, value: Pack<S, N>) -> Pack<S, N> {
        Pack(strips!(i => masked(self.0[i], value.0[i])))
    }

    /// The value where the mask is clear, else 0.
    #[inline(always)]
    pub fn drop(self, value: Pack<S, N>) -> Pack<S, N> {
        Pack(strips!(i => masked(!self.0[i], value.0[i])))
    }

    #[inline(always)]
    pub fn select(self, yes: Pack<S, N>, no: Pack<S, N>) -> Pack<S, N> {
        Pack(strips!(i => self.0[i].select(yes.0[i], no.0[i])))
    }
}

/// The value where the mask is set, else 0.
#[inline(always)]
pub(super) fn masked<S: Simd>(mask: Mask<S>, value: Vector<S>) -> Vector<S> {
    (value.bitcast::<i32x8<S>>() & mask.to_vector()).bitcast()
}
