//! Instructions that apply one operation to each lane.

use fearless_simd::prelude::*;

use super::frame::Frame;
use super::pack::{Vector, masked};
use crate::isa::{HUGE, Opcode};
use crate::plan::{Port, Space};

/// Stores `$result` for each strip, with the named inputs loaded.
macro_rules! each {
    ($frame:ident, $ports:ident, |$($input:ident),+| $result:expr) => {{
        let [out, $($input),+] = $frame.columns($ports);
        for at in $frame.strips() {
            $(let $input = $input.load(at);)+
            out.store(at, $result);
        }
    }};
}

/// The same for two inputs that may be [`Space::Gathered`], as the sides of a comparison often are.
macro_rules! each_gathering {
    ($frame:ident, $ports:ident, |$a:ident, $b:ident| $result:expr) => {
        if $ports[1].space == Space::Gathered || $ports[2].space == Space::Gathered {
            let (out, $a, $b) = ($frame.column($ports[0]), $frame.source($ports[1]), $frame.source($ports[2]));
            for at in $frame.strips() {
                let ($a, $b) = ($a.pack(at).0[0], $b.pack(at).0[0]);
                out.store(at, $result);
            }
        } else {
            each!($frame, $ports, |$a, $b| $result)
        }
    };
}

#[inline(always)]
pub(super) fn execute<S: Simd>(frame: &Frame<S>, opcode: Opcode, ports: &[Port]) {
    let (zero, one) = (frame.splat(0.0), frame.splat(1.0));
    match opcode {
        Opcode::Copy => each!(frame, ports, |a| a),
        Opcode::Abs => each!(frame, ports, |a| a.abs()),
        Opcode::Sqrt => each!(frame, ports, |a| a.max(zero).sqrt()),
        Opcode::Add => each!(frame, ports, |a, b| saturate(a + b)),
        Opcode::Sub => each_gathering!(frame, ports, |a, b| saturate(a - b)),
        Opcode::Mul => each_gathering!(frame, ports, |a, b| saturate(a * b)),
        Opcode::Div => each!(frame, ports, |a, b| divide(a, b)),
        Opcode::Pow => each!(frame, ports, |a, b| Vector::load_array(frame.simd, powers(a.to_array(), b.to_array()))),
        Opcode::BadPow => each!(frame, ports, |a, b| {
            masked(a.simd_lt(zero) & b.simd_ne(b.floor()) | a.simd_eq(zero) & b.simd_lt(zero), one)
        }),
        Opcode::Min => each!(frame, ports, |a, b| a.min(b)),
        Opcode::Max => each!(frame, ports, |a, b| a.max(b)),
        Opcode::Above => each!(frame, ports, |a, b| masked(a.simd_gt(b), one)),
        Opcode::Same => each!(frame, ports, |a, b| masked(a.simd_eq(b), one)),
        Opcode::Clamp => each!(frame, ports, |x, low, high| x.max(low).min(high)),
        Opcode::Select => each!(frame, ports, |test, yes, no| test.simd_gt(zero).select(yes, no)),
        Opcode::Grip => each!(frame, ports, |holder, claimant, intensity, base| {
            masked(holder.simd_eq(claimant) & intensity.simd_gt(zero), intensity + base)
        }),
        Opcode::Leeway => {
            each!(frame, ports, |grip, sensitivity| one - (grip - (grip * 0.5).floor() * 2.0) * sensitivity)
        }
        Opcode::Damp => {
            each!(frame, ports, |change, rising, falling| change * change.simd_gt(zero).select(rising, falling))
        }
        Opcode::Extend => each!(frame, ports, |known, level, rate, ticks, low, high, otherwise| {
            known.simd_gt(zero).select((level + rate * ticks).max(low).min(high), otherwise)
        }),
        _ => unreachable!("not an arithmetic instruction"),
    }
}

#[inline(always)]
pub(super) fn only<S: Simd>(frame: &Frame<S>, ports: &[Port]) {
    let (out, chosen) = (frame.column(ports[0]), ports[1].offset as usize);
    for at in frame.strips() {
        let first = frame.lanes.start + at.lane();
        out.store(at, Vector::from_fn(frame.simd, |lane| f32::from(first + lane == chosen)));
    }
}

#[inline(always)]
pub(super) fn raise<S: Simd>(frame: &Frame<S>, ports: &[Port]) {
    let (flag, test) = (frame.bits(ports[0]), frame.column(ports[1]));
    for at in frame.strips() {
        flag.store(at, test.load(at).simd_gt(0.0));
    }
}

#[inline(always)]
pub(super) fn raise_beyond<S: Simd>(frame: &Frame<S>, ports: &[Port]) {
    let (flag, [x, limit]) = (frame.bits(ports[0]), frame.columns(&ports[1..]));
    for at in frame.strips() {
        flag.store(at, x.load(at).abs().simd_gt(limit.load(at)));
    }
}

#[inline(always)]
pub(super) fn saturate<S: Simd>(value: Vector<S>) -> Vector<S> {
    value.max(-HUGE).min(HUGE)
}

/// Adding 0 turns −0 into 0, so that dividing by it saturates with the sign of `a`.
#[inline(always)]
pub(super) fn divide<S: Simd>(a: Vector<S>, b: Vector<S>) -> Vector<S> {
    masked(a.simd_ne(0.0), saturate(a / (b + 0.0)))
}

/// `libm` gives the same bits everywhere, which a platform's own `powf` does not.
fn powers<const N: usize>(bases: [f32; N], exponents: [f32; N]) -> [f32; N] {
    std::array::from_fn(|lane| {
        let base = bases[lane] + 0.0;
        let power = if exponents[lane] == 2.0 { base * base } else { libm::powf(base, exponents[lane]) };
        if power.is_nan() { 0.0 } else { power.clamp(-HUGE, HUGE) }
    })
}
