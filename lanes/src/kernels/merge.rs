//! Merging what fired into goals, and moving values toward those.

use arrayvec::ArrayVec;

use super::column::{At, Bits, Column};
use super::math::divide;
use super::pairs::{Interleaved, Pair, Pairs, Varied};
use super::tile::Tile;
use super::vector::{Float, Strip, Vector, is_avx512};
use crate::MOST_PAIRS;
use crate::plan::Operand;

/// Runs a long calculation on each part of some packs in turn, where there are too few registers for all at once.
macro_rules! each_part {
    ($at:ident, [$($pack:ident),+] => $body:expr) => {
        if const { is_avx512::<V::Simd>() } {
            $body
        } else {
            for (nth, $at) in $at.parts().enumerate() {
                $(let $pack = $pack.part(nth);)+
                $body
            }
        }
    };
}

/// What becomes of a net change and the total strength behind it.
trait Sink<F: Float>: Copy {
    /// Whether the net change may be NaN where there is no strength.
    const IGNORES_IDLE: bool;

    fn take<P: Vector<Float = F>>(self, at: At<P>, net: P, total: P);

    /// The same where no lane has any strength.
    fn rest<P: Vector<Float = F>>(self, at: At<P>);
}

/// They are stored.
impl<F: Float> Sink<F> for [Column<F>; 2] {
    const IGNORES_IDLE: bool = false;

    #[inline(always)]
    fn take<P: Vector<Float = F>>(self, at: At<P>, net: P, total: P) {
        self[0].store(at, net);
        self[1].store(at, total);
    }

    #[inline(always)]
    fn rest<P: Vector<Float = F>>(self, at: At<P>) {
        self.take(at, at.splat(0.0), at.splat(0.0));
    }
}

/// They make a goal. With `ONE_SCALE`, the value and the goal are plain columns and all else is the same in each lane.
#[derive(Clone, Copy)]
struct Aim<F, const ONE_SCALE: bool> {
    out: Column<F>,
    absorbed: Bits,
    turbulent: Bits,
    value: Column<F>,
    goal: Column<F>,
    /// The ends of the scale, the least step that is turbulent, and the least change that counts as absorbed.
    scale: [Column<F>; 4],
    lookahead: usize,
}

impl<F: Float, const ONE_SCALE: bool> Aim<F, ONE_SCALE> {
    #[inline(always)]
    fn new<V: Strip<Float = F>>(tile: &Tile<V>, operands: &[Operand]) -> Self {
        let (out, absorbed, turbulent) = (tile.column(operands[0]), tile.flag(operands[1]), tile.flag(operands[2]));
        let [value, goal, scale @ ..] = tile.columns::<6>(&operands[3..]);
        Self { out, absorbed, turbulent, value, goal, scale, lookahead: tile.lookahead() }
    }

    #[inline(always)]
    fn is_turbulent<P: Vector<Float = F>>(self, at: At<P>, value: P, goal: P) -> P::Mask {
        (goal - value).abs().at_least(self.of_scale(at, 2))
    }

    #[inline(always)]
    fn of_field<P: Vector<Float = F>>(self, at: At<P>, column: Column<F>) -> P {
        if ONE_SCALE { column.load_plain(at) } else { column.load(at) }
    }

    #[inline(always)]
    fn of_scale<P: Vector<Float = F>>(self, at: At<P>, nth: usize) -> P {
        if ONE_SCALE { at.broadcast(self.scale[nth].scalar) } else { self.scale[nth].load(at) }
    }
}

#[inline(always)]
fn has_one_scale(operands: &[Operand]) -> bool {
    operands[3].is_plain() && operands[4].is_plain() && operands[5..9].iter().all(|it| it.is_uniform())
}

impl<F: Float, const ONE_SCALE: bool> Sink<F> for Aim<F, ONE_SCALE> {
    const IGNORES_IDLE: bool = true;

