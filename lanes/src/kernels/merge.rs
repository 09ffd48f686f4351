//! Merging what fired into goals.

use fearless_simd::prelude::*;

use super::arithmetic::{divide, saturate};
use super::frame::{At, Bits, Column, Frame, Mask, Vector, masked};
use crate::plan::Port;

type Pair = [Port; 2];

/// The sums of some contributions: of strength times amount, and of the strengths that rise, fall and do neither.
#[derive(Clone, Copy)]
struct Tally<S: Simd> {
    weighted: Vector<S>,
    up: Vector<S>,
    down: Vector<S>,
    still: Vector<S>,
}

impl<S: Simd> Tally<S> {
    #[inline(always)]
    fn zero(frame: &Frame<S>) -> Self {
        let zero = frame.splat(0.0);
        Self { weighted: zero, up: zero, down: zero, still: zero }
    }

    #[inline(always)]
    fn new(frame: &Frame<S>, pairs: &[Pair], least: Vector<S>, at: At) -> Self {
        let mut tally = Self::zero(frame);
        for &[strength, amount] in pairs {
            let (strength, amount) = (frame.source(strength).load(at), frame.column(amount).load(at));
            let (up, down) = (amount.simd_ge(least), amount.simd_le(-least));
            tally.weighted += strength * amount;
            tally.up += masked(up, strength);
            tally.down += masked(down, strength);
            tally.still += masked(!(up | down), strength);
        }
        tally
    }

    /// The same for a run of strips, where each amount is one number with a sign, and so picks its side once.
    #[inline(always)]
    fn of_shared_amounts<const N: usize>(frame: &Frame<S>, pairs: &[Pair], run: [At; N]) -> [Self; N] {
        let mut tallies = [Self::zero(frame); N];
        for &[strength, amount] in pairs {
            let (strengths, amount) = (frame.column(strength), frame.column(amount).uniform());
            let rises = amount[0] > 0.0;
            for (tally, at) in tallies.iter_mut().zip(run) {
                tally.weighted += strengths.load_varying(at) * amount;
            }
            if rises {
                (0..N).for_each(
                    #[inline(always)]
                    |strip| tallies[strip].up += strengths.load_varying(run[strip]),
                );
            } else {
                (0..N).for_each(
                    #[inline(always)]
                    |strip| tallies[strip].down += strengths.load_varying(run[strip]),
                );
            }
        }
        tallies
    }

    /// The mean amount, the total strength, and where the two sides are so even that the mean was halved.
    #[inline(always)]
    fn net(self) -> (Vector<S>, Vector<S>, Mask<S>) {
        let (weaker, stronger, total) =
            (self.up.min(self.down), self.up.max(self.down), self.up + self.down + self.still);
        let opposed = weaker.simd_ge((stronger * 0.9 - 1e-5).max(f32::MIN_POSITIVE));
        (self.weighted / (total + masked(opposed, total)).max(f32::MIN_POSITIVE), total, opposed)
    }
}

