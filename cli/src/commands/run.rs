//! `ws run`.

use std::mem;
use std::path::{Path, PathBuf};

use clap::Args;
use worldscript::filter::{Filter, Schema};
use worldscript::{
    Ending, ErrorKind, EventLog, Input, Job, Recorder, Result, Run, Summary, TableFormat, TableWriter, Watch, World,
    check_outputs, message, write_atomically,
};

use crate::console::{Console, OutputFormat, json_line};
use crate::files::sink;
use crate::options::{RunArgs, Setup, Streams, assignment};
use crate::progress::Progress;
use crate::{Status, interrupt};

#[derive(Args)]
#[command(after_help = "Without --output, it prints a summary of the run.")]
pub struct RunCommand {
    /// How many Ticks to run [default: until the input ends, or with none until Ctrl-C]
    #[arg(short = 'n', long, value_name = "N")]
    ticks: Option<u64>,
    #[command(flatten)]
    driving: RunArgs,
    #[command(flatten)]
    setup: Setup,
    #[command(flatten)]
    outputs: Outputs,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
struct Outputs {
    #[command(flatten)]
    streams: Streams,
    /// Write only the events that meet a condition, such as 'kind == "alarm" or strength >= 0.9'
    #[arg(long = "where", value_name = "CONDITION", requires = "events")]
    condition: Option<String>,
    /// A snapshot at the end, for --resume; it may replace the one that this run resumed from
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// One offline page of plots and timelines
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// The experience library at the end, for another program to import
    #[arg(long, value_name = "FILE.json")]
    export_experience: Option<PathBuf>,
    /// Count an event's hits, misses and false alarms against a column of labels
    #[arg(long, value_name = "EVENT=COLUMN", value_parser = assignment, requires = "input")]
    score: Vec<(String, String)>,
    /// The form of the summary
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
}

impl RunCommand {
    pub fn execute(self, console: &Console) -> Result<Status> {
        let read: Vec<&Path> = self.setup.world.files_read().chain(self.driving.schedules.patch.as_deref()).collect();
        self.outputs.check(&read, self.setup.start.resume.as_deref())?;
        let (world, instance_reports) = self.setup.world(console)?;
        let mut run = self.prepare(world, console)?;
        if self.ticks.is_none() && run.input.is_none() {
            console.aside_line(&message!(
                "Running until Ctrl-C; --ticks N would stop after N Ticks.",
                "持续运行，按 Ctrl-C 结束；加 --ticks N 可在 N 个 Tick 后停止。"
            ));
        }
        let ending = self.drive(&mut run, console)?;
        let mut summary = run.finish(ending)?;
        let experience = self.outputs.export_experience.as_ref().map(|path| (path, run.world.experience()));
        self.save(run.world, ending, console)?;
        if let Some((path, experience)) = experience {
            write_atomically(path, experience.to_json().as_bytes())?;
        }
        summary.inputs.splice(..0, instance_reports);
        self.present(&summary, console)?;
        Ok(if ending == Ending::Collapsed { Status::ProtectiveStop } else { Status::Done })
    }

    /// No output file is touched until everything else has been accepted.
    fn prepare(&self, world: World, console: &Console) -> Result<Run> {
        let (outputs, mut run) = (&self.outputs, self.driving.run(world)?);
        let names = outputs.streams.watched();
        let is_watching = !names.is_empty() || outputs.streams.output.is_some();
        let watch =
            is_watching.then(|| Watch::new(&run.world, &names)).transpose().map_err(|error| error.at("--watch"))?;
        let limits = self.setup.world.compiling.limit_args.limits()?;
        let filter = outputs.condition.as_ref().map(|text| Filter::parse(text, Some(Schema::events()), &limits));
        let filter = filter.transpose()?;
        let (tables, patches) = (&self.setup.world.tables, mem::take(&mut run.patches));
        let job = Job { ticks: self.ticks, input: tables.input_options(), patches, scores: outputs.score.clone() };
        job.assign(&mut run, tables.source()?)?;
        self.driving.align_input(&mut run, console)?;

        if outputs.report.is_some() || outputs.streams.output.is_none() && !outputs.streams.uses_standard_output() {
            let recorder = Recorder::new(&run.world, watch.as_ref().filter(|_| !names.is_empty()), &run.patches);
            run.recorder = Some(if outputs.report.is_some() { recorder.in_detail(&run.world) } else { recorder });
        }
        if let Some((path, watch)) = outputs.streams.output.as_ref().zip(watch) {
            let has_times = run.input.as_ref().is_some_and(Input::has_times);
            run.table = Some(TableWriter::new(sink(path)?, TableFormat::of(path), &run.world, watch, has_times)?);
        }
        run.events =
            outputs.streams.events.as_deref().map(sink).transpose()?.map(|sink| EventLog::new(sink).keeping(filter));
        Ok(run)
    }

