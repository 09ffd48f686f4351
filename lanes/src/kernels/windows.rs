//! Instructions that remember earlier Ticks, in rings whose row `tick mod length` is the present.
//!
//! Time is cut into blocks as long as the window, and sums start afresh with each block. A window is the tail of the
//! last block and the head of this one, so a Tick's cost does not depend on its length and no error outlives two blocks.

use fearless_simd::f64x8;
use fearless_simd::prelude::*;

use super::arithmetic::saturate;
use super::frame::Frame;
use super::operand::{At, Column};
use super::pack::{Vector, masked};
use crate::plan::Port;

type Wide<S> = f64x8<S>;

/// A ring operand, which the assembler follows with the length of its window.
struct Ring<'a, S> {
    frame: &'a Frame<'a, S>,
    port: Port,
    length: usize,
    now: usize,
}

impl<'a, S: Simd> Ring<'a, S> {
    #[inline(always)]
    fn new(frame: &'a Frame<'a, S>, ports: &[Port]) -> Self {
        let length = ports[1].offset as usize;
        Self { frame, port: ports[0], length, now: (frame.board.clock.tick % length as u64) as usize }
    }

    #[inline(always)]
    fn load(&self, row: usize, at: At) -> Vector<S> {
        self.frame.row(self.port, row).load(at)
    }

    #[inline(always)]
    fn store(&self, row: usize, at: At, value: Vector<S>) {
        self.frame.row(self.port, row).store(at, value);
    }

    #[inline(always)]
    fn next(&self) -> usize {
        if self.now + 1 == self.length { 0 } else { self.now + 1 }
    }

    /// The row that a delay of so many Ticks falls due in.
    #[inline(always)]
    fn due(&self, ticks: usize) -> Column<S> {
        let row = self.now + ticks.clamp(1, self.length) - 1;
        self.frame.row(self.port, if row < self.length { row } else { row - self.length })
    }

    /// A sum is kept after the window as two floats, the second being what the first rounds off.
    #[inline(always)]
    fn load_sum(&self, sum: usize, at: At) -> Wide<S> {
        widen(self.load(self.length + 2 * sum, at)) + widen(self.load(self.length + 2 * sum + 1, at))
    }

    #[inline(always)]
    fn store_sum(&self, sum: usize, at: At, value: Wide<S>) {
        let rounded = narrow(value);
        self.store(self.length + 2 * sum, at, rounded);
        self.store(self.length + 2 * sum + 1, at, narrow(value - widen(rounded)));
    }

    /// Counts a row up where `going`, to the window's length at most, and resets it elsewhere.
    #[inline(always)]
    fn count(&self, row: usize, at: At, going: super::pack::Mask<S>) -> Vector<S> {
        let count = masked(going, (self.load(self.length + row, at) + 1.0).min(self.length as f32));
        self.store(self.length + row, at, count);
        count
    }
}

#[inline(always)]
fn widen<S: Simd>(value: Vector<S>) -> Wide<S> {
    let (low, high) = value.widen();
    low.combine(high)
}

#[inline(always)]
fn narrow<S: Simd>(value: Wide<S>) -> Vector<S> {
    let (low, high) = value.split();
    low.narrow(high)
}

#[inline(always)]
pub(super) fn lag<S: Simd>(frame: &Frame<S>, ports: &[Port]) {
    let (out, ring, [value, fresh]) =
        (frame.column(ports[0]), Ring::new(frame, &ports[1..]), frame.columns(&ports[3..]));
    for at in frame.strips() {
        let (value, fresh) = (value.load(at), fresh.load(at).simd_gt(0.0));
        if fresh.any_true() {
            for row in 0..ring.length {
                ring.store(row, at, fresh.select(value, ring.load(row, at)));
            }
        }
        ring.store(ring.now, at, value);
        out.store(at, ring.load(ring.next(), at));
    }
}

