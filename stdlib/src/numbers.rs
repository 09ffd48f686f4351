/// The magnitude at which arithmetic saturates. No literal may be larger.
pub const LARGEST: f64 = 1e30;

/// A rule holds from this far under its threshold.
pub const TOLERANCE: f64 = 1e-5;
