//! Instructions that apply one operation to each lane.

use worldscript_stdlib::{LARGEST, Math, Precision};

use super::column::Splatted;
use super::elementary::{atan2, exp, ln, log10, modulo, pow, sin_cos};
use super::tile::Tile;
use super::vector::{Float, Mask, Strip, Vector};
use crate::plan::{Operand, Space};

/// Stores `$result` for each strip, with the named inputs loaded.
macro_rules! each {
    ($tile:ident, $operands:ident, |$($input:ident),+| $result:expr) => {{
        let [out, $($input),+] = $tile.columns($operands);
        $(let $input = Splatted::new($input);)+
        for at in $tile.strips() {
            $(let $input = $input.load(at);)+
            out.store(at, $result);
        }
    }};
}

/// The same where the first two inputs may be [`Space::Gathered`].
macro_rules! each_gathering {
    ($tile:ident, $operands:ident, |$a:ident, $b:ident $(, $($rest:ident),+)?| $result:expr) => {
        if $operands[1].space == Space::Gathered || $operands[2].space == Space::Gathered {
            outlined!($tile, {
                let (out, $a, $b) = ($tile.column($operands[0]), $tile.source($operands[1]), $tile.source($operands[2]));
                $(let [$($rest),+] = $tile.columns(&$operands[3..]);)?
                for at in $tile.strips() {
                    let ($a, $b) = ($a.load(at), $b.load(at));
                    $($(let $rest = $rest.load(at);)+)?
                    out.store(at, $result);
                }
            })
        } else {
            each!($tile, $operands, |$a, $b $(, $($rest),+)?| $result)
        }
    };
}

/// The kernels of the pure operations. With `UNDEFINED`, each gives 1 where it has no answer instead.
#[inline(always)]
pub(super) fn math<V: Strip, const UNDEFINED: bool>(tile: &Tile<V>, math: Math, operands: &[Operand]) {
    let [zero, one] =
        [V::broadcast(tile.simd, V::Float::nearest(0.0)), V::broadcast(tile.simd, V::Float::nearest(1.0))];
    macro_rules! kernel {
        (wide, |$($input:ident),+| $result:expr $(, undefined where $test:expr)?) => {
            apart!(tile, kernel!(each, |$($input),+| {
                $(let $input = $input.widened();)+
                saturate(V::rounded($result))
            } $(, undefined where $test)?))
        };
        ($each:ident, |$($input:ident),+| $result:expr) => {
            if UNDEFINED { each!(tile, operands, |_first| zero) } else { $each!(tile, operands, |$($input),+| $result) }
        };
        (each, |$($input:ident),+| $result:expr, undefined where $test:expr) => {
            each!(tile, operands, |$($input),+| if UNDEFINED { one.only($test) } else { $result })
        };
    }
    match math {
        Math::Negate => kernel!(each, |x| zero - x),
        Math::Add => kernel!(each, |a, b| saturate(a + b)),
        Math::Subtract => kernel!(each_gathering, |a, b| saturate(a - b)),
        Math::Multiply => kernel!(each_gathering, |a, b| saturate(a * b)),
        Math::Divide => kernel!(each, |a, b| divide(a, b), undefined where b.same(zero)),
        Math::Power if !UNDEFINED && operands[2].is_uniform() && tile.column(operands[2]).scalar.into() == 2.0 => {
            each!(tile, operands, |base| saturate(base * base));
        }
        Math::Power => apart!(
            tile,
            kernel!(each, |a, b| power(a, b), undefined where {
                zero.above(a) & !b.same(b.floor()) | a.same(zero) & zero.above(b)
            })
        ),
        Math::Greatest => kernel!(each, |a, b| a.max(b)),
        Math::Least => kernel!(each, |a, b| a.min(b)),
        Math::Absolute => kernel!(each, |x| x.abs()),
        Math::Normalise => kernel!(each, |x, low, high| {
            divide(saturate(x - low), saturate(high - low)).clamp(zero, one)
        }, undefined where high.same(low)),
        Math::Saturate => kernel!(each, |x, low, high| x.clamp(low, high)),
        Math::SquareRoot => kernel!(each, |x| x.max(zero).sqrt(), undefined where zero.above(x)),
        Math::Exponential => kernel!(wide, |x| exp(x)),
        Math::Logarithm => kernel!(wide, |x| ln(x), undefined where !x.is_positive()),
        Math::CommonLogarithm => kernel!(wide, |x| log10(x), undefined where !x.is_positive()),
        Math::Sine => kernel!(wide, |x| sin_cos(x)[0]),
        Math::Cosine => kernel!(wide, |x| sin_cos(x)[1]),
        Math::Tangent => kernel!(wide, |x| {
            let [sine, cosine] = sin_cos(x);
            sine / cosine
        }),
        Math::Arctangent => kernel!(wide, |y, x| atan2(y, x)),
        Math::Floor => kernel!(each, |x| x.floor() + zero),
        Math::Ceiling => kernel!(each, |x| zero - (zero - x).floor()),
        Math::Round => kernel!(each, |x| {
            let size = x.abs().floor() + one.only((x.abs() - x.abs().floor()).at_least(x.splat(0.5)));
            (zero - size).where_else(zero.above(x), size)
        }),
        Math::Modulo => kernel!(wide, |a, b| modulo(a, b), undefined where b.same(zero)),
    }
}

