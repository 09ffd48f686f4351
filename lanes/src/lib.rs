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
mod flags;
mod isa;
mod job;
mod kernels;
mod kinship;
mod layout;
mod machine;
mod plan;
mod planner;
mod quiet;
mod readers;
mod runner;
mod tuning;

pub use isa::{Fold, HUGE, MOST_PAIRS, MOST_RAMPS, Opcode};
pub use job::{Flag, Job, Population, Val, Var};
pub use kernels::Clock;
pub use kinship::Kinship;
pub use machine::Machine;
pub use planner::{Footprint, JobId, Planner};
pub use runner::{Runner, Vectors};

/// The lanes of one vector. Every column is padded to a whole number of strips.
const STRIP: usize = 8;
/// The most lanes that one dispatch of an instruction covers.
const TILE: usize = 768;
