//! Matching conditions, where most of a Tick is spent.

use arrayvec::ArrayVec;
use fearless_simd::prelude::*;

use super::frame::Frame;
use super::operand::{Bits, Column, Run, Source};
use super::pack::{Pack, Vector};
use crate::isa::{Join, MOST_RAMPS};
use crate::plan::{Port, Space};

/// The operands of one ramp.
trait Ramp<S: Simd> {
    /// The one at a position among an instruction's, with its `x` already found.
    fn new(frame: &Frame<S>, ramps: &[[Port; 4]], position: usize, x: Source<S>) -> Self;
    /// `x`, the foot, the slope and the top.
    fn load<const N: usize>(&self, simd: S, at: Run<N>) -> [Pack<S, N>; 4];
}

/// One rule for many instances.
struct Shared<S: Simd>([Column<S>; 4]);

/// Many rules that differ only in their feet and in whether they rise or fall, as most do.
struct Even<S: Simd> {
    x: Source<S>,
    foot: Column<S>,
    signs: Bits,
    steepness: Vector<S>,
    top: Vector<S>,
}

/// Any rules.
struct Varied<S: Simd> {
    x: Source<S>,
    numbers: [Column<S>; 3],
    signs: Option<Bits>,
}

impl<S: Simd> Ramp<S> for Shared<S> {
    #[inline(always)]
    fn new(frame: &Frame<S>, ramps: &[[Port; 4]], position: usize, _: Source<S>) -> Self {
        Self(frame.columns(&ramps[position]))
    }

    #[inline(always)]
    fn load<const N: usize>(&self, _: S, at: Run<N>) -> [Pack<S, N>; 4] {
        let [x, foot, slope, top] = self.0;
        [x.pack_plain(at), Pack::repeat(foot.uniform()), Pack::repeat(slope.uniform()), Pack::repeat(top.uniform())]
    }
}

impl<S: Simd> Ramp<S> for Even<S> {
    #[inline(always)]
    fn new(frame: &Frame<S>, ramps: &[[Port; 4]], position: usize, x: Source<S>) -> Self {
        let ([_, _, slope, top], foot) = (ramps[position], frame.column_among(ramps[0][1], position, ramps.len()));
        let (steepness, top) = (frame.column(slope).uniform(), frame.column(top).uniform());
        Self { x, foot, signs: frame.signs(slope), steepness, top }
    }

    #[inline(always)]
    fn load<const N: usize>(&self, simd: S, at: Run<N>) -> [Pack<S, N>; 4] {
        let slope = Pack::repeat(self.steepness).negated(self.signs.masks(simd, at));
        [self.x.pack(at), self.foot.stream(at), slope, Pack::repeat(self.top)]
    }
}

impl<S: Simd> Ramp<S> for Varied<S> {
    #[inline(always)]
    fn new(frame: &Frame<S>, ramps: &[[Port; 4]], position: usize, x: Source<S>) -> Self {
        let ports = ramps[position];
        let signs = if ports[2].space == Space::Signed { Some(frame.signs(ports[2])) } else { None };
        Self { x, numbers: frame.columns(&ports[1..]), signs }
    }

    #[inline(always)]
    fn load<const N: usize>(&self, simd: S, at: Run<N>) -> [Pack<S, N>; 4] {
        let [foot, slope, top] = &self.numbers;
        let slope = match self.signs {
            Some(signs) => Pack::repeat(slope.uniform()).negated(signs.masks(simd, at)),
            None => slope.stream(at),
        };
        [self.x.pack(at), foot.stream(at), slope, top.stream(at)]
    }
}

#[inline(always)]
pub(super) fn ramps<S: Simd, const NARROW: bool>(frame: &Frame<S>, ports: &[Port], is_gate: bool) {
    let (head, ramps) = ports.split_at(if is_gate { 4 } else { 2 });
    let (ramps, joins) = (ramps.as_chunks::<4>().0, head[head.len() - 1].offset);
    let gate = if is_gate { Some((frame.bits(head[1]), frame.column(head[2]))) } else { None };
    let outlet = Outlet(frame.column(head[0]), gate);
    if NARROW {
        for at in frame.strips() {
            let mut so_far = frame.pack(at, 0.0);
            for (position, ramp) in ramps.iter().enumerate() {
                let ramp = Varied::new(frame, ramps, position, frame.source(ramp[0]));
                so_far = join(Join::of(joins, position), so_far, climb(ramp.load(frame.simd, at)));
            }
            outlet.store(at, so_far);
        }
        return;
    }
    let is_shared = |[x, numbers @ ..]: &[Port; 4]| x.is_plain() && numbers.iter().all(|port| port.is_uniform());
    if joins == 0 && ramps.iter().all(is_shared) {
        apart!(frame.simd, any::<S, Shared<S>, 6>(frame, ramps, 0, outlet));
        return frame.set_all_zeros(head[0], gate.is_some_and(|(flag, _)| frame.none_raised(flag)));
    }
    let own = usize::from(ramps[0][0].is_plain());
    if joins != 0 || ramps.len() > 4 || !Port::are_woven(Space::Gathered, ramps[own..].iter().map(|ramp| ramp[0])) {
        return apart!(frame.simd, any::<S, Varied<S>, 2>(frame, ramps, joins, outlet));
    }
    let is_even = ramps.iter().all(|[_, _, slope, top]| slope.space == Space::Signed && top.is_uniform())
        && Port::are_woven(Space::Constants, ramps.iter().map(|ramp| ramp[1]));
    match (is_even, own) {
        (true, 0) => by_length::<S, Even<S>, 0>(frame, ramps, outlet),
        (true, _) => by_length::<S, Even<S>, 1>(frame, ramps, outlet),
        (false, 0) => by_length::<S, Varied<S>, 0>(frame, ramps, outlet),
        (false, _) => by_length::<S, Varied<S>, 1>(frame, ramps, outlet),
    }
}