#[inline(always)]
pub(super) fn saturate<V: Vector>(value: V) -> V {
    value.clamp(value.splat(-LARGEST), value.splat(LARGEST))
}

/// Adding 0 turns −0 into 0, so that dividing by it saturates with the sign of `a`.
#[inline(always)]
pub(super) fn divide<V: Vector>(a: V, b: V) -> V {
    saturate(a / (b + a.splat(0.0))).only(!a.same(a.splat(0.0)))
}

#[inline(always)]
fn power<V: Strip>(base: V, exponent: V) -> V {
    let (square, is_wide) = (base * base, V::Float::PRECISION == Precision::Double);
    let (mut product, mut is_product) = (square, exponent.same(base.splat(2.0)));
    if is_wide {
        let (is_cube, is_fourth) = (exponent.same(base.splat(3.0)), exponent.same(base.splat(4.0)));
        product =
            (square * base + base.splat(0.0)).where_else(is_cube, (square * square).where_else(is_fourth, square));
        is_product = is_product | is_cube | is_fourth;
    }
    if !(!is_product).any() {
        return saturate(product);
    }
    // A server's history from the first release is replayed bit for bit, and its 32-bit powers were these.
    let narrow = |lane| libm::powf((base.lane(lane).into() + 0.0) as f32, exponent.lane(lane).into() as f32).into();
    let other = match is_wide {
        true => V::rounded(pow(base.widened(), exponent.widened())),
        false => V::generate(base.simd(), |lane| V::Float::nearest(narrow(lane))),
    };
    let power = product.where_else(is_product, other);
    // Only NaN differs from itself.
    saturate(power.only(power.same(power)))
}

/// Declares kernels that are one expression of their inputs.
macro_rules! kernels {
    ($($name:ident = |$($input:ident),+| $result:expr;)+) => {$(
        #[inline(always)]
        pub(super) fn $name<V: Strip>(tile: &Tile<V>, operands: &[Operand]) {
            each!(tile, operands, |$($input),+| $result)
        }
    )+};
}

