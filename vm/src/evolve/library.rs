//! The experience library: for each name and scenario, the best numbers that have been seen.

use std::collections::BTreeMap;

use foldhash::HashMap;
use worldscript_bytecode::{Experience, PatchTable, Program, TextId};
use worldscript_stdlib::fold;

use super::registry::{Registry, differ};
use super::{Evidence, Name};
use crate::executable::Executable;
use crate::simulation::Simulation;

/// `高频经验TOP10`.
const TOP: usize = 10;

/// An entry's name and its scenario, which may be empty.
pub(super) type Label = (Name, Name);

#[derive(Clone, Default)]
pub(super) struct Library {
    entries: BTreeMap<Label, Entry>,
    /// The first spelling of each name, by its folded form and by the texts that use it.
    spellings: HashMap<String, Name>,
    names: HashMap<TextId, Name>,
    /// The program's scenarios, and whether some block is in each.
    pub scenarios: BTreeMap<Name, bool>,
    has_changed: bool,
}

#[derive(Clone, Default)]
pub(super) struct Entry {
    /// By tunable.
    pub values: Vec<(usize, f64)>,
    /// If it has an author, its rules and values are put into words only for export.
    pub stored: Experience,
    author: Option<usize>,
    is_imported: bool,
}

impl Entry {
    /// For each of these tunables its value here, or else its present one.
    pub fn values_of(&self, registry: &Registry, tunables: &[usize]) -> Vec<f64> {
        let mut values = Vec::from_iter(tunables.iter().map(|&tunable| registry.tunables[tunable].memory.value));
        for (tunable, value) in &self.values {
            tunables.binary_search(tunable).into_iter().for_each(|position| values[position] = *value);
        }
        values
    }

    pub fn would_move(&self, registry: &Registry, is_wanted: impl Fn(usize) -> bool) -> bool {
        self.values
            .iter()
            .any(|&(tunable, value)| is_wanted(tunable) && differ(value, registry.tunables[tunable].memory.value))
    }
}

impl Library {
    pub fn new(executable: &Executable) -> Self {
        let mut library = Self::default();
        let mut scored: Vec<TextId> = executable.cells.scores.iter().map(|&(name, _)| name).collect();
        scored.sort_unstable();
        scored.into_iter().for_each(|name| _ = library.learn_name(&executable.program, name));
        library
    }

    fn spelling(&mut self, name: &str) -> Name {
        self.spellings.entry(fold(name).into_owned()).or_insert_with(|| name.into()).clone()
    }

    pub fn learn_name(&mut self, program: &Program, text: TextId) -> Name {
        let name = self.spelling(program.text(text));
        self.names.insert(text, name.clone());
        name
    }

    pub fn find_scenario(&self, name: &str) -> Option<&Name> {
        let as_spelled = |name: &str| self.scenarios.get_key_value(name).map(|(name, _)| name);
        as_spelled(name).or_else(|| as_spelled(self.spellings.get(&*fold(name))?))
    }

    pub fn note_change(&mut self) {
        self.has_changed = true;
    }

    pub fn take_changed(&mut self) -> bool {
        std::mem::take(&mut self.has_changed)
    }

    /// Takes an entry unless it has a better one. Values for numbers outside the registry are only passed on.
    pub fn import(&mut self, program: &Program, registry: &Registry, stored: Experience, is_imported: bool) {
        let label = (self.spelling(&stored.name), self.spelling(&stored.scenario));
        if self.entries.get(&label).is_none_or(|entry| entry.stored.score <= stored.score) {
            let tunable =
                |key| registry.find(program.find_slot(key)?).filter(|&tunable| !registry.tunables[tunable].is_switch());
            let values = stored.values.iter().filter_map(|(key, value)| Some((tunable(key)?, *value))).collect();
            self.entries.insert(label, Entry { values, stored, author: None, is_imported });
            self.has_changed = true;
        }
    }

