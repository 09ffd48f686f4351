//! A world and its place in the journal. A live server and a replay change it through the same calls.

use std::sync::Arc;

use worldscript::{Capture, Program, Readings, Reload, Result, World, WorldOptions};

use crate::record::{Record, Standing};

pub struct Realm {
    pub world: World,
    pub standing: Standing,
    readings: Readings,
}

impl Realm {
    pub fn new(world: World, standing: Standing) -> Self {
        Self { world, standing, readings: Readings::default() }
    }

    /// Does what the record says, and counts it. On an error nothing has changed. For a reload, the caller has already
    /// swapped the program.
    pub fn apply(&mut self, record: &Record) -> Result<()> {
        let (world, standing) = (&mut self.world, &mut self.standing);
        match record {
            Record::Tick => world.step(),
            Record::Readings(batch) => {
                self.readings.values.clear();
                self.readings.values.extend(batch.iter());
                world.apply(&self.readings)?;
            }
            Record::Patch(edits) => {
                world.amend(edits)?;
                standing.version += 1;
            }
            Record::Reload(program) => {
                world.freeze_evolution(standing.frozen);
                standing.program.clone_from(program);
                standing.version += 1;
            }
            Record::Freeze(frozen) => {
                world.freeze_evolution(*frozen);
                standing.frozen = *frozen;
            }
            Record::Scenario(name) => world.select_scenario(name)?,
            Record::Start(engine) => standing.engine.clone_from(engine),
            Record::Launch(launch) => standing.launch.clone_from(launch),
        }
        standing.sequence += 1;
        standing.weight += record.weight();
        Ok(())
    }
}

/// The slow part of a reload, which needs no more of the running world than a capture.
pub fn prepare_reload(capture: &Capture, program: Arc<Program>, options: WorldOptions) -> Result<Reload> {
    index_names(&program);
    capture.prepare_reload(program, options)
}

/// A program indexes its names when the first is looked up, which must not be on the Tick thread.
pub fn index_names(program: &Program) {
    let _ = (program.find_rule("_"), program.find_field("_"), program.find_state("_"), program.find_event("_"));
}