    #[inline(always)]
    fn take<P: Vector<Float = F>>(self, at: At<P>, net: P, total: P) {
        if ONE_SCALE {
            self.goal.prefetch(at, self.lookahead);
            self.value.prefetch(at, if is_avx512::<P::Simd>() { 0 } else { self.lookahead });
        }
        let value = self.of_field(at, self.value);
        let wanted = value + net;
        let allowed = wanted.clamp(self.of_scale(at, 0), self.of_scale(at, 1));
        let goal = allowed.where_else(total.above_size(at.splat(0.0)), self.of_field(at, self.goal));
        self.absorbed.store(at, (wanted - allowed).abs().only(allowed.same(value)).at_least(self.of_scale(at, 3)));
        // With few registers, loading the value again is cheaper than keeping it.
        let value = if is_avx512::<P::Simd>() { value } else { self.of_field(at, self.value) };
        self.turbulent.store(at, self.is_turbulent(at, value, goal));
        self.out.store(at, goal);
    }

    #[inline(always)]
    fn rest<P: Vector<Float = F>>(self, at: At<P>) {
        let (value, goal) = (self.value.load(at), self.goal.load(at));
        self.absorbed.store(at, at.splat(0.0).is_positive());
        self.turbulent.store(at, self.is_turbulent(at, value, goal));
        // A line that stays clean need not be written back to memory.
        if self.out.first != self.goal.first {
            self.out.store(at, goal);
        }
    }
}

/// Without strength it is 0, unless the sink lets that guard be left out.
#[inline(always)]
fn mean<P: Vector, S: Sink<P::Float>>(at: At<P>, weighted: P, total: P, _: S) -> P {
    weighted / if S::IGNORES_IDLE { total } else { total.max_size(at.broadcast(P::Float::MIN_POSITIVE)) }
}

/// The mean amount, from the sums of strength times amount, and of the strengths that rise, that fall, and of all.
/// Where rises and falls are within a tenth of each other, they are opposed and it is halved.
#[inline(always)]
fn conclude<P: Vector>(at: At<P>, [weighted, up, down, total]: [P; 4], opposition: Bits, sink: impl Sink<P::Float>) {
    let mean = mean(at, weighted, total, sink);
    let too_weak = up.max_size(down) * at.splat(0.9) - at.splat(worldscript_stdlib::TOLERANCE);
    let opposed = up.min_size(down).above_size(too_weak.max_size(at.splat(0.0)));
    opposition.store(at, opposed);
    sink.take(at, (mean * at.splat(0.5)).where_else(opposed, mean), total);
}

#[inline(always)]
pub(super) fn net<V: Strip>(tile: &Tile<V>, operands: &[Operand]) {
    let (outs, rest) = operands.split_at(2);
    if are_shared(tile, rest[1], rest[2..].as_chunks().0) {
        outlined!(tile, tally_shared(tile, rest, tile.columns::<2>(outs)));
    } else {
        outlined!(tile, tally::<_, Varied<_>, false>(tile, rest, tile.columns::<2>(outs)));
    }
}

#[inline(always)]
pub(super) fn merge<V: Strip>(tile: &Tile<V>, operands: &[Operand]) {
    let (rest, least, pairs) = (&operands[9..], operands[10], operands[11..].as_chunks().0);
    if V::IS_SHORT || !has_one_scale(operands) {
        outlined!(tile, tally::<_, Varied<_>, false>(tile, rest, Aim::<_, false>::new(tile, operands)));
    } else if !Interleaved::<V::Float>::fits(pairs) {
        if are_shared(tile, least, pairs) {
            outlined!(tile, tally_shared(tile, rest, Aim::<_, true>::new(tile, operands)));
        } else {
            outlined!(tile, tally::<_, Varied<_>, false>(tile, rest, Aim::<_, true>::new(tile, operands)));
        }
    } else if least.is_uniform() && tile.column(least).scalar.into() == 0.0 {
        outlined!(tile, tally::<_, Interleaved<_>, true>(tile, rest, Aim::<_, true>::new(tile, operands)));
    } else {
        outlined!(tile, tally::<_, Interleaved<_>, false>(tile, rest, Aim::<_, true>::new(tile, operands)));
    }
}

