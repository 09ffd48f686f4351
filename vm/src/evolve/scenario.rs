//! `适配`: each scenario has its own values for a block's numbers, which start from the source's and evolve apart.

use super::agenda::Agenda;
use super::library::Library;
use super::registry::{Registry, TunableMemory};
use super::{Evidence, Evolver, Host, Name, Outcome, Reason, Shift};

/// Gives each number that has no scenario its block's, and tells the library which scenarios are current.
pub(super) fn begin(agenda: &Agenda, registry: &mut Registry, library: &mut Library) {
    library.scenarios.values_mut().for_each(|is_current| *is_current = false);
    for block in &agenda.blocks {
        let Some(current) = &block.memory.scenario else { continue };
        for scenario in &block.scenarios {
            *library.scenarios.entry(scenario.clone()).or_default() |= scenario == current;
        }
        for &tunable in &block.tunables {
            registry.tunables[tunable].memory.scenario.get_or_insert_with(|| current.clone());
        }
    }
    library.note_change();
}

impl TunableMemory {
    /// Shelves its value, and gives the one that it has in another scenario.
    fn enter(&mut self, scenario: &Name) -> f64 {
        self.shelved.extend(self.scenario.replace(scenario.clone()).map(|left| (left, self.value)));
        let position = self.shelved.iter().position(|(name, _)| name == scenario);
        position.map_or(self.anchor, |position| self.shelved.swap_remove(position).1)
    }
}

impl Evolver {
    /// Before a Tick: each block that lists the selected scenario enters it, and the others stay where they are.
    pub(super) fn enter_scenario(&mut self, host: &mut Host) {
        let Some(scenario) = self.selected.take() else { return };
        let mut has_switched = false;
        for position in 0..self.agenda.blocks.len() {
            let block = &self.agenda.blocks[position];
            if block.scenarios.contains(&scenario) && block.memory.scenario.as_ref() != Some(&scenario) {
                self.switch(host, position, &scenario);
                has_switched = true;
            }
        }
        if has_switched {
            self.forget_past();
            begin(&self.agenda, &mut self.registry, &mut self.library);
            self.publish(host.executable, host.live);
        }
    }

    fn switch(&mut self, host: &mut Host, position: usize, scenario: &Name) {
        let block = &mut self.agenda.blocks[position];
        block.memory.scenario = Some(scenario.clone());
        let enter = |&tunable: &usize| {
            let tunable = &mut self.registry.tunables[tunable];
            Shift { slot: tunable.slot, old: tunable.memory.value, new: tunable.memory.enter(scenario) }
        };
        let (mut shifts, name): (Vec<Shift>, _) = (block.tunables.iter().map(enter).collect(), block.name.clone());
        self.release(|slot| shifts.binary_search_by_key(&slot, |shift| shift.slot).is_ok(), Reason::Scenario);

        // A threshold that stays out of the patch table goes on following its setting.
        shifts.retain(|shift| shift.old != shift.new || host.live.patches.get(shift.slot).is_some());
        self.apply(host, shifts.iter().map(|shift| (shift.slot, shift.new)));
        let patch = std::mem::take(&mut self.patch);
        self.patch_twin(host, &[], &patch);
        self.patch = patch;
        let entry = self.log.write(Outcome::Switched).by(&name).shifting(shifts);
        entry.from(host.tick() + 1).citing([Evidence::Scenario(scenario.clone())]);
    }
}