    /// Keeps the better entry, and tells whether the library has learnt something. The newer wins a tie, except against
    /// imported values that the world has yet to reach.
    pub fn deposit(
        &mut self,
        label: &Label,
        author: usize,
        values: impl Iterator<Item = (usize, f64)> + Clone,
        score: f64,
        tick: u64,
    ) -> bool {
        let is_new = !self.entries.contains_key(label);
        let entry = self.entries.entry(label.clone()).or_default();
        let (is_better, is_same) =
            (is_new || score > entry.stored.score, values.clone().eq(entry.values.iter().copied()));
        if score < entry.stored.score || !is_better && !is_same && entry.is_imported {
            return false;
        }
        entry.values.clear();
        entry.values.extend(values);
        (entry.stored.score, entry.stored.verified, entry.author, entry.is_imported) =
            (score, tick, Some(author), false);
        self.has_changed |= is_better;
        is_better || !is_same
    }

    /// The best of these entries: one for a current scenario before one for none of the program's, and then by score.
    fn choose<'a>(&self, entries: impl Iterator<Item = (&'a Label, &'a Entry)>) -> Option<(&'a Label, &'a Entry)> {
        let is_current = |label: &Label| self.scenarios.get(&label.1).copied();
        entries.filter(|(label, _)| is_current(label) != Some(false)).min_by(|one, other| {
            is_current(other.0).cmp(&is_current(one.0)).then(other.1.stored.score.total_cmp(&one.1.stored.score))
        })
    }

    pub fn find(&self, name: TextId) -> Option<(&Label, &Entry)> {
        let name = self.names.get(&name)?;
        self.choose(self.entries.range((name.clone(), Name::default())..).take_while(|(label, _)| label.0 == *name))
    }

    pub fn best_for(&self, registry: &Registry, tunables: &[usize]) -> Option<(&Label, &Entry)> {
        let is_wanted = |tunable| tunables.binary_search(&tunable).is_ok();
        self.choose(self.entries.iter().filter(|(_, entry)| entry.would_move(registry, is_wanted)))
    }

    /// Counts a use of the entry that a proposal cites, if it cites one.
    pub fn count_use(&mut self, ground: &Evidence) {
        if let Evidence::Experience { name, scenario, .. } = ground
            && let Some(entry) = self.entries.get_mut(&(name.clone(), scenario.clone()))
        {
            entry.stored.uses = entry.stored.uses.saturating_add(1);
            self.has_changed = true;
        }
    }

    /// Sets the gauges of `经验库`, and the scores that rules read.
    pub fn show(&self, executable: &Executable, simulation: &mut Simulation) {
        // Most used first. The last place is for the entry that drops out.
        let (mut top, mut total) = ([(0, 0.0); TOP + 1], 0.0);
        for Entry { stored, .. } in self.entries.values() {
            total += stored.score;
            top[TOP] = (stored.uses, stored.score);
            top.sort_unstable_by(|one, other| other.0.cmp(&one.0).then(other.1.total_cmp(&one.1)));
        }
        let (count, learning) = (self.entries.len(), &mut simulation.health.learning);
        learning.entries = count as u64;
        learning.mean_score = total / count.max(1) as f64;
        learning.top_ten_score = top[..TOP].iter().map(|entry| entry.1).sum::<f64>() / count.clamp(1, TOP) as f64;
        for &(name, cell) in &executable.cells.scores {
            simulation.machine.set(cell, self.find(name).map_or(0.0, |(_, entry)| entry.stored.score));
        }
    }

    /// Every entry by name and scenario, with whether it is still as it was imported.
    pub fn export(&self, program: &Program, registry: &Registry) -> impl Iterator<Item = (Experience, bool)> {
        self.entries.iter().map(|((name, scenario), entry)| {
            let mut stored =
                Experience { name: name.to_string(), scenario: scenario.to_string(), ..entry.stored.clone() };
            if let Some(author) = entry.author {
                let values: Vec<_> =
                    entry.values.iter().map(|&(at, value)| (registry.tunables[at].slot, value)).collect();
                let mut patches = PatchTable::default();
                // These values have been in a patch table before; were they refused, the source's words would do.
                let _ = patches.apply(program, &values);
                let rules = program.evolutions[author].rules.iter();
                stored.rules = rules.map(|&rule| program.rule_words(rule, &patches).rule()).collect();
                stored.values = values.into_iter().map(|(slot, value)| (program.key(slot), value)).collect();
            }
            (stored, entry.is_imported)
        })
    }
}
