//! Matching conditions, where most of a Tick is spent.

use std::ops::{Mul, Sub};

use arrayvec::ArrayVec;

use super::column::{At, Bits, Column, Source};
use super::joins::Joins;
use super::tile::Tile;
use super::vector::{Float, Strip, Vector, is_avx512};
use crate::opcode::MOST_RAMPS;
use crate::plan::{Operand, Space};

/// The operands of one ramp.
trait Ramp<F: Float> {
    /// The one at a position among those whose numbers are one stream, with its `x` already found.
    fn new<V: Strip<Float = F>>(tile: &Tile<V>, ramps: &[[Operand; 4]], position: usize, x: Source<F>) -> Self;

    /// The height of its line, and its top.
    fn load<P: Vector<Float = F>>(&self, at: At<P>) -> [P; 2];

    #[inline(always)]
    fn height<P: Vector<Float = F>>(&self, at: At<P>) -> P {
        let [line, top] = self.load(at);
        line.max_size(at.splat(0.0)).min_size(top)
    }
}

#[inline(always)]
pub(super) fn line<P: Sub<Output = P> + Mul<Output = P>>(x: P, foot: P, slope: P) -> P {
    (foot - x) * slope
}

/// One rule for many instances.
#[derive(Clone, Copy)]
struct Shared<F>(Column<F>, [F; 3]);

/// Many rules that differ only in their feet and in whether they rise or fall, as most do.
struct Even<F> {
    x: Source<F>,
    foot: Column<F>,
    signs: Bits,
    steepness: F,
    top: F,
}

/// Any rules.
struct Varied<F> {
    x: Source<F>,
    foot: Column<F>,
    slope: Column<F>,
    top: Column<F>,
    signs: Option<Bits>,
    /// Whether `x` has the foot and slope [applied](Operand::APPLIED) already.
    is_line: bool,
}

/// Replicas that [hold lines](crate::crossings::Target), under one top.
struct Line<F>(Source<F>, F);

impl<F: Float> Ramp<F> for Line<F> {
    #[inline(always)]
    fn new<V: Strip<Float = F>>(tile: &Tile<V>, ramps: &[[Operand; 4]], position: usize, x: Source<F>) -> Self {
        Self(x, tile.column(ramps[position][3]).scalar)
    }

    #[inline(always)]
    fn load<P: Vector<Float = F>>(&self, at: At<P>) -> [P; 2] {
        [self.0.load(at), at.broadcast(self.1)]
    }
}

#[inline(always)]
fn signed<P: Vector>(at: At<P>, magnitude: P::Float, signs: Bits) -> P {
    (-at.broadcast(magnitude)).where_else(signs.load(at), at.broadcast(magnitude))
}

impl<F: Float> Shared<F> {
    #[inline(always)]
    fn of<V: Strip<Float = F>>(tile: &Tile<V>, operands: &[Operand; 4]) -> Self {
        let [x, foot, slope, top] = tile.columns(operands);
        Self(x, [foot.scalar, slope.scalar, top.scalar])
    }

    /// Its height, but not yet raised to 0.
    #[inline(always)]
    fn capped<P: Vector<Float = F>>(&self, at: At<P>) -> P {
        let [line, top] = self.load(at);
        line.min_size(top)
    }
}

impl<F: Float> Ramp<F> for Shared<F> {
    #[inline(always)]
    fn new<V: Strip<Float = F>>(tile: &Tile<V>, ramps: &[[Operand; 4]], position: usize, _: Source<F>) -> Self {
        Self::of(tile, &ramps[position])
    }

    #[inline(always)]
    fn load<P: Vector<Float = F>>(&self, at: At<P>) -> [P; 2] {
        let Self(x, [foot, slope, top]) = *self;
        [line(x.load_plain(at), at.broadcast(foot), at.broadcast(slope)), at.broadcast(top)]
    }
}

