//! Instructions that remember earlier Ticks, in rings whose row `tick mod length` is the present.
//!
//! Time is cut into blocks as long as the window, and sums start afresh with each block. A window is the tail of the
//! last block and the head of this one, so a Tick's cost does not depend on its length and no error outlives two blocks.

use super::column::{At, Column};
use super::math::saturate;
use super::tile::Tile;
use super::vector::{Float, Mask, Strip, Vector};
use crate::Summary;
use crate::plan::Operand;
use crate::rings::*;

/// A ring operand and the length of its window.
struct Ring<'a, V: Strip> {
    tile: &'a Tile<'a, V>,
    operand: Operand,
    length: usize,
    now: usize,
}

impl<'a, V: Strip> Ring<'a, V> {
    #[inline(always)]
    fn new(tile: &'a Tile<'a, V>, operands: &[Operand]) -> Self {
        let length = operands[1].offset as usize;
        Self { tile, operand: operands[0], length, now: (tile.executor.clock.tick % length as u64) as usize }
    }

    #[inline(always)]
    fn load(&self, row: usize, at: At<V>) -> V {
        self.tile.row(self.operand, row).load_plain(at)
    }

    #[inline(always)]
    fn store(&self, row: usize, at: At<V>, value: V) {
        self.tile.row(self.operand, row).store(at, value);
    }

    #[inline(always)]
    fn next(&self) -> usize {
        if self.now + 1 == self.length { 0 } else { self.now + 1 }
    }

    /// The row that a delay of so many Ticks falls due in.
    #[inline(always)]
    fn due(&self, ticks: usize) -> Column<V::Float> {
        let row = self.now + ticks.clamp(1, self.length) - 1;
        self.tile.row(self.operand, if row < self.length { row } else { row - self.length })
    }

    /// One of the rows that follow the window.
    #[inline(always)]
    fn after(&self, row: u32) -> usize {
        self.length + row as usize
    }

    #[inline(always)]
    fn load_sum(&self, row: u32, at: At<V>) -> V::Wide {
        self.load(self.after(row), at).widened() + self.load(self.after(row + 1), at).widened()
    }

    #[inline(always)]
    fn store_sum(&self, row: u32, at: At<V>, value: V::Wide) {
        let rounded = V::rounded(value);
        self.store(self.after(row), at, rounded);
        self.store(self.after(row + 1), at, V::rounded(value - rounded.widened()));
    }

    /// Counts a row up where `going`, to the window's length at most, and resets it elsewhere.
    #[inline(always)]
    fn count(&self, row: u32, at: At<V>, going: V::Mask) -> V {
        let count = (self.load(self.after(row), at) + at.splat(1.0)).min(at.splat(self.length as f64)).only(going);
        self.store(self.after(row), at, count);
        count
    }
}

#[inline(always)]
pub(super) fn lag<V: Strip>(tile: &Tile<V>, operands: &[Operand]) {
    let (out, ring) = (tile.column(operands[0]), Ring::new(tile, &operands[1..]));
    let [value, fresh] = tile.columns(&operands[3..]);
    for at in tile.strips() {
        let (value, fresh) = (value.load(at), fresh.load(at).is_positive());
        if fresh.any() {
            for row in 0..ring.length {
                ring.store(row, at, value.where_else(fresh, ring.load(row, at)));
            }
        }
        ring.store(ring.now, at, value);
        out.store(at, ring.load(ring.next(), at));
    }
}

/// Rows after the present hold the sums of the last block's tails. Nothing is ever subtracted, so a huge value leaves
/// no trace once it has left the window.
#[inline(always)]
pub(super) fn mean<V: Strip>(tile: &Tile<V>, operands: &[Operand]) {
    let (out, ring) = (tile.column(operands[0]), Ring::new(tile, &operands[1..]));
    let [value, live] = tile.columns(&operands[3..]);
    for at in tile.strips() {
        let live = live.load(at).is_positive();
        let stops = ring.load(ring.after(MEAN_COUNT), at).is_positive() & !live;
        if stops.any() {
            // The window starts afresh when the lane is live again.
            for row in 0..ring.after(MEAN_ROWS) {
                ring.store(row, at, ring.load(row, at).only(!stops));
            }
        }
        let value = value.load(at).only(live);
        let mut head = ring.load_sum(MEAN_HEAD, at) + value.widened();
        let mut window = head;
        ring.store(ring.now, at, value);
        if ring.next() == 0 {
            head = head.splat(0.0);
            let mut tail = head;
            for row in (0..ring.length).rev() {
                tail = tail + ring.load(row, at).widened();
                // Only a forged snapshot can make a tail this large.
                ring.store(row, at, V::rounded(tail).clamp(at.splat(-1e38), at.splat(1e38)));
            }
        } else {
            window = window + ring.load(ring.next(), at).widened();
        }
        ring.store_sum(MEAN_HEAD, at, head);
        let count = ring.count(MEAN_COUNT, at, live).max(at.splat(1.0));
        out.store(at, saturate(V::rounded(window / count.widened())));
    }
}