    fn drive(&self, run: &mut Run, console: &Console) -> Result<Ending> {
        let size = self.setup.world.tables.input.as_ref().and_then(|path| path.metadata().ok()).map(|file| file.len());
        let total =
            self.ticks.or(size.filter(|&bytes| bytes > 0 && run.input.as_ref().and_then(Input::bytes_read).is_some()));
        let mut progress = Progress::new(total, self.outputs.streams.uses_standard_output(), console.language);
        interrupt::listen();
        while !interrupt::is_requested() {
            match run.advance() {
                Ok(None) => progress.update(run.ticks_run(), || match (&run.input, self.ticks) {
                    (Some(input), None) => input.bytes_read().unwrap_or(0),
                    _ => run.ticks_run(),
                }),
                Ok(Some(ending)) => return Ok(ending),
                Err(error) if error.kind == ErrorKind::Input && interrupt::is_requested() => {}
                Err(error) => return Err(error),
            }
        }
        Ok(Ending::Interrupted)
    }

    /// A world that has collapsed is saved even if nobody asked, in the current folder.
    fn save(&self, world: World, ending: Ending, console: &Console) -> Result<()> {
        if let Some(path) = &self.outputs.save {
            return write_atomically(path, &world.into_snapshot());
        }
        if ending == Ending::Collapsed {
            let program = self.setup.world.program.file_stem().unwrap_or_default().display();
            let name = format!("{program}.tick-{}.wss", world.tick());
            match write_atomically(Path::new(&name), &world.into_snapshot()) {
                Ok(()) => console.aside_line(&message!("The final snapshot is {name}.", "最终快照已写入 {name}。")),
                Err(error) => console.warn(&error.message),
            }
        }
        Ok(())
    }

    fn present(&self, summary: &Summary, console: &Console) -> Result<()> {
        let outputs = &self.outputs;
        if let Some(path) = &outputs.report {
            let title = self.setup.world.program.file_name().unwrap_or_default().to_string_lossy();
            write_atomically(path, summary.to_html(&title, console.language).as_bytes())?;
        }
        let text = match outputs.format {
            OutputFormat::Text => summary.to_text(console.language),
            OutputFormat::Json => json_line(summary)?,
        };
        let is_result =
            outputs.streams.output.is_none() || !outputs.score.is_empty() || outputs.format == OutputFormat::Json;
        if is_result && !outputs.streams.uses_standard_output() {
            console.print(text)?;
        } else if is_result || !summary.inputs.is_empty() {
            console.aside(text);
        }
        summary.warnings().iter().for_each(|warning| console.warn(warning));
        if summary.ending == Ending::Collapsed {
            console.warn(&message!(
                "protective stop: stability stayed under the collapse threshold for 50 Ticks",
                "保护性终止：稳定性指数连续 50 个 Tick 低于崩溃阈值"
            ));
        }
        Ok(())
    }
}

impl Outputs {
    /// Refuses, before a long run rather than after it, what would lose or garble a result.
    fn check(&self, read: &[&Path], resumed: Option<&Path>) -> Result<()> {
        let mut files = self.streams.files()?;
        files.extend(self.report.as_deref().into_iter().chain(self.export_experience.as_deref()));
        check_outputs(resumed.as_slice(), &files)?;
        files.extend(self.save.as_deref());
        check_outputs(read, &files)
    }
}
