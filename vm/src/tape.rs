//! What came to a world from outside on many Ticks, end to end, so that it can be played again and again.

use serde::{Deserialize, Serialize};
use worldscript_bytecode::{FieldId, Program, StateId};
use worldscript_stdlib::Stamp;

use crate::World;
use crate::readings::Reading;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tape {
    /// For each Tick: where its readings end, and when it starts if the world was told.
    ticks: Vec<(usize, Option<Stamp>)>,
    readings: Vec<Reading>,
    /// Each with the number of Ticks before it.
    edits: Vec<(usize, Edit)>,
}

/// A change to the instances between two Ticks. Its numbers are rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Edit {
    Admit(StateId, String),
    Remove(StateId, u32),
    Adopt(StateId, u32, u32),
    SetCell(FieldId, u32, f64),
}

impl Tape {
    pub fn ticks(&self) -> usize {
        self.ticks.len()
    }

    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&*self.ticks) + size_of_val(&*self.readings) + size_of_val(&*self.edits)
    }

    pub(crate) fn push(&mut self, readings: &[Reading], start: Option<Stamp>) {
        self.readings.extend_from_slice(readings);
        self.ticks.push((self.readings.len(), start));
    }

    pub(crate) fn push_edit(&mut self, edit: Edit) {
        self.edits.push((self.ticks(), edit));
    }

    fn start_of(&self, tick: usize) -> usize {
        tick.checked_sub(1).map_or(0, |last| self.ticks[last].0)
    }

    /// A Tick beyond its end has nothing.
    #[inline]
    pub(crate) fn get(&self, tick: usize) -> (&[Reading], Option<Stamp>) {
        self.ticks.get(tick).map_or((&[], None), |&(end, start)| (&self.readings[self.start_of(tick)..end], start))
    }

    /// Whether one from a file can be played in this program.
    pub(crate) fn fits(&self, program: &Program) -> bool {
        let has_field = |field: FieldId| field.index() < program.fields.len();
        let is_taken = |&Reading { field, instance, .. }: &Reading| {
            has_field(field)
                && !program.field(field).role.refuses_readings()
                && (instance == 0 || program.scope(field).is_some())
        };
        let is_known = |(_, edit): &(usize, Edit)| match *edit {
            Edit::Admit(state, _) | Edit::Remove(state, _) | Edit::Adopt(state, ..) => {
                program.states.get(state.index()).is_some_and(|state| state.population.is_some())
            }
            Edit::SetCell(field, ..) => has_field(field),
        };
        self.ticks.iter().map(|tick| tick.0).chain([self.readings.len()]).is_sorted()
            && self.readings.iter().all(is_taken)
            && self.edits.iter().all(is_known)
    }
}

impl World {
    /// Moves what waits for the next Tick onto a tape, and lets that Tick's time pass. The world is then of no other use.
    pub fn record(&mut self, tape: &mut Tape) {
        self.sample();
        tape.push(&self.readings, self.live.health.next_time);
        self.readings.clear();
        self.live.health.open_tick(self.executable.program.start, self.executable.zone.as_ref());
    }

    /// Runs one Tick of a tape, and makes the edits that followed it. With other numbers, other instances may have been born
    /// or have died, so what is meant for a row that is not there is dropped.
    pub(crate) fn play(&mut self, tape: &Tape, position: usize) {
        let (readings, start) = tape.get(position);
        start.into_iter().for_each(|start| self.set_time(start));
        readings.iter().for_each(|reading| _ = self.feed(reading.field, reading.instance, reading.value));
        self.step();
        self.turn_over();
        let later = &tape.edits[tape.edits.partition_point(|edit| edit.0 <= position)..];
        for (_, edit) in later.iter().take_while(|edit| edit.0 == position + 1) {
            let _ = match *edit {
                Edit::Admit(state, ref id) => self.admit(state, id).map(drop),
                Edit::Remove(state, row) => self.remove(state, row),
                Edit::Adopt(state, row, parent) => self.adopt(state, row, parent),
                Edit::SetCell(field, row, value) => self.set_cell(field, row, value),
            };
        }
    }
}