impl<F: Float> Ramp<F> for Even<F> {
    #[inline(always)]
    fn new<V: Strip<Float = F>>(tile: &Tile<V>, ramps: &[[Operand; 4]], position: usize, x: Source<F>) -> Self {
        let ([_, _, slope, top], foot) = (ramps[position], tile.column_among(ramps[0][1], position, ramps.len()));
        Self { x, foot, signs: tile.signs(slope), steepness: tile.column(slope).scalar, top: tile.column(top).scalar }
    }

    #[inline(always)]
    fn load<P: Vector<Float = F>>(&self, at: At<P>) -> [P; 2] {
        [line(self.x.load(at), self.foot.stream(at), signed(at, self.steepness, self.signs)), at.broadcast(self.top)]
    }
}

impl<F: Float> Ramp<F> for Varied<F> {
    #[inline(always)]
    fn new<V: Strip<Float = F>>(tile: &Tile<V>, ramps: &[[Operand; 4]], position: usize, x: Source<F>) -> Self {
        let [_, foot, slope, top] = ramps[position];
        let signs = if slope.space == Space::Signed { Some(tile.signs(slope)) } else { None };
        Self {
            x,
            foot: tile.column(foot),
            slope: tile.column(slope),
            top: tile.column(top),
            signs,
            is_line: !V::IS_SHORT && foot == Operand::APPLIED,
        }
    }

    #[inline(always)]
    fn load<P: Vector<Float = F>>(&self, at: At<P>) -> [P; 2] {
        if self.is_line {
            return [self.x.load(at), self.top.stream(at)];
        }
        let slope = match self.signs {
            Some(signs) => signed(at, self.slope.scalar, signs),
            None => self.slope.stream(at),
        };
        [line(self.x.load(at), self.foot.stream(at), slope), self.top.stream(at)]
    }
}

#[derive(Clone, Copy)]
struct Output<F> {
    column: Column<F>,
    /// Its flag and threshold.
    gate: Option<(Bits, Column<F>)>,
    changes: Option<Bits>,
}

impl<F: Float> Output<F> {
    #[inline(always)]
    fn store<P: Vector<Float = F>>(self, at: At<P>, mut result: P) {
        if let Some((flag, threshold)) = self.gate {
            let holds = result.at_least(threshold.stream(at));
            flag.store(at, holds);
            result = result.only(holds);
        }
        if let Some(changes) = self.changes {
            changes.store(at, !result.same(self.column.load_plain(at)));
        }
        self.column.store(at, result);
    }
}

