//! Instructions that move scattered cells into registers, and back.

use fearless_simd::prelude::*;

use super::frame::Frame;
use super::operand::Listed;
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
    each_run!(frame, 2, |at| { out.store_pack(at, cells.pack(at)) });
}

#[inline(always)]
pub(super) fn splat<S: Simd>(frame: &Frame<S>, ports: &[Port]) {
    // SAFETY: the cell is in range, and an earlier stage or this lane wrote it.
    let value = unsafe { *frame.board.cells.add(ports[1].offset as usize) };
    frame.column(ports[0]).store_uniform(frame.splat(value));
}

#[inline(always)]
pub(super) fn scatter<S: Simd>(frame: &Frame<S>, ports: &[Port]) {
    let (values, indexes) = (frame.column(ports[0]), frame.board.indexes);
    for (at, lane) in frame.strips().zip(frame.lanes.clone().step_by(STRIP)) {
        let cells = &indexes[ports[1].word(lane)..][..STRIP.min(frame.lanes.end - lane)];
        for (&cell, value) in cells.iter().zip(values.load(at).to_array()) {
            // SAFETY: indexes are in range, and no other lane of the stage touches a cell that this one writes.
            unsafe { *frame.board.cells.add(cell as usize) = value }
        }
    }
}
