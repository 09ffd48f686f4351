//! A register machine whose registers are columns of lanes.
//!
//! The VM describes a Tick as a list of small [`Job`]s, one for each rule or field, in an order that would be right if
//! they ran one by one. This crate knows nothing of the language. It finds which jobs can run together:
//!
//! - Jobs of the world that have the same code become the lanes of one batch.
//! - Jobs of a population are joined into one long program, whose lanes are the instances.
//!
//! The [`Planner`] sorts batches into stages, and a [`Machine`] runs them, a tile of lanes for each dispatch, on several
//! threads when that pays, and skipping lanes whose inputs have not changed. No lane ever reads what another lane of its
//! stage writes, and none adds into a shared sum, so none of those choices can change a bit of the result.

mod assemble;
mod awake;
mod columns;
mod flags;
mod group;
mod isa;
mod job;
mod kernels;
mod kinship;
mod layout;
mod machine;
mod packed;
mod plan;
mod planner;
mod quiet;
mod readers;
mod runner;
mod schedule;
mod scheduler;
mod stopwatch;
mod tuning;

pub use isa::{Fold, HUGE, Join, MOST_PAIRS, MOST_RAMPS, Opcode};
pub use job::{Flag, Job, Population, UNCHANGED, Val, Var};
pub use kernels::{Clock, release_freed_memory};
pub use kinship::Kinship;
pub use machine::Machine;
pub use packed::Packed;
pub use planner::{Form, JobId, Planner};
pub use runner::{Runner, Vectors};
pub use schedule::{Footprint, Schedule};
pub use stopwatch::Stopwatch;

/// Says that the start of a list is about to be read, so that the wait for it overlaps with others.
#[inline]
pub fn fetch_ahead<T>(items: &[T]) {
    const LINE: usize = 64;
    let (first, size) = (items.as_ptr().cast::<u8>(), size_of_val(items).min(16 * LINE));
    kernels::prefetch(first);
    kernels::prefetch(first.wrapping_add(size.saturating_sub(1)));
    (1..size.div_ceil(LINE)).for_each(|line| kernels::prefetch(first.wrapping_add(line * LINE)));
}

/// Of a number's bits.
const SIGN: u32 = 1 << 31;
/// The lanes of one vector. Every column is padded to a whole number of strips.
pub const STRIP: usize = 8;
/// The most lanes that one dispatch of an instruction covers. Kernels take 2, 3, 4 or 6 strips at a time, and each
/// of those divides it. A power of two would make all registers compete for the same cache sets.
const TILE: usize = 1152;
