//! What `ws bench` prints.

use serde::Serialize;
use worldscript::vm::Phase;
use worldscript::{Grid, Language, Message, label, message};

use super::measure::{Cost, Costs, Latency};

#[derive(Serialize)]
pub struct Report {
    pub ticks: u32,
    pub rules: u32,
    /// Rules × instances.
    pub evaluations: u64,
    pub threads: usize,
    /// From the file to a verified program.
    pub program_ms: f64,
    /// From the file to a world that is ready to step.
    pub load_ms: f64,
    #[serde(flatten)]
    pub latency: Latency,
    pub ns_per_evaluation: Option<f64>,
    pub loaded_rss_bytes: Option<u64>,
    pub peak_rss_bytes: Option<u64>,
    pub fired_last_tick: u64,
    #[serde(flatten)]
    pub costs: Option<Costs>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub scaling: Vec<Scaling>,
}

#[derive(Serialize)]
pub struct Scaling {
    pub threads: usize,
    pub tick_ns_median: u64,
    /// Over one thread.
    pub speedup: f64,
}

impl Report {
    pub fn to_text(&self, language: Language) -> String {
        let mut grids = vec![self.overview(language)];
        if let Some(Costs { phases, costliest_rules }) = &self.costs {
            let names = Phase::ALL.map(|(_, english, chinese)| message!("{english}", "{chinese}"));
            let phases = names.iter().map(|name| name.get(language)).zip(phases).filter(|(_, cost)| cost.ns > 0.0);
            let header = message!("phase|on one thread|share", "阶段|单线程耗时|占比");
            grids.push(cost_grid(header.get(language), phases));
            let header = message!("costliest rules|on one thread|share", "最耗时的规则|单线程耗时|占比");
            grids.push(cost_grid(
                header.get(language),
                costliest_rules.iter().map(|cost| (label(&cost.name, language), cost)),
            ));
        }
        let mut scaling =
            Grid::new(message!("threads|Tick, median|speed-up", "线程|Tick 中位数|加速比").get(language), 0..3);
        for &Scaling { threads, tick_ns_median, speedup } in &self.scaling {
            scaling.push([threads.to_string(), time(tick_ns_median as f64), format!("{speedup:.2}×")]);
        }
        grids.push(scaling);
        Vec::from_iter(grids.iter().filter(|grid| grid.has_rows()).map(Grid::to_string)).join("\n")
    }

    fn overview(&self, language: Language) -> Grid {
        let Self { ticks, rules, threads, latency, .. } = self;
        let header = message!(
            "Ticks: {ticks}, rules: {rules}, threads: {threads}|",
            "{ticks} 个 Tick，{rules} 条规则，{threads} 个线程|"
        );
        let mut grid = Grid::new(header.get(language), 1..2);
        let mut row = |name: Message, value: Option<String>| {
            grid.push([name.get(language).to_owned(), value.unwrap_or_else(|| "-".to_owned())]);
        };
        let megabytes = |bytes: u64| format!("{:.1} MB", bytes as f64 / 1e6);
        for (name, nanoseconds) in [
            (message!("load", "加载"), self.load_ms * 1e6),
            (message!("  of which compiling or reading", "  其中编译或读取"), self.program_ms * 1e6),
            (message!("Tick, fastest", "Tick 最快"), latency.tick_ns_min as f64),
            (message!("Tick, median", "Tick 中位数"), latency.tick_ns_median as f64),
            (message!("Tick, 90th percentile", "Tick 第 90 百分位"), latency.tick_ns_p90 as f64),
            (message!("Tick, 99th percentile", "Tick 第 99 百分位"), latency.tick_ns_p99 as f64),
            (message!("Tick, slowest", "Tick 最慢"), latency.tick_ns_max as f64),
        ] {
            row(name, Some(time(nanoseconds)));
        }
        row(message!("each rule and instance", "每条规则、每个实例"), self.ns_per_evaluation.map(time));
        row(message!("memory after loading", "加载后的内存"), self.loaded_rss_bytes.map(megabytes));
        row(message!("peak memory", "内存峰值"), self.peak_rss_bytes.map(megabytes));
        row(message!("fired on the last Tick", "最后一个 Tick 的触发数"), Some(self.fired_last_tick.to_string()));
        grid
    }
}

fn cost_grid<'a>(header: &str, costs: impl Iterator<Item = (impl Into<String>, &'a Cost)>) -> Grid {
    let mut grid = Grid::new(header, 1..3);
    costs.for_each(|(name, cost)| grid.push([name.into(), time(cost.ns), format!("{:.1}%", 100.0 * cost.share)]));
    grid
}

fn time(nanoseconds: f64) -> String {
    let units = [(1e6, "ms"), (1e3, "µs")];
    let (size, unit) = units.into_iter().find(|&(size, _)| nanoseconds >= size).unwrap_or((1.0, "ns"));
    format!("{:.2} {unit}", nanoseconds / size)
}
