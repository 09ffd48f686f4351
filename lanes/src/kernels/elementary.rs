//! Exponentials, logarithms, powers and angles.
//!
//! Each brings its argument near 0 and sums a Taylor series there, in 64 bits and with no fused operation. So the bits
//! are the same on every machine and in every lane, and within a few units of the last place of the truth.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, FRAC_PI_4, LN_2, LOG2_E, LOG10_E, PI, SQRT_2};

use worldscript_stdlib::LARGEST;

use super::vector::{Mask, Vector};

pub(super) trait Wide: Vector<Float = f64> {}

impl<V: Vector<Float = f64>> Wide for V {}

/// Parts of a constant, of which all but the last end in enough zeros for a product with a whole number to be exact.
const LN_2_PARTS: [f64; 2] = [f64::from_bits(LN_2.to_bits() >> 21 << 21), 1.908_214_929_270_587_7e-10];
const QUARTER_TURN_PARTS: [f64; 3] =
    [f64::from_bits(FRAC_PI_2.to_bits() >> 20 << 20), 6.077_100_506_303_966e-11, 2.022_266_248_795_950_6e-21];
/// Beyond this angle those products would be rounded.
const LARGEST_ANGLE: f64 = 1e6;
/// Added to a small whole number, it leaves that in the lowest bits.
const SHIFTER: f64 = (1u64 << 52) as f64;
const BIAS: f64 = 1023.0;

/// 1 ÷ n! for every `step`th n from `first` on.
const fn factorials<const N: usize>(first: usize, step: usize) -> [f64; N] {
    let (mut terms, mut factorial, mut n) = ([0.0; N], 1.0, 0);
    while n <= first + (N - 1) * step {
        if n >= first && (n - first).is_multiple_of(step) {
            terms[(n - first) / step] = 1.0 / factorial;
        }
        n += 1;
        factorial *= n as f64;
    }
    terms
}

/// 1 ÷ 3, 1 ÷ 5 and so on.
const fn odd_reciprocals<const N: usize>() -> [f64; N] {
    let (mut terms, mut n) = ([0.0; N], 0);
    while n < N {
        terms[n] = 1.0 / (2 * n + 3) as f64;
        n += 1;
    }
    terms
}

/// Odd and even powers are summed apart, since one long chain would leave the processor waiting.
#[inline(always)]
fn polynomial<V: Wide, const N: usize>(x: V, coefficients: [f64; N]) -> V {
    const { assert!(N.is_multiple_of(2)) };
    let (square, [mut even, mut odd]) = (x * x, [x.splat(coefficients[N - 2]), x.splat(coefficients[N - 1])]);
    for pair in (0..N / 2 - 1).rev() {
        even = even * square + x.splat(coefficients[2 * pair]);
        odd = odd * square + x.splat(coefficients[2 * pair + 1]);
    }
    even + odd * x
}

#[inline(always)]
fn map_bits<V: Wide>(x: V, map: impl Fn(u64) -> u64) -> V {
    V::generate(
        x.simd(),
        #[inline(always)]
        |lane| f64::from_bits(map(x.lane(lane).to_bits())),
    )
}

/// The nearest whole number of periods in `x`, and what is left.
#[inline(always)]
fn reduce<V: Wide, const N: usize>(x: V, frequency: f64, period: [f64; N]) -> (V, V) {
    let (count, mut rest) = ((x * x.splat(frequency) + x.splat(0.5)).floor(), x);
    for part in period {
        rest = rest - count * x.splat(part);
    }
    (count, rest)
}

#[inline(always)]
fn negated_where<V: Wide>(x: V, mask: V::Mask) -> V {
    (x.splat(0.0) - x).where_else(mask, x)
}

/// Beyond these an exponential is 0, or saturates.
const EXPONENTS: [f64; 2] = [-700.0, 70.0];

