//! The life of a deviation's record. Each instruction stands for a dozen small ones.

use fearless_simd::{Fallback, f32x8, f64x8};
use worldscript_stdlib::{Precision, Status};

use super::tile::Tile;
use super::vector::{Float, Strip, Vector};
use crate::plan::Operand;

/// Under these intensities a deviation has converged, and is eliminated.
const CONVERGED: f64 = 0.1;
const ELIMINATED: f64 = 0.05;

/// One Tick of a record, whose rule has fired with this strength or else 0: its new intensity and status.
///
/// A status is 0 with no record, and otherwise [`Status::number`].
#[inline(always)]
fn faded<V: Vector>(strength: V, intensity: V) -> [V; 2] {
    let halved = intensity * intensity.splat(0.5);
    let (is_recorded, lasts) = (strength.is_positive(), halved.at_least(halved.splat(ELIMINATED)));
    let status = halved.splat(Status::Eliminated.number()).only(intensity.is_positive());
    let status = halved.splat(Status::Converged.number()).where_else(lasts, status);
    let status = halved.splat(Status::Converging.number()).where_else(halved.at_least(halved.splat(CONVERGED)), status);
    let status = halved.splat(Status::Observed.number()).where_else(is_recorded, status);
    [strength.where_else(is_recorded, halved.only(lasts)), status]
}

/// What [`Opcode::Fade`](crate::Opcode::Fade) does in each lane, for a record that is kept outside the machine.
pub fn fade(precision: Precision, strength: f64, intensity: f64) -> (f64, Option<Status>) {
    fn in_one_lane<V: Vector<Simd = Fallback>>(inputs: [f64; 2]) -> [f64; 2] {
        let [strength, intensity] = inputs.map(|number| V::broadcast(Fallback::new(), V::Float::nearest(number)));
        faded(strength, intensity).map(|result| result.lane(0).into())
    }
    let [intensity, status] = match precision {
        Precision::Single => in_one_lane::<f32x8<_>>([strength, intensity]),
        Precision::Double => in_one_lane::<f64x8<_>>([strength, intensity]),
    };
    (intensity, Status::from_number(status))
}

#[inline(always)]
pub(super) fn fade_all<V: Strip>(tile: &Tile<V>, operands: &[Operand]) {
    let [intensity_out, status_out] = tile.columns(operands);
    let [active, opened, changed] = [tile.flag(operands[2]), tile.flag(operands[3]), tile.flag(operands[4])];
    let [strength, intensity, status] = tile.columns(&operands[5..]);
    for at in tile.strips() {
        let (strength, intensity, status) = (strength.load(at), intensity.load(at), status.load(at));
        let [next_intensity, next_status] = faded(strength, intensity);
        intensity_out.store(at, next_intensity);
        status_out.store(at, next_status);
        active.store(at, next_intensity.is_positive());
        opened.store(at, strength.is_positive() & !intensity.is_positive());
        changed.store(at, !next_status.same(status) & next_status.is_positive());
    }
}

#[inline(always)]
pub(super) fn best<V: Strip>(tile: &Tile<V>, operands: &[Operand]) {
    let (outs, claims) = (tile.columns::<3>(operands), operands[3..].as_chunks().0);
    each_pack!(tile, 2, |at| {
        let mut best = [at.splat(f64::NEG_INFINITY); 3];
        for &[score, a, b] in claims {
            let (score, a, b) = (tile.source(score).load(at), tile.column(a).load(at), tile.column(b).load(at));
            let stays = best[0].at_least(score);
            best = [best[0].max(score), best[1].where_else(stays, a), best[2].where_else(stays, b)];
        }
        for (out, best) in outs.into_iter().zip(best) {
            out.store(at, best);
        }
    });
}

#[inline(always)]
pub(super) fn streak<V: Strip>(tile: &Tile<V>, operands: &[Operand]) {
    let [full, began, ended] = [tile.flag(operands[1]), tile.flag(operands[2]), tile.flag(operands[3])];
    let (out, [streak, strength, level, least, length]) = (tile.column(operands[0]), tile.columns(&operands[4..]));
    for at in tile.strips() {
        let (streak, length) = (streak.load(at), length.load(at));
        let counts = strength.load(at).is_positive() & level.load(at).at_least(least.load(at));
        let next = (streak + at.splat(1.0)).min(length).only(counts);
        let (was_full, is_full) = (streak.same(length), next.same(length));
        out.store(at, next);
        full.store(at, is_full);
        began.store(at, is_full & !was_full);
        ended.store(at, was_full & !is_full);
    }
}
