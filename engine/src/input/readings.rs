//! What one Tick takes from a table.

use worldscript_bytecode::{FieldId, Program, StateId};
use worldscript_vm::Sampler;

use super::binding::Sink;
use crate::names::Destination;

/// Everything that an [`Input`](crate::Input) has for one Tick. Reuse one to read without allocating.
#[derive(Clone, Debug, Default)]
pub struct Readings {
    /// Field, instance and value. NaN is a reading that could not be read.
    pub values: Vec<(FieldId, u32, f64)>,
    /// Population, instance and its new parent.
    pub moves: Vec<(StateId, u32, u32)>,
    /// One for each of [`InputOptions::labels`](crate::InputOptions::labels).
    pub labels: Vec<Option<bool>>,
    /// Empty unless the input has times.
    pub time: String,
    /// Empty unless this Tick selects one.
    pub scenario: String,
}

impl Readings {
    pub fn clear(&mut self) {
        self.values.clear();
        self.moves.clear();
        self.labels.fill(None);
        self.time.clear();
        self.scenario.clear();
    }

    pub(super) fn take(&mut self, sink: Sink, member: Option<u32>, reading: Option<f64>) {
        let Some(value) = reading else { return };
        match sink {
            Sink::Field(Destination::One(field, instance)) => self.values.push((field, instance, value)),
            Sink::Field(Destination::Member(field)) => self.values.extend(member.map(|at| (field, at, value))),
            Sink::Label(at) => self.labels[at] = (!value.is_nan()).then_some(value >= 0.5),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.values.len() + self.moves.len()
    }

    /// Of several readings of one field, or moves of one instance, the last wins. The sampler takes the readings of
    /// fields that say otherwise.
    pub(super) fn condense(&mut self, program: &Program, sampler: &mut Sampler) {
        sampler.absorb(program, &mut self.values, |&reading| reading);
        keep_last(&mut self.values, |&(field, instance, value)| (instance, field, value.is_nan()));
        keep_last(&mut self.moves, |&(_, instance, _)| instance);
    }
}

fn keep_last<Item: Copy, Key: Ord>(items: &mut Vec<Item>, key: impl Fn(&Item) -> Key) {
    items.sort_by_key(&key);
    items.dedup_by(|later, kept| {
        let supersedes = key(later) == key(kept);
        if supersedes {
            *kept = *later;
        }
        supersedes
    });
}
