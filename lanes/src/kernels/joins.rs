//! How the ramps of a row join the result of those before them.

use super::column::{At, Column};
use super::tile::Tile;
use super::vector::{Float, Strip, Vector};
use crate::opcode::Join;
use crate::plan::{Operand, Space};

/// Those of the second ramp and of all that follow.
#[derive(Clone, Copy)]
pub(super) enum Joins<T> {
    Shared(u32),
    /// As [numbers](Join::as_number).
    ByLane(T),
}

impl<F: Float> Joins<Column<F>> {
    #[inline(always)]
    pub fn new<V: Strip<Float = F>>(tile: &Tile<V>, operand: Operand) -> Self {
        if operand.space == Space::Immediate {
            Self::Shared(operand.offset)
        } else {
            Self::ByLane(tile.column(operand))
        }
    }

    #[inline(always)]
    pub fn load<P: Vector<Float = F>>(self, at: At<P>) -> Joins<P> {
        match self {
            Self::Shared(joins) => Joins::Shared(joins),
            Self::ByLane(column) => Joins::ByLane(column.stream_strided(at)),
        }
    }
}

impl<P: Vector> Joins<P> {
    /// Applies the next one.
    #[inline(always)]
    pub fn join(&mut self, so_far: P, next: P) -> P {
        match self {
            Self::Shared(joins) => {
                *joins >>= 2;
                join(Join::of(*joins, 0), so_far, next)
            }
            Self::ByLane(joins) => {
                let (digit, mut joined) = (joins.floor(), join(Join::Sum, so_far, next));
                *joins = (*joins - digit) * digit.splat(4.0);
                for other in [Join::Max, Join::Min] {
                    joined =
                        join(other, so_far, next).where_else(digit.same(digit.splat(f64::from(other as u32))), joined);
                }
                joined
            }
        }
    }
}

#[inline(always)]
fn join<P: Vector>(join: Join, so_far: P, next: P) -> P {
    match join {
        Join::Sum => so_far + next,
        Join::Max => so_far.max_size(next),
        Join::Min => so_far.min_size(next),
    }
}
