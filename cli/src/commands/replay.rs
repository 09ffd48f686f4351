//! `ws replay`.

use std::path::{Path, PathBuf};

use clap::Args;
use worldscript::{
    Error, ErrorKind, EventLog, Result, TableFormat, TableWriter, Watch, World, WorldOptions, check_outputs, message,
    write_atomically,
};
use worldscript_server::{Replay, Step, data_folder};

use super::run::sink;
use crate::Status;
use crate::console::Console;
use crate::limits::Limiting;
use crate::options::is_standard_stream;

#[derive(Args)]
pub struct ReplayCommand {
    /// A server's data folder, or the program that it lies beside; the server may be running
    #[arg(value_name = "DIR")]
    data: PathBuf,
    /// The first Tick to show [default: the first that is retained]
    #[arg(long, value_name = "TICK")]
    from: Option<u64>,
    /// The last Tick to show [default: the last that was stored]
    #[arg(long, value_name = "TICK")]
    to: Option<u64>,
    /// A row of values for each Tick, as .csv, .tsv or .jsonl [default: CSV on standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The values to show: any readable names; a population gives a row for each instance
    #[arg(short, long, value_name = "A,B")]
    watch: Vec<String>,
    /// The events of every Tick as JSON Lines; - is standard output
    #[arg(long, value_name = "FILE")]
    events: Option<PathBuf>,
    /// A snapshot of the world at the end
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// The image that was running at the end
    #[arg(long, value_name = "FILE.wsb")]
    save_program: Option<PathBuf>,
    #[command(flatten)]
    limiting: Limiting,
}

struct Outputs {
    table: Option<TableWriter>,
    events: Option<EventLog>,
}

impl ReplayCommand {
    pub fn execute(self, console: &Console) -> Result<Status> {
        let data = data_folder(&self.data);
        let files = [&self.output, &self.events, &self.save, &self.save_program].into_iter().flatten();
        let files: Vec<&Path> = files.map(PathBuf::as_path).filter(|path| !is_standard_stream(path)).collect();
        check_outputs(&[&self.data, &data.join("store.sqlite")], &files)?;
        // Whatever the journal holds was allowed when it ran.
        let options =
            WorldOptions { allow_rule_evolution: true, limits: self.limiting.limits()?, ..WorldOptions::default() };
        let (from, to) = (self.from.unwrap_or(0), self.to.unwrap_or(u64::MAX));
        let mut replay = Replay::before(from, &data, options)?;
        if let Some(engine) = replay.foreign_engine() {
            console.warn(&message!(
                "version {engine} wrote this journal, so values may differ in their last digits",
                "这份日志由版本 {engine} 写入，数值的末几位可能不同"
            ));
        }
        let (mut outputs, mut shown) = (None::<Outputs>, None);
        while replay.world().tick() < to
            && let Some(step) = replay.advance()?
        {
            let (world, tick) = (replay.world(), replay.world().tick());
            if let Step::Gap { after } = step
                && (after + 1).max(from) <= tick.min(to)
            {
                let first = after + 1;
                console.warn(&message!("Ticks {first} to {tick} are not retained", "Tick {first} 至 {tick} 没有保留"));
            }
            match (step, &mut outputs) {
                (Step::Tick, outputs) if tick >= from => {
                    let Outputs { table, events } = match outputs {
                        Some(outputs) => outputs,
                        None => outputs.insert(self.open(world)?),
                    };
                    table.iter_mut().try_for_each(|table| table.write(world, ""))?;
                    events.iter_mut().try_for_each(|events| events.write(world, ""))?;
                    shown = Some((shown.map_or(tick, |(first, _)| first), tick));
                }
                (Step::Reload | Step::Gap { .. }, Some(Outputs { table: Some(table), .. })) => table.follow(world)?,
                _ => {}
            }
        }
        if let Some(Outputs { table, events }) = outputs {
            table.into_iter().try_for_each(|mut table| table.flush())?;
            events.into_iter().try_for_each(|mut events| events.flush())?;
        }
        self.conclude(replay.world(), shown, console)
    }

    fn open(&self, world: &World) -> Result<Outputs> {
        let names: Vec<&str> = self.watch.iter().flat_map(|list| list.split([',', '，'])).collect();
        let wants_other = self.events.is_some() || self.save.is_some() || self.save_program.is_some();
        let output = self.output.as_deref().or((!wants_other || !names.is_empty()).then_some(Path::new("-")));
        let table =
            |path| TableWriter::new(sink(path)?, TableFormat::of(path), world, Watch::new(world, &names)?, false);
        let events = self.events.as_deref().map(sink).transpose()?.map(EventLog::new);
        Ok(Outputs { table: output.map(table).transpose()?, events })
    }

    fn conclude(&self, world: &World, shown: Option<(u64, u64)>, console: &Console) -> Result<Status> {
        let tick = world.tick();
        let is_ranged = self.from.is_some() || self.to.is_some();
        if is_ranged && shown.is_none() && self.to != Some(tick) || self.to.is_some_and(|to| tick > to) {
            let fault = message!(
                "that period is not retained; the nearest Tick that is, is {tick}",
                "该时段没有保留；最近的已保留 Tick 是 {tick}"
            );
            return Err(Error::new(ErrorKind::Input, fault));
        }
        self.save.iter().try_for_each(|path| write_atomically(path, &world.snapshot()))?;
        self.save_program.iter().try_for_each(|path| write_atomically(path, &world.program().to_bytes()))?;
        console.aside_line(&match shown {
            Some((first, last)) => message!("Replayed Ticks {first} to {last}.", "已重放 Tick {first} 至 {last}。"),
            None => message!("No Tick to replay after Tick {tick}.", "Tick {tick} 之后没有可重放的 Tick。"),
        });
        Ok(Status::Done)
    }
}
