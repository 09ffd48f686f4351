//! When Ticks are due, and how they have kept to it.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// Late Ticks are run back to back until they have caught up, unless they are further behind than this.
const PATIENCE: Duration = Duration::from_secs(1);
const SHORTEST_PERIOD: Duration = Duration::from_micros(100);
const REMEMBERED: usize = 4096;

#[derive(Clone)]
pub struct Clock {
    last_due: Instant,
    /// Zero until the first Tick has been scheduled.
    period: Duration,
    /// Ticks that ended after the next was due.
    pub overruns: u64,
    /// Periods for which no Tick ran.
    pub skipped: u64,
    pub readings: u64,
    /// Of the latest Ticks, in seconds: the time that each took, and the time from when it was due to its end.
    pub recent: VecDeque<[f32; 2]>,
}

impl Default for Clock {
    fn default() -> Self {
        let recent = VecDeque::with_capacity(REMEMBERED);
        Self { last_due: Instant::now(), period: Duration::ZERO, overruns: 0, skipped: 0, readings: 0, recent }
    }
}

impl Clock {
    pub fn last_due(&self) -> Instant {
        self.last_due
    }

    pub fn next_due(&mut self, seconds: f64) -> Instant {
        let period = Duration::from_secs_f64(seconds).max(SHORTEST_PERIOD);
        if period != self.period {
            (self.period, self.last_due) = (period, Instant::now());
        }
        self.last_due + period
    }

    pub fn share_for_jobs(&self) -> Duration {
        Duration::from_secs_f32(self.recent.back().map_or(0.0, |[work, _]| work / 4.0).max(500e-6))
    }

    /// Counts a Tick that ends now, and gives the time that it took. One that was asked for was not due.
    pub fn count(&mut self, began: Instant, due: Option<Instant>) -> Duration {
        let now = Instant::now();
        let (work, delay) = (now - began, now - due.unwrap_or(began));
        if self.recent.len() == REMEMBERED {
            self.recent.pop_front();
        }
        self.recent.push_back([work.as_secs_f32(), delay.as_secs_f32()]);
        if let Some(due) = due {
            self.overruns += u64::from(delay > self.period);
            let missed = if delay > PATIENCE { delay.div_duration_f64(self.period).floor() } else { 0.0 };
            self.skipped += missed as u64;
            self.last_due = due + self.period.mul_f64(missed);
        }
        work
    }
}
