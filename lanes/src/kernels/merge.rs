//! Merging what fired into goals.

use fearless_simd::prelude::*;

use super::arithmetic::{divide, saturate};
use super::frame::{AHEAD, Bits, Column, Frame, Run, Vector, masked};
use super::pack::{Masks, Pack};
use crate::plan::Port;

type Pair = [Port; 2];

/// The sums of some contributions: of strength times amount, and of the strengths that rise, fall and do neither.
#[derive(Clone, Copy)]
struct Tally<S: Simd, const N: usize> {
    weighted: Pack<S, N>,
    up: Pack<S, N>,
    down: Pack<S, N>,
    still: Option<Pack<S, N>>,
}

impl<S: Simd, const N: usize> Tally<S, N> {
    #[inline(always)]
    fn new(frame: &Frame<S>, pairs: &[Pair], least: Pack<S, N>, at: Run<N>) -> Self {
        let [mut weighted, mut up, mut down, mut still] = [Pack::splat(frame.simd, 0.0); 4];
        for &[strength, amount] in pairs {
            let (strength, amount) = (frame.source(strength), frame.column(amount));
            amount.prefetch_ahead(at, AHEAD);
            let (strength, amount) = (strength.pack(at), amount.pack(at));
            let (rises, falls) = (amount.at_least(least), (-least).at_least(amount));
            weighted = weighted + strength * amount;
            (up, down) = (up + rises.keep(strength), down + falls.keep(strength));
            still = still + (rises | falls).drop(strength);
        }
        Self { weighted, up, down, still: Some(still) }
    }

    /// The same where each amount is one number with a sign, and so picks its side once for all lanes.
    #[inline(always)]
    fn of_shared_amounts(simd: S, pairs: &[(Column<S>, f32)], at: Run<N>) -> Self {
        let [mut weighted, mut up, mut down] = [Pack::splat(simd, 0.0); 3];
        for &(strength, amount) in pairs {
            let strength = strength.pack_varying(at);
            if amount.is_sign_positive() {
                up = up + strength
            } else {
                down = down + strength
            }
            weighted = weighted + strength * Pack::splat(simd, amount);
        }
        Self { weighted, up, down, still: None }
    }

    /// The mean amount, the total strength, and where the two sides are so even that the mean was halved.
    #[inline(always)]
    fn net(self, simd: S) -> (Pack<S, N>, Pack<S, N>, Masks<S, N>) {
        let (weaker, stronger) = (self.up.min_size(self.down), self.up.max_size(self.down));
        let total = if let Some(still) = self.still { self.up + self.down + still } else { self.up + self.down };
        let too_weak = (stronger * Pack::splat(simd, 0.9) - Pack::splat(simd, 1e-5)).max_size(Pack::splat(simd, 0.0));
        let opposed = weaker.above_size(too_weak);
        let divisor = (total + opposed.keep(total)).max_size(Pack::splat(simd, f32::MIN_POSITIVE));
        (self.weighted / divisor, total, opposed)
    }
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
pub(super) fn net<S: Simd>(frame: &Frame<S>, ports: &[Port]) {
    let ([net_out, total_out], flag, least) = (frame.columns(ports), frame.bits(ports[2]), frame.column(ports[3]));
    for at in frame.strips() {
        let (net, total, opposed) = Tally::new(frame, ports[4..].as_chunks().0, least.pack(at), at).net(frame.simd);
        net_out.store(at, saturate(net.0[0]));
        total_out.store_pack(at, total);
        flag.store_masks(at, opposed);
    }
}

/// The operands that turn a net change into a goal. With `ONE_SCALE`, values and goals vary and the rest is uniform.
#[derive(Clone, Copy)]
struct Target<S: Simd, const ONE_SCALE: bool> {
    simd: S,
    out: Column<S>,
    absorbed: Bits,
    turbulent: Bits,
    state: [Column<S>; 2],
    scale: [Column<S>; 4],
    first_scale: [Vector<S>; 4],
}

const TARGET_OPERANDS: usize = 9;

impl<S: Simd, const ONE_SCALE: bool> Target<S, ONE_SCALE> {
    #[inline(always)]
    fn new(frame: &Frame<S>, ports: &[Port]) -> Self {
        let (out, absorbed, turbulent) = (frame.column(ports[0]), frame.bits(ports[1]), frame.bits(ports[2]));
        let (state, scale) = (frame.columns(&ports[3..]), frame.columns::<4>(&ports[5..]));
        let first_scale = [scale[0].uniform(), scale[1].uniform(), scale[2].uniform(), scale[3].uniform()];
        Self { simd: frame.simd, out, absorbed, turbulent, state, scale, first_scale }
    }

    #[inline(always)]
    fn state<const N: usize>(&self, index: usize, at: Run<N>) -> Pack<S, N> {
        if ONE_SCALE { self.state[index].pack_varying(at) } else { self.state[index].pack(at) }
    }

