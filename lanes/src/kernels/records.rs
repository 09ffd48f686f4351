//! Records that fade, and the folds and tallies around them. Each instruction stands for a dozen small ones.

use fearless_simd::prelude::*;

use super::arithmetic::saturate;
use super::frame::Frame;
use super::pack::{Pack, masked, strips};
use crate::plan::Port;

/// The greatest of the operands, or else their sum.
#[inline(always)]
pub(super) fn join<S: Simd, const GREATEST: bool>(frame: &Frame<S>, ports: &[Port]) {
    let (out, first) = (frame.column(ports[0]), frame.source(ports[1]));
    each_run!(frame, 4, |at| {
        let mut joined = first.pack(at);
        for &port in &ports[2..] {
            let next = frame.source(port).pack(at);
            joined = if GREATEST { joined.max(next) } else { saturated(joined + next) };
        }
        out.store_pack(at, joined);
    });
}

#[inline(always)]
fn saturated<S: Simd, const N: usize>(pack: Pack<S, N>) -> Pack<S, N> {
    Pack(strips!(i => saturate(pack.0[i])))
}

#[inline(always)]
pub(super) fn best<S: Simd>(frame: &Frame<S>, ports: &[Port]) {
    let (outs, claims) = (frame.columns::<3>(ports), ports[3..].as_chunks().0);
    each_run!(frame, 2, |at| {
        let mut best = [frame.pack(at, f32::NEG_INFINITY); 3];
        for &[score, a, b] in claims {
            let (score, a, b) = (frame.source(score).pack(at), frame.column(a).pack(at), frame.column(b).pack(at));
            let stays = best[0].at_least(score);
            best = [best[0].max(score), stays.select(best[1], a), stays.select(best[2], b)];
        }
        for (out, best) in outs.into_iter().zip(best) {
            out.store_pack(at, best);
        }
    });
}

#[inline(always)]
pub(super) fn fade<S: Simd>(frame: &Frame<S>, ports: &[Port]) {
    let [intensity_out, status_out] = frame.columns(ports);
    let [active, opened, changed] = [frame.bits(ports[2]), frame.bits(ports[3]), frame.bits(ports[4])];
    let [strength, intensity, status, weak, least] = frame.columns(&ports[5..]);
    for at in frame.strips() {
        let (strength, intensity, status) = (strength.load(at), intensity.load(at), status.load(at));
        let (is_renewed, was_active, halved) = (strength.simd_gt(0.0), intensity.simd_gt(0.0), intensity * 0.5);
        let (lasts, is_strong) = (halved.simd_ge(least.load(at)), halved.simd_ge(weak.load(at)));
        let fading = is_strong.select(frame.splat(2.0), frame.splat(3.0));
        let next = is_renewed.select(frame.splat(1.0), lasts.select(fading, masked(was_active, frame.splat(4.0))));
        intensity_out.store(at, is_renewed.select(strength, masked(lasts, halved)));
        status_out.store(at, next);
        active.store(at, is_renewed | lasts);
        opened.store(at, is_renewed & !was_active);
        changed.store(at, next.simd_ne(status) & next.simd_gt(0.0));
    }
}

#[inline(always)]
pub(super) fn streak<S: Simd>(frame: &Frame<S>, ports: &[Port]) {
    let [full, began, ended] = [frame.bits(ports[1]), frame.bits(ports[2]), frame.bits(ports[3])];
    let (out, [streak, strength, level, least, length]) = (frame.column(ports[0]), frame.columns(&ports[4..]));
    for at in frame.strips() {
        let (streak, length) = (streak.load(at), length.load(at));
        let counts = strength.load(at).simd_gt(0.0) & level.load(at).simd_ge(least.load(at));
        let next = masked(counts, (streak + 1.0).min(length));
        let (was_full, is_full) = (streak.simd_eq(length), next.simd_eq(length));
        out.store(at, next);
        full.store(at, is_full);
        began.store(at, is_full & !was_full);
        ended.store(at, was_full & !is_full);
    }
}

#[inline(always)]
pub(super) fn turn<S: Simd>(frame: &Frame<S>, ports: &[Port]) {
    let [heading_out, turned, heading, slope, least] = frame.columns(ports);
    for at in frame.strips() {
        let (heading, slope, least) = (heading.load(at), slope.load(at), least.load(at));
        let next =
            slope.simd_ge(least).select(frame.splat(1.0), slope.simd_le(-least).select(frame.splat(-1.0), heading));
        heading_out.store(at, next);
        turned.store(at, masked((next * heading).simd_lt(0.0), frame.splat(1.0)));
    }
}
