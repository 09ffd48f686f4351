//! Instructions that move scattered cells into registers, and back.

use super::column::{Listed, Source};
use super::tile::Tile;
use super::vector::Strip;
use crate::plan::Operand;

#[inline(always)]
pub(super) fn gather<V: Strip>(tile: &Tile<V>, operands: &[Operand]) {
    match tile.source(operands[1]) {
        Source::Listed(cells) => fetch(tile, operands[0], cells),
        Source::Column(_) => super::math::copy(tile, operands),
    }
}

#[inline(always)]
pub(super) fn inherit<V: Strip>(tile: &Tile<V>, operands: &[Operand]) {
    fetch(tile, operands[0], tile.ancestors(operands[1], operands[2]));
}

#[inline(always)]
fn fetch<V: Strip>(tile: &Tile<V>, out: Operand, cells: Listed<V::Float>) {
    let out = tile.column(out);
    for at in tile.strips() {
        out.store(at, cells.load(at));
    }
}

#[inline(always)]
pub(super) fn scatter<V: Strip>(tile: &Tile<V>, operands: &[Operand]) {
    let (values, indexes) = (tile.column(operands[0]), tile.executor.indexes);
    for at in tile.strips() {
        let (values, first) = (values.load(at), tile.lanes.start + at.lane);
        for (lane, &cell) in
            indexes[operands[1].word(first)..][..V::LANES.min(tile.lanes.end - first)].iter().enumerate()
        {
            // SAFETY: indexes are in range, and no other lane of the stage touches a cell that this one writes.
            unsafe { *tile.executor.cells.cast::<V::Float>().add(cell as usize) = values.lane(lane) }
        }
    }
}
