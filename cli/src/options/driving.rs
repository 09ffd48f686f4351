//! What happens to a world from Tick to Tick beside its readings, for `ws run`, `ws explain` and `ws sweep`.

use std::path::PathBuf;

use clap::Args;
use worldscript::{Program, Result, Run, Schedule, World, message, read_text};

use crate::console::Console;

#[derive(Args)]
pub struct Schedules {
    /// Patches as JSON Lines, each like {"tick": 5, "set": {"KEY": 0.7}}
    #[arg(long, value_name = "FILE")]
    pub patch: Option<PathBuf>,
    /// Let no Evolve block propose or store anything
    #[arg(long)]
    pub freeze_evolution: bool,
}

impl Schedules {
    pub fn schedule(&self, program: &Program) -> Result<Schedule> {
        let Some(path) = &self.patch else { return Ok(Schedule::default()) };
        Schedule::parse(&read_text(path)?, program).map_err(|error| error.at(path.display()))
    }
}

#[derive(Args)]
pub struct RunArgs {
    #[command(flatten)]
    pub schedules: Schedules,
    /// With --resume: the input starts at Tick 1, so skip the rows that the snapshot has had
    #[arg(long, requires = "resume", requires = "input")]
    same_input: bool,
}

impl RunArgs {
    pub fn run(&self, world: World) -> Result<Run> {
        let mut run = Run::new(world);
        run.world.freeze_evolution(self.schedules.freeze_evolution);
        run.patches = self.schedules.schedule(run.world.program())?;
        run.patches.skip_to(run.world.tick());
        Ok(run)
    }

    /// A table does not tell whether a resumed world has had its rows before.
    pub fn align_input(&self, run: &mut Run, console: &Console) -> Result<()> {
        let (done, next) = (run.world.tick(), run.world.tick() + 1);
        if self.same_input {
            run.skip_input()?;
        } else if done > 0 && run.input.is_some() {
            console.aside_line(&message!(
                "The input's first row feeds Tick {next}; --same-input would skip the rows up to Tick {done}.",
                "输入的第一行用于 Tick {next}；加 --same-input 可跳过 Tick {done} 及之前的行。"
            ));
        }
        Ok(())
    }
}
