//! `ws bench`.

use std::time::Instant;

use clap::Args;
use serde::Serialize;
use worldscript::{Grid, Input, Readings, Result, World, message};

use crate::Status;
use crate::console::Console;
use crate::options::Setup;

#[derive(Args)]
pub struct Bench {
    /// How many Ticks to time
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..=100_000_000))]
    ticks: u32,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    setup: Setup,
}

#[derive(Serialize)]
struct Measurement {
    ticks: u32,
    rules: u32,
    /// From the file to a world that is ready to step.
    load_ms: f64,
    tick_ns_median: u64,
    tick_ns_p99: u64,
    /// Known on Linux only.
    peak_rss_bytes: Option<u64>,
    fired_last_tick: u64,
}

impl Bench {
    pub fn execute(self, console: &Console) -> Result<Status> {
        let started = Instant::now();
        let (mut world, _) = self.setup.world(console)?;
        let load_ms = started.elapsed().as_micros() as f64 / 1e3;
        let input = self.setup.tables.open_input(&world, Vec::new())?;
        let readings = input.map_or(Ok(Vec::new()), |input| read_ahead(input, &world, self.ticks, console))?;

        let mut nanoseconds = Vec::with_capacity(self.ticks as usize);
        for tick in 0..self.ticks as usize {
            let started = Instant::now();
            readings.get(tick).map_or(Ok(()), |readings| world.apply(readings))?;
            world.step();
            nanoseconds.push(started.elapsed().as_nanos() as u64);
        }
        nanoseconds.sort_unstable();
        let percentile = |rank: usize| nanoseconds[(nanoseconds.len() * rank).div_ceil(100) - 1];
        let measurement = Measurement {
            ticks: self.ticks,
            rules: world.program().rule_count(),
            load_ms,
            tick_ns_median: percentile(50),
            tick_ns_p99: percentile(99),
            peak_rss_bytes: peak_memory(),
            fired_last_tick: world.vm().fired(),
        };
        if self.json { console.print_json(&measurement) } else { console.print(measurement.grid(console)) }?;
        Ok(Status::Done)
    }
}

/// Parsing is no part of a Tick, so it is done before any is timed.
fn read_ahead(mut input: Input, world: &World, ticks: u32, console: &Console) -> Result<Vec<Readings>> {
    let (mut all, mut readings) = (Vec::new(), Readings::default());
    while all.len() < ticks as usize && input.next(world, &mut readings)? {
        all.push(readings.clone());
    }
    input.report()?.warnings().iter().for_each(|warning| console.warn(warning));
    Ok(all)
}

fn peak_memory() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.split_whitespace().next()?;
    Some(kilobytes.parse::<u64>().ok()? << 10)
}

impl Measurement {
    fn grid(&self, console: &Console) -> Grid {
        let Self { ticks, rules, .. } = self;
        let microseconds = |nanoseconds: u64| format!("{:.3} µs", nanoseconds as f64 / 1e3);
        let memory = self.peak_rss_bytes.map_or("-".to_owned(), |bytes| format!("{:.1} MB", bytes as f64 / 1e6));
        let header = message!("Ticks: {ticks}, rules: {rules}|", "{ticks} 个 Tick，{rules} 条规则|");
        let mut grid = Grid::new(header.get(console.language), 1..2);
        for (name, value) in [
            (message!("load", "加载"), format!("{:.3} ms", self.load_ms)),
            (message!("Tick, median", "Tick 中位数"), microseconds(self.tick_ns_median)),
            (message!("Tick, 99th percentile", "Tick 第 99 百分位"), microseconds(self.tick_ns_p99)),
            (message!("peak memory", "内存峰值"), memory),
            (message!("fired on the last Tick", "最后一个 Tick 的触发数"), self.fired_last_tick.to_string()),
        ] {
            grid.push([name.get(console.language).to_owned(), value]);
        }
        grid
    }
}
