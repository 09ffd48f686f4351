//! Picks the vectors for a processor and a precision, and dispatches each instruction to its kernel.
//!
//! The interpreter is written once, and compiled for whole strips and for half a strip. Small programs are mostly
//! batches of a lane or two, and the second has no loops in its kernels.

use std::ops::Range;

use fearless_simd::{Level, Simd, f32x8, f32x16, f64x8};
use worldscript_stdlib::Precision;

use super::pack::Pack;
use super::tile::Tile;
use super::vector::Strip;
use super::{Executor, chance, deviations, math, merge, neighbours, ramps, reduce, transfer, windows};
use crate::Vectors;
use crate::opcode::{Opcode, decode};
use crate::plan::{Batch, Operand, Space};

/// Calls a kernel as a function of its own, with the processor's features.
#[inline(never)]
pub(super) fn outline<S: Simd>(simd: S, kernel: impl FnOnce()) {
    simd.vectorize(kernel);
}

impl Vectors {
    /// Lets the compiler use these instructions for the plain loops of a closure that is `#[inline(always)]`.
    #[inline(always)]
    pub fn run(self, loops: impl FnOnce()) {
        with_simd!(self.0, [as_avx512, as_avx2, as_sse2], simd => simd.vectorize(loops));
    }
}

pub(super) fn run(executor: &Executor, level: Level, batches: &[Batch], lanes: Range<usize>, registers: *mut u8) {
    let run = Run { executor, level, registers };
    with_simd!(level, [as_avx2, as_sse2], simd => match executor.plan.precision {
        Precision::Single => run.batches::<f32x8<_>>(simd, batches, lanes),
        Precision::Double => run.batches::<f64x8<_>>(simd, batches, lanes),
    });
}

#[derive(Clone, Copy)]
struct Run<'a> {
    executor: &'a Executor<'a>,
    level: Level,
    registers: *mut u8,
}

