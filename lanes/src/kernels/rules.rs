//! The instructions that most of a Tick is spent in: matching conditions, and merging what fired into goals.

use fearless_simd::i32x8;
use fearless_simd::prelude::*;

use super::arithmetic::{divide, saturate};
use super::frame::{At, Bits, Column, Frame, Mask, Vector, masked};
use crate::isa::MOST_PAIRS;
use crate::plan::Port;

#[inline(always)]
pub(super) fn ramps<S: Simd, const GATED: bool>(frame: &Frame<S>, ports: &[Port]) {
    let (head, terms) = ports.split_at(if GATED { 3 } else { 1 });
    match terms.as_chunks::<4>().0 {
        &[a] => sum_ramps::<S, GATED, 1>(frame, head, [a]),
        &[a, b] => sum_ramps::<S, GATED, 2>(frame, head, [a, b]),
        &[a, b, c] => sum_ramps::<S, GATED, 3>(frame, head, [a, b, c]),
        &[a, b, c, d] => sum_ramps::<S, GATED, 4>(frame, head, [a, b, c, d]),
        _ => unreachable!("one to four ramps"),
    }
}

#[inline(always)]
fn sum_ramps<S: Simd, const GATED: bool, const N: usize>(frame: &Frame<S>, head: &[Port], ports: [[Port; 4]; N]) {
    let out = frame.column(head[0]);
    let gate = if GATED { Some((frame.bits(head[1]), frame.column(head[2]))) } else { None };
    let mut terms = [[out; 4]; N];
    for (term, ports) in terms.iter_mut().zip(&ports) {
        *term = frame.columns(ports);
    }
    for at in frame.strips() {
        let mut sum = frame.splat(0.0);
        for (index, [x, foot, slope, top]) in terms.iter().enumerate() {
            let term = ramp(x.load(at), foot.load(at), slope.load(at), top.load(at));
            sum = if index == 0 { term } else { sum + term };
        }
        if let Some((flag, threshold)) = gate {
            let holds = sum.simd_ge(threshold.load(at));
            flag.store(at, holds);
            sum = masked(holds, sum);
        }
        out.store(at, sum);
    }
}

/// Floats from 0 up are ordered like their bits, and integer comparisons run on more of a processor's units.
#[inline(always)]
fn ramp<S: Simd>(x: Vector<S>, foot: Vector<S>, slope: Vector<S>, top: Vector<S>) -> Vector<S> {
    ((x - foot) * slope).bitcast::<i32x8<S>>().max(0).min(top.bitcast::<i32x8<S>>()).bitcast()
}

#[inline(always)]
pub(super) fn step<S: Simd>(frame: &Frame<S>, ports: &[Port]) {
    let [out, value, goal, reach] = frame.columns(ports);
    for at in frame.strips() {
        let (value, reach) = (value.load(at), reach.load(at));
        out.store(at, goal.load(at).max(value - reach).min(value + reach));
    }
}

/// The `(strength, amount)` operands of an instruction, and the least amount that has a sign.
struct Pairs<S> {
    least: Column<S>,
    pairs: [[Column<S>; 2]; MOST_PAIRS],
    count: usize,
}

impl<S: Simd> Pairs<S> {
    #[inline(always)]
    fn new(frame: &Frame<S>, ports: &[Port]) -> Self {
        let (least, given) = (frame.column(ports[0]), ports[1..].as_chunks::<2>().0);
        let mut pairs = [[least; 2]; MOST_PAIRS];
        for (pair, ports) in pairs[..given.len()].iter_mut().zip(given) {
            *pair = frame.columns(ports);
        }
        Self { least, pairs, count: given.len() }
    }

