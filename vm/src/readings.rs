//! How readings reach fields, and what is noticed on the way.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use worldscript_bytecode::FieldId;
use worldscript_lanes::prefetch;
use worldscript_stdlib::Automatic;

use crate::analysis::{Intake, Traits};
use crate::executable::Executable;
use crate::key::{Key, OfField};
use crate::lower::longest_step;
use crate::simulation::Simulation;

/// The most sources that the record of an automatic deviation lists.
pub(crate) const MOST_SOURCES: usize = 8;
/// The cells of so few readings are not worth prefetching.
const FEW: usize = 8;
/// An observation further than this share of the span from its aggregate is a mismatch.
const MISMATCH: f64 = 0.15;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Reading {
    pub field: FieldId,
    pub instance: u32,
    /// NaN if it was unreadable.
    pub value: f64,
}

/// The readings of this Tick that showed one kind of trouble.
#[derive(Clone, Copy, Default)]
pub(crate) struct Anomalies {
    pub count: u64,
    first: [(FieldId, u32); MOST_SOURCES],
    listed: usize,
}

#[derive(Clone)]
pub(crate) struct ReadingLog {
    /// A bit for each cell: whether it is a value that has had a reading.
    seen: Vec<u64>,
    /// Jumps, bad inputs, mismatches and refused newcomers, and then none for all other kinds.
    anomalies: [Anomalies; 5],
}

impl Anomalies {
    pub fn sources(&self) -> &[(FieldId, u32)] {
        &self.first[..self.listed]
    }
}

impl ReadingLog {
    pub const KINDS: [Automatic; 4] = [Automatic::Jump, Automatic::BadInput, Automatic::LevelMismatch, Automatic::Full];

    pub fn new(cells: usize) -> Self {
        Self { seen: vec![0; cells.div_ceil(64)], anomalies: Default::default() }
    }

    pub fn copy_from(&mut self, source: &Self) {
        self.seen.clone_from(&source.seen);
        self.anomalies = source.anomalies;
    }

    pub fn seen(&self) -> &[u64] {
        &self.seen
    }

    pub fn has_seen(&self, cell: usize) -> bool {
        self.seen[cell / 64] >> (cell % 64) & 1 == 1
    }

    pub fn count_seen(&self, cells: Range<usize>) -> u32 {
        let under = |end: usize, word: usize| {
            1u64.checked_shl(end.saturating_sub(64 * word).min(64) as u32).unwrap_or(0).wrapping_sub(1)
        };
        let words = cells.start / 64..cells.end.div_ceil(64);
        words.map(|word| (self.seen[word] & under(cells.end, word) & !under(cells.start, word)).count_ones()).sum()
    }

    pub fn see(&mut self, cell: usize) {
        self.seen[cell / 64] |= 1 << (cell % 64);
    }

    /// Follows the last value of a column to the cell of one that is removed.
    pub fn swap_remove(&mut self, cell: usize, last: usize) {
        let moves = self.has_seen(last) && cell != last;
        [cell, last].into_iter().for_each(|cell| self.seen[cell / 64] &= !(1 << (cell % 64)));
        if moves {
            self.see(cell);
        }
    }

    /// The same for the sources that are listed, among the fields that pass a test.
    pub fn renumber(&mut self, is_affected: impl Fn(FieldId) -> bool, removed: u32, last: u32) {
        for anomalies in self.anomalies.iter_mut().filter(|anomalies| anomalies.listed > 0) {
            let (sources, listed) = (anomalies.first, std::mem::take(&mut anomalies.listed));
            for &(field, row) in sources[..listed].iter().filter(|&&(field, row)| row != removed || !is_affected(field))
            {
                anomalies.first[anomalies.listed] =
                    (field, if row == last && is_affected(field) { removed } else { row });
                anomalies.listed += 1;
            }
        }
    }

    pub fn note_refusals(&mut self, count: u64) {
        self.anomalies[Self::index(Automatic::Full)].count = count;
    }

    const fn index(kind: Automatic) -> usize {
        match kind {
            Automatic::Jump => 0,
            Automatic::BadInput => 1,
            Automatic::LevelMismatch => 2,
            Automatic::Full => 3,
            _ => 4,
        }
    }

    pub fn anomalies(&self, kind: Automatic) -> &Anomalies {
        &self.anomalies[Self::index(kind)]
    }

    fn notice(&mut self, kind: Automatic, reading: &Reading) {
        let anomalies = &mut self.anomalies[Self::index(kind)];
        if let Some(source) = anomalies.first.get_mut(anomalies.listed) {
            *source = (reading.field, reading.instance);
            anomalies.listed += 1;
        }
        anomalies.count += 1;
    }
}