#[inline(always)]
pub(super) fn ramps<V: Strip>(tile: &Tile<V>, operands: &[Operand], is_gate: bool) {
    let (head, ramps) = operands.split_at(if is_gate { 4 } else { 2 });
    let (ramps, joins) = (ramps.as_chunks::<4>().0, head[head.len() - 1]);
    let gate = if is_gate { Some((tile.flag(head[1]), tile.column(head[2]))) } else { None };
    let output = Output { column: tile.column(head[0]), gate, changes: tile.changes(head[0]) };
    if V::IS_SHORT {
        for at in tile.strips() {
            let (mut so_far, mut joins) = (at.splat(0.0), Joins::new(tile, joins).load(at));
            for (position, ramp) in ramps.iter().enumerate() {
                let height = Varied::new(tile, ramps, position, tile.source(ramp[0])).height(at);
                so_far = if position == 0 { height } else { joins.join(so_far, height) };
            }
            output.store(at, so_far);
        }
        return;
    }
    let is_short_sum = joins == Operand::new(Space::Immediate, 0) && ramps.len() <= 4;
    let is_own = |x: Operand| x.is_plain() && x.space != Space::Replicas;
    if ramps.iter().all(|[x, numbers @ ..]| is_own(*x) && numbers.iter().all(|number| number.is_uniform())) {
        let short_gate =
            gate.filter(|(_, threshold)| is_short_sum && threshold.stride == 0 && output.changes.is_none());
        let needs_both = |threshold: Column<V::Float>| {
            ramps.iter().all(|ramp| tile.column(ramp[3]).scalar.into() < threshold.scalar.into())
        };
        match (short_gate, ramps.len()) {
            (Some(gate), 2) if needs_both(gate.1) => {
                outlined!(tile, shared_gate::<V, 2, true>(tile, ramps, output.column, gate))
            }
            (Some(gate), 1) => outlined!(tile, shared_gate::<V, 1, false>(tile, ramps, output.column, gate)),
            (Some(gate), 2) => outlined!(tile, shared_gate::<V, 2, false>(tile, ramps, output.column, gate)),
            (Some(gate), 3) => outlined!(tile, shared_gate::<V, 3, false>(tile, ramps, output.column, gate)),
            (Some(gate), _) => outlined!(tile, shared_gate::<V, 4, false>(tile, ramps, output.column, gate)),
            (None, _) => outlined!(tile, any::<V, Shared<_>>(tile, ramps, joins, output)),
        }
        return tile.set_all_zeros(head[0], gate.is_some_and(|(flag, _)| tile.none_raised(flag)));
    }
    let own = usize::from(is_own(ramps[0][0]));
    let space = ramps[ramps.len() - 1][0].space;
    let is_listed = matches!(space, Space::Gathered | Space::Replicas) || own == ramps.len();
    if !is_short_sum || !is_listed || !Operand::are_interleaved(space, ramps[own..].iter().map(|ramp| ramp[0])) {
        return outlined!(tile, any::<V, Varied<_>>(tile, ramps, joins, output));
    }
    let are_even = |ramps: &[[Operand; 4]]| {
        ramps.iter().all(|[.., slope, top]| slope.space == Space::Signed && top.is_uniform())
            && Operand::are_interleaved(Space::Constants, ramps.iter().map(|ramp| ramp[1]))
    };
    let are_lines = |ramps: &[[Operand; 4]]| ramps.iter().all(|it| it[1] == Operand::APPLIED && it[3].is_uniform());
    match (space == Space::Replicas, are_even(&ramps[..own])) {
        (true, true) if are_lines(&ramps[own..]) => by_length::<V, Even<_>, Line<_>, false>(tile, ramps, own, output),
        (true, _) => by_length::<V, Varied<_>, Varied<_>, false>(tile, ramps, own, output),
        (false, true) if are_even(&ramps[own..]) => by_length::<V, Even<_>, Even<_>, true>(tile, ramps, own, output),
        (false, _) => by_length::<V, Varied<_>, Varied<_>, true>(tile, ramps, own, output),
    }
}

#[inline(always)]
fn by_length<V: Strip, Own: Ramp<V::Float>, R: Ramp<V::Float>, const GATHERS: bool>(
    tile: &Tile<V>,
    ramps: &[[Operand; 4]],
    own: usize,
    to: Output<V::Float>,
) {
    match (own, ramps.len()) {
        (0, 1) => outlined!(tile, sum::<V, R, R, GATHERS, 0, 1>(tile, ramps, to)),
        (0, 2) => outlined!(tile, sum::<V, R, R, GATHERS, 0, 2>(tile, ramps, to)),
        (0, 3) => outlined!(tile, sum::<V, R, R, GATHERS, 0, 3>(tile, ramps, to)),
        (0, _) => outlined!(tile, sum::<V, R, R, GATHERS, 0, 4>(tile, ramps, to)),
        (_, 1) => outlined!(tile, sum::<V, Own, Own, false, 1, 1>(tile, ramps, to)),
        (_, 2) => outlined!(tile, sum::<V, Own, R, GATHERS, 1, 2>(tile, ramps, to)),
        (_, 3) => outlined!(tile, sum::<V, Own, R, GATHERS, 1, 3>(tile, ramps, to)),
        (_, _) => outlined!(tile, sum::<V, Own, R, GATHERS, 1, 4>(tile, ramps, to)),
    }
}