#[inline(always)]
pub(super) fn aim<V: Strip>(tile: &Tile<V>, operands: &[Operand]) {
    let (aim, [net, total]) = (Aim::<_, false>::new(tile, operands), tile.columns(&operands[9..]));
    for at in tile.strips() {
        aim.take(at, net.load(at), total.load(at));
    }
}

/// Whether each amount is one number with a sign, and so picks its side once for all lanes.
#[inline(always)]
fn are_shared<V: Strip>(tile: &Tile<V>, least: Operand, pairs: &[Pair]) -> bool {
    let size = |operand| tile.column(operand).scalar.into().abs();
    let is_shared = |&[strength, amount]: &Pair| {
        strength.is_plain() && amount.is_uniform() && size(amount) >= size(least) || tile.is_all_zeros(strength)
    };
    !V::IS_SHORT && least.is_uniform() && pairs.iter().all(is_shared)
}

/// The operands of this and the next are `opposed flag, least, (strength, amount)+`. Where `ALL_SIGNED`, `least` is 0.
#[inline(always)]
fn tally<'a, V: Strip, P: Pairs<'a, V>, const ALL_SIGNED: bool>(
    tile: &'a Tile<V>,
    operands: &'a [Operand],
    sink: impl Sink<V::Float>,
) {
    let (opposition, least) = (tile.flag(operands[0]), tile.column(operands[1]));
    let pairs = P::new(tile, operands[2..].as_chunks().0);
    each_pack!(tile, 2, |at| {
        if pairs.are_idle(at) {
            opposition.store(at, at.splat(0.0).is_positive());
            sink.rest(at);
            continue;
        }
        let ([mut weighted, mut up, mut down, mut still], least) = ([at.splat(0.0); 4], least.stream(at));
        pairs.each(
            at,
            #[inline(always)]
            |strength, amount| {
                weighted = weighted + strength * amount;
                if ALL_SIGNED {
                    let rises = amount.above_size(at.splat(0.0));
                    (up, down) = (up + strength.only(rises), down + strength.only(!rises));
                } else {
                    let (rises, falls) = (amount.at_least(least), (-least).at_least(amount));
                    up = (up + strength).where_else(rises, up);
                    down = (down + strength).where_else(falls, down);
                    still = still.where_else(rises | falls, still + strength);
                }
            },
        );
        conclude(at, [weighted, up, down, if ALL_SIGNED { up + down } else { up + down + still }], opposition, sink);
    });
}

#[inline(always)]
fn tally_shared<V: Strip>(tile: &Tile<V>, operands: &[Operand], sink: impl Sink<V::Float>) {
    let (opposition, mut pairs) = (tile.flag(operands[0]), ArrayVec::<_, MOST_PAIRS>::new());
    let (mut rises, mut falls) = (ArrayVec::<_, MOST_PAIRS>::new(), ArrayVec::<_, MOST_PAIRS>::new());
    // Many a rule fires for none of a tile's instances.
    for &[strength, amount] in operands[2..].as_chunks().0.iter().filter(|pair: &&Pair| !tile.is_all_zeros(pair[0])) {
        let (strength, amount) = (tile.column(strength), tile.column(amount).scalar);
        pairs.push((strength, amount));
        if amount.into() < 0.0 { falls.push(strength) } else { rises.push(strength) }
    }
    // Rules that all push one way cannot oppose each other.
    if rises.is_empty() || falls.is_empty() {
        tile.lower(opposition);
        each_pack!(tile, 4, |at| {
            let (weighted, total) = (weighted(at, &pairs), total(at, if rises.is_empty() { &falls } else { &rises }));
            let mean = mean(at, weighted, total, sink);
            each_part!(at, [mean, total] => sink.take(at, mean, total));
        });
        return;
    }
    each_pack!(tile, 4, |at| {
        let (up, down, weighted) = (total(at, &rises), total(at, &falls), weighted(at, &pairs));
        each_part!(at, [weighted, up, down] => conclude(at, [weighted, up, down, up + down], opposition, sink));
    });
}

