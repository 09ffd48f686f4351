//! A copy of a world between two Ticks, for another thread to work on.

use std::sync::Arc;

use worldscript_bytecode::{Instances, Limits, PatchTable, Program};

use super::InstanceTable;
use super::carry::Source;
use super::catalogue::Inventory;
use super::fingerprints::Scheme;
use super::members::parents;
use super::successor::Successor;
use crate::evolve::Evolver;
use crate::executable::Executable;
use crate::readings::Reading;
use crate::simulation::Simulation;
use crate::turnover::Plan;
use crate::{LoadError, Options, Subject, World};

/// It shares with its world all that Ticks do not change.
pub struct Capture {
    pub(crate) executable: Arc<Executable>,
    pub(crate) live: Simulation,
    pub(super) evolver: Option<Box<Evolver>>,
    pub(super) readings: Vec<Reading>,
    pub(crate) instances: Instances,
    pub(super) tables: Arc<[InstanceTable]>,
}

impl World {
    /// In the copy, the last Tick's births, deaths and moves have been committed.
    pub fn capture(&self) -> Capture {
        let mut capture = Capture {
            executable: self.executable.clone(),
            live: self.live.clone(),
            evolver: self.evolver.clone(),
            readings: self.readings.clone(),
            instances: self.instances.clone(),
            tables: self.tables.clone(),
        };
        capture.turn_over();
        capture
    }

    /// The same with no copy.
    pub fn into_capture(self) -> Capture {
        let Self { executable, live, evolver, readings, instances, tables, .. } = self;
        let mut capture = Capture { executable, live, evolver, readings, instances, tables };
        capture.turn_over();
        capture
    }

    /// The same, into the memory of an earlier capture.
    pub fn recapture(&self, capture: &mut Capture) {
        let Capture { executable, live, evolver, readings, instances, tables } = capture;
        executable.clone_from(&self.executable);
        live.clone_from(&self.live);
        evolver.clone_from(&self.evolver);
        readings.clone_from(&self.readings);
        instances.clone_from(&self.instances);
        tables.clone_from(&self.tables);
        capture.turn_over();
    }
}

impl Capture {
    /// Of a simulation alone, with nothing left to commit.
    pub(crate) fn of(executable: Arc<Executable>, live: Simulation, instances: Instances) -> Self {
        Self { executable, live, evolver: None, readings: Vec::new(), instances, tables: Arc::default() }
    }

    fn turn_over(&mut self) {
        let Self { executable, live, evolver, readings, instances, .. } = self;
        if let Some(plan) = Plan::new(executable, live) {
            plan.commit(executable, (live, evolver), instances, readings);
        }
    }

    /// Leaves it of no use until it is [taken again](World::recapture). While it shares the world's ids, the next
    /// instance to join or leave has to copy them all.
    pub fn release_ids(&mut self) {
        self.instances = Instances::default();
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.executable.program
    }

    pub fn tick(&self) -> u64 {
        self.live.health.tick
    }

    pub fn instances(&self) -> &Instances {
        &self.instances
    }

    pub(super) fn successor(
        &self,
        program: Arc<Program>,
        options: Options,
        patches: PatchTable,
    ) -> Result<Successor, LoadError> {
        Successor::new(program, options, (&self.inventory(), self.executable.seed), patches)
    }

    pub(super) fn inventory(&self) -> Inventory<'static> {
        Inventory::of(&self.executable, &self.live.machine, &self.instances, Scheme::default())
    }

    /// A world that goes on from here, on one thread, and keeps what explains the subject.
    pub(crate) fn traced_copy(&self, subject: Subject) -> Result<World, LoadError> {
        // A world that only just fits its limits can still be explained.
        let Limits { memory, .. } = self.executable.limits;
        let limits = Limits { budget: u64::MAX, memory: memory.saturating_mul(4), ..self.executable.limits };
        let options =
            Options { traced: vec![subject], threads: 1, allow_rule_evolution: true, limits, ..Options::default() };
        let (program, live) = (self.program(), &self.live);
        let mut successor = self.successor(program.clone(), options, live.patches.clone())?;
        successor.settle(Source::of(live), &parents(program, live.machine.hierarchy()), &self.readings);
        if let Some(evolver) = &self.evolver {
            successor.world.inherit_evolution(evolver.save(program), None, &[]);
        }
        Ok(successor.world)
    }
}
