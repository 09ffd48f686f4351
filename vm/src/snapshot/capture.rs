//! A copy of a world between two Ticks, for another thread to work on.

use std::sync::Arc;

use worldscript_bytecode::Program;

use super::Ids;
use crate::World;
use crate::blueprint::Blueprint;
use crate::course::Course;
use crate::evolve::Evolver;
use crate::readings::Reading;

/// It shares with its world all that Ticks do not change.
pub struct Capture {
    pub(crate) blueprint: Arc<Blueprint>,
    pub(crate) live: Course,
    pub(super) evolver: Option<Box<Evolver>>,
    pub(super) readings: Vec<Reading>,
    pub(super) ids: Ids,
}

impl World {
    pub fn capture(&self) -> Capture {
        Capture {
            blueprint: self.blueprint.clone(),
            live: self.live.clone(),
            evolver: self.evolver.clone(),
            readings: self.readings.clone(),
            ids: self.ids.clone(),
        }
    }

    /// The same, into the memory of an earlier capture.
    pub fn recapture(&self, capture: &mut Capture) {
        let Capture { blueprint, live, evolver, readings, ids } = capture;
        blueprint.clone_from(&self.blueprint);
        live.clone_from(&self.live);
        evolver.clone_from(&self.evolver);
        readings.clone_from(&self.readings);
        ids.clone_from(&self.ids);
    }
}

impl Capture {
    pub fn program(&self) -> &Arc<Program> {
        &self.blueprint.program
    }

    pub fn tick(&self) -> u64 {
        self.live.ledger.tick
    }
}
