//! Times a run batch by batch, by the caller's clock.

use std::time::Duration;

/// While a [`Runner`](crate::Runner) has one, it runs every lane on one thread, and reads the clock before the first
/// batch and after each.
pub struct Stopwatch {
    /// The time since any fixed moment.
    pub clock: fn() -> Duration,
    pub times: Vec<Duration>,
}

impl Stopwatch {
    pub fn click(&mut self) {
        self.times.push((self.clock)());
    }
}