#[inline(always)]
pub(super) fn exp<V: Wide>(x: V) -> V {
    let [least, most] = [x.splat(EXPONENTS[0]), x.splat(EXPONENTS[1])];
    let (power, rest) = reduce(x.clamp(least, most), LOG2_E, LN_2_PARTS);
    ((x.splat(1.0) + (rest + exp_tail(rest))) * power_of_two(power)).only(x.above(least))
}

/// The terms of an exponential after `1 + x`.
#[inline(always)]
fn exp_tail<V: Wide>(x: V) -> V {
    x * x * polynomial(x, const { factorials::<12>(2, 1) })
}

#[inline(always)]
fn power_of_two<V: Wide>(whole: V) -> V {
    map_bits(whole + whole.splat(SHIFTER + BIAS), |bits| bits << 52)
}

/// A power of two, and what that must be multiplied by, which is within √2 of 1.
#[inline(always)]
fn split<V: Wide>(x: V) -> (V, V) {
    let positive = x.max(x.splat(f64::MIN_POSITIVE));
    let power = map_bits(positive, |bits| bits >> 52 | SHIFTER.to_bits()) - x.splat(SHIFTER + BIAS);
    let mantissa = map_bits(positive, |bits| bits << 12 >> 12 | 1.0_f64.to_bits());
    let is_large = mantissa.above(x.splat(SQRT_2));
    (power + x.splat(1.0).only(is_large), (mantissa * x.splat(0.5)).where_else(is_large, mantissa))
}

/// The terms of an inverse hyperbolic tangent after `x`.
#[inline(always)]
fn atanh_tail<V: Wide>(x: V) -> V {
    x * x * x * polynomial(x * x, const { odd_reciprocals::<10>() })
}

/// At 0 it saturates, and below that it is 0.
#[inline(always)]
pub(super) fn ln<V: Wide>(x: V) -> V {
    let ((power, mantissa), one) = (split(x), x.splat(1.0));
    let ratio = (mantissa - one) / (mantissa + one);
    let half = ratio + atanh_tail(ratio);
    let logarithm = power * x.splat(LN_2_PARTS[0]) + (half + half + power * x.splat(LN_2_PARTS[1]));
    logarithm.where_else(x.is_positive(), x.splat(-LARGEST).only(x.same(x.splat(0.0))))
}

/// The leading 21 bits. The product of two such is exact.
#[inline(always)]
fn head<V: Wide>(x: V) -> V {
    map_bits(x, |bits| bits >> 32 << 32)
}

/// The logarithm of a positive number, as a [`head`] and the rest.
#[inline(always)]
fn ln_in_parts<V: Wide>(x: V) -> [V; 2] {
    let ((power, mantissa), one) = (split(x), x.splat(1.0));
    let (above, below, inverse) = (mantissa - one, head(mantissa + one), one / (mantissa + one));
    let ratio = head(above * inverse);
    let ratio_rest = (above - ratio * below - ratio * (mantissa - (below - one))) * inverse;
    let (whole, half_rest) = (power * x.splat(LN_2_PARTS[0]), ratio_rest + atanh_tail(ratio + ratio_rest));
    let rest = half_rest + half_rest + power * x.splat(LN_2_PARTS[1]);
    let leading = head(whole + (ratio + ratio) + rest);
    [leading, whole - leading + (ratio + ratio) + rest]
}

