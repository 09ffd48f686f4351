//! Takes times and sizes.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use serde::Serialize;
use worldscript::bytecode::RuleId;
use worldscript::vm::{Phase, Profile, Profiler};
use worldscript::{Readings, Result, World};

const COSTLIEST: usize = 10;

#[derive(Clone, Copy, Serialize)]
pub struct Latency {
    pub tick_ns_min: u64,
    pub tick_ns_median: u64,
    pub tick_ns_p90: u64,
    pub tick_ns_p99: u64,
    pub tick_ns_max: u64,
    pub tick_ns_mean: u64,
}

#[derive(Serialize)]
pub struct Costs {
    pub phases: Vec<Cost>,
    pub costliest_rules: Vec<Cost>,
}

#[derive(Serialize)]
pub struct Cost {
    pub name: String,
    /// The mean for one Tick.
    pub ns: f64,
    /// Of the whole Tick.
    pub share: f64,
}

pub fn time_ticks(world: &mut World, readings: &[Readings], ticks: u32) -> Result<Latency> {
    let mut times = Vec::with_capacity(ticks as usize);
    for tick in 0..ticks as usize {
        let started = Instant::now();
        readings.get(tick).map_or(Ok(()), |readings| world.apply(readings))?;
        world.step();
        times.push(started.elapsed().as_nanos() as u64);
    }
    times.sort_unstable();
    let percentile = |rank: usize| times[(times.len() * rank).div_ceil(100) - 1];
    Ok(Latency {
        tick_ns_min: times[0],
        tick_ns_median: percentile(50),
        tick_ns_p90: percentile(90),
        tick_ns_p99: percentile(99),
        tick_ns_max: percentile(100),
        tick_ns_mean: times.iter().sum::<u64>() / u64::from(ticks),
    })
}

pub fn profile(world: &mut World, readings: &[Readings], ticks: u32) -> Result<Costs> {
    static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
    let mut profiler = Profiler::new(world.vm(), || ORIGIN.elapsed());
    for tick in 0..ticks as usize {
        readings.get(tick).map_or(Ok(()), |readings| world.apply(readings))?;
        // The first Tick also pays for touching new memory.
        if tick == 0 && ticks > 1 { world.step() } else { world.step_profiled(&mut profiler) }
    }
    let Profile { phases, rules } = profiler.profile(world.vm());
    let whole = phases.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    let cost = |name: String, ns: f64| Cost { name, ns, share: ns / whole };
    let mut rules = Vec::from_iter(rules.into_iter().zip(0..));
    rules.sort_by(|a, b| b.0.total_cmp(&a.0));
    let named = |&(ns, rule): &(f64, u32)| cost(world.program().rule_name(RuleId(rule)).to_string(), ns);
    Ok(Costs {
        phases: Phase::ALL.iter().zip(phases).map(|(&(_, name, _), ns)| cost(name.to_owned(), ns)).collect(),
        costliest_rules: rules.iter().take(COSTLIEST).map(named).collect(),
    })
}

pub fn milliseconds(time: Duration) -> f64 {
    time.as_micros() as f64 / 1e3
}

/// One of the sizes that Linux keeps for this process, in bytes.
pub fn memory(key: &str) -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes = status.lines().find_map(|line| line.strip_prefix(key))?.split_whitespace().nth(1)?;
    Some(kilobytes.parse::<u64>().ok()? << 10)
}