/// Rows after the present hold the sums of the last block's tails. Nothing is ever subtracted, so a huge value leaves
/// no trace once it has left the window.
#[inline(always)]
pub(super) fn mean<S: Simd>(frame: &Frame<S>, ports: &[Port]) {
    let (out, ring, [value, live]) =
        (frame.column(ports[0]), Ring::new(frame, &ports[1..]), frame.columns(&ports[3..]));
    for at in frame.strips() {
        let live = live.load(at).simd_gt(0.0);
        let value = masked(live, value.load(at));
        let mut head = ring.load_sum(0, at) + widen(value);
        let mut window = head;
        ring.store(ring.now, at, value);
        if ring.next() == 0 {
            head = Wide::splat(frame.simd, 0.0);
            let mut tail = head;
            for row in (0..ring.length).rev() {
                tail += widen(ring.load(row, at));
                // Only a forged snapshot can make a tail this large.
                ring.store(row, at, narrow(tail).max(-1e38).min(1e38));
            }
        } else {
            window += widen(ring.load(ring.next(), at));
        }
        ring.store_sum(0, at, head);
        out.store(at, saturate(narrow(window / widen(ring.count(2, at, live).max(1.0)))));
    }
}

/// Keeps `Σy`, `Σp·y`, `Σp²·y` and `Σy²` for this block's head and for the last one's tail, where `p` is a value's row.
#[inline(always)]
pub(super) fn fit<S: Simd>(frame: &Frame<S>, ports: &[Port]) {
    const FLAT: f32 = 1e-5;
    const SEEN: usize = 16;
    const CALM: usize = 17;
    const LATEST: usize = 18;

    let [level_out, slope_out, curvature_out, fit_out, full_out] = frame.columns(ports);
    let (ring, [value, live]) = (Ring::new(frame, &ports[5..]), frame.columns(&ports[7..]));
    let (n, p) = (ring.length as f64, ring.now as f64);
    let (spread, bend) = (n * (n * n - 1.0) / 12.0, n * (n * n - 1.0) * (n * n - 4.0) / 180.0);
    // A row's distance from the middle of the window is its number plus one of these.
    let head_shift = (n - 1.0) / 2.0 - p;
    let tail_shift = head_shift - n;
    let zero = Wide::splat(frame.simd, 0.0);
    for at in frame.strips() {
        let live = live.load(at).simd_gt(0.0);
        let value = masked(live, value.load(at));
        let (new, old) = (widen(value), widen(ring.load(ring.now, at)));
        ring.store(ring.now, at, value);
        let (mut head, mut tail) = ([zero; 4], [zero; 4]);
        let terms = [(new, old), (new * p, old * p), (new * (p * p), old * (p * p)), (new * new, old * old)];
        for (sum, (entering, leaving)) in terms.into_iter().enumerate() {
            head[sum] = ring.load_sum(sum, at) + entering;
            tail[sum] = ring.load_sum(4 + sum, at) - leaving;
            let (next_head, next_tail) = if ring.next() == 0 { (zero, head[sum]) } else { (head[sum], tail[sum]) };
            ring.store_sum(sum, at, next_head);
            ring.store_sum(4 + sum, at, next_tail);
        }
        let (mut linear, mut square) = (zero, zero);
        for (sums, shift) in [(head, head_shift), (tail, tail_shift)] {
            linear += sums[1] + sums[0] * shift;
            square += sums[2] + sums[1] * (2.0 * shift) + sums[0] * (shift * shift);
        }
        let total = head[0] + tail[0];
        let (mean, slope) = (total * (1.0 / n), linear * (1.0 / spread));
        let curvature = (square - total * (spread / n)) * (2.0 / bend);
        let variation = narrow(head[3] + tail[3] - total * mean);

        let full = ring.count(SEEN, at, live).simd_ge(n as f32);
        let calm = ring.count(CALM, at, (value - ring.load(ring.length + LATEST, at)).abs().simd_le(FLAT));
        ring.store(ring.length + LATEST, at, value);
        let flat = calm.simd_ge(n as f32 - 1.0) & variation.simd_le(n as f32 * FLAT * FLAT / 4.0);
        let explained = (narrow(slope * linear) / variation.max(f32::MIN_POSITIVE)).min(1.0);

        level_out.store(at, masked(full, saturate(narrow(mean + slope * ((n - 1.0) / 2.0)))));
        slope_out.store(at, masked(full, saturate(narrow(slope))));
        curvature_out.store(at, masked(full, saturate(narrow(curvature))));
        fit_out.store(at, masked(full, flat.select(frame.splat(1.0), explained)));
        full_out.store(at, masked(full, frame.splat(1.0)));
    }
}

