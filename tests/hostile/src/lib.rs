//! What must hold whatever the input.
//!
//! Each [`FuzzTarget`] takes any bytes, and panics if the toolchain does or if it breaks a promise. `fuzz/` runs them under
//! libFuzzer, and this crate's tests on seeded mutations.

mod awkward;
pub mod exercise;
pub mod filter;
pub mod image;
pub mod patch;
pub mod snapshot;
pub mod source;

pub use awkward::{Awkward, awkward};

pub struct FuzzTarget {
    pub name: &'static str,
    /// Whether the input was accepted.
    pub check: fn(&[u8]) -> bool,
    /// Inputs to start from.
    pub seeds: fn() -> Vec<Vec<u8>>,
}

pub const TARGETS: [FuzzTarget; 5] = [source::TARGET, image::TARGET, snapshot::TARGET, patch::TARGET, filter::TARGET];
