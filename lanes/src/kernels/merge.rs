//! Merging what fired into goals, and moving values toward those.
//!
//! From contributions to goal is one chain of some sixty dependent cycles. Cut into two passes over a tile, each is
//! short enough for the processor to overlap many strips.

use fearless_simd::prelude::*;

use super::arithmetic::divide;
use super::frame::{AHEAD, Bits, Column, Frame, Run, masked};
use super::pack::Pack;
use crate::plan::Port;
use crate::{MOST_PAIRS, TILE};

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
        let too_weak = up.max_size(down) * Pack::splat(simd, 0.9) - Pack::splat(simd, 1e-5);
        let opposed = up.min_size(down).above_size(too_weak.max_size(Pack::splat(simd, 0.0)));
        opposition.store_masks(at, opposed);
        total_out.store_pack(at, total);
        net.store_pack(at, weighted / (total + opposed.keep(total)).max_size(Pack::splat(simd, f32::MIN_POSITIVE)));
    }
}

#[inline(always)]
pub(super) fn net<S: Simd, const NARROW: bool>(frame: &Frame<S>, ports: &[Port]) {
    let (pairs, least): (&[Pair], _) = (ports[4..].as_chunks().0, ports[3]);
    let is_shared = |&[strength, amount]: &Pair| {
        frame.is_varying(strength)
            && frame.is_uniform(amount)
            && frame.column(amount).first().abs() >= frame.column(least).first()
    };
    if NARROW {
        tally(frame, ports);
    } else if frame.is_uniform(least) && pairs.iter().all(is_shared) {
        apart!(frame.simd, tally_shared(frame, ports));
    } else {
        apart!(frame.simd, tally(frame, ports));
    }
}

#[inline(always)]
fn tally<S: Simd>(frame: &Frame<S>, ports: &[Port]) {
    let (out, least, pairs): (_, _, &[Pair]) =
        (Outlet::new(frame, ports), frame.column(ports[3]), ports[4..].as_chunks().0);
    each_run!(frame, 2, |at| {
        let (least, [mut weighted, mut up, mut down, mut still]) = (least.pack(at), [frame.pack(at, 0.0); 4]);
        for &[strength, amount] in pairs {
            let amounts = frame.column(amount);
            amounts.prefetch_ahead(at, AHEAD);
            let (strength, amount) = (frame.source(strength).pack(at), amounts.pack(at));
            let (rises, falls) = (amount.at_least(least), (-least).at_least(amount));
            weighted = weighted + strength * amount;
            (up, down) = (up + rises.keep(strength), down + falls.keep(strength));
            still = still + (rises | falls).drop(strength);
        }
        out.store(frame.simd, at, [weighted, up, down, up + down + still]);
    });
}

/// The same where each amount is one number with a sign, and so picks its side once for all lanes.
#[inline(always)]
fn tally_shared<S: Simd>(frame: &Frame<S>, ports: &[Port]) {
    let (out, given): (_, &[Pair]) = (Outlet::new(frame, ports), ports[4..].as_chunks().0);
    let mut pairs = [(out.0[0], 0.0); MOST_PAIRS];
    for (pair, &[strength, amount]) in pairs.iter_mut().zip(given) {
        *pair = (frame.column(strength), frame.column(amount).first());
    }
    each_run!(frame, 4, |at| {
        let [mut weighted, mut up, mut down] = [frame.pack(at, 0.0); 3];
        for &(strength, amount) in &pairs[..given.len()] {
            let strength = strength.pack_varying(at);
            if amount.is_sign_positive() {
                up = up + strength
            } else {
                down = down + strength
            }
            weighted = weighted + strength * frame.pack(at, amount);
        }
        out.store(frame.simd, at, [weighted, up, down, up + down]);
    });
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
    } else if ports[3..7].iter().all(|&port| frame.is_varying(port))
        && ports[7..].iter().all(|&port| frame.is_uniform(port))
    {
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
    let scale = [low.uniform(), high.uniform(), least.uniform(), turbulence.uniform()];
    each_run!(frame, 2, |at| {
        let [value, goal, net, total, low, high, least, turbulence] = if ONE_SCALE {
            value.prefetch_ahead(at, TILE);
            goal.prefetch_ahead(at, TILE);
            let [low, high, least, turbulence] =
                [Pack::repeat(scale[0]), Pack::repeat(scale[1]), Pack::repeat(scale[2]), Pack::repeat(scale[3])];
            [
                value.pack_varying(at),
                goal.pack_varying(at),
                net.pack_varying(at),
                total.pack_varying(at),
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
    if !NARROW && frame.is_varying(ports[1]) && frame.is_varying(ports[2]) && frame.is_uniform(ports[3]) {
        apart!(frame.simd, step_by::<S, true>(frame, ports));
    } else {
        step_by::<S, false>(frame, ports);
    }
}

#[inline(always)]
fn step_by<S: Simd, const ONE_REACH: bool>(frame: &Frame<S>, ports: &[Port]) {
    let [out, value, goal, reach] = frame.columns(ports);
    let first_reach = reach.uniform();
    each_run!(frame, 4, |at| {
        let [value, goal, reach] = match ONE_REACH {
            true => [value.pack_varying(at), goal.pack_varying(at), Pack::repeat(first_reach)],
            false => [value.pack(at), goal.pack(at), reach.pack(at)],
        };
        out.store_pack(at, goal.max(value - reach).min(value + reach));
    });
}