#[inline(always)]
pub(super) fn pool<S: Simd>(frame: &Frame<S>, ports: &[Port]) {
    let ([outs @ .., least], pairs) = (frame.columns::<7>(ports), ports[7..].as_chunks().0);
    for at in frame.strips() {
        let least = least.load(at);
        let mut sums = [[frame.splat(0.0); 2]; 3];
        for &[strength, amount] in pairs {
            let (strength, amount) = (frame.source(strength).load(at), frame.column(amount).load(at));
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
        let (net, total, opposed) = Tally::new(frame, ports[4..].as_chunks().0, least.load(at), at).net();
        net_out.store(at, saturate(net));
        total_out.store(at, total);
        flag.store(at, opposed);
    }
}

/// The operands that turn a net change into a goal. With `ONE_SCALE`, values and goals vary and the rest is uniform.
#[derive(Clone, Copy)]
struct Target<S, const ONE_SCALE: bool> {
    out: Column<S>,
    absorbed: Bits,
    turbulent: Bits,
    state: [Column<S>; 2],
    scale: [Column<S>; 4],
}

const TARGET_OPERANDS: usize = 9;

impl<S: Simd, const ONE_SCALE: bool> Target<S, ONE_SCALE> {
    #[inline(always)]
    fn new(frame: &Frame<S>, ports: &[Port]) -> Self {
        let (out, absorbed, turbulent) = (frame.column(ports[0]), frame.bits(ports[1]), frame.bits(ports[2]));
        Self { out, absorbed, turbulent, state: frame.columns(&ports[3..]), scale: frame.columns(&ports[5..]) }
    }

    #[inline(always)]
    fn state(&self, index: usize, at: At) -> Vector<S> {
        if ONE_SCALE { self.state[index].load_varying(at) } else { self.state[index].load(at) }
    }

    #[inline(always)]
    fn scale(&self, index: usize, at: At) -> Vector<S> {
        if ONE_SCALE { self.scale[index].uniform() } else { self.scale[index].load(at) }
    }

    #[inline(always)]
    fn least(&self, at: At) -> Vector<S> {
        self.scale(2, at)
    }

    #[inline(always)]
    fn aim(&self, at: At, net: Vector<S>, total: Vector<S>) {
        let (value, old_goal) = (self.state(0, at), self.state(1, at));
        let (low, high, turbulence) = (self.scale(0, at), self.scale(1, at), self.scale(3, at));
        let wanted = value + net;
        let allowed = wanted.max(low).min(high);
        let goal = total.simd_gt(0.0).select(allowed, old_goal);
        self.absorbed.store(at, allowed.simd_eq(value) & (wanted - allowed).abs().simd_ge(self.least(at)));
        self.turbulent.store(at, (goal - value).abs().simd_ge(turbulence));
        self.out.store(at, goal);
    }

    #[inline(always)]
    fn settle(&self, at: At, tally: Tally<S>, opposition: Bits) {
        let (net, total, opposed) = tally.net();
        opposition.store(at, opposed);
        self.aim(at, net, total);
    }
}

#[inline(always)]
pub(super) fn aim<S: Simd>(frame: &Frame<S>, ports: &[Port]) {
    let (target, [net, total]) = (Target::<S, false>::new(frame, ports), frame.columns(&ports[TARGET_OPERANDS..]));
    for at in frame.strips() {
        target.aim(at, net.load(at), total.load(at));
    }
}

#[inline(always)]
pub(super) fn merge<S: Simd>(frame: &Frame<S>, ports: &[Port]) {
    let (state, scale) = (&ports[3..5], &ports[5..TARGET_OPERANDS]);
    if state.iter().all(|&port| frame.is_varying(port)) && scale.iter().all(|&port| frame.is_uniform(port)) {
        apart!(frame.simd, merge_into::<S, true>(frame, ports));
    } else {
        apart!(frame.simd, merge_into::<S, false>(frame, ports));
    }
}

#[inline(always)]
fn merge_into<S: Simd, const ONE_SCALE: bool>(frame: &Frame<S>, ports: &[Port]) {
    let (target, opposition) = (Target::<S, ONE_SCALE>::new(frame, ports), frame.bits(ports[TARGET_OPERANDS]));
    let pairs: &[Pair] = ports[TARGET_OPERANDS + 1..].as_chunks().0;
    let (runs, rest) = frame.runs::<4>();
    let mut shares_amounts = ONE_SCALE;
    for &[strength, amount] in pairs {
        shares_amounts = shares_amounts
            && frame.is_varying(strength)
            && frame.is_uniform(amount)
            && frame.column(amount).uniform()[0].abs() >= target.scale[2].uniform()[0];
    }
    if !shares_amounts {
        for at in frame.strips() {
            target.settle(at, Tally::new(frame, pairs, target.least(at), at), opposition);
        }
        return;
    }
    for run @ [a, b, c, d] in runs {
        for column in target.state {
            column.prefetch_ahead(a);
            column.prefetch_ahead(c);
        }
        let [first, second, third, fourth] = Tally::of_shared_amounts(frame, pairs, run);
        target.settle(a, first, opposition);
        target.settle(b, second, opposition);
        target.settle(c, third, opposition);
        target.settle(d, fourth, opposition);
    }
    for at in rest {
        target.settle(at, Tally::new(frame, pairs, target.least(at), at), opposition);
    }
}
