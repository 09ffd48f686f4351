//! Instructions that move scattered cells into registers, and back.

use fearless_simd::prelude::*;

use super::frame::{Frame, Mask, Vector};
use crate::STRIP;
use crate::plan::Port;

#[inline(always)]
pub(super) fn gather<S: Simd>(frame: &Frame<S>, ports: &[Port]) {
    fetch(frame, ports[0], 0, &frame.board.plan.indexes[ports[1].offset as usize..]);
}

#[inline(always)]
pub(super) fn inherit<S: Simd>(frame: &Frame<S>, ports: &[Port]) {
    fetch(frame, ports[0], ports[1].offset, frame.board.kinship.lineage(ports[2].offset));
}

#[inline(always)]
fn fetch<S: Simd>(frame: &Frame<S>, out: Port, first_cell: u32, indexes: &[u32]) {
    let (out, cells) = (frame.column(out), frame.board.cells.wrapping_add(first_cell as usize));
    for (at, indexes) in frame.strips().zip(indexes[frame.lanes.start..].as_chunks::<STRIP>().0) {
        // SAFETY: indexes and lineages are in range, and an earlier stage wrote the cells that they name.
        out.store(at, Vector::from_fn(frame.simd, |lane| unsafe { *cells.add(indexes[lane] as usize) }));
    }
}

#[inline(always)]
pub(super) fn splat<S: Simd>(frame: &Frame<S>, ports: &[Port]) {
    // SAFETY: the cell is in range, and an earlier stage or this lane wrote it.
    let value = unsafe { *frame.board.cells.add(ports[1].offset as usize) };
    frame.column(ports[0]).store_uniform(frame.splat(value));
}

#[inline(always)]
pub(super) fn signs<S: Simd>(frame: &Frame<S>, ports: &[Port]) {
    let [out, magnitude] = frame.columns(ports);
    let (magnitude, bytes) = (magnitude.uniform(), &frame.board.plan.signs[ports[2].offset as usize..]);
    for (at, &byte) in frame.strips().zip(&bytes[frame.lanes.start / STRIP..]) {
        out.store(at, Mask::from_bitmask(frame.simd, byte.into()).select(-magnitude, magnitude));
    }
}

#[inline(always)]
pub(super) fn scatter<S: Simd>(frame: &Frame<S>, ports: &[Port]) {
    let (values, indexes) = (frame.column(ports[0]), &frame.board.plan.indexes[ports[1].offset as usize..]);
    for (at, cells) in frame.strips().zip(indexes[frame.lanes.clone()].chunks(STRIP)) {
        for (&cell, value) in cells.iter().zip(values.load(at).to_array()) {
            // SAFETY: indexes are in range, and no other lane of the stage touches a cell that this one writes.
            unsafe { *frame.board.cells.add(cell as usize) = value }
        }
    }
}
