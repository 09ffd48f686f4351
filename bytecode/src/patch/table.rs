//! The patched values that lie over an immutable program.

use foldhash::HashMap;
use worldscript_stdlib::Setting;

use super::PatchError;
use super::slots::Unpatched;
use crate::{Image, Program, RuleId, Slot, SlotKinds};

/// Weights that add up to 1 this nearly are kept as they are, so applying a table's own entries changes no bit.
const SLACK: f64 = 1e-6;

/// The value of each [`Setting`].
pub type Settings = [f64; Setting::ALL.len()];

/// Holds only what has been patched, and two bytes for each rule up to the last patched one.
#[derive(Debug, Default)]
pub struct PatchTable {
    patched: HashMap<Slot, f64>,
    /// What has been patched of each rule, or once was. One look here spares a look for each of its numbers.
    kinds: Vec<SlotKinds>,
    /// The settings among those again, since lowering asks for them all the time.
    settings: [Option<f64>; Setting::ALL.len()],
}

impl Clone for PatchTable {
    fn clone(&self) -> Self {
        Self { patched: self.patched.clone(), kinds: self.kinds.clone(), settings: self.settings }
    }

    /// Allocates only if this table has never been as large as the source.
    fn clone_from(&mut self, source: &Self) {
        self.settings = source.settings;
        self.kinds.clone_from(&source.kinds);
        // A map's own `clone_from` is a plain copy, but gives up a larger allocation for one of the source's size.
        if self.patched.capacity() > source.patched.capacity() {
            self.patched.clear();
            self.patched.extend(&source.patched);
        } else {
            self.patched.clone_from(&source.patched);
        }
    }
}

impl PartialEq for PatchTable {
    fn eq(&self, other: &Self) -> bool {
        self.patched == other.patched && self.settings == other.settings
    }
}

impl PatchTable {
    /// A copy in which slots follow these settings.
    pub fn under(&self, settings: Settings) -> Self {
        Self { settings: settings.map(Some), ..self.clone() }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.patched.is_empty()
    }

    pub fn len(&self) -> usize {
        self.patched.len()
    }

    /// The slot's value, if it has been patched.
    #[inline]
    pub fn get(&self, slot: Slot) -> Option<f64> {
        match slot {
            Slot::Rule(rule, slot) if !self.kinds(rule).has_like(slot) => None,
            _ if self.is_empty() => None,
            _ => self.patched.get(&slot).copied(),
        }
    }

    /// The kinds of slot that may have been patched in a rule.
    #[inline]
    pub fn kinds(&self, rule: RuleId) -> SlotKinds {
        self.kinds.get(rule.index()).copied().unwrap_or_default()
    }

    #[inline]
    pub fn setting(&self, image: &Image, setting: Setting) -> f64 {
        self.settings[setting as usize].unwrap_or_else(|| image.setting(setting))
    }

    pub fn settings(&self, image: &Image) -> Settings {
        Setting::ALL.map(|setting| self.setting(image, setting))
    }

    /// The patched value, else what the source says, else the default or the setting that applies. Panics if the
    /// program has no such slot.
    pub fn value(&self, program: &Program, slot: Slot) -> f64 {
        self.get(slot).unwrap_or_else(|| match program.existing(slot).unpatched {
            Unpatched::Fixed(value) => value,
            Unpatched::Stored(number) => program.precision.shortest(number),
            Unpatched::Setting(setting) => self.setting(program, setting),
            Unpatched::Reference(rule, reg) => program.rule_words(rule, self).widest_reference(reg),
        })
    }

    /// The patched slots, in order.
    pub fn iter(&self) -> impl Iterator<Item = (Slot, f64)> + use<> {
        let mut entries: Vec<_> = self.patched.iter().map(|(&slot, &value)| (slot, value)).collect();
        entries.sort_unstable_by_key(|entry| entry.0);
        entries.into_iter()
    }

