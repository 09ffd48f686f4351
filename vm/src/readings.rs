//! How readings reach fields, and what is noticed on the way.

use serde::{Deserialize, Serialize};
use worldscript_bytecode::FieldId;
use worldscript_stdlib::Automatic;

use crate::blueprint::Blueprint;
use crate::course::Course;
use crate::key::{Key, OfField};
use crate::lower::{SLACK, delta_max};
use crate::survey::Intake;

/// The most sources that the record of an automatic deviation lists.
pub(crate) const MOST_SOURCES: usize = 8;
/// An observation further than this share of the span from its aggregate is a mismatch.
const MISMATCH: f32 = 0.15;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Reading {
    pub field: FieldId,
    pub instance: u32,
    /// NaN if it was unreadable.
    pub value: f32,
}

/// The readings of this Tick that showed one kind of trouble.
#[derive(Clone, Copy, Default)]
pub(crate) struct Troubles {
    pub count: u64,
    first: [(FieldId, u32); MOST_SOURCES],
}

#[derive(Clone)]
pub(crate) struct Senses {
    /// A bit for each cell: whether it is a value that has had a reading.
    seen: Vec<u64>,
    /// Jumps, bad inputs and mismatches, and then none for all other kinds.
    troubles: [Troubles; 4],
}

impl Troubles {
    pub fn sources(&self) -> &[(FieldId, u32)] {
        &self.first[..MOST_SOURCES.min(self.count as usize)]
    }
}

impl Senses {
    pub fn new(cells: usize) -> Self {
        Self { seen: vec![0; cells.div_ceil(64)], troubles: Default::default() }
    }

    pub fn copy_from(&mut self, source: &Self) {
        self.seen.clone_from(&source.seen);
        self.troubles = source.troubles;
    }

    pub fn seen(&self) -> &[u64] {
        &self.seen
    }

    pub fn has_seen(&self, cell: usize) -> bool {
        self.seen[cell / 64] >> (cell % 64) & 1 == 1
    }

    pub fn see(&mut self, cell: usize) {
        self.seen[cell / 64] |= 1 << (cell % 64);
    }

    const fn index(kind: Automatic) -> usize {
        match kind {
            Automatic::Jump => 0,
            Automatic::BadInput => 1,
            Automatic::LevelMismatch => 2,
            _ => 3,
        }
    }

    pub fn troubles(&self, kind: Automatic) -> &Troubles {
        &self.troubles[Self::index(kind)]
    }

    fn notice(&mut self, kind: Automatic, reading: &Reading) {
        let troubles = &mut self.troubles[Self::index(kind)];
        if let Some(source) = troubles.first.get_mut(troubles.count as usize) {
            *source = (reading.field, reading.instance);
        }
        troubles.count += 1;
    }
}

impl Course {
    fn cell(&self, blueprint: &Blueprint, reading: &Reading, part: OfField) -> usize {
        let first = blueprint.cell(&self.machine, Key::Field(reading.field, part));
        first.expect("values and goals are kept") + reading.instance as usize
    }

    /// All goals are set before any value, so that of two readings for one field only the last counts.
    pub fn take_readings(&mut self, blueprint: &Blueprint, readings: &[Reading]) {
        let (program, traits) = (&*blueprint.program, &blueprint.survey.traits);
        self.senses.troubles.iter_mut().for_each(|troubles| troubles.count = 0);
        for reading in readings {
            [OfField::Value, OfField::Goal]
                .into_iter()
                .for_each(|part| self.machine.prefetch(self.cell(blueprint, reading, part)));
        }
        let is_taken =
            |reading: &&Reading| !reading.value.is_nan() && traits.of(reading.field).intake != Intake::Observation;
        for reading in readings {
            let scale = traits.of(reading.field).scale;
            if !(scale.low..=scale.high).contains(&reading.value) {
                self.senses.notice(Automatic::BadInput, reading);
            }
            if is_taken(&reading) {
                self.machine
                    .set(self.cell(blueprint, reading, OfField::Goal), reading.value.clamp(scale.low, scale.high));
            }
        }

        let mut inputs_changed = false;
        for reading in readings.iter().filter(is_taken) {
            let (field, cell) = (reading.field, self.cell(blueprint, reading, OfField::Value));
            let [value, goal] =
                [cell, self.cell(blueprint, reading, OfField::Goal)].map(|cell| self.machine.cells()[cell]);
            let is_outside = traits.of(field).intake == Intake::Value;
            if !self.senses.has_seen(cell) {
                self.senses.see(cell);
                self.machine.set(cell, goal);
                self.set(blueprint, Key::Field(field, OfField::Fresh), reading.instance, 1.0);
                inputs_changed |= is_outside;
            } else if is_outside {
                self.machine.set(cell, goal);
            } else if (goal - value).abs()
                > (delta_max(program, &self.patches, field) + SLACK) * program.scale(field).span()
            {
                self.senses.notice(Automatic::Jump, reading);
            }
        }
        if inputs_changed {
            self.update_readiness(blueprint);
        }
    }

    /// Releases the fields whose outside inputs have now all had a reading.
    pub fn update_readiness(&mut self, blueprint: &Blueprint) {
        let waiting = &blueprint.survey.waiting;
        let is_unread =
            |&&input: &&FieldId| !self.senses.has_seen(self.cells_of(blueprint, input, OfField::Value).start);
        let waits = waiting
            .held_up_by(blueprint.program.fields.len(), waiting.inputs.iter().filter(is_unread).copied().collect());
        for (waits, field) in waits.into_iter().zip((0..).map(FieldId)).filter(|&(_, field)| waiting.may_wait(field)) {
            self.set(blueprint, Key::Field(field, OfField::Ready), 0, f32::from(!waits));
        }
        self.starting = true;
    }

    /// A reading for an aggregated field changes nothing, but should agree with it.
    pub fn check_observations(&mut self, blueprint: &Blueprint, readings: &[Reading]) {
        let traits = &blueprint.survey.traits;
        for reading in readings.iter().filter(|reading| traits.of(reading.field).intake == Intake::Observation) {
            let scale = traits.of(reading.field).scale;
            let value = self.machine.cells()[self.cell(blueprint, reading, OfField::Value)];
            if (reading.value.clamp(scale.low, scale.high) - value).abs() > MISMATCH * scale.span() {
                self.senses.notice(Automatic::LevelMismatch, reading);
            }
        }
    }
}
