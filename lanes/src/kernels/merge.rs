//! Merging what fired into goals, and moving values toward those.
//!
//! From contributions to goal is one chain of some sixty dependent cycles. Cut into two passes over a tile, each is
//! short enough for the processor to overlap many strips.

use arrayvec::ArrayVec;
use fearless_simd::prelude::*;

use super::arithmetic::divide;
use super::frame::Frame;
use super::operand::{Bits, Column, Run, Source};
use super::pack::{Pack, masked};
use crate::MOST_PAIRS;
use crate::plan::Port;

type Pair = [Port; 2];

/// Where [`net`] puts its results.
#[derive(Clone, Copy)]
struct Outlet<S>([Column<S>; 2], Bits);

impl<S: Simd> Outlet<S> {
    #[inline(always)]
    fn new(frame: &Frame<S>, ports: &[Port]) -> Self {
        Self(frame.columns(ports), frame.bits(ports[2]))
    }

    /// Takes the sums of strength times amount, and of the strengths that rise, that fall, and of all.
    #[inline(always)]
    fn store<const N: usize>(self, simd: S, at: Run<N>, [weighted, up, down, total]: [Pack<S, N>; 4]) {
        let Self([net, total_out], opposition) = self;
        let mean = weighted / total.max_size(Pack::splat(simd, f32::MIN_POSITIVE));
        total_out.store_pack(at, total);
        let too_weak = up.max_size(down) * Pack::splat(simd, 0.9) - Pack::splat(simd, 1e-5);
        let opposed = up.min_size(down).above_size(too_weak.max_size(Pack::splat(simd, 0.0)));
        opposition.store_masks(at, opposed);
        net.store_pack(at, mean * opposed.select(Pack::splat(simd, 0.5), Pack::splat(simd, 1.0)));
    }
}

#[inline(always)]
pub(super) fn net<S: Simd, const NARROW: bool>(frame: &Frame<S>, ports: &[Port]) {
    let (pairs, least): (&[Pair], _) = (ports[4..].as_chunks().0, ports[3]);
    let is_shared = |&[strength, amount]: &Pair| {
        strength.is_plain() && amount.is_uniform() && frame.column(amount).first().abs() >= frame.column(least).first()
    };
    if NARROW {
        for at in frame.strips() {
            let mut sums = Sums::new(frame, at, frame.column(least));
            for &[strength, amount] in pairs {
                sums.add(at, frame.source(strength), frame.column(amount));
            }
            sums.store(frame, at, Outlet::new(frame, ports));
        }
    } else if least.is_uniform() && pairs.iter().all(is_shared) {
        apart!(frame.simd, tally_shared(frame, ports));
    } else {
        apart!(frame.simd, tally(frame, ports));
    }
}

/// Strength times amount, and the strengths that rise, that fall and that do neither.
struct Sums<S: Simd, const N: usize>([Pack<S, N>; 4], Pack<S, N>);

impl<S: Simd, const N: usize> Sums<S, N> {
    #[inline(always)]
    fn new(frame: &Frame<S>, at: Run<N>, least: Column<S>) -> Self {
        Self([frame.pack(at, 0.0); 4], least.stream(at))
    }

    #[inline(always)]
    fn add(&mut self, at: Run<N>, strength: Source<S>, amount: Column<S>) {
        let (Self([weighted, up, down, still], least), strength, amount) = (self, strength.pack(at), amount.stream(at));
        let (rises, falls) = (amount.at_least(*least), (-*least).at_least(amount));
        *weighted = *weighted + strength * amount;
        (*up, *down) = (*up + rises.keep(strength), *down + falls.keep(strength));
        *still = *still + (rises | falls).drop(strength);
    }

    #[inline(always)]
    fn store(self, frame: &Frame<S>, at: Run<N>, out: Outlet<S>) {
        let [weighted, up, down, still] = self.0;
        out.store(frame.simd, at, [weighted, up, down, up + down + still]);
    }
}

#[inline(always)]
fn tally<S: Simd>(frame: &Frame<S>, ports: &[Port]) {
    let (out, least, mut pairs) = (Outlet::new(frame, ports), frame.column(ports[3]), ArrayVec::<_, MOST_PAIRS>::new());
    for &[strength, amount] in ports[4..].as_chunks().0 {
        pairs.push((frame.source(strength), frame.column(amount)));
    }
    each_run!(frame, 2, |at| {
        let mut sums = Sums::new(frame, at, least);
        for &(strength, amount) in &pairs {
            sums.add(at, strength, amount);
        }
        sums.store(frame, at, out);
    });
}

