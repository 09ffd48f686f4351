//! Evolution's part of a snapshot. It names everything, so what still fits a changed program carries over.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use worldscript_bytecode::{Experience, Program, Slot};

use super::agenda::{Agenda, BlockMemory};
use super::registry::{Registry, TunableMemory};
use super::round::Round;
use super::search::SearchMemory;
use super::trial::{Adoption, Trial};
use super::{Evolver, Name, Reason, Shift, scenario};
use crate::World;
use crate::executable::Executable;
use crate::simulation::Simulation;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Saved {
    pub(super) tunables: Vec<(String, TunableMemory)>,
    pub(super) blocks: Vec<(Name, BlockMemory)>,
    /// Each with whether it is still as it was imported.
    pub(super) library: Vec<(Experience, bool)>,
    /// These three name blocks by their positions in `blocks`.
    pub(super) queue: Vec<usize>,
    pub(super) round: Option<Round>,
    pub(super) trial: Option<Trial>,
    pub(super) trials: u64,
    pub(super) candidate: Vec<SavedShift>,
    pub(super) latest: (u64, Name, Vec<SavedShift>),
    pub(super) frozen: bool,
    pub(super) pause: Option<Reason>,
    pub(super) selected: Option<Name>,
}

/// A slot's key, its old value and its new one.
pub(super) type SavedShift = (String, f64, f64);

/// The slot that a saved key now names; `None` if it is gone, or the source has changed that number.
type SlotOf<'a> = &'a dyn Fn(&str) -> Option<Slot>;

impl World {
    /// Call it once the live simulation is back. Without its twin, a trial is abandoned.
    pub(crate) fn restore_evolution(&mut self, saved: Saved, twin: Option<Simulation>, slot_of: SlotOf) {
        if self.evolver.is_none() && saved.library.is_empty() {
            return;
        }
        let mut evolver = Evolver::new(&self.executable, &mut self.live);
        evolver.twin = twin;
        evolver.restore(&self.executable, saved, slot_of);
        evolver.publish(&self.executable, &mut self.live);
        self.evolver = Some(evolver);
    }
}

impl Evolver {
    /// The twin, while a trial runs.
    pub fn twin(&self) -> Option<&Simulation> {
        self.twin.as_ref().filter(|_| self.trial.is_some())
    }

    pub fn save(&self, program: &Program) -> Saved {
        let named = |shifts: &[Shift]| shifts.iter().map(|it| (program.key(it.slot), it.old, it.new)).collect();
        Saved {
            tunables: self
                .registry
                .tunables
                .iter()
                .map(|tunable| (program.key(tunable.slot), tunable.memory.clone()))
                .collect(),
            blocks: self.agenda.blocks.iter().map(|block| (block.name.clone(), block.memory.clone())).collect(),
            library: self.library.export(program, &self.registry).collect(),
            queue: self.agenda.queue.iter().copied().collect(),
            round: self.round.clone(),
            trial: self.trial,
            trials: self.trials,
            candidate: named(if self.trial.is_some() { &self.candidate } else { &[] }),
            latest: (self.latest.trial, self.latest.block.clone(), named(&self.latest.shifts)),
            frozen: self.frozen,
            pause: self.pause,
            selected: self.selected.clone(),
        }
    }

    fn restore(&mut self, executable: &Executable, saved: Saved, slot_of: SlotOf) {
        let program = &executable.program;
        (self.trials, self.frozen, self.pause, self.selected) =
            (saved.trials, saved.frozen, saved.pause, saved.selected);
        // A number with no scenario of its own takes the one that its block had come to.
        self.registry.tunables.iter_mut().for_each(|tunable| tunable.memory.scenario = None);
        for (key, memory) in saved.tunables {
            if let Some(tunable) = self.registry.find_key(slot_of, &key) {
                self.registry.tunables[tunable].remember(memory, |name| self.library.scenarios.contains_key(name));
            }
        }
        let positions = self.agenda.restore(saved.blocks);
        let position = |block: usize| positions.get(block).copied().flatten();
        saved.queue.into_iter().filter_map(position).for_each(|block| self.agenda.enqueue(block));
        scenario::begin(&self.agenda, &mut self.registry, &mut self.library);
        for (entry, is_imported) in saved.library.into_iter().filter(|(entry, _)| entry.is_sound()) {
            self.library.import(program, &self.registry, entry, is_imported);
        }

        let (trial, block, shifts) = saved.latest;
        let mut shifts = self.registry.resolve(slot_of, &shifts);
        shifts.retain(|shift| {
            let tunable = self.registry.of(shift.slot);
            tunable.memory.value == shift.new && tunable.admits(shift.old)
        });
        self.latest = Adoption { trial, block, shifts };
        self.candidate = self.registry.resolve(slot_of, &saved.candidate);
        self.trial = saved.trial.and_then(|mut trial| {
            let block = position(trial.block)?;
            let fits = self.twin.is_some() && self.candidate.len() == saved.candidate.len();
            (trial.block, trial.interrupted) = (block, trial.interrupted.or((!fits).then_some(Reason::Reloaded)));
            Some(trial)
        });
        // It ends on the next Tick unless its past comes back too.
        self.round = saved.round.and_then(|mut round| {
            round.block = position(round.block)?;
            let numbers = self.agenda.blocks[round.block].searched.get(round.line)?.len();
            round.fits(numbers * executable.pace.candidates, self.registry.tunables.len()).then_some(round)
        });
    }
}

impl Registry {
    fn find_key(&self, slot_of: SlotOf, key: &str) -> Option<usize> {
        self.find(slot_of(key)?)
    }

    /// Those of the shifts whose numbers can still evolve.
    fn resolve(&self, slot_of: SlotOf, shifts: &[SavedShift]) -> Vec<Shift> {
        let slot = |key| Some(self.tunables[self.find_key(slot_of, key)?].slot);
        shifts.iter().filter_map(|&(ref key, old, new)| Some(Shift { slot: slot(key)?, old, new })).collect()
    }
}

impl Agenda {
    /// Gives each saved block's new position. Blocks of one name pair up in order.
    fn restore(&mut self, saved: Vec<(Name, BlockMemory)>) -> Vec<Option<usize>> {
        let mut unclaimed: HashMap<Name, Vec<usize>> = HashMap::default();
        for (position, block) in self.blocks.iter().enumerate().rev() {
            unclaimed.entry(block.name.clone()).or_default().push(position);
        }
        let restore = |(name, mut memory): (Name, BlockMemory)| {
            let position = unclaimed.get_mut(&name)?.pop()?;
            let block = &mut self.blocks[position];
            memory.searches.resize(block.lines.searches.len(), SearchMemory::default());
            memory.scenario =
                memory.scenario.filter(|it| block.scenarios.contains(it)).or(block.memory.scenario.take());
            block.memory = memory;
            Some(position)
        };
        saved.into_iter().map(restore).collect()
    }
}
