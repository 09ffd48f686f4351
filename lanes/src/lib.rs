//! A register machine whose registers are columns of lanes, in 32 or 64 bits.
//!
//! The VM describes a Tick as a list of small [`Job`]s, one for each rule or field, in an order that would be right if
//! they ran one by one. This crate knows nothing of images, names or phases. It finds which jobs can run together:
//!
//! - Jobs of the world that have the same code become the lanes of one batch.
//! - Jobs of a population are joined into one long program, whose lanes are the instances.
//! - Those of many small populations can be unrolled into jobs of the world instead.
//!
//! A [`Recorder`] writes jobs down, and the [`Planner`] sorts their batches into stages. A [`Machine`] runs those, a
//! tile of lanes for each dispatch, on several threads when that pays, skipping lanes whose inputs have not changed, and
//! gathers whose results would not matter. No lane ever reads what another lane of its stage writes, and none adds into
//! a shared sum, so none of those choices can change a bit of the result.
//!
//! The language's formulas that are hot or fiddly are single instructions, and so are written here: the pure
//! operations, ramps, the merge with its opposition rule, a deviation's life, and windows.

mod arguments;
mod assemble;
mod backoff;
mod bitset;
mod buffer;
mod changes;
mod constants;
mod copies;
mod crossings;
mod error;
mod flags;
mod fusion;
mod gate;
mod group;
mod hierarchy;
mod job;
mod kernels;
mod layout;
mod lists;
mod machine;
mod member_lists;
mod numbering;
mod opcode;
mod operands;
mod packed;
mod plan;
mod planner;
mod ramp_index;
mod ramp_read;
mod readers;
mod recorder;
mod registers;
mod replica_costs;
mod replica_set;
mod replicas;
pub mod rings;
mod runner;
mod sample;
mod schedule;
mod scheduler;
mod skipping;
mod stopwatch;
mod topology;
mod tuner;

pub use arguments::Arguments;
pub use buffer::FloatsMut;
pub use copies::{COPIES, Copies};
pub use error::PlanError;
pub use flags::positions;
pub use hierarchy::{Hierarchy, NO_PARENT, Turnover};
pub use job::{Family, Flag, Job, Occasion, Population, Val, Var};
pub use kernels::{Clock, fade, prefetch, prefetch_slice, release_freed_memory};
pub use lists::Lists;
pub use machine::Machine;
pub use opcode::{
    Fold, Join, MOST_PAIRS, MOST_PLACES, MOST_RAMPS, MOST_UNROLLED, NeighbourFold, Opcode, SHIFT_BIAS, Summary,
};
pub use packed::Packed;
pub use planner::{JobId, Planner};
pub use recorder::{Form, Recorder, Tape};
pub use runner::{Runner, Vectors};
pub use schedule::{Footprint, Schedule};
pub use stopwatch::Stopwatch;
pub use topology::{Adjacency, Network, Stencil, Topology, UNMATCHED};

/// The lanes that a kernel takes at a time, as one vector or several. Every column is padded to whole strips.
pub const STRIP: usize = 16;

/// The most lanes that one dispatch of an instruction covers. It is a multiple of four strips, and a power of two would
/// make all registers compete for the same cache sets.
const fn tile_lanes(precision: worldscript_stdlib::Precision) -> usize {
    9216 / precision.bytes()
}

/// Threads cut a batch at multiples of this, which are whole tiles in either precision.
const TILE: usize = tile_lanes(worldscript_stdlib::Precision::Single);
