//! What an operator can do to evolution. The operator's word outranks it.

use worldscript_bytecode::{Experience, Slot};

use super::registry::with_tied;
use super::{Evolver, Host, Reason};
use crate::{FeedError, World};

impl World {
    /// While it is frozen, evolution proposes and stores nothing. A harmful change is still rolled back.
    pub fn freeze_evolution(&mut self, frozen: bool) {
        if let Some(evolver) = &mut self.evolver {
            evolver.frozen = frozen;
        }
    }

    pub fn is_evolution_frozen(&self) -> bool {
        self.evolver.as_ref().is_some_and(|evolver| evolver.frozen)
    }

    /// The scenarios that the program's `适配` lines name.
    pub fn scenarios(&self) -> impl Iterator<Item = &str> {
        self.evolver.iter().flat_map(|evolver| evolver.library.scenarios.keys()).map(|name| &**name)
    }

    /// From the next Tick on, each block that lists this scenario runs with its values.
    pub fn select_scenario(&mut self, name: &str) -> Result<(), FeedError> {
        if let Some(evolver) = &mut self.evolver
            && let Some(scenario) = evolver.library.find_scenario(name)
        {
            evolver.selected = Some(scenario.clone());
            return Ok(());
        }
        Err(FeedError::NoScenario { name: name.into(), known: self.scenarios().collect::<Vec<_>>().join("/") })
    }

    /// The experience library, by name and scenario.
    pub fn experiences(&self) -> Vec<Experience> {
        let entries = self.evolver.iter().flat_map(|it| it.library.export(self.program(), &it.registry));
        entries.map(|(entry, _)| entry).collect()
    }

    /// Adds to the library, which keeps the better entry of each name and scenario. One bad entry refuses them all.
    pub fn import_experiences(&mut self, entries: &[Experience]) -> Result<(), FeedError> {
        if let Some(entry) = entries.iter().find(|entry| !entry.is_sound()) {
            return Err(FeedError::BadExperience(entry.name.clone()));
        }
        let (executable, live) = (&self.executable, &mut self.live);
        let evolver = self.evolver.get_or_insert_with(|| Evolver::new(executable, live));
        for entry in entries {
            evolver.library.import(&executable.program, &evolver.registry, entry.clone(), true);
        }
        evolver.publish(executable, live);
        Ok(())
    }
}

impl Evolver {
    /// Follows a patch that the live simulation has accepted.
    pub fn patched(&mut self, host: &mut Host, forgotten: &[Slot], entries: &[(Slot, f64)]) {
        let (program, patches) = (&*host.executable.program, &host.live.patches);
        let named = entries.iter().map(|entry| entry.0).chain(forgotten.iter().copied());
        // A threshold that neither the source nor a patch gives follows its setting.
        let sets_all = named.clone().any(|slot| matches!(slot, Slot::Setting(_)));
        let following = self.registry.tunables.iter().take_while(|_| sets_all).filter_map(|tunable| {
            (patches.value(program, tunable.slot) != tunable.memory.value).then_some(tunable.slot)
        });
        let slots = with_tied(program, named.chain(following));
        for &slot in &slots {
            if let Some(tunable) = self.registry.find(slot) {
                self.registry.tunables[tunable].memory.start_from(patches.value(program, slot));
            }
        }
        self.release(|slot| slots.binary_search(&slot).is_ok(), Reason::Patched);
        self.patch_twin(host, forgotten, entries);
        self.forget_past();
    }

    /// Lets go of numbers that something else has set: their trial ends, and no rollback will undo that.
    pub(super) fn release(&mut self, is_taken: impl Fn(Slot) -> bool, reason: Reason) {
        self.latest.shifts.retain(|shift| !is_taken(shift.slot));
        if let Some(trial) = &mut self.trial
            && self.candidate.iter().any(|shift| is_taken(shift.slot))
        {
            trial.interrupted.get_or_insert(reason);
        }
    }

    pub(super) fn patch_twin(&mut self, host: &mut Host, forgotten: &[Slot], entries: &[(Slot, f64)]) {
        if let Some(twin) = self.running_twin() {
            // Whether a patch is accepted depends on the program alone, and the live simulation has taken this one.
            let _ = twin.repatch(host.executable, host.buffers, forgotten, entries);
        }
    }
}