#[inline(always)]
fn by_length<S: Simd, R: Ramp<S>, const OWN: usize>(frame: &Frame<S>, ramps: &[[Port; 4]], outlet: Outlet<S>) {
    match ramps.len() {
        1 => apart!(frame.simd, usual::<S, R, OWN, 1>(frame, ramps, outlet)),
        2 => apart!(frame.simd, usual::<S, R, OWN, 2>(frame, ramps, outlet)),
        3 => apart!(frame.simd, usual::<S, R, OWN, 3>(frame, ramps, outlet)),
        _ => apart!(frame.simd, usual::<S, R, OWN, 4>(frame, ramps, outlet)),
    }
}

/// Rules as they are usually written: a sum of `L` comparisons, of which the first `OWN` need no gather. The fewer
/// instructions lie between gathers, the more of them wait for memory at once.
#[inline(always)]
fn usual<S: Simd, R: Ramp<S>, const OWN: usize, const L: usize>(
    frame: &Frame<S>,
    ramps: &[[Port; 4]],
    outlet: Outlet<S>,
) {
    let (simd, ramps) = (frame.simd, &ramps[..L]);
    // Written out, because the optimiser will not unroll a loop over gathers.
    let (a, b) = (nth::<S, R, OWN>(frame, ramps, 0), nth::<S, R, OWN>(frame, ramps, 1 % L));
    let (c, d) = (nth::<S, R, OWN>(frame, ramps, 2 % L), nth::<S, R, OWN>(frame, ramps, 3 % L));
    for at in frame.strips() {
        outlet.0.claim_ahead(at);
        let sum = climb(a.load(simd, at));
        let sum = if L > 1 { sum + climb(b.load(simd, at)) } else { sum };
        let sum = if L > 2 { sum + climb(c.load(simd, at)) } else { sum };
        outlet.store(at, if L > 3 { sum + climb(d.load(simd, at)) } else { sum });
    }
}

#[inline(always)]
fn nth<S: Simd, R: Ramp<S>, const OWN: usize>(frame: &Frame<S>, ramps: &[[Port; 4]], position: usize) -> R {
    let x = match position.checked_sub(OWN) {
        Some(position) => Source::Listed(frame.listed_among(ramps[OWN][0], position, ramps.len() - OWN)),
        None => Source::Column(frame.column_among(ramps[0][0], 0, 1)),
    };
    R::new(frame, ramps, position, x)
}

#[inline(always)]
fn any<S: Simd, R: Ramp<S>, const N: usize>(frame: &Frame<S>, ports: &[[Port; 4]], joins: u32, outlet: Outlet<S>) {
    let mut ramps = ArrayVec::<_, MOST_RAMPS>::new();
    for (position, ramp) in ports.iter().enumerate() {
        ramps.push(R::new(frame, ports, position, frame.source(ramp[0])));
    }
    each_run!(frame, N, |at| { outlet.store(at, all_ramps(frame.simd, &ramps, joins, at)) });
}

#[inline(always)]
fn all_ramps<S: Simd, R: Ramp<S>, const N: usize>(simd: S, ramps: &[R], joins: u32, at: Run<N>) -> Pack<S, N> {
    let mut so_far = climb(ramps[0].load(simd, at));
    for (position, ramp) in ramps[1..].iter().enumerate() {
        so_far = join(Join::of(joins, position + 1), so_far, climb(ramp.load(simd, at)));
    }
    so_far
}

#[inline(always)]
fn climb<S: Simd, const N: usize>([x, foot, slope, top]: [Pack<S, N>; 4]) -> Pack<S, N> {
    ((foot - x) * slope).max_size(Pack::splat(x.0[0].token(), 0.0)).min_size(top)
}

#[inline(always)]
fn join<S: Simd, const N: usize>(join: Join, so_far: Pack<S, N>, next: Pack<S, N>) -> Pack<S, N> {
    match join {
        Join::Sum => so_far + next,
        Join::Max => so_far.max_size(next),
        Join::Min => so_far.min_size(next),
    }
}

/// Where a result goes, and for a gate its flag and threshold.
#[derive(Clone, Copy)]
struct Outlet<S>(Column<S>, Option<(Bits, Column<S>)>);

impl<S: Simd> Outlet<S> {
    #[inline(always)]
    fn store<const N: usize>(self, at: Run<N>, mut result: Pack<S, N>) {
        if let Some((flag, threshold)) = self.1 {
            let holds = result.at_least(threshold.stream(at));
            flag.store_masks(at, holds);
            result = holds.keep(result);
        }
        self.0.store_pack(at, result);
    }
}