#[inline(always)]
fn weighted<P: Vector>(at: At<P>, pairs: &[(Column<P::Float>, P::Float)]) -> P {
    let Some((&(first, amount), rest)) = pairs.split_first() else { return at.splat(0.0) };
    let mut weighted = first.load_plain(at) * at.broadcast(amount);
    for &(strength, amount) in rest {
        weighted = weighted + strength.load_plain(at) * at.broadcast(amount);
    }
    weighted
}

#[inline(always)]
fn total<P: Vector>(at: At<P>, strengths: &[Column<P::Float>]) -> P {
    let Some((first, rest)) = strengths.split_first() else { return at.splat(0.0) };
    let mut total = first.load_plain(at);
    for strength in rest {
        total = total + strength.load_plain(at);
    }
    total
}

#[inline(always)]
pub(super) fn pool<V: Strip>(tile: &Tile<V>, operands: &[Operand]) {
    let ([outs @ .., least], all) = (tile.columns::<7>(operands), operands[7..].as_chunks().0);
    let pairs = ArrayVec::<Pair, MOST_PAIRS>::from_iter(all.iter().copied().filter(|it| !tile.is_all_zeros(it[0])));
    if are_shared(tile, operands[6], all) {
        return pool_shared(tile, operands, &pairs);
    }
    for at in tile.strips() {
        let least = least.load(at);
        let mut sums = [[at.splat(0.0); 2]; 3];
        for &[strength, amount] in &pairs {
            let (strength, amount) = (tile.source(strength).load(at), tile.column(amount).load(at));
            let (up, down) = (amount.at_least(least), (-least).at_least(amount));
            for ([total, weighted], side) in sums.iter_mut().zip([up, down, !(up | down)]) {
                (*total, *weighted) = (*total + strength.only(side), *weighted + (strength * amount).only(side));
            }
        }
        for (side, [total, weighted]) in sums.into_iter().enumerate() {
            outs[2 * side].store(at, total);
            outs[2 * side + 1].store(at, divide(weighted, total));
        }
    }
}

#[inline(always)]
fn pool_shared<V: Strip>(tile: &Tile<V>, operands: &[Operand], pairs: &[Pair]) {
    for (outs, sign) in operands[..6].as_chunks::<2>().0.iter().zip([1.0, -1.0, 0.0]) {
        let all = pairs.iter().map(|&[strength, amount]| (tile.column(strength), tile.column(amount).scalar));
        let own = ArrayVec::<_, MOST_PAIRS>::from_iter(all.filter(|&(_, amount)| sign * amount.into() > 0.0));
        let (strengths, [sum, mean]) =
            (ArrayVec::<_, MOST_PAIRS>::from_iter(own.iter().map(|pair| pair.0)), tile.columns::<2>(outs));
        for at in tile.strips() {
            let total = total(at, &strengths);
            sum.store(at, total);
            mean.store(at, if own.is_empty() { total } else { divide(weighted(at, &own), total) });
        }
        outs.iter().for_each(|&out| tile.set_all_zeros(out, own.is_empty()));
    }
}

#[inline(always)]
pub(super) fn step<V: Strip>(tile: &Tile<V>, operands: &[Operand]) {
    let ([out, value, goal, reach], is_gathered_from) = (tile.columns(operands), tile.population.is_none());
    // A population's field needs no test of its operands in the loop.
    if !is_gathered_from && operands[1].is_plain() && operands[2].is_plain() && operands[3].is_uniform() {
        each_pack!(tile, 4, |at| {
            let (value, reach) = (value.load_plain(at), at.broadcast(reach.scalar));
            out.store(at, goal.load_plain(at).clamp(value - reach, value + reach));
        });
        return;
    }
    each_pack!(tile, 4, |at| {
        let (value, goal, reach) = (value.load(at), goal.load(at), reach.load(at));
        if is_gathered_from {
            out.prefetch_for_write(at);
        }
        out.store(at, goal.clamp(value - reach, value + reach));
    });
}