/// `exp(y · ln(x))` would multiply the rounding of the logarithm by `y`, and `16 ^ 0.25` would not be 2. So each step
/// keeps what it rounds off. A fractional power of a negative number is 0.
#[inline(always)]
pub(super) fn pow<V: Wide>(x: V, y: V) -> V {
    let (zero, one, [leading, rest]) = (x.splat(0.0), x.splat(1.0), ln_in_parts(x.abs()));
    let (large, small) = (head(y) * leading, (y - head(y)) * leading + y * rest);
    let power = ((large + small) * x.splat(LOG2_E) + x.splat(0.5)).floor();
    let (near, nearer) = (large - power * x.splat(LN_2_PARTS[0]), small - power * x.splat(LN_2_PARTS[1]));
    let sum = one + near;
    let size = (sum + (one - sum + near + nearer + exp_tail(near + nearer))) * power_of_two(power);

    let is_zero = x.same(zero) & !y.same(zero);
    let is_huge = (large + small).above(x.splat(EXPONENTS[1])) & !is_zero | is_zero & zero.above(y);
    let size = x.splat(LARGEST).where_else(is_huge, size.only((large + small).above(x.splat(EXPONENTS[0])) & !is_zero));
    let (is_negative, half) = (zero.above(x), y * x.splat(0.5));
    negated_where(size, is_negative & !half.same(half.floor())).only(!is_negative | y.same(y.floor()))
}

/// A power of ten gives a whole number, so that `floor` counts digits.
#[inline(always)]
pub(super) fn log10<V: Wide>(x: V) -> V {
    let natural = ln(x);
    let (logarithm, whole) = (natural * x.splat(LOG10_E), (natural * x.splat(LOG10_E) + x.splat(0.5)).floor());
    let is_whole = (whole.abs() * x.splat(2.0 * f64::EPSILON)).above((logarithm - whole).abs());
    whole.where_else(is_whole, logarithm).where_else(x.is_positive(), natural)
}

#[inline(always)]
pub(super) fn sin_cos<V: Wide>(x: V) -> [V; 2] {
    let (quarters, rest) = reduce(x, FRAC_2_PI, QUARTER_TURN_PARTS);
    let square = -(rest * rest);
    let sine = rest + rest * square * polynomial(square, const { factorials::<8>(3, 2) });
    let cosine = x.splat(1.0) + square * polynomial(square, const { factorials::<8>(2, 2) });
    let quarter = quarters - (quarters * x.splat(0.25)).floor() * x.splat(4.0);
    let [second, third, fourth] = [quarter.same(x.splat(1.0)), quarter.same(x.splat(2.0)), quarter.same(x.splat(3.0))];
    let both = [
        negated_where(cosine.where_else(second | fourth, sine), third | fourth),
        negated_where(sine.where_else(second | fourth, cosine), second | third),
    ];
    let is_far = x.abs().above(x.splat(LARGEST_ANGLE));
    if !is_far.any() {
        return both;
    }
    [
        V::generate(x.simd(), |lane| libm::sin(x.lane(lane))).where_else(is_far, both[0]),
        V::generate(x.simd(), |lane| libm::cos(x.lane(lane))).where_else(is_far, both[1]),
    ]
}

#[inline(always)]
pub(super) fn atan2<V: Wide>(y: V, x: V) -> V {
    let ([less, more], zero) = ([y.abs().min(x.abs()), y.abs().max(x.abs())], x.splat(0.0));
    let is_steep = less.above(more * x.splat(SQRT_2 - 1.0));
    let slope = (less - more.only(is_steep)) / (more + less.only(is_steep));
    let (slope, square) = (slope.only(more.is_positive()), -(slope * slope).only(more.is_positive()));
    let near = slope + slope * square * polynomial(square, const { odd_reciprocals::<20>() });
    let octant = near + x.splat(FRAC_PI_4).only(is_steep);
    let quadrant = (x.splat(FRAC_PI_2) - octant).where_else(y.abs().above(x.abs()), octant);
    negated_where((x.splat(PI) - quadrant).where_else(zero.above(x), quadrant), zero.above(y))
}

/// The quotient is rounded, so the first try may be one `b` out.
#[inline(always)]
pub(super) fn modulo<V: Wide>(a: V, b: V) -> V {
    let (zero, is_turned) = (a.splat(0.0), a.splat(0.0).above(b));
    let (a, b) = (negated_where(a, is_turned), b.abs());
    let rest = a - b * (a / b).floor();
    let rest = rest + b.only(zero.above(rest));
    negated_where(rest.only(b.above(rest) & rest.is_positive()), is_turned)
}
