//! `ws sweep`.

use std::fs::File;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use clap::Args;
use worldscript::sweep::{Design, Plan, Sweep, Values};
use worldscript::{Error, Job, Result, Source, TableFormat, check_outputs, message};

use crate::console::Console;
use crate::files::{is_standard_stream, sink};
use crate::options::{Schedules, WorldArgs, assignment, names_in};
use crate::progress::Progress;
use crate::{Status, interrupt};

#[derive(Args)]
pub struct SweepCommand {
    /// A patch key and its values: 0.2,0.5,0.9 or FROM:TO:STEP, or with --samples LOW:HIGH
    #[arg(long, value_name = "KEY=VALUES", value_parser = assignment)]
    vary: Vec<(String, String)>,
    /// Draw this many points at random [default: every combination]
    #[arg(long, value_name = "N")]
    samples: Option<usize>,
    /// How many runs each point gets, each with its own seed
    #[arg(long, value_name = "N", default_value_t = 1)]
    seeds: usize,
    /// The seed of the sample and of the first run; each later run has the next
    #[arg(long, value_name = "N", default_value_t)]
    seed: u64,
    /// Give every point the same seeds
    #[arg(long)]
    same_seeds: bool,
    /// How many Ticks each run has [default: until the input ends]
    #[arg(short = 'n', long, value_name = "N", required_unless_present = "input")]
    ticks: Option<u64>,
    #[command(flatten)]
    schedules: Schedules,
    #[command(flatten)]
    world: WorldArgs,
    /// A row for each run, as .csv, .tsv or .jsonl; - is CSV on standard output
    #[arg(short, long, value_name = "FILE", default_value = "-", help_heading = "Output")]
    output: PathBuf,
    /// The final values to show: any readable names; a population's field gives its mean
    #[arg(short, long, value_name = "A,B", help_heading = "Output")]
    watch: Vec<String>,
    /// Count an event's hits, misses and false alarms against a column of labels
    #[arg(long, value_name = "EVENT=COLUMN", value_parser = assignment, requires = "input", help_heading = "Output")]
    score: Vec<(String, String)>,
}

impl SweepCommand {
    pub fn execute(self, console: &Console) -> Result<Status> {
        let sweep = Sweep::new(self.design(console)?)?;
        let planned = sweep.runs().len();
        self.check_output()?;

        let mut progress = Progress::of_runs(planned as u64, console.language);
        interrupt::listen();
        let swept = sweep.run(sweep.runs(), self.world.threads.unwrap_or(0).into(), |finished| {
            progress.show(finished as u64, finished as u64);
            if interrupt::is_requested() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        drop(progress);

        swept.table.write(sink(&self.output)?, TableFormat::of(&self.output))?;
        swept.warnings.iter().for_each(|warning| console.warn(warning));
        let finished = swept.table.rows();
        if finished < planned {
            console.warn(&message!(
                "interrupted: the table has {finished} of {planned} runs",
                "已中断：表中有 {planned} 次运行中的 {finished} 次"
            ));
        }
        Ok(Status::Done)
    }

    /// A table that cannot be written must cost no runs, and runs that fail must not cost an older table.
    fn check_output(&self) -> Result<()> {
        let output = self.output.as_path();
        if is_standard_stream(output) {
            return Ok(());
        }
        let read: Vec<&Path> = self.world.files_read().chain(self.schedules.patch.as_deref()).collect();
        check_outputs(&read, &[output])?;
        // Opening a pipe and closing it again would send its reader away.
        if !output.exists() || output.is_file() {
            File::options()
                .append(true)
                .create(true)
                .open(output)
                .map_err(|error| Error::writing(output.display(), &error))?;
        }
        Ok(())
    }

    fn design(&self, console: &Console) -> Result<Design> {
        let Self { samples, seeds, seed, same_seeds, ticks, ref world, .. } = *self;
        let vary = self.vary.iter().map(|(key, values)| Ok((key.clone(), Values::parse(key, values)?)));
        let vary = vary.collect::<Result<_>>().map_err(|error| error.at("--vary"))?;
        let (program, options, reports) = world.load(console)?;
        console.warn_of(&reports);
        let (input, patches) = (world.tables.input_options(), self.schedules.schedule(&program)?);
        Ok(Design {
            program,
            options,
            settings: world.patches()?.into_iter().map(|(_, patch)| patch).collect(),
            freeze_evolution: self.schedules.freeze_evolution,
            source: world.tables.source()?.map(Source::keep).transpose()?,
            job: Job { ticks, input, patches, scores: self.score.clone() },
            watch: names_in(&self.watch),
            plan: Plan { vary, samples, seeds, seed, same_seeds },
        })
    }
}
