//! Gathers the readings of one Tick. However many rows fall in it, memory follows the size of the world.

use worldscript_bytecode::{FieldId, Program, Scope, StateId};
use worldscript_vm::Sampler;

use crate::Readings;
use crate::readings::Label;

/// For each instance, where its item may be in a list of this Tick. What is there tells whether it is.
#[derive(Default)]
struct Positions([Vec<u32>; 2]);

impl Positions {
    /// Adds an item, or has it take the place of its rival, which it gives back.
    #[inline(always)]
    fn put<T>(&mut self, list: &mut Vec<T>, address: u32, item: T, is_rival: impl Fn(&T) -> bool) -> Option<T> {
        let (positions, index) =
            (&mut self.0[usize::from(address >= Readings::BY_ID)], (address % Readings::BY_ID) as usize);
        if positions.len() <= index {
            // Zeros that come from the system take no memory until they are written.
            let mut longer = vec![0; (index + 1).next_power_of_two()];
            if !list.is_empty() {
                longer[..positions.len()].copy_from_slice(positions);
            }
            *positions = longer;
        }
        if let Some(rival) = list.get_mut(positions[index] as usize).filter(|other| is_rival(other)) {
            return Some(std::mem::replace(rival, item));
        }
        positions[index] = list.len() as u32;
        list.push(item);
        None
    }
}

#[derive(Default)]
pub(super) struct Gatherer {
    /// By field, of its readings and of its unreadable ones.
    values: Vec<Option<Box<[Positions; 2]>>>,
    moves: Positions,
    labels: Vec<Positions>,
    sampler: Sampler,
}

impl Gatherer {
    /// Whether it replaces an earlier reading. It does not where the field says how to combine them.
    #[inline]
    pub fn value(
        &mut self,
        readings: &mut Readings,
        program: &Program,
        reading @ (field, address, value): (FieldId, u32, f64),
    ) -> bool {
        if !program.intakes.is_empty() && self.sampler.add(program, reading) {
            return false;
        }
        if self.values.len() <= field.index() {
            self.values.resize_with(field.index() + 1, || None);
        }
        let positions = &mut self.values[field.index()].get_or_insert_default()[usize::from(value.is_nan())];
        let is_rival =
            |other: &(FieldId, u32, f64)| (other.0, other.1, other.2.is_nan()) == (field, address, value.is_nan());
        positions.put(&mut readings.values, address, reading, is_rival).is_some() && !value.is_nan()
    }

    pub fn parent(&mut self, readings: &mut Readings, state: StateId, member: u32, parent: u32) {
        self.moves.put(&mut readings.moves, member, (state, member, parent), |other| other.1 == member);
    }

    pub fn label(&mut self, readings: &mut Readings, column: usize, (scope, instance): (Scope, u32), value: f64) {
        if self.labels.len() <= column {
            self.labels.resize_with(column + 1, Positions::default);
        }
        let is_rival = |other: &Label| (other.column, other.instance) == (column, instance);
        self.labels[column].put(&mut readings.labels, instance, Label { column, scope, instance, value }, is_rival);
    }

    #[inline]
    pub fn finish(&mut self, readings: &mut Readings, program: &Program) {
        if !program.intakes.is_empty() {
            readings.values.extend(self.sampler.drain(program));
        }
    }
}
