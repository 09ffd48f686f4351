//! The evolution log. A world holds one Tick of it, and the event stream takes it from there.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use worldscript_bytecode::{DeviationId, Direction, FormulaId, Slot};
use worldscript_stdlib::Status;

use super::Name;
use crate::{DeviationName, DeviationRecord, Notice, World};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct EvolutionEntry<'a> {
    pub outcome: Outcome,
    pub reason: Option<Reason>,
    /// The Evolve block, or the experience that a rule asked for.
    pub name: Option<&'a str>,
    /// From 1. It ties a proposal to its verdict and its rollback.
    pub trial: Option<u64>,
    pub shifts: &'a [Shift],
    /// If the shifts were made to the world itself, the first Tick that runs with them.
    pub from: Option<u64>,
    pub evidence: &'a [Evidence],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Proposed,
    Adopted,
    Refused,
    /// An adopted change has passed its watch.
    Kept,
    RolledBack,
    /// A trial has ended with no verdict.
    Abandoned,
    /// A search has found nothing to propose.
    Unchanged,
    /// The library has a new or a better entry.
    Stored,
    /// A block has entered another scenario.
    Switched,
    Paused,
    Resumed,
    /// A deviation has left the world.
    Eliminated,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reason {
    #[serde(rename = "higher deviation rate")]
    HigherRate,
    /// All the candidates of a search tied.
    #[serde(rename = "no effect")]
    NoEffect,
    /// None was better than the present beyond chance.
    #[serde(rename = "no evidence")]
    NoEvidence,
    #[serde(rename = "alarm")]
    Alarm,
    #[serde(rename = "conservative mode")]
    Conservative,
    #[serde(rename = "frozen")]
    Frozen,
    #[serde(rename = "patched")]
    Patched,
    #[serde(rename = "scenario changed")]
    Scenario,
    #[serde(rename = "program changed")]
    Reloaded,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shift {
    pub slot: Slot,
    pub old: f64,
    pub new: f64,
}

/// The VM cites ids. For a reader, the same evidence holds their words.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Evidence<Formula = FormulaId, Declared = DeviationId, Deviation = DeviationName, Instance = u32> {
    /// A condition of the block held.
    Condition(Formula),
    /// The world's deviation rate over the block's last period.
    Period {
        ticks: u64,
        rate: f64,
    },
    /// What a search lessens: a deviation, or an expression.
    Search(Declared),
    Minimise(Formula),
    /// Its mean over the recent past, with the present numbers and with the best of so many candidates.
    History {
        ticks: u64,
        candidates: usize,
        present: f64,
        best: f64,
    },
    /// How far the recording comparisons were past their limits, where that decided.
    Excess {
        present: f64,
        best: f64,
    },
    Experience {
        name: Arc<str>,
        scenario: Arc<str>,
        score: f64,
    },
    /// The deviation rates of the twins, with the change and without it.
    Rates {
        ticks: u32,
        with: f64,
        without: f64,
    },
    Alarm(Deviation),
    Scenario(Arc<str>),
    /// The record that has been eliminated, and the Tick on which it opened.
    Deviation {
        name: Deviation,
        instance: Instance,
        opened: u64,
    },
}

impl Shift {
    /// `None` for a weight that stays as it is while others of its chain move.
    pub(super) fn direction(&self) -> Option<Direction> {
        let direction = if self.new > self.old { Direction::Up } else { Direction::Down };
        super::registry::differ(self.old, self.new).then_some(direction)
    }
}

/// Entries share two buffers, so writing one allocates nothing once those have grown.
#[derive(Clone, Default)]
pub(super) struct Log {
    records: Vec<Record>,
    shifts: Vec<Shift>,
    evidence: Vec<Evidence>,
}

#[derive(Clone)]
struct Record {
    outcome: Outcome,
    reason: Option<Reason>,
    name: Option<Name>,
    trial: Option<u64>,
    from: Option<u64>,
    shifts: Range<usize>,
    evidence: Range<usize>,
}

/// Fills in the newest entry.
pub(super) struct EntryBuilder<'a> {
    record: &'a mut Record,
    shifts: &'a mut Vec<Shift>,
    evidence: &'a mut Vec<Evidence>,
}

impl Log {
    pub fn clear(&mut self) {
        self.records.clear();
        self.shifts.clear();
        self.evidence.clear();
    }

    pub fn write(&mut self, outcome: Outcome) -> EntryBuilder<'_> {
        let (reason, name, trial, from, shifts, evidence) = Default::default();
        let position = self.records.len();
        self.records.push(Record { outcome, reason, name, trial, from, shifts, evidence });
        EntryBuilder { record: &mut self.records[position], shifts: &mut self.shifts, evidence: &mut self.evidence }
    }

    fn entries(&self) -> impl Iterator<Item = EvolutionEntry<'_>> {
        self.records.iter().map(|record| EvolutionEntry {
            outcome: record.outcome,
            reason: record.reason,
            name: record.name.as_deref(),
            trial: record.trial,
            shifts: &self.shifts[record.shifts.clone()],
            from: record.from,
            evidence: &self.evidence[record.evidence.clone()],
        })
    }
}

impl EntryBuilder<'_> {
    pub fn by(self, name: &Name) -> Self {
        self.record.name = Some(name.clone());
        self
    }

    pub fn of_trial(self, trial: u64, name: &Name) -> Self {
        self.record.trial = Some(trial);
        self.by(name)
    }

    pub fn because(self, reason: Option<Reason>) -> Self {
        self.record.reason = reason;
        self
    }

    pub fn from(self, tick: u64) -> Self {
        self.record.from = Some(tick);
        self
    }

    pub fn shifting(self, shifts: impl IntoIterator<Item = Shift>) -> Self {
        self.record.shifts = append(self.shifts, shifts);
        self
    }

    pub fn citing(self, evidence: impl IntoIterator<Item = Evidence>) {
        self.record.evidence = append(self.evidence, evidence);
    }
}

fn append<Item>(buffer: &mut Vec<Item>, items: impl IntoIterator<Item = Item>) -> Range<usize> {
    let start = buffer.len();
    buffer.extend(items);
    start..buffer.len()
}

impl World {
    /// The last Tick's entries, after one for each of the `changed` records that it has eliminated.
    pub(crate) fn evolution_notices(
        &self,
        changed: impl Iterator<Item = DeviationRecord>,
        notify: &mut impl FnMut(Notice),
    ) {
        let Some(evolver) = &self.evolver else { return };
        let eliminated = changed.filter(|record| record.status == Status::Eliminated);
        for DeviationRecord { name, instance, opened, .. } in eliminated {
            let (outcome, evidence) = (Outcome::Eliminated, &[Evidence::Deviation { name, instance, opened }]);
            let (reason, name, trial, shifts, from) = Default::default();
            notify(Notice::Evolution(EvolutionEntry { outcome, reason, name, trial, shifts, from, evidence }));
        }
        evolver.log.entries().for_each(|entry| notify(Notice::Evolution(entry)));
    }
}