/// The summary of some values in a row. For a standard deviation, their mean and the sum of their squared distances from it.
#[derive(Clone, Copy)]
struct Run<V> {
    count: V,
    numbers: [V; 2],
}

impl<V: Strip> Run<V> {
    /// This and the run that follows it. Chan's formula adds only squares, so a steady value gives exactly 0.
    #[inline(always)]
    fn join(self, newer: Self, summary: Summary) -> Self {
        let (count, [own, own_squares], [other, other_squares]) =
            (self.count + newer.count, self.numbers, newer.numbers);
        let [first, second] = match summary {
            Summary::Sum => [saturate(own + other), other_squares],
            Summary::Max => [own.max(other), other_squares],
            Summary::StandardDeviation => {
                let step = (other - own) * (newer.count / count.max(count.splat(1.0)));
                [own + step, own_squares + other_squares + (other - own) * step * self.count]
            }
        };
        let has_values = self.count.is_positive();
        Self { count, numbers: [first.where_else(has_values, other), second.where_else(has_values, other_squares)] }
    }
}

/// Rows after the present hold the summaries of the last block's tails. A lane's live values are always its newest, so
/// their count says how many each summary has, and nothing needs clearing when it stops.
#[inline(always)]
pub(super) fn rolling<V: Strip>(tile: &Tile<V>, operands: &[Operand], summary: Summary) {
    let (out, ring) = (tile.column(operands[0]), Ring::new(tile, &operands[1..]));
    let [value, live] = tile.columns(&operands[3..]);
    // The others have no second number, and so no rows for it.
    let second = |row| if summary == Summary::StandardDeviation { ring.after(ROLLING_ROWS) + row } else { row };
    let head_rows = [ring.after(ROLLING_HEAD), ring.after(ROLLING_HEAD + 1)];
    for at in tile.strips() {
        let (live, zero, one) = (live.load(at).is_positive(), at.splat(0.0), at.splat(1.0));
        let count = ring.count(ROLLING_COUNT, at, live);
        let newest = Run { count: one, numbers: [value.load(at).only(live), zero] };
        let earlier = (count - one).clamp(zero, at.splat(ring.now as f64));
        let head = Run { count: earlier, numbers: [ring.load(head_rows[0], at), ring.load(head_rows[1], at)] };
        let head = head.join(newest, summary);
        ring.store(head_rows[0], at, head.numbers[0]);
        ring.store(head_rows[1], at, head.numbers[1]);
        ring.store(ring.now, at, newest.numbers[0]);
        let mut window = head;
        if ring.next() == 0 {
            let mut tail = newest;
            for row in (0..ring.length).rev() {
                let is_live = count.at_least(at.splat((ring.length - row) as f64));
                if row < ring.now {
                    tail =
                        Run { count: at.indicator(is_live), numbers: [ring.load(row, at), zero] }.join(tail, summary);
                }
                ring.store(second(row), at, tail.numbers[1]);
                ring.store(row, at, tail.numbers[0]);
            }
        } else {
            let numbers = [ring.load(ring.next(), at), ring.load(second(ring.next()), at)];
            window = Run { count: (count - head.count).max(zero), numbers }.join(head, summary);
        }
        let result = match summary {
            Summary::Sum | Summary::Max => window.numbers[0],
            Summary::StandardDeviation => (window.numbers[1] / window.count).max(zero).sqrt(),
        };
        out.store(at, saturate(result));
    }
}