/// Rules as they are usually written: a sum of `L` comparisons, of which the first `OWN` read plain columns and the rest
/// lists or their replicas. The fewer instructions lie between gathers, the more of them wait for memory at once.
#[inline(always)]
fn sum<V: Strip, First: Ramp<V::Float>, R: Ramp<V::Float>, const GATHERS: bool, const OWN: usize, const L: usize>(
    tile: &Tile<V>,
    ramps: &[[Operand; 4]],
    output: Output<V::Float>,
) {
    let ramps = &ramps[..L];
    // Written out, because the optimiser will not unroll a loop over gathers.
    let (a, b) = (nth::<V, First, GATHERS, OWN>(tile, ramps, 0), nth::<V, R, GATHERS, OWN>(tile, ramps, 1 % L));
    let (c, d) = (nth::<V, R, GATHERS, OWN>(tile, ramps, 2 % L), nth::<V, R, GATHERS, OWN>(tile, ramps, 3 % L));
    for at in tile.strips() {
        output.column.prefetch_for_write(at);
        let sum = a.height(at);
        let sum = if L > 1 { sum + b.height(at) } else { sum };
        let sum = if L > 2 { sum + c.height(at) } else { sum };
        output.store(at, if L > 3 { sum + d.height(at) } else { sum });
    }
}

/// The same for one rule of many instances, whose numbers all stay in registers. Where it `NEEDS_ALL` its ramps, a line
/// below 0 closes the gate as well as a height of 0 would.
#[inline(always)]
fn shared_gate<V: Strip, const L: usize, const NEEDS_ALL: bool>(
    tile: &Tile<V>,
    operands: &[[Operand; 4]],
    out: Column<V::Float>,
    (flag, threshold): (Bits, Column<V::Float>),
) {
    let mut ramps = [Shared::of(tile, &operands[0]); L];
    for (ramp, operands) in ramps.iter_mut().zip(&operands[..L]) {
        *ramp = Shared::of(tile, operands);
    }
    // Merges ask for the next goals. Where memory is the bound, asking for the values here keeps it busy throughout.
    let lookahead = if is_avx512::<V::Simd>() { tile.lookahead() } else { 0 };
    each_pack!(tile, 4, |at| {
        ramps[0].0.prefetch(at, lookahead);
        let mut sum = if NEEDS_ALL { ramps[0].capped(at) } else { ramps[0].height(at) };
        for ramp in &ramps[1..] {
            sum = sum + if NEEDS_ALL { ramp.capped(at) } else { ramp.height(at) };
        }
        let holds = sum.at_least(at.broadcast(threshold.scalar));
        flag.store(at, holds);
        out.store(at, sum.only(holds));
    });
}

#[inline(always)]
fn nth<V: Strip, R: Ramp<V::Float>, const GATHERS: bool, const OWN: usize>(
    tile: &Tile<V>,
    ramps: &[[Operand; 4]],
    position: usize,
) -> R {
    let (own, others) = ramps.split_at(OWN);
    match position.checked_sub(OWN) {
        Some(nth) if GATHERS => {
            R::new(tile, others, nth, Source::Listed(tile.listed_among(others[0][0], nth, others.len())))
        }
        Some(nth) => R::new(tile, others, nth, Source::Column(tile.column_among(others[0][0], nth, others.len()))),
        None => R::new(tile, own, position, Source::Column(tile.column_among(own[position][0], 0, 1))),
    }
}

#[inline(always)]
fn any<V: Strip, R: Ramp<V::Float>>(
    tile: &Tile<V>,
    operands: &[[Operand; 4]],
    joins: Operand,
    output: Output<V::Float>,
) {
    let mut ramps = ArrayVec::<_, MOST_RAMPS>::new();
    for (position, ramp) in operands.iter().enumerate() {
        ramps.push(R::new(tile, operands, position, tile.source(ramp[0])));
    }
    let joins = Joins::new(tile, joins);
    each_pack!(tile, 4, |at| {
        output.column.prefetch_for_write(at);
        let (mut so_far, mut joins) = (ramps[0].height(at), joins.load(at));
        for ramp in &ramps[1..] {
            so_far = joins.join(so_far, ramp.height(at));
        }
        output.store(at, so_far);
    });
}
