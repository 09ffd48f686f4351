//! Instructions that read a column at each instance's neighbours.
//!
//! Away from its edges, a grid's neighbours are the same column shifted, so they are loaded as whole vectors. The cells
//! along the edges are then done again one by one, with the same operations in the same order.

use arrayvec::ArrayVec;
use worldscript_stdlib::LARGEST;

use super::math::saturate;
use super::prefetch::prefetch;
use super::tile::Tile;
use super::vector::{Float, Strip};
use crate::opcode::{NeighbourFold, SHIFT_BIAS};
use crate::plan::Operand;
use crate::topology::{Adjacency, Network, Stencil, Topology};

/// How many arcs ahead the cells of a network are prefetched. The processor cannot see past the end of a list.
const ARCS_AHEAD: usize = 48;

/// Calls a kernel with the way of folding as a constant, so that each gets a loop of its own.
macro_rules! by_fold {
    ($tile:ident, $around:ident, |$fold:ident| $kernel:expr) => {
        match $around {
            NeighbourFold::Sum => by_fold!(@ $tile, Sum, $fold, $kernel),
            NeighbourFold::Mean => by_fold!(@ $tile, Mean, $fold, $kernel),
            NeighbourFold::Max => by_fold!(@ $tile, Max, $fold, $kernel),
            NeighbourFold::Min => by_fold!(@ $tile, Min, $fold, $kernel),
            NeighbourFold::Count => by_fold!(@ $tile, Count, $fold, $kernel),
        }
    };
    (@ $tile:ident, $variant:ident, $fold:ident, $kernel:expr) => {
        apart!($tile, {
            let $fold = NeighbourFold::$variant;
            $kernel
        })
    };
}

#[inline(always)]
pub(super) fn neighbours<V: Strip>(tile: &Tile<V>, operands: &[Operand], around: NeighbourFold) {
    match tile.topology() {
        Some(Topology::Grid(stencil)) => by_fold!(tile, around, |around| on_grid(tile, operands, stencil, around)),
        Some(Topology::Network(network)) => {
            by_fold!(tile, around, |around| on_network(tile, operands, network, around))
        }
        None => unreachable!("a world that reads neighbours has them"),
    }
}

/// The greatest of one neighbour or none is that neighbour, or else the cell itself.
#[inline(always)]
pub(super) fn shift<V: Strip>(tile: &Tile<V>, operands: &[Operand]) {
    let Some(Topology::Grid(stencil)) = tile.topology() else { unreachable!("only a grid is shifted") };
    let offset = [2, 3].map(|at| operands[at].offset as i32 - SHIFT_BIAS);
    on_grid(tile, operands, &stencil.at(offset), NeighbourFold::Max);
}

/// What the neighbours so far come to.
#[derive(Clone, Copy)]
struct Tally<F> {
    around: NeighbourFold,
    value: F,
    weight: F,
}

impl<F: Float> Tally<F> {
    #[inline(always)]
    fn new(around: NeighbourFold) -> Self {
        Self { around, value: F::nearest(around.identity()), weight: F::nearest(0.0) }
    }

    #[inline(always)]
    fn add(&mut self, value: F, weight: F) {
        let one = F::nearest(1.0);
        (self.value, self.weight) = match self.around {
            NeighbourFold::Sum | NeighbourFold::Mean => (self.value + value * weight, self.weight + weight),
            NeighbourFold::Max => (if value > self.value { value } else { self.value }, one),
            NeighbourFold::Min => (if value < self.value { value } else { self.value }, one),
            NeighbourFold::Count => (self.value + one, one),
        };
    }

    #[inline(always)]
    fn result(self, own: F) -> f64 {
        let result = match self.around {
            NeighbourFold::Sum | NeighbourFold::Count => self.value,
            _ if self.weight == F::nearest(0.0) => own,
            NeighbourFold::Mean => self.value / self.weight,
            NeighbourFold::Max | NeighbourFold::Min => self.value,
        };
        result.into().clamp(-LARGEST, LARGEST) + 0.0
    }
}