impl Simulation {
    /// Of two readings for one field, only the last counts.
    pub fn take_readings(&mut self, executable: &Executable, readings: &[Reading]) {
        let mut is_notable = false;
        self.log.anomalies.iter_mut().for_each(|anomalies| (anomalies.count, anomalies.listed) = (0, 0));
        if readings.len() > FEW {
            self.prefetch_for(executable, readings);
        }
        for reading in readings {
            let traits @ Traits { extent, intake, .. } = executable.analysis.traits.of(reading.field);
            if !(extent.low..=extent.high).contains(&reading.value) {
                self.log.notice(Automatic::BadInput, reading);
            }
            if reading.value.is_nan() || *intake == Intake::Observation {
                continue;
            }
            let (goal, [cell, goal_cell]) =
                (extent.clamp(reading.value), executable.cells.value_and_goal(reading.field, reading.instance));
            self.machine.set(goal_cell, goal);
            match (*intake == Intake::Value, self.log.has_seen(cell)) {
                (true, true) => self.machine.set(cell, goal),
                (true, false) => self.take_first(executable, reading, goal),
                (false, has_seen) => {
                    is_notable =
                        is_notable || !has_seen || self.is_jump(executable, (reading.field, traits), cell, goal)
                }
            }
        }
        if is_notable {
            self.compare_goals(executable, readings);
        }
        if !executable.cells.ages.is_empty() {
            self.reset_ages(&executable.cells.ages, readings);
        }
    }

    /// Readings come for fields all over a program. In passes, the waits for different ones overlap.
    fn prefetch_for(&self, executable: &Executable, readings: &[Reading]) {
        readings.iter().for_each(|reading| executable.cells.prefetch(reading.field));
        for reading in readings {
            let cells @ [value, _] = executable.cells.value_and_goal(reading.field, reading.instance);
            cells.into_iter().for_each(|cell| self.machine.prefetch(cell));
            prefetch(&self.log.seen[value / 64]);
        }
    }

    fn reset_ages(&mut self, ages: &[Option<u32>], readings: &[Reading]) {
        for reading in readings.iter().filter(|reading| !reading.value.is_nan()) {
            if let Some(first) = ages[reading.field.index()] {
                self.machine.set((first + reading.instance) as usize, 0.0);
            }
        }
    }

    /// For the fields that move toward a reading, once all goals are set.
    fn compare_goals(&mut self, executable: &Executable, readings: &[Reading]) {
        for reading in readings {
            let traits = executable.analysis.traits.of(reading.field);
            if reading.value.is_nan() || matches!(traits.intake, Intake::Value | Intake::Observation) {
                continue;
            }
            let [cell, goal_cell] = executable.cells.value_and_goal(reading.field, reading.instance);
            let goal = self.machine.cells().get(goal_cell);
            if !self.log.has_seen(cell) {
                self.take_first(executable, reading, goal);
            } else if self.is_jump(executable, (reading.field, traits), cell, goal) {
                self.log.notice(Automatic::Jump, reading);
            }
        }
    }

    #[inline(always)]
    fn is_jump(&self, executable: &Executable, (field, traits): (FieldId, &Traits), cell: usize, goal: f64) -> bool {
        let distance = (goal - self.machine.cells().get(cell)).abs();
        longest_step(executable.context(&self.patches), field, traits).is_some_and(|longest| distance > longest)
    }

    fn take_first(&mut self, executable: &Executable, reading: &Reading, value: f64) {
        self.machine.set(executable.cells.value_and_goal(reading.field, reading.instance)[0], value);
        self.set(executable, Key::Field(reading.field, OfField::Fresh), reading.instance, 1.0);
        self.note_first_reading(executable, reading.field, reading.instance);
    }

    /// It ends a sensor's wait.
    pub fn note_first_reading(&mut self, executable: &Executable, field: FieldId, instance: u32) {
        self.log.see(executable.cells.value_and_goal(field, instance)[0]);
        if executable.analysis.traits.of(field).awaits_reading {
            self.set(executable, Key::Field(field, OfField::Ready), instance, 1.0);
            self.starting = true;
        }
    }

    /// A reading for an aggregated field changes nothing, but should agree with it.
    pub fn check_observations(&mut self, executable: &Executable, readings: &[Reading]) {
        let traits = &executable.analysis.traits;
        for reading in readings.iter().filter(|reading| traits.of(reading.field).intake == Intake::Observation) {
            let extent = traits.of(reading.field).extent;
            // One that waits is NaN, and so never too far.
            let value = self.values(executable, reading.field, true).get(reading.instance as usize);
            if (extent.clamp(reading.value) - value).abs() > MISMATCH * extent.size(value) {
                self.log.notice(Automatic::LevelMismatch, reading);
            }
        }
    }
}