kernels! {
    copy = |a| a;
    above = |a, b| a.splat(1.0).only(a.above(b));
    same = |a, b| a.splat(1.0).only(a.same(b));
    select = |test, yes, no| yes.where_else(test.is_positive(), no);
    rank = |holder, claimant, intensity, base| (intensity + base).only(holder.same(claimant) & intensity.is_positive());
    damping = |rank, sensitivity| {
        let intensity = rank - (rank * rank.splat(0.5)).floor() * rank.splat(2.0);
        rank.splat(1.0) - intensity * sensitivity
    };
    damp = |change, rising, falling| change * rising.where_else(change.is_positive(), falling);
    extrapolate = |known, level, rate, ticks, low, high, otherwise| {
        (level + rate * ticks).clamp(low, high).where_else(known.is_positive(), otherwise)
    };
}

#[inline(always)]
fn beyond_closeness<V: Vector>(a: V, b: V, closeness: V) -> V {
    let difference = saturate(a - b);
    difference.only(difference.abs().above(closeness * a.abs().max(b.abs())))
}

#[inline(always)]
pub(super) fn difference<V: Strip>(tile: &Tile<V>, operands: &[Operand]) {
    each_gathering!(tile, operands, |a, b, closeness| beyond_closeness(a, b, closeness))
}

#[inline(always)]
pub(super) fn peak<V: Strip>(tile: &Tile<V>, operands: &[Operand]) {
    each_gathering!(tile, operands, |a, b, closeness, width| {
        let distance = beyond_closeness(a, b, closeness).abs();
        divide(width, saturate(distance + width)).where_else(distance.is_positive(), a.splat(1.0))
    })
}

#[inline(always)]
pub(super) fn share<V: Strip>(tile: &Tile<V>, operands: &[Operand]) {
    each!(tile, operands, |high, low, wanted| {
        let (is_short, one) = (wanted.above(high - low), wanted.splat(1.0));
        // There is mostly room, and then no need to divide.
        if is_short.any() { ((high - low) / wanted).where_else(is_short, one) } else { one }
    })
}

#[inline(always)]
pub(super) fn place<V: Strip>(tile: &Tile<V>, operands: &[Operand]) {
    let (out, places) = (tile.column(operands[0]), operands[2..].as_chunks().0);
    let (rest, number) = (operands[1], |operand| tile.column(operand).scalar.into());
    let before = |lane: usize| places.partition_point(|[own, _]| (own.offset as usize) < lane);
    let own = &places[before(tile.lanes.start)..before(tile.lanes.end)];
    let is_zero = tile.is_all_zeros(rest) || rest.is_uniform() && number(rest) == 0.0;
    // Most tiles have no such lane, and find the zeros of the last one still there.
    if !is_zero || !tile.is_all_zeros(operands[0]) {
        copy(tile, operands);
    }
    own.iter().for_each(|&[lane, value]| tile.store_lane(out, lane.offset as usize, number(value)));
    tile.set_all_zeros(operands[0], is_zero && own.iter().all(|&[_, value]| number(value) == 0.0));
}

#[inline(always)]
pub(super) fn raise<V: Strip>(tile: &Tile<V>, operands: &[Operand]) {
    let (flag, test) = (tile.flag(operands[0]), tile.column(operands[1]));
    for at in tile.strips() {
        flag.store(at, test.load(at).is_positive());
    }
}

#[inline(always)]
pub(super) fn raise_beyond<V: Strip>(tile: &Tile<V>, operands: &[Operand]) {
    let (flag, [x, limit]) = (tile.flag(operands[0]), tile.columns(&operands[1..]));
    for at in tile.strips() {
        flag.store(at, x.load(at).abs().above(limit.load(at)));
    }
}

/// The greatest of the operands, or else their sum.
#[inline(always)]
pub(super) fn join<V: Strip, const GREATEST: bool>(tile: &Tile<V>, operands: &[Operand]) {
    let (out, first) = (tile.column(operands[0]), tile.source(operands[1]));
    each_pack!(tile, 4, |at| {
        let mut joined = first.load(at);
        for &operand in &operands[2..] {
            let next = tile.source(operand).load(at);
            joined = if GREATEST { joined.max(next) } else { saturate(joined + next) };
        }
        out.store(at, joined);
    });
}