impl Run<'_> {
    /// Runs the short ones itself, on half a strip.
    fn batches<V: Strip>(self, simd: V::Simd, batches: &[Batch], lanes: Range<usize>) {
        outline(
            simd,
            #[inline(always)]
            || {
                let mut tile = Tile::<V>::new(simd, self.executor, self.registers);
                for batch in batches.iter().filter(|batch| self.executor.occasion.runs(batch.occasion)) {
                    let lanes = lanes.start..lanes.end.min(batch.live_lanes(self.executor.hierarchy));
                    if lanes.is_empty() {
                        continue;
                    }
                    if lanes.end > V::LANES || batch.reduction.is_some() {
                        self.long_batch(batch, lanes);
                    } else {
                        self.tile(&mut tile, batch, 0..lanes.end);
                    }
                }
            },
        );
    }

    #[inline(never)]
    fn long_batch(self, batch: &Batch, lanes: Range<usize>) {
        with_simd!(self.level, [as_avx512, as_avx2, as_sse2], simd => match self.executor.plan.precision {
            Precision::Single => self.tiles::<f32x16<_>>(simd, batch, lanes),
            Precision::Double => self.tiles::<Pack<f64x8<_>, 2>>(simd, batch, lanes),
        });
    }

    fn tiles<V: Strip>(self, simd: V::Simd, batch: &Batch, lanes: Range<usize>) {
        outline(
            simd,
            #[inline(always)]
            || match batch.reduction {
                Some(reduction) => reduce::reduce::<_, V::Float>(simd, self.executor, batch, reduction, lanes),
                None => {
                    let mut tile = Tile::<V>::new(simd, self.executor, self.registers);
                    for first in lanes.clone().step_by(Tile::<V>::LANES) {
                        self.tile(&mut tile, batch, first..lanes.end.min(first + Tile::<V>::LANES));
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn tile<V: Strip>(self, tile: &mut Tile<V>, batch: &Batch, lanes: Range<usize>) {
        let Executor { plan, operands, .. } = self.executor;
        tile.move_to(batch, lanes.clone());
        for (opcode, operands) in decode(&plan.code[batch.code.clone()], &operands[batch.operands.clone()]) {
            if !V::IS_SHORT {
                tile.lanes.end = if operands[0].space == Space::Invariant { lanes.start + 1 } else { lanes.end };
            }
            if tile.knows_zeros() && opcode != Opcode::Place {
                operands[..opcode.signature().outputs()].iter().for_each(|&output| tile.set_all_zeros(output, false));
            }
            execute(tile, opcode, operands);
        }
    }
}

#[inline(always)]
fn execute<V: Strip>(tile: &Tile<V>, opcode: Opcode, operands: &[Operand]) {
    match opcode {
        Opcode::Copy => math::copy(tile, operands),
        Opcode::Math(operation) => math::math::<V, false>(tile, operation, operands),
        Opcode::Undefined(operation) => outlined!(tile, math::math::<V, true>(tile, operation, operands)),
        Opcode::Above => math::above(tile, operands),
        Opcode::Same => math::same(tile, operands),
        Opcode::Difference => math::difference(tile, operands),
        Opcode::Peak => outlined!(tile, math::peak(tile, operands)),
        Opcode::Select => math::select(tile, operands),
        Opcode::Share => outlined!(tile, math::share(tile, operands)),
        Opcode::Place => outlined!(tile, math::place(tile, operands)),
        Opcode::Raise => math::raise(tile, operands),
        Opcode::RaiseBeyond => math::raise_beyond(tile, operands),
        Opcode::Ramps | Opcode::Gate => ramps::ramps(tile, operands, opcode == Opcode::Gate),
        Opcode::Step => outlined!(tile, merge::step(tile, operands)),
        Opcode::Pool => outlined!(tile, merge::pool(tile, operands)),
        Opcode::Net => merge::net(tile, operands),
        Opcode::Aim => outlined!(tile, merge::aim(tile, operands)),
        Opcode::Merge => merge::merge(tile, operands),
        Opcode::Greatest => outlined!(tile, math::join::<V, true>(tile, operands)),
        Opcode::Total => outlined!(tile, math::join::<V, false>(tile, operands)),
        Opcode::Reduce(fold) => apart!(tile, reduce::side_by_side(tile, operands, fold)),
        Opcode::Best => outlined!(tile, deviations::best(tile, operands)),
        Opcode::Fade => outlined!(tile, deviations::fade_all(tile, operands)),
        Opcode::Streak => outlined!(tile, deviations::streak(tile, operands)),
        Opcode::Rank => math::rank(tile, operands),
        Opcode::Damping => math::damping(tile, operands),
        Opcode::Damp => math::damp(tile, operands),
        Opcode::Turn => outlined!(tile, windows::turn(tile, operands)),
        Opcode::Extrapolate => outlined!(tile, math::extrapolate(tile, operands)),
        Opcode::Lag => outlined!(tile, windows::lag(tile, operands)),
        Opcode::Mean => outlined!(tile, windows::mean(tile, operands)),
        Opcode::Rolling(summary) => outlined!(tile, windows::rolling(tile, operands, summary)),
        Opcode::Fit => outlined!(tile, windows::fit(tile, operands)),
        Opcode::Queue => outlined!(tile, windows::queue(tile, operands)),
        Opcode::Draw => outlined!(tile, chance::draw(tile, operands)),
        Opcode::Uniform => apart!(tile, chance::uniform(tile, operands)),
        Opcode::Neighbours(around) => apart!(tile, neighbours::neighbours(tile, operands, around)),
        Opcode::Shift => apart!(tile, neighbours::shift(tile, operands)),
        Opcode::Gather => transfer::gather(tile, operands),
        Opcode::Inherit => transfer::inherit(tile, operands),
        Opcode::Scatter => transfer::scatter(tile, operands),
    }
}
