//! The bounds of numbers, and the limits that an image is held to.

pub use worldscript_stdlib::{Limit, LimitError, Limits};

/// The narrowest range that a field may have. The least `R` that the settings derive from it is then 1e-30.
pub const NARROWEST: f64 = 1e-20;