    /// The mean amount, the total strength, and where the two sides are so even that the mean was halved.
    #[inline(always)]
    fn net(&self, frame: &Frame<S>, at: At) -> (Vector<S>, Vector<S>, Mask<S>) {
        let least = self.least.load(at);
        let [mut weighted, mut total, mut up, mut down] = [frame.splat(0.0); 4];
        for [strength, amount] in &self.pairs[..self.count] {
            let (strength, amount) = (strength.load(at), amount.load(at));
            weighted += strength * amount;
            total += strength;
            up += masked(amount.simd_ge(least), strength);
            down += masked(amount.simd_le(-least), strength);
        }
        let (weaker, stronger) = (up.min(down), up.max(down));
        let opposed = weaker.simd_gt(0.0) & (stronger - weaker).simd_le(stronger * 0.1 + 1e-5);
        let net = weighted / (total + masked(opposed, total)).max(f32::MIN_POSITIVE);
        (net, total, opposed)
    }
}

#[inline(always)]
pub(super) fn pool<S: Simd>(frame: &Frame<S>, ports: &[Port]) {
    let (outs, pairs) = (frame.columns::<6>(ports), Pairs::new(frame, &ports[6..]));
    for at in frame.strips() {
        let least = pairs.least.load(at);
        let mut sums = [[frame.splat(0.0); 2]; 3];
        for [strength, amount] in &pairs.pairs[..pairs.count] {
            let (strength, amount) = (strength.load(at), amount.load(at));
            let (up, down) = (amount.simd_ge(least), amount.simd_le(-least));
            for ([total, weighted], side) in sums.iter_mut().zip([up, down, !(up | down)]) {
                *total += masked(side, strength);
                *weighted += masked(side, strength * amount);
            }
        }
        for (side, [total, weighted]) in sums.into_iter().enumerate() {
            outs[2 * side].store(at, total);
            outs[2 * side + 1].store(at, divide(weighted, total));
        }
    }
}

#[inline(always)]
pub(super) fn net<S: Simd>(frame: &Frame<S>, ports: &[Port]) {
    let ([net_out, total_out], flag, pairs) =
        (frame.columns(ports), frame.bits(ports[2]), Pairs::new(frame, &ports[3..]));
    for at in frame.strips() {
        let (net, total, opposed) = pairs.net(frame, at);
        net_out.store(at, saturate(net));
        total_out.store(at, total);
        flag.store(at, opposed);
    }
}

/// The operands that turn a net change into a goal.
struct Target<S> {
    out: Column<S>,
    absorbed: Bits,
    turbulent: Bits,
    inputs: [Column<S>; 6],
}

impl<S: Simd> Target<S> {
    const OPERANDS: usize = 9;

    #[inline(always)]
    fn new(frame: &Frame<S>, ports: &[Port]) -> Self {
        let (absorbed, turbulent) = (frame.bits(ports[1]), frame.bits(ports[2]));
        Self { out: frame.column(ports[0]), absorbed, turbulent, inputs: frame.columns(&ports[3..]) }
    }

    #[inline(always)]
    fn aim(&self, at: At, net: Vector<S>, total: Vector<S>) {
        let [value, goal, low, high, least, turbulence] = self.inputs;
        let value = value.load(at);
        let wanted = value + net;
        let allowed = wanted.max(low.load(at)).min(high.load(at));
        let goal = total.simd_gt(0.0).select(allowed, goal.load(at));
        self.absorbed.store(at, allowed.simd_eq(value) & (wanted - allowed).abs().simd_ge(least.load(at)));
        self.turbulent.store(at, (goal - value).abs().simd_ge(turbulence.load(at)));
        self.out.store(at, goal);
    }
}

#[inline(always)]
pub(super) fn aim<S: Simd>(frame: &Frame<S>, ports: &[Port]) {
    let (target, [net, total]) = (Target::new(frame, ports), frame.columns(&ports[Target::<S>::OPERANDS..]));
    for at in frame.strips() {
        target.aim(at, net.load(at), total.load(at));
    }
}

#[inline(always)]
pub(super) fn merge<S: Simd>(frame: &Frame<S>, ports: &[Port]) {
    let (target, rest) = (Target::new(frame, ports), &ports[Target::<S>::OPERANDS..]);
    let (flag, pairs) = (frame.bits(rest[0]), Pairs::new(frame, &rest[1..]));
    for at in frame.strips() {
        let (net, total, opposed) = pairs.net(frame, at);
        flag.store(at, opposed);
        target.aim(at, net, total);
    }
}
