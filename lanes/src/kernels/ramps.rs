//! Matching conditions, where most of a Tick is spent.

use fearless_simd::i32x8;
use fearless_simd::prelude::*;

use super::frame::{At, Bits, Column, Frame, Source, Vector, masked};
use crate::plan::{Port, Space};

/// The operands of one ramp, in a form that needs no test of how each is stored.
trait Ramp<S: Simd>: Copy {
    fn new(frame: &Frame<S>, ports: [Port; 4]) -> Self;
    /// `x`, the foot, the slope and the top.
    fn load(&self, simd: S, at: At) -> [Vector<S>; 4];
}

/// One rule for many instances: its numbers stay in registers.
#[derive(Clone, Copy)]
struct Shared<S: Simd>(Column<S>, [Vector<S>; 3]);

/// Many rules as they are usually written: each has its own constant, and `>` or `<`.
#[derive(Clone, Copy)]
struct Usual<S: Simd> {
    x: Source<S>,
    foot: Column<S>,
    falling: Bits,
    steepness: Vector<S>,
    top: Vector<S>,
}

#[derive(Clone, Copy)]
struct General<S: Simd>(Source<S>, [Column<S>; 3], Option<Bits>);

impl<S: Simd> Ramp<S> for Shared<S> {
    #[inline(always)]
    fn new(frame: &Frame<S>, ports: [Port; 4]) -> Self {
        let [x, foot, slope, top] = frame.columns(&ports);
        Self(x, [foot.uniform(), slope.uniform(), top.uniform()])
    }

    #[inline(always)]
    fn load(&self, _: S, at: At) -> [Vector<S>; 4] {
        [self.0.load_varying(at), self.1[0], self.1[1], self.1[2]]
    }
}

impl<S: Simd> Ramp<S> for Usual<S> {
    #[inline(always)]
    fn new(frame: &Frame<S>, [x, foot, slope, top]: [Port; 4]) -> Self {
        let (steepness, top) = (frame.column(slope).uniform(), frame.column(top).uniform());
        Self { x: frame.source(x), foot: frame.column(foot), falling: frame.signs(slope), steepness, top }
    }

    #[inline(always)]
    fn load(&self, simd: S, at: At) -> [Vector<S>; 4] {
        [self.x.load(at), self.foot.load_varying(at), negated(self.falling, simd, at, self.steepness), self.top]
    }
}

impl<S: Simd> Ramp<S> for General<S> {
    #[inline(always)]
    fn new(frame: &Frame<S>, ports: [Port; 4]) -> Self {
        let falling = if ports[2].space == Space::Signed { Some(frame.signs(ports[2])) } else { None };
        Self(frame.source(ports[0]), frame.columns(&ports[1..]), falling)
    }

    #[inline(always)]
    fn load(&self, simd: S, at: At) -> [Vector<S>; 4] {
        let Self(x, [foot, slope, top], falling) = *self;
        let slope =
            if let Some(falling) = falling { negated(falling, simd, at, slope.uniform()) } else { slope.load(at) };
        [x.load(at), foot.load(at), slope, top.load(at)]
    }
}

#[inline(always)]
fn negated<S: Simd>(bits: Bits, simd: S, at: At, magnitude: Vector<S>) -> Vector<S> {
    bits.load(simd, at).select(-magnitude, magnitude)
}

#[inline(always)]
pub(super) fn ramps<S: Simd, const GATED: bool>(frame: &Frame<S>, ports: &[Port]) {
    let (head, ramps) = ports.split_at(if GATED { 3 } else { 1 });
    let (mut is_shared, mut is_usual) = (true, true);
    let ramps = ramps.as_chunks::<4>().0;
    for &[x, foot, slope, top] in ramps {
        is_shared &= frame.is_varying(x) & frame.is_uniform(foot) & frame.is_uniform(slope) & frame.is_uniform(top);
        is_usual &= frame.is_varying(foot) & (slope.space == Space::Signed) & frame.is_uniform(top);
    }
    match (is_shared, is_usual) {
        (true, _) => by_length::<S, Shared<S>, GATED>(frame, head, ramps),
        (_, true) => by_length::<S, Usual<S>, GATED>(frame, head, ramps),
        _ => by_length::<S, General<S>, GATED>(frame, head, ramps),
    }
}

#[inline(always)]
fn by_length<S: Simd, R: Ramp<S>, const GATED: bool>(frame: &Frame<S>, head: &[Port], ramps: &[[Port; 4]]) {
    match *ramps {
        [a] => apart!(frame.simd, sum::<S, R, GATED, 1>(frame, head, [R::new(frame, a)])),
        [a, b] => apart!(frame.simd, sum::<S, R, GATED, 2>(frame, head, [R::new(frame, a), R::new(frame, b)])),
        [a, b, c] => {
            apart!(
                frame.simd,
                sum::<S, R, GATED, 3>(frame, head, [R::new(frame, a), R::new(frame, b), R::new(frame, c)])
            );
        }
        [a, b, c, d] => apart!(frame.simd, {
            let ramps = [R::new(frame, a), R::new(frame, b), R::new(frame, c), R::new(frame, d)];
            sum::<S, R, GATED, 4>(frame, head, ramps);
        }),
        _ => unreachable!("one to four ramps"),
    }
}

#[inline(always)]
fn sum<S: Simd, R: Ramp<S>, const GATED: bool, const N: usize>(frame: &Frame<S>, head: &[Port], ramps: [R; N]) {
    let (simd, out) = (frame.simd, frame.column(head[0]));
    let gate = if GATED { Some((frame.bits(head[1]), frame.column(head[2]))) } else { None };
    for at in frame.strips() {
        // Written out, because the optimiser will not unroll a loop over gathers.
        let mut sum = climb(ramps[0].load(simd, at));
        if let Some(ramp) = ramps.get(1) {
            sum += climb(ramp.load(simd, at));
        }
        if let Some(ramp) = ramps.get(2) {
            sum += climb(ramp.load(simd, at));
        }
        if let Some(ramp) = ramps.get(3) {
            sum += climb(ramp.load(simd, at));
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
fn climb<S: Simd>([x, foot, slope, top]: [Vector<S>; 4]) -> Vector<S> {
    ((x - foot) * slope).bitcast::<i32x8<S>>().max(0).min(top.bitcast::<i32x8<S>>()).bitcast()
}