#[inline(always)]
pub(super) fn queue<S: Simd>(frame: &Frame<S>, ports: &[Port]) {
    /// Up to this length, visiting every row costs less than the branches that find the right ones.
    const SHORT: usize = 8;

    let (out, ring, [value, delay, keep]) =
        (frame.column(ports[0]), Ring::new(frame, &ports[1..]), frame.columns(&ports[3..]));
    if !ports[5].is_uniform() || keep.first() != 1.0 {
        for at in frame.strips() {
            let keep = keep.load(at);
            for row in 0..if keep.simd_ne(1.0).any_true() { ring.length } else { 0 } {
                ring.store(row, at, saturate(ring.load(row, at) * keep));
            }
        }
    }
    if ports[4].is_uniform() {
        let row = ring.due(delay.first() as usize);
        for at in frame.strips() {
            post(row, at, value.load(at));
        }
    } else if ring.length <= SHORT {
        for ticks in 1..=ring.length {
            let row = ring.due(ticks);
            for at in frame.strips() {
                post(row, at, masked(delay.load(at).simd_eq(ticks as f32), value.load(at)));
            }
        }
    } else {
        for at in frame.strips() {
            let (value, delay) = (value.load(at), delay.load(at));
            let mut waiting = value.simd_ne(0.0);
            while waiting.any_true() {
                let ticks = delay[waiting.to_bitmask().trailing_zeros() as usize];
                let together = waiting & delay.simd_eq(ticks);
                post(ring.due(ticks as usize), at, masked(together, value));
                waiting ^= together;
            }
        }
    }
    let present = ring.due(1);
    for at in frame.strips() {
        out.store(at, present.load(at));
        present.store(at, frame.splat(0.0));
    }
}

#[inline(always)]
fn post<S: Simd>(row: Column<S>, at: At, value: Vector<S>) {
    row.store(at, saturate(row.load(at) + value));
}

#[inline(always)]
pub(super) fn draw<S: Simd>(frame: &Frame<S>, ports: &[Port]) {
    let [out, first_salt, second_salt] = frame.columns(ports);
    let [shortest, choices, by_lane] = [3, 4, 5].map(|index| ports[index].offset);
    let super::Clock { tick, seed } = frame.board.clock;
    let key = [seed, seed >> 32, tick, tick >> 32].into_iter().fold(0x9E37_79B9, |key, word| mix(key ^ word as u32));
    for at in frame.strips() {
        let (first, second) = (first_salt.load(at).to_bits(), second_salt.load(at).to_bits());
        let instance = (frame.lanes.start + at.lane()) as u32;
        let delay = |lane: usize| {
            let bits = mix(mix(mix(key ^ first[lane]) ^ second[lane]) ^ ((instance + lane as u32) * by_lane));
            (shortest + ((u64::from(bits) * u64::from(choices)) >> 32) as u32) as i32 as f32
        };
        out.store(at, Vector::from_fn(frame.simd, delay));
    }
}

/// The finaliser of MurmurHash3: each bit of the input flips about half of the output's.
#[inline(always)]
fn mix(mut bits: u32) -> u32 {
    bits = (bits ^ bits >> 16).wrapping_mul(0x85EB_CA6B);
    bits = (bits ^ bits >> 13).wrapping_mul(0xC2B2_AE35);
    bits ^ bits >> 16
}