    #[inline(always)]
    fn scale<const N: usize>(&self, index: usize, at: Run<N>) -> Pack<S, N> {
        if ONE_SCALE { Pack::repeat(self.first_scale[index]) } else { self.scale[index].pack(at) }
    }

    #[inline(always)]
    fn least<const N: usize>(&self, at: Run<N>) -> Pack<S, N> {
        self.scale(2, at)
    }

    #[inline(always)]
    fn aim<const N: usize>(&self, at: Run<N>, net: Pack<S, N>, total: Pack<S, N>) {
        let value = self.state(0, at);
        let wanted = value + net;
        let allowed = wanted.max(self.scale(0, at)).min(self.scale(1, at));
        let absorbed = allowed.same(value) & (wanted - allowed).abs().at_least(self.least(at));
        let goal = total.above_size(Pack::splat(self.simd, 0.0)).select(allowed, self.state(1, at));
        let turbulent = (goal - value).abs().at_least(self.scale(3, at));
        self.out.store_pack(at, goal);
        self.absorbed.store_masks(at, absorbed);
        self.turbulent.store_masks(at, turbulent);
    }

    #[inline(always)]
    fn settle<const N: usize>(&self, at: Run<N>, tally: Tally<S, N>, opposition: Bits) {
        let (net, total, opposed) = tally.net(self.simd);
        opposition.store_masks(at, opposed);
        self.aim(at, net, total);
    }
}

#[inline(always)]
pub(super) fn aim<S: Simd>(frame: &Frame<S>, ports: &[Port]) {
    let (target, [net, total]) = (Target::<S, false>::new(frame, ports), frame.columns(&ports[TARGET_OPERANDS..]));
    for at in frame.strips() {
        target.aim(at, net.pack(at), total.pack(at));
    }
}

#[inline(always)]
pub(super) fn merge<S: Simd, const NARROW: bool>(frame: &Frame<S>, ports: &[Port]) {
    if NARROW {
        return merge_any::<S, false>(frame, ports);
    }
    let (state, scale) = (&ports[3..5], &ports[5..TARGET_OPERANDS]);
    if !(state.iter().all(|&port| frame.is_varying(port)) && scale.iter().all(|&port| frame.is_uniform(port))) {
        return apart!(frame.simd, merge_any::<S, false>(frame, ports));
    }
    let (pairs, least): (&[Pair], _) = (ports[TARGET_OPERANDS + 1..].as_chunks().0, frame.column(scale[2]).first());
    let is_shared = |&[strength, amount]: &Pair| {
        frame.is_varying(strength) && frame.is_uniform(amount) && frame.column(amount).first().abs() >= least
    };
    if pairs.iter().all(is_shared) {
        apart!(frame.simd, merge_shared(frame, ports));
    } else {
        apart!(frame.simd, merge_any::<S, true>(frame, ports));
    }
}

#[inline(always)]
fn merge_any<S: Simd, const ONE_SCALE: bool>(frame: &Frame<S>, ports: &[Port]) {
    let (target, opposition) = (Target::<S, ONE_SCALE>::new(frame, ports), frame.bits(ports[TARGET_OPERANDS]));
    let (pairs, (runs, rest)) = (ports[TARGET_OPERANDS + 1..].as_chunks().0, frame.runs::<2>());
    for run in runs {
        target.settle(run, Tally::new(frame, pairs, target.least(run), run), opposition);
    }
    for at in rest {
        target.settle(at, Tally::new(frame, pairs, target.least(at), at), opposition);
    }
}

#[inline(always)]
fn merge_shared<S: Simd>(frame: &Frame<S>, ports: &[Port]) {
    let (target, opposition) = (Target::<S, true>::new(frame, ports), frame.bits(ports[TARGET_OPERANDS]));
    let (given, (runs, rest)): (&[Pair], _) = (ports[TARGET_OPERANDS + 1..].as_chunks().0, frame.runs::<3>());
    let mut pairs = [(target.out, 0.0); crate::MOST_PAIRS];
    for (pair, &[strength, amount]) in pairs.iter_mut().zip(given) {
        *pair = (frame.column(strength), frame.column(amount).first());
    }
    let pairs = &pairs[..given.len()];
    for run in runs {
        for column in target.state {
            column.prefetch_ahead(run, crate::TILE);
        }
        target.settle(run, Tally::of_shared_amounts(target.simd, pairs, run), opposition);
    }
    for at in rest {
        target.settle(at, Tally::of_shared_amounts(target.simd, pairs, at), opposition);
    }
}

#[inline(always)]
pub(super) fn step<S: Simd>(frame: &Frame<S>, ports: &[Port]) {
    #[inline(always)]
    fn step_run<S: Simd, const N: usize>([out, value, goal, reach]: [Column<S>; 4], at: Run<N>) {
        let (value, reach) = (value.pack(at), reach.pack(at));
        out.store_pack(at, goal.pack(at).max(value - reach).min(value + reach));
    }
    let (columns, (runs, rest)) = (frame.columns(ports), frame.runs::<4>());
    for run in runs {
        step_run(columns, run);
    }
    for at in rest {
        step_run(columns, at);
    }
}
