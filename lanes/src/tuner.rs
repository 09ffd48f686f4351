//! Chooses between one thread and all of them, by trying both.
//!
//! Threads hand each other cache lines, and what that costs depends on which cores they happen to have. In a short run it
//! can be more than they save.

use std::time::Duration;

/// The runs of a trial. Its first are spent in moving memory between caches, and only the last few count.
const TRIAL: usize = 12;
const COUNTED: usize = 5;
/// The runs between two trials.
const SHORTEST_WAIT: usize = 16;
const LONGEST_WAIT: usize = 4096;
/// Threads always pay in a run this long, and trying it without them might miss a deadline.
const LONG: Duration = Duration::from_millis(1);

#[derive(Default)]
pub(crate) struct Tuner {
    pub is_alone: bool,
    /// Those since a trial began or ended, and the times of the latest.
    runs: usize,
    times: [Duration; COUNTED],
    /// During a trial, the time of a run before it.
    incumbent: Option<Duration>,
    wait: usize,
}

impl Tuner {
    pub fn record(&mut self, time: Duration) {
        self.times[self.runs % COUNTED] = time;
        self.runs += 1;
        if self.runs < if self.incumbent.is_some() { TRIAL } else { self.wait.max(SHORTEST_WAIT) } {
            return;
        }
        self.runs = 0;
        let median = *self.times.select_nth_unstable(COUNTED / 2).1;
        match self.incumbent.take() {
            None if self.is_alone || median < LONG => (self.incumbent, self.is_alone) = (Some(median), !self.is_alone),
            None => {}
            Some(before) if median < before.mul_f32(0.95) => self.wait = SHORTEST_WAIT,
            Some(_) => {
                (self.wait, self.is_alone) = (LONGEST_WAIT.min(4 * self.wait.max(SHORTEST_WAIT)), !self.is_alone)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The share of many runs that are made alone, where they take so many microseconds alone and shared.
    fn share_alone(tuner: &mut Tuner, [alone, shared]: [u64; 2]) -> f64 {
        let run = |_: &u32| {
            let is_alone = tuner.is_alone;
            tuner.record(Duration::from_micros(if is_alone { alone } else { shared }));
            is_alone
        };
        (0..100_000).filter(run).count() as f64 / 100_000.0
    }

    #[test]
    fn it_follows_whichever_is_faster_and_never_slows_a_long_run() {
        let tuner = &mut Tuner::default();
        assert_eq!(share_alone(tuner, [3000, 2000]), 0.0);
        assert!(share_alone(tuner, [120, 80]) < 0.01);
        assert!(share_alone(tuner, [120, 150]) > 0.95);
        assert!(share_alone(tuner, [3000, 2000]) < 0.05);
    }
}
