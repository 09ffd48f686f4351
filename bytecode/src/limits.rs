//! The bounds of numbers, and the limits that an image is held to.

pub use worldscript_stdlib::{Limit, LimitError, Limits};

/// No number of an image, a patch or a running world is further from 0 than this.
pub const HUGE: f32 = worldscript_stdlib::LARGEST as f32;

/// The narrowest range that a field may have. The least `R` that the settings derive from it is then 1 ÷ [`HUGE`].
pub const NARROWEST: f32 = 1e-20;
