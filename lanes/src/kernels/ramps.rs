//! Matching conditions, where most of a Tick is spent.

use fearless_simd::prelude::*;

use super::frame::{AHEAD, Bits, Column, Frame, Run, Source, Vector};
use super::pack::Pack;
use crate::plan::{Port, Space};

/// The operands of one ramp, in a form that needs no test of how each is stored.
trait Ramp<S: Simd>: Copy {
    /// Whether it has so few operands that the registers hold several strips of it.
    const PACKS: bool = false;

    fn new(frame: &Frame<S>, ports: [Port; 4]) -> Self;
    /// `x`, the foot, the slope and the top.
    fn load<const N: usize>(&self, simd: S, at: Run<N>) -> [Pack<S, N>; 4];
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
    const PACKS: bool = true;

    #[inline(always)]
    fn new(frame: &Frame<S>, ports: [Port; 4]) -> Self {
        let [x, foot, slope, top] = frame.columns(&ports);
        Self(x, [foot.uniform(), slope.uniform(), top.uniform()])
    }

    #[inline(always)]
    fn load<const N: usize>(&self, _: S, at: Run<N>) -> [Pack<S, N>; 4] {
        [self.0.pack_varying(at), Pack::repeat(self.1[0]), Pack::repeat(self.1[1]), Pack::repeat(self.1[2])]
    }
}

impl<S: Simd> Ramp<S> for Usual<S> {
    #[inline(always)]
    fn new(frame: &Frame<S>, [x, foot, slope, top]: [Port; 4]) -> Self {
        let (steepness, top) = (frame.column(slope).uniform(), frame.column(top).uniform());
        Self { x: frame.source(x), foot: frame.column(foot), falling: frame.signs(slope), steepness, top }
    }

    #[inline(always)]
    fn load<const N: usize>(&self, simd: S, at: Run<N>) -> [Pack<S, N>; 4] {
        self.foot.prefetch_ahead(at, AHEAD);
        let slope = negated(self.falling, simd, at, self.steepness);
        [self.x.pack(at), self.foot.pack_varying(at), slope, Pack::repeat(self.top)]
    }
}

impl<S: Simd> Ramp<S> for General<S> {
    #[inline(always)]
    fn new(frame: &Frame<S>, ports: [Port; 4]) -> Self {
        let falling = if ports[2].space == Space::Signed { Some(frame.signs(ports[2])) } else { None };
        Self(frame.source(ports[0]), frame.columns(&ports[1..]), falling)
    }

    #[inline(always)]
    fn load<const N: usize>(&self, simd: S, at: Run<N>) -> [Pack<S, N>; 4] {
        let Self(x, [foot, slope, top], falling) = *self;
        foot.prefetch_ahead(at, AHEAD);
        let slope =
            if let Some(falling) = falling { negated(falling, simd, at, slope.uniform()) } else { slope.pack(at) };
        [x.pack(at), foot.pack(at), slope, top.pack(at)]
    }
}

#[inline(always)]
fn negated<S: Simd, const N: usize>(bits: Bits, simd: S, at: Run<N>, magnitude: Vector<S>) -> Pack<S, N> {
    bits.masks(simd, at).select(Pack::repeat(-magnitude), Pack::repeat(magnitude))
}

#[inline(always)]
pub(super) fn ramps<S: Simd, const GATED: bool, const NARROW: bool>(frame: &Frame<S>, ports: &[Port]) {
    let (head, ramps) = ports.split_at(if GATED { 3 } else { 1 });
    let ramps = ramps.as_chunks::<4>().0;
    if NARROW {
        for at in frame.strips() {
            let mut sum = Pack::splat(frame.simd, 0.0);
            for &ramp in ramps {
                sum = sum + climb(General::new(frame, ramp).load(frame.simd, at));
            }
            Outlet::new::<GATED>(frame, head).store(at, sum);
        }
        return;
    }
    let (mut is_shared, mut is_usual) = (true, true);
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
fn sum<S: Simd, R: Ramp<S>, const GATED: bool, const L: usize>(frame: &Frame<S>, head: &[Port], ramps: [R; L]) {
    let (simd, outlet) = (frame.simd, Outlet::new::<GATED>(frame, head));
    if R::PACKS {
        each_run!(frame, 4, |at| { outlet.store(at, sum_run(simd, &ramps, at)) });
    } else {
        for at in frame.strips() {
            outlet.store(at, sum_run(simd, &ramps, at));
        }
    }
}

/// Written out, because the optimiser will not unroll a loop over gathers.
#[inline(always)]
fn sum_run<S: Simd, R: Ramp<S>, const L: usize, const N: usize>(simd: S, ramps: &[R; L], at: Run<N>) -> Pack<S, N> {
    let sum = climb(ramps[0].load(simd, at));
    let sum = if L > 1 { sum + climb(ramps[1].load(simd, at)) } else { sum };
    let sum = if L > 2 { sum + climb(ramps[2].load(simd, at)) } else { sum };
    if L > 3 { sum + climb(ramps[3].load(simd, at)) } else { sum }
}

/// Where a sum goes, and for a gate its flag and threshold.
#[derive(Clone, Copy)]
struct Outlet<S>(Column<S>, Option<(Bits, Column<S>)>);

impl<S: Simd> Outlet<S> {
    #[inline(always)]
    fn new<const GATED: bool>(frame: &Frame<S>, head: &[Port]) -> Self {
        Self(frame.column(head[0]), if GATED { Some((frame.bits(head[1]), frame.column(head[2]))) } else { None })
    }

    #[inline(always)]
    fn store<const N: usize>(self, at: Run<N>, mut sum: Pack<S, N>) {
        if let Some((flag, threshold)) = self.1 {
            let holds = sum.at_least(threshold.pack(at));
            flag.store_masks(at, holds);
            sum = holds.keep(sum);
        }
        self.0.store_pack(at, sum);
    }
}

#[inline(always)]
fn climb<S: Simd, const N: usize>([x, foot, slope, top]: [Pack<S, N>; 4]) -> Pack<S, N> {
    ((x - foot) * slope).max_size(Pack::splat(x.0[0].token(), 0.0)).min_size(top)
}