#[inline(always)]
fn on_grid<V: Strip>(tile: &Tile<V>, operands: &[Operand], stencil: &Stencil, around: NeighbourFold) {
    let (values, columns, lanes) = (tile.whole_column(operands[1]), stencil.size[1], tile.lanes.clone());
    let steps: ArrayVec<isize, 8> =
        stencil.offsets.iter().map(|[down, across]| down * columns as isize + across).collect();
    let [back, on] = [-1, 1].map(|sign| steps.iter().fold(0, |most, step| most.max(sign * step)) as usize);
    let (out, mut done) = (tile.column(operands[0]), 0..0);
    for at in tile.strips().take_while(|_| !steps.is_empty()) {
        let first = lanes.start + at.lane;
        if first < back || first + on + V::LANES > values.len() {
            continue;
        }
        let mut folded = at.splat(around.identity());
        for &step in &steps {
            // SAFETY: the column is in range, and the test above keeps every step within it.
            let next = unsafe { V::read(tile.simd, values.as_ptr().add(first).offset(step), 1) };
            folded = match around {
                NeighbourFold::Sum | NeighbourFold::Mean => folded + next,
                NeighbourFold::Max => folded.max(next),
                NeighbourFold::Min => folded.min(next),
                NeighbourFold::Count => folded + at.splat(1.0),
            };
        }
        let result = if around == NeighbourFold::Mean { folded / at.splat(steps.len() as f64) } else { folded };
        out.store(at, saturate(result) + at.splat(0.0));
        done = if done.is_empty() { first } else { done.start }..first + V::LANES;
    }
    let [inner_rows, inner_columns] = [0, 1].map(|axis| stencil.interior(axis));
    let (mut cell, [mut row, mut column]) = (lanes.start, stencil.place(lanes.start));
    while cell < lanes.end {
        let mut length = 1;
        if inner_rows.contains(&row) && inner_columns.contains(&column) && done.contains(&cell) {
            length = (inner_columns.end - column).min(done.end - cell);
        } else {
            let mut tally = Tally::new(around);
            stencil.each([row, column], |other| tally.add(values[other], V::Float::nearest(1.0)));
            tile.store_lane(out, cell, tally.result(values[cell]));
        }
        cell += length;
        [row, column] = if column + length == columns { [row + 1, 0] } else { [row, column + length] };
    }
}

#[inline(always)]
fn on_network<V: Strip>(tile: &Tile<V>, operands: &[Operand], network: &Network, around: NeighbourFold) {
    let values = tile.whole_column(operands[1]);
    match tile.executor.narrow.of(operands.as_ptr().addr(), values).get() {
        Some(bytes) => along_arcs(tile, operands[0], bytes, network, around),
        None => along_arcs(tile, operands[0], values, network, around),
    }
}

/// Lists may be long, so they are added up in 64 bits.
#[inline(always)]
fn along_arcs<V: Strip>(
    tile: &Tile<V>,
    out: Operand,
    values: &[impl Copy + Into<f64>],
    network: &Network,
    around: NeighbourFold,
) {
    let (out, Adjacency { starts, neighbours, weights }) = (tile.column(out), &*network.adjacency);
    for row in tile.lanes.clone() {
        let mut tally = Tally::new(around);
        if network.matching.is_some() || !weights.is_empty() {
            network.each(row as u32, |other, weight| tally.add(values[other as usize].into(), weight));
        } else {
            let (start, end) = (starts[row] as usize, starts[row + 1] as usize);
            let own = &neighbours[start..end];
            for (&other, &later) in own.iter().zip(neighbours.get(start + ARCS_AHEAD..end + ARCS_AHEAD).unwrap_or(own))
            {
                prefetch(values.as_ptr().wrapping_add(later as usize));
                tally.add(values[other as usize].into(), 1.0);
            }
        }
        tile.store_lane(out, row, tally.result(values[row].into()));
    }
}
