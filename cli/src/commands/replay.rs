//! `ws replay`.

use std::path::PathBuf;

use clap::Args;
use worldscript::{
    Error, ErrorKind, EventLog, Result, TableFormat, TableWriter, Watch, World, WorldOptions, check_outputs, message,
    write_atomically,
};
use worldscript_server::{Replay, Step, data_folder};

use crate::Status;
use crate::console::Console;
use crate::files::sink;
use crate::options::{LimitArgs, Streams};

#[derive(Args)]
#[command(after_help = "With no other output, or with --watch, the table goes to standard output.")]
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
    #[command(flatten)]
    streams: Streams,
    /// A snapshot of the world at the end
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// The image that was running at the end
    #[arg(long, value_name = "FILE.wsb")]
    save_program: Option<PathBuf>,
    #[command(flatten)]
    limit_args: LimitArgs,
}

struct Outputs {
    table: Option<TableWriter>,
    events: Option<EventLog>,
}

impl Outputs {
    fn close(self) -> Result<()> {
        let table = self.table.into_iter().try_for_each(|mut table| table.close());
        table.and(self.events.into_iter().try_for_each(|mut events| events.flush()))
    }
}

impl ReplayCommand {
    pub fn execute(mut self, console: &Console) -> Result<Status> {
        let wants_other = self.streams.events.is_some() || self.save.is_some() || self.save_program.is_some();
        if !wants_other || !self.streams.watched().is_empty() {
            self.streams.output.get_or_insert("-".into());
        }
        let (data, mut files) = (data_folder(&self.data), self.streams.files()?);
        files.extend(self.save.as_deref().into_iter().chain(self.save_program.as_deref()));
        check_outputs(&[&self.data, &data.join("store.sqlite")], &files)?;
        // Whatever the journal holds was allowed when it ran.
        let options =
            WorldOptions { allow_rule_evolution: true, limits: self.limit_args.limits()?, ..WorldOptions::default() };
        let (from, to) = (self.from.unwrap_or(0), self.to.unwrap_or(u64::MAX));
        let mut replay = Replay::before(from, &data, options)?;
        if let Some(engine) = replay.foreign_engine() {
            console.warn(&message!(
                "version {engine} wrote this journal, so values may differ in their last digits",
                "这份日志由版本 {engine} 写入，数值的末几位可能不同"
            ));
        }
        let mut outputs = None;
        let shown = self.show(&mut replay, (from, to), &mut outputs, console);
        // The Ticks before an error are written too.
        let closed = outputs.map_or(Ok(()), Outputs::close);
        self.conclude(replay.world(), shown.and_then(|shown| closed.map(|()| shown))?, console)
    }

    /// Gives the first and the last Tick that it has shown.
    fn show(
        &self,
        replay: &mut Replay,
        (from, to): (u64, u64),
        outputs: &mut Option<Outputs>,
        console: &Console,
    ) -> Result<Option<(u64, u64)>> {
        let mut shown = None;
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
            match (step, &mut *outputs) {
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
        Ok(shown)
    }

    fn open(&self, world: &World) -> Result<Outputs> {
        let (Streams { output, events, .. }, names) = (&self.streams, self.streams.watched());
        let table = |path| {
            let watch = Watch::new(world, &names).map_err(|error| error.at("--watch"))?;
            TableWriter::new(sink(path)?, TableFormat::of(path), world, watch, false)
        };
        let table = output.as_deref().map(table).transpose()?;
        Ok(Outputs { table, events: events.as_deref().map(sink).transpose()?.map(EventLog::new) })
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
