//! Asking for memory before it is needed.

use super::Board;
use crate::STRIP;
use crate::plan::{Piece, Space};

/// A hint to bring a cache line closer. It does nothing where stable Rust has no way to give it.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch touches no memory, and every x86-64 processor has it.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    let _ = address;
}

/// The same for a line that is about to be written, which other cores must first give up.
#[inline(always)]
pub(super) fn claim<T>(address: *const T) {
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    // SAFETY: it touches no memory, and x86-64 processors that lack it skip it.
    unsafe {
        std::arch::asm!("prefetchw [{}]", in(reg) address.addr(), options(nomem, nostack, preserves_flags));
    }
    let _ = address;
}

const MOST_STREAMS: usize = 32;

/// The columns of one batch. Scattered strips of them are not something that the processor foresees by itself.
#[derive(Default)]
pub(crate) struct Streams {
    batch: Option<usize>,
    /// Each column's first byte, and the bytes of a strip.
    columns: [(usize, usize); MOST_STREAMS],
    count: usize,
}

impl Streams {
    #[inline]
    pub fn prefetch(&mut self, board: &Board, piece: &Piece) {
        if self.batch != Some(piece.batch) {
            self.find(board, piece.batch);
        }
        for &(first, size) in &self.columns[..self.count] {
            prefetch(std::ptr::without_provenance::<u8>(first + size * (piece.lanes.start / STRIP)));
        }
    }

    fn find(&mut self, board: &Board, batch: usize) {
        let ports = &board.tuning.ports[board.plan.batches[batch].ports.clone()];
        let columns = ports.iter().filter_map(|port| {
            let (constants, words) = (board.tuning.constants.words().as_ptr().addr(), 4 * port.offset as usize);
            let size = 4 * STRIP * usize::from(port.stride);
            match port.space {
                Space::Cells => Some((board.cells.addr() + words, size)),
                Space::Constants => (size > 0).then_some((constants + words, size)),
                Space::Gathered => Some((board.plan.indexes.words().as_ptr().addr() + words, size)),
                Space::Signed => Some((constants + words + 4 * STRIP, 1)),
                Space::Flags => Some((board.flags.addr() + port.offset as usize, 1)),
                Space::Register | Space::UniformRegister | Space::Immediate => None,
            }
        });
        self.count = self.columns.iter_mut().zip(columns).map(|(slot, column)| *slot = column).count();
        self.batch = Some(batch);
    }
}
