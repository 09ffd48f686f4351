//! Where the time of a Tick goes.
//!
//! A batch may hold the jobs of many rules, and in a population of many phases. So the batches are timed, and each one's
//! time is shared among its jobs by their work. Ordinary worlds do not remember what their jobs are for: a profiler
//! lowers the program again to find out.

use std::time::Duration;

use worldscript_bytecode::RuleId;
use worldscript_lanes::Stopwatch;

use crate::World;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Readings,
    /// Plain fields step, and derived ones are computed.
    Fields,
    /// Conditions and the amounts of actions, those of `若预测` and Evolve included.
    Rules,
    /// Links, and whatever else is folded over the members of a population.
    Aggregation,
    Trends,
    Delays,
    Deviations,
    /// With convergence and the pulls of constraints.
    Merge,
    /// Events and past values are kept for the next Tick.
    Events,
    /// With the automatic deviations.
    Stability,
    /// With the whole Tick of a twin.
    Evolution,
}

impl Phase {
    /// In the order of a Tick, each with its English and its Chinese name.
    pub const ALL: [(Self, &str, &str); 11] = [
        (Self::Readings, "readings", "读数"),
        (Self::Fields, "fields", "字段"),
        (Self::Rules, "rules", "规则"),
        (Self::Aggregation, "aggregation", "聚合"),
        (Self::Trends, "trends", "趋势"),
        (Self::Delays, "delays", "延迟"),
        (Self::Deviations, "deviations", "偏差"),
        (Self::Merge, "merge", "合并"),
        (Self::Events, "events", "事件"),
        (Self::Stability, "stability", "稳定性"),
        (Self::Evolution, "evolution", "演化"),
    ];
}

/// What a job is for.
#[derive(Clone, Copy)]
pub(crate) struct Purpose {
    pub phase: Phase,
    pub rule: Option<RuleId>,
}

/// The purpose and the work of each job, in the order of their ids.
pub(crate) type Purposes = Vec<(Purpose, u32)>;

/// Steps one world, and keeps count of the time. It runs on one thread and skips nothing, and the results are the same.
pub struct Profiler {
    clock: fn() -> Duration,
    /// What one look at the clock takes.
    overhead: Duration,
    /// Each job's purpose, batch, and share of that batch's work.
    jobs: Vec<(Purpose, usize, f64)>,
    /// The readings, each batch, stability and evolution, over all Ticks so far.
    laps: Vec<Duration>,
    ticks: u32,
}

/// The mean nanoseconds of a Tick.
#[derive(Clone, Debug)]
pub struct Profile {
    /// In the order of [`Phase::ALL`].
    pub phases: [f64; Phase::ALL.len()],
    /// By rule: its condition, actions and delays, for all its instances.
    pub rules: Vec<f64>,
}

impl Profiler {
    /// `clock` gives the time since any fixed moment.
    pub fn new(world: &World, clock: fn() -> Duration) -> Self {
        let machine = &world.live.machine;
        let purposes = world.executable.purposes(world.patches());
        let mut totals = vec![0.0; machine.batches()];
        let mut jobs = Vec::with_capacity(purposes.len());
        for (job, (purpose, work)) in (0..).zip(purposes) {
            let batch = machine.batch_of(job);
            totals[batch] += f64::from(work);
            jobs.push((purpose, batch, f64::from(work)));
        }
        jobs.iter_mut().for_each(|(_, batch, share)| *share /= totals[*batch]);
        // A batch with no jobs is a reduction.
        let folding = Purpose { phase: Phase::Aggregation, rule: None };
        jobs.extend((0..totals.len()).filter(|&batch| totals[batch] == 0.0).map(|batch| (folding, batch, 1.0)));

        let overheads = (0..100).map(|_| [clock(), clock()]).map(|[first, second]| second.saturating_sub(first));
        let laps = vec![Duration::ZERO; totals.len() + 3];
        Self { clock, overhead: overheads.min().unwrap_or_default(), jobs, laps, ticks: 0 }
    }

    /// Runs one Tick of the world for which it was made.
    pub fn step(&mut self, world: &mut World) {
        let times = Vec::with_capacity(2 * self.laps.len());
        world.runner.stopwatch.insert(Stopwatch { clock: self.clock, times }).click();
        world.step();
        let ended = (self.clock)();
        let mut times = world.runner.stopwatch.take().expect("it was put there above").times;
        // Any later times are a twin's.
        times.truncate(self.laps.len());
        times.push(ended);
        for (lap, ends) in self.laps.iter_mut().zip(times.windows(2)) {
            *lap += ends[1].saturating_sub(ends[0] + self.overhead);
        }
        self.ticks += 1;
    }

    pub fn profile(&self, world: &World) -> Profile {
        let mean = |lap: usize| self.laps[lap].as_nanos() as f64 / f64::from(self.ticks.max(1));
        let (mut phases, mut rules) = ([0.0; Phase::ALL.len()], vec![0.0; world.program().rule_count() as usize]);
        let last = self.laps.len() - 1;
        for (phase, lap) in [(Phase::Readings, 0), (Phase::Stability, last - 1), (Phase::Evolution, last)] {
            phases[phase as usize] = mean(lap);
        }
        for &(Purpose { phase, rule }, batch, share) in &self.jobs {
            let nanoseconds = share * mean(1 + batch);
            phases[phase as usize] += nanoseconds;
            if let Some(rule) = rule {
                rules[rule.index()] += nanoseconds;
            }
        }
        Profile { phases, rules }
    }
}