/// Keeps `Σy`, `Σp·y`, `Σp²·y` and `Σy²` for this block's head and for the last one's tail, where `p` is a value's row.
#[inline(always)]
pub(super) fn fit<V: Strip>(tile: &Tile<V>, operands: &[Operand]) {
    let [level_out, slope_out, curvature_out, fit_out, full_out] = tile.columns(operands);
    let (ring, [value, live]) = (Ring::new(tile, &operands[5..]), tile.columns(&operands[7..]));
    let (n, p) = (ring.length as f64, ring.now as f64);
    let (spread, bend) = (n * (n * n - 1.0) / 12.0, n * (n * n - 1.0) * (n * n - 4.0) / 180.0);
    // A row's distance from the middle of the window is its number plus one of these.
    let head_shift = (n - 1.0) / 2.0 - p;
    let tail_shift = head_shift - n;
    let zero = V::Wide::broadcast(tile.simd, 0.0);
    for at in tile.strips() {
        let live = live.load(at).is_positive();
        let value = value.load(at).only(live);
        let (new, old) = (value.widened(), ring.load(ring.now, at).widened());
        ring.store(ring.now, at, value);
        let (mut head, mut tail, [p, square_p]) = ([zero; 4], [zero; 4], [zero.splat(p), zero.splat(p * p)]);
        let terms = [(new, old), (new * p, old * p), (new * square_p, old * square_p), (new * new, old * old)];
        for (sum, (entering, leaving)) in terms.into_iter().enumerate() {
            let [head_row, tail_row] = [FIT_HEAD + 2 * sum as u32, FIT_TAIL + 2 * sum as u32];
            head[sum] = ring.load_sum(head_row, at) + entering;
            tail[sum] = ring.load_sum(tail_row, at) - leaving;
            let (next_head, next_tail) = if ring.next() == 0 { (zero, head[sum]) } else { (head[sum], tail[sum]) };
            ring.store_sum(head_row, at, next_head);
            ring.store_sum(tail_row, at, next_tail);
        }
        let (mut linear, mut square) = (zero, zero);
        for (sums, shift) in [(head, head_shift), (tail, tail_shift)] {
            linear = linear + (sums[1] + sums[0] * zero.splat(shift));
            square = square + (sums[2] + sums[1] * zero.splat(2.0 * shift) + sums[0] * zero.splat(shift * shift));
        }
        let total = head[0] + tail[0];
        let (mean, slope) = (total * zero.splat(1.0 / n), linear * zero.splat(1.0 / spread));
        let curvature = (square - total * zero.splat(spread / n)) * zero.splat(2.0 / bend);
        let variation = V::rounded(head[3] + tail[3] - total * mean);

        let full = ring.count(FIT_COUNT, at, live).at_least(at.splat(n));
        let change = (value - ring.load(ring.after(FIT_LATEST), at)).abs();
        let size = value.abs().max(at.splat(1.0));
        let calm = ring.count(FIT_CALM, at, (at.splat(FLAT) * size).at_least(change));
        ring.store(ring.after(FIT_LATEST), at, value);
        // A spike that has just left the window leaves far more rounding in the variation than in the slope.
        let level = (at.splat(FLAT * FLAT) * size).at_least(V::rounded(slope).abs());
        let narrow = (at.splat(n * FLAT * FLAT / 4.0) * size * size).at_least(variation);
        let flat = calm.at_least(at.splat(n - 1.0)) & (narrow | level);
        let explained = V::rounded(slope * linear) / variation.max(at.broadcast(V::Float::MIN_POSITIVE));

        level_out.store(at, saturate(V::rounded(mean + slope * zero.splat((n - 1.0) / 2.0))).only(full));
        slope_out.store(at, saturate(V::rounded(slope)).only(full));
        curvature_out.store(at, saturate(V::rounded(curvature)).only(full));
        fit_out.store(at, at.splat(1.0).where_else(flat, explained.min(at.splat(1.0))).only(full));
        full_out.store(at, at.indicator(full));
    }
}

#[inline(always)]
pub(super) fn turn<V: Strip>(tile: &Tile<V>, operands: &[Operand]) {
    let [heading_out, turned, heading, slope, least] = tile.columns(operands);
    for at in tile.strips() {
        let (heading, slope, least) = (heading.load(at), slope.load(at), least.load(at));
        let next = at.splat(-1.0).where_else((-least).at_least(slope), heading);
        let next = at.splat(1.0).where_else(slope.at_least(least), next);
        heading_out.store(at, next);
        turned.store(at, at.indicator(at.splat(0.0).above(next * heading)));
    }
}

#[inline(always)]
pub(super) fn queue<V: Strip>(tile: &Tile<V>, operands: &[Operand]) {
    /// Up to this length, visiting every row costs less than the branches that find the right ones.
    const SHORT: usize = 8;
    let (out, ring) = (tile.column(operands[0]), Ring::new(tile, &operands[1..]));
    let [value, delay, keep, empty] = tile.columns(&operands[3..]);
    if !operands[5].is_uniform() || keep.scalar.into() != 1.0 {
        for at in tile.strips() {
            let (keep, empty) = (keep.load(at), empty.load(at));
            let (mut scaled, mut first) = ((!keep.same(at.splat(1.0))).bits(), ring.length);
            while scaled != 0 {
                first = first.min(empty.lane(scaled.trailing_zeros() as usize).into() as usize);
                scaled &= scaled - 1;
            }
            for ticks in first..ring.length {
                let row = ring.due(ticks + 1);
                row.store(at, saturate(row.load_plain(at) * keep));
            }
        }
    }
    if operands[4].is_uniform() {
        let row = ring.due(delay.scalar.into() as usize);
        for at in tile.strips() {
            post(row, at, value.load(at));
        }
    } else if ring.length <= SHORT {
        for ticks in 1..=ring.length {
            let row = ring.due(ticks);
            for at in tile.strips() {
                post(row, at, value.load(at).only(delay.load(at).same(at.splat(ticks as f64))));
            }
        }
    } else {
        for at in tile.strips() {
            let (value, delay) = (value.load(at), delay.load(at));
            let mut waiting = !value.same(at.splat(0.0));
            while waiting.any() {
                let ticks = delay.lane(waiting.bits().trailing_zeros() as usize);
                let together = waiting & delay.same(at.broadcast(ticks));
                post(ring.due(ticks.into() as usize), at, value.only(together));
                waiting = waiting & !together;
            }
        }
    }
    let present = ring.due(1);
    for at in tile.strips() {
        out.store(at, present.load_plain(at));
        present.store(at, at.splat(0.0));
    }
}

#[inline(always)]
fn post<V: Strip>(row: Column<V::Float>, at: At<V>, value: V) {
    row.store(at, saturate(row.load_plain(at) + value));
}