/// The same where each amount is one number with a sign, and so picks its side once for all lanes.
#[inline(always)]
fn tally_shared<S: Simd>(frame: &Frame<S>, ports: &[Port]) {
    let (out, mut pairs) = (Outlet::new(frame, ports), ArrayVec::<_, MOST_PAIRS>::new());
    let mut sides = [const { ArrayVec::<_, MOST_PAIRS>::new_const() }; 2];
    // Many a rule fires for none of a tile's instances.
    for &[strength, amount] in ports[4..].as_chunks().0.iter().filter(|pair: &&Pair| !frame.is_all_zeros(pair[0])) {
        let [strength, amount] = frame.columns(&[strength, amount]);
        pairs.push((strength, amount));
        sides[usize::from(amount.first().is_sign_negative())].push(strength);
    }
    if pairs.is_empty() {
        return each_run!(frame, 4, |at| { out.store(frame.simd, at, [frame.pack(at, 0.0); 4]) });
    }
    each_run!(frame, 3, |at| {
        let mut weighted = pairs[0].0.pack_plain(at) * Pack::repeat(pairs[0].1.uniform());
        for &(strength, amount) in &pairs[1..] {
            weighted = weighted + strength.pack_plain(at) * Pack::repeat(amount.uniform());
        }
        let (up, down) = (total(frame, &sides[0], at), total(frame, &sides[1], at));
        out.store(frame.simd, at, [weighted, up, down, up + down]);
    });
}

#[inline(always)]
fn total<S: Simd, const N: usize>(frame: &Frame<S>, strengths: &[Column<S>], at: Run<N>) -> Pack<S, N> {
    let Some((first, rest)) = strengths.split_first() else { return frame.pack(at, 0.0) };
    let mut total = first.pack_plain(at);
    for strength in rest {
        total = total + strength.pack_plain(at);
    }
    total
}

#[inline(always)]
pub(super) fn pool<S: Simd>(frame: &Frame<S>, ports: &[Port]) {
    let ([outs @ .., least], pairs) = (frame.columns::<7>(ports), ports[7..].as_chunks().0);
    for at in frame.strips() {
        let least = least.load(at);
        let mut sums = [[frame.splat(0.0); 2]; 3];
        for &[strength, amount] in pairs {
            let (strength, amount) = (frame.source(strength).pack(at).0[0], frame.column(amount).load(at));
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
pub(super) fn aim<S: Simd, const NARROW: bool>(frame: &Frame<S>, ports: &[Port]) {
    if NARROW {
        aim_at::<S, false>(frame, ports);
    } else if ports[3..7].iter().all(|&port| port.is_plain()) && ports[7..].iter().all(|&port| port.is_uniform()) {
        apart!(frame.simd, aim_at::<S, true>(frame, ports));
    } else {
        apart!(frame.simd, aim_at::<S, false>(frame, ports));
    }
}

/// With `ONE_SCALE`, the last four operands are uniform and the others are not.
#[inline(always)]
fn aim_at<S: Simd, const ONE_SCALE: bool>(frame: &Frame<S>, ports: &[Port]) {
    let (out, flags): (_, [Bits; 2]) = (frame.column(ports[0]), [frame.bits(ports[1]), frame.bits(ports[2])]);
    let [value, goal, net, total, low, high, least, turbulence] = frame.columns(&ports[3..]);
    let next_tile = frame.next_tile();
    let scale = [low.uniform(), high.uniform(), least.uniform(), turbulence.uniform()];
    each_run!(frame, 2, |at| {
        let [value, goal, net, total, low, high, least, turbulence] = if ONE_SCALE {
            value.prefetch_ahead(at, next_tile);
            goal.prefetch_ahead(at, next_tile);
            let [low, high, least, turbulence] =
                [Pack::repeat(scale[0]), Pack::repeat(scale[1]), Pack::repeat(scale[2]), Pack::repeat(scale[3])];
            [
                value.pack_plain(at),
                goal.pack_plain(at),
                net.pack_plain(at),
                total.pack_plain(at),
                low,
                high,
                least,
                turbulence,
            ]
        } else {
            [
                value.pack(at),
                goal.pack(at),
                net.pack(at),
                total.pack(at),
                low.pack(at),
                high.pack(at),
                least.pack(at),
                turbulence.pack(at),
            ]
        };
        let wanted = value + net;
        let allowed = wanted.max(low).min(high);
        let goal = total.above_size(frame.pack(at, 0.0)).select(allowed, goal);
        out.store_pack(at, goal);
        flags[0].store_masks(at, allowed.same(value) & (wanted - allowed).abs().at_least(least));
        flags[1].store_masks(at, (goal - value).abs().at_least(turbulence));
    });
}

#[inline(always)]
pub(super) fn step<S: Simd, const NARROW: bool>(frame: &Frame<S>, ports: &[Port]) {
    if !NARROW && ports[1].is_plain() && ports[2].is_plain() && ports[3].is_uniform() {
        apart!(frame.simd, step_by::<S, true>(frame, ports));
    } else {
        step_by::<S, false>(frame, ports);
    }
}

#[inline(always)]
fn step_by<S: Simd, const ONE_REACH: bool>(frame: &Frame<S>, ports: &[Port]) {
    let [out, value, goal, reach] = frame.columns(ports);
    let (first_reach, is_gathered_from) = (reach.uniform(), frame.is_of_the_world);
    each_run!(frame, 4, |at| {
        let [value, goal, reach] = match ONE_REACH {
            true => [value.pack_plain(at), goal.pack_plain(at), Pack::repeat(first_reach)],
            false => [value.pack(at), goal.pack(at), reach.pack(at)],
        };
        if is_gathered_from {
            out.claim_ahead(at);
        }
        out.store_pack(at, goal.max(value - reach).min(value + reach));
    });
}
