//! `ws bench`.

mod measure;
mod report;

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use clap::builder::{ArgPredicate, PossibleValue, PossibleValuesParser, TypedValueParser};
use tempfile::TempDir;
use worldscript::workload::{Kind, Workload};
use worldscript::{Error, ErrorKind, Input, Readings, Result, WorldOptions, message, write_atomically};

use self::measure::{Latency, memory, milliseconds, profile, time_ticks};
use self::report::{Report, Scaling};
use crate::Status;
use crate::console::Console;
use crate::options::Setup;

#[derive(Args)]
#[command(mut_arg("program", |program| {
    let generated = program.default_value_if("generate", ArgPredicate::IsPresent, "program.ws");
    generated.required(false).required_unless_present("generate")
}))]
pub struct Bench {
    /// How many Ticks to time
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..=100_000_000))]
    ticks: u32,
    /// Also show the time of each phase, and the costliest rules
    #[arg(long)]
    profile: bool,
    /// Also time 1, 2, 4 … threads, up to --threads
    #[arg(long)]
    scaling: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Time a program of this kind, made from --seed, instead of a file
    #[arg(long, value_name = "KIND", value_parser = kinds(), conflicts_with_all = ["program", "input"])]
    generate: Option<Kind>,
    /// The size of that program; a population's rules count once for each instance
    #[arg(long, value_name = "N", default_value_t = 100_000, conflicts_with = "program", value_parser = clap::value_parser!(u32).range(1..))]
    rules: u32,
    /// Keep that program and its readings in this folder
    #[arg(long, value_name = "FOLDER", conflicts_with = "program")]
    keep: Option<PathBuf>,
    #[command(flatten)]
    setup: Setup,
}

fn kinds() -> impl TypedValueParser<Value = Kind> {
    PossibleValuesParser::new(Kind::ALL.map(|(_, name, help)| PossibleValue::new(name).help(help)))
        .try_map(|name| Kind::named(&name).ok_or("no such kind"))
}

impl Bench {
    pub fn execute(mut self, console: &Console) -> Result<Status> {
        let _scratch = self.generate.map(|kind| self.write_workload(kind)).transpose()?;
        let report = self.measure(console)?;
        if self.json { console.print_json(&report) } else { console.print(report.to_text(console.language)) }?;
        Ok(Status::Done)
    }

    /// From here on, it is a program like any other. Files that are not to be kept last as long as the result.
    fn write_workload(&mut self, kind: Kind) -> Result<Option<TempDir>> {
        let (rules, most) = (self.rules, kind.most_rules());
        if rules > most {
            let fault = message!("--rules is at most {most} for this kind", "这种负载的 --rules 最多为 {most}");
            return Err(Error::new(ErrorKind::Limit, fault));
        }
        let folder = self.keep.clone().unwrap_or_else(std::env::temp_dir);
        let blame = |error| Error::writing(folder.display(), &error);
        std::fs::create_dir_all(&folder).map_err(blame)?;
        let scratch = self.keep.is_none().then(TempDir::new).transpose().map_err(blame)?;
        let folder = scratch.as_ref().map_or(folder.as_path(), TempDir::path);

        let workload = Workload { kind, rules, seed: self.setup.start.seed.unwrap_or(0) };
        let write = |extension: &str, text: String| {
            let path = folder.join(format!("{}.{extension}", workload.name()));
            write_atomically(&path, text.as_bytes()).map(|()| path)
        };
        self.setup.world.program = write("ws", workload.source())?;
        self.setup.world.tables.input = workload.readings(self.ticks).map(|lines| write("jsonl", lines)).transpose()?;
        Ok(scratch)
    }

    fn measure(&self, console: &Console) -> Result<Report> {
        let started = Instant::now();
        let (program, options, reports) = self.setup.world.load(console)?;
        console.warn_of(&reports);
        let program_ms = milliseconds(started.elapsed());
        let world_with =
            |threads| self.setup.build(program.clone(), WorldOptions { threads, ..options.clone() }, console);
        let mut world = world_with(options.threads)?;
        let (load_ms, loaded_rss_bytes) = (milliseconds(started.elapsed()), memory("VmRSS"));
        let input = self.setup.world.tables.open_input(&world)?;
        let readings = input.map_or(Ok(Vec::new()), |input| read_ahead(input, self.ticks, console))?;

        let latency = time_ticks(&mut world, &readings, self.ticks)?;
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let threads = if options.threads == 0 { cores() } else { options.threads };
        let scopes = program.rules.rows(&program.shapes).map(|row| row.shape.scope);
        let evaluations = scopes.map(|scope| u64::from(world.vm().count(scope))).sum();
        let mut report = Report {
            ticks: self.ticks,
            rules: program.rule_count(),
            evaluations,
            threads,
            program_ms,
            load_ms,
            latency,
            ns_per_evaluation: (evaluations > 0).then(|| latency.tick_ns_median as f64 / evaluations as f64),
            loaded_rss_bytes,
            peak_rss_bytes: memory("VmHWM"),
            fired_last_tick: world.vm().fired(),
            costs: None,
            scaling: Vec::new(),
        };
        drop(world);

        if self.profile {
            report.costs = Some(profile(&mut world_with(1)?, &readings, self.ticks)?);
        }
        if self.scaling {
            for threads in (0..).map(|doublings| 1 << doublings).take_while(|&few| few < threads).chain([threads]) {
                let Latency { tick_ns_median, .. } = time_ticks(&mut world_with(threads)?, &readings, self.ticks)?;
                let alone = report.scaling.first().map_or(tick_ns_median, |first| first.tick_ns_median);
                let speedup = alone as f64 / tick_ns_median.max(1) as f64;
                report.scaling.push(Scaling { threads, tick_ns_median, speedup });
            }
        }
        Ok(report)
    }
}

/// Parsing is no part of a Tick, so it is done before any is timed.
fn read_ahead(mut input: Input, ticks: u32, console: &Console) -> Result<Vec<Readings>> {
    let (mut all, mut readings) = (Vec::new(), Readings::default());
    while all.len() < ticks as usize && input.next(&mut readings)? {
        all.push(readings.clone());
    }
    console.warn_of(&[input.report()?]);
    Ok(all)
}