    /// The slots of which the two tables say different things, in no order.
    pub fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = Slot> + 'a {
        let changed =
            self.patched.iter().filter(|&(&slot, &value)| other.get(slot) != Some(value)).map(|entry| entry.0);
        changed.chain(other.patched.keys().filter(|slot| !self.patched.contains_key(slot))).copied()
    }

    /// Stores all of the entries or none. Of two for one slot, the later counts.
    ///
    /// A patch of one weight stores every weight that is [tied](Program::tied) to it. Those that the patch gives keep
    /// their values, and the others share the rest in proportion. If it gives them all, they are normalised.
    pub fn apply(&mut self, program: &Program, entries: &[(Slot, f64)]) -> Result<(), PatchError> {
        let weights = self.prepare(program, entries)?;
        let others = entries.iter().filter(|entry| entry.0.weight(0).is_none());
        // Adding 0 turns -0 into 0, as a source would have it.
        others.chain(&weights).for_each(|&(slot, value)| self.store(slot, value + 0.0));
        Ok(())
    }

    /// Whether [`apply`](Self::apply) would accept the entries.
    pub fn check(&self, program: &Program, entries: &[(Slot, f64)]) -> Result<(), PatchError> {
        self.prepare(program, entries).map(drop)
    }

    /// Forgets the patches of a slot and of those tied to it, which then follow the source and the settings again.
    pub fn reset(&mut self, program: &Program, slot: Slot) {
        if let Slot::Setting(setting) = slot {
            self.settings[setting as usize] = None;
        }
        for tied in program.tied(slot) {
            self.patched.remove(&tied);
        }
    }

    fn store(&mut self, slot: Slot, value: f64) {
        match slot {
            Slot::Setting(setting) => self.settings[setting as usize] = Some(value),
            Slot::Rule(rule, slot) => {
                self.kinds.resize(self.kinds.len().max(rule.index() + 1), SlotKinds::default());
                self.kinds[rule.index()].insert(slot);
            }
            _ => {}
        }
        self.patched.insert(slot, value);
    }

    /// Checks every entry, and gives the new weights of each chain that they touch.
    fn prepare(&self, program: &Program, entries: &[(Slot, f64)]) -> Result<Vec<(Slot, f64)>, PatchError> {
        program.admit_all(entries)?;
        let mut given: Vec<_> = entries.iter().rev().filter(|entry| entry.0.weight(0).is_some()).copied().collect();
        given.sort_by_key(|entry| entry.0);
        given.dedup_by_key(|entry| entry.0);
        let mut weights = Vec::new();
        for chain in given.chunk_by(|a, b| a.0.weight(0) == b.0.weight(0)) {
            self.rescale(program, chain, &mut weights)?;
        }
        Ok(weights)
    }

    fn rescale(&self, program: &Program, given: &[(Slot, f64)], out: &mut Vec<(Slot, f64)>) -> Result<(), PatchError> {
        let (first, start) = (given[0].0, out.len());
        let others = program.tied(first).filter(|slot| given.binary_search_by_key(slot, |entry| entry.0).is_err());
        out.extend(others.map(|slot| (slot, self.value(program, slot))));
        let others = &mut out[start..];

        let total = |weights: &[(Slot, f64)]| weights.iter().map(|entry| entry.1).sum::<f64>();
        let (sum, before, count) = (total(given), total(others), others.len() as f64);
        if if others.is_empty() { sum <= 0.0 } else { sum > 1.0 + SLACK } {
            return Err(PatchError::Weights { key: program.keys(first), sum });
        }
        for (_, weight) in &mut *others {
            *weight = (1.0 - sum).max(0.0) * if before > 0.0 { *weight / before } else { 1.0 / count };
        }
        let divisor = if others.is_empty() && (sum - 1.0).abs() > SLACK { sum } else { 1.0 };
        out.extend(given.iter().map(|&(slot, weight)| (slot, weight / divisor)));
        Ok(())
    }
}
