//! Instructions that move scattered cells into registers, and back.

use fearless_simd::prelude::*;

use super::frame::{Frame, Listed};
use crate::STRIP;
use crate::plan::Port;

#[inline(always)]
pub(super) fn gather<S: Simd>(frame: &Frame<S>, ports: &[Port]) {
    fetch(frame, ports[0], frame.listed(ports[1]));
}

#[inline(always)]
pub(super) fn inherit<S: Simd>(frame: &Frame<S>, ports: &[Port]) {
    fetch(frame, ports[0], frame.ancestors(ports[1], ports[2]));
}

#[inline(always)]
fn fetch<S: Simd>(frame: &Frame<S>, out: Port, cells: Listed<S>) {
    let out = frame.column(out);
    for at in frame.strips() {
        out.store(at, cells.load(at));
    }
}

#[inline(always)]
pub(super) fn splat<S: Simd>(frame: &Frame<S>, ports: &[Port]) {
    // SAFETY: the cell is in range, and an earlier stage or this lane wrote it.
    let value = unsafe { *frame.board.cells.add(ports[1].offset as usize) };
    frame.column(ports[0]).store_uniform(frame.splat(value));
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
