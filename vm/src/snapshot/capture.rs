//! A copy of a world between two Ticks, for another thread to work on.

use std::sync::Arc;

use worldscript_bytecode::{Limits, PatchTable, Program, Scope};

use super::Ids;
use super::carry::Source;
use super::catalogue::Inventory;
use super::heir::Heir;
use super::members::parents;
use super::stock::Stock;
use crate::blueprint::Blueprint;
use crate::course::Course;
use crate::evolve::Evolver;
use crate::key::population;
use crate::readings::Reading;
use crate::{LoadError, Options, Subject, World};

/// It shares with its world all that Ticks do not change.
pub struct Capture {
    pub(super) blueprint: Arc<Blueprint>,
    pub(super) live: Course,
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

    /// How many instances a scope has, and their ids if a census gave any.
    pub fn instances(&self, scope: Scope) -> (u32, &[String]) {
        let ids = self.ids.iter().find(|(state, _)| Some(*state) == scope).map_or(&[][..], |(_, ids)| ids);
        (self.live.machine.kinship().count(population(scope)), ids)
    }

    pub(super) fn heir(&self, program: Arc<Program>, options: Options, patches: PatchTable) -> Result<Heir, LoadError> {
        let Stock { catalogue, blocks } = Stock::take(&self.blueprint, &self.live.machine, &self.ids);
        Heir::new(program, options, (&Inventory::new(&catalogue, &blocks), self.blueprint.seed), patches)
    }

    /// A world that goes on from here, on one thread, and keeps what explains the subject.
    pub(crate) fn traced_copy(&self, subject: Subject) -> Result<World, LoadError> {
        // A world that only just fits its limits can still be explained.
        let Limits { memory, .. } = self.blueprint.limits;
        let limits = Limits { budget: u64::MAX, memory: memory.saturating_mul(4), ..self.blueprint.limits };
        let options =
            Options { traced: vec![subject], threads: 1, allow_rule_evolution: true, limits, ..Options::default() };
        let (program, live) = (self.program(), &self.live);
        let mut heir = self.heir(program.clone(), options, live.patches.clone())?;
        heir.settle(Source::of(live), &parents(program, live.machine.kinship()), &self.readings);
        if let Some(evolver) = &self.evolver {
            heir.world.inherit_evolution(evolver.save(program), None, &[]);
        }
        Ok(heir.world)
    }
}
