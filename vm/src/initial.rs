//! The values that fields have before the first Tick.

use std::ops::Range;

use worldscript_bytecode::fingerprint::{hash_name, mix};
use worldscript_bytecode::{FieldId, Initial, Instances, StateId};
use worldscript_lanes::{Clock, Occasion, Runner, Vectors};

use crate::Census;
use crate::executable::Executable;
use crate::key::{Key, OfField};
use crate::lower::has_given_past;
use crate::simulation::Simulation;

const ALL: Range<usize> = 0..usize::MAX;

fn setup_runner() -> Runner {
    Runner::new(Vectors::default(), 1, Runner::PARALLEL_FROM)
}

impl Simulation {
    pub(crate) fn start(&mut self, executable: &Executable, instances: &Instances, censuses: &[Census]) {
        let fields = (0..executable.program.fields.len() as u32).map(FieldId);
        for field in fields.clone() {
            let (scope, cells) = (executable.program.scope(field), self.cells_of(executable, field, OfField::Value));
            let ids = instances.of(scope).ids.as_ref().filter(|_| executable.program.ceiling(scope).is_some());
            self.draw(executable, field, cells, |row| ids.map_or(row as u64, |ids| hash_name(&ids.by_row()[row])));
        }
        for (field, given) in censuses.iter().flat_map(|census| &census.initial) {
            self.take_cells(executable, *field, (0..).zip(given.iter().copied()));
        }
        fields.for_each(|field| self.rest(executable, field, ALL));
        self.compute_initial_values(executable);
    }

    /// The same for instances that have just joined, from this row on. Each has the hash of its id.
    pub(crate) fn start_newcomers(
        &mut self,
        executable: &Executable,
        state: StateId,
        first_row: usize,
        hashes: &[u64],
    ) {
        let has_formula = |field| matches!(executable.program.field(field).initial, Initial::Formula(_));
        let rows = first_row..first_row + hashes.len();
        if executable.program.fields_of(state).any(has_formula) {
            self.machine.set_up(&mut setup_runner(), Clock { tick: 0, seed: self.seed }, state.0, rows.clone());
        }
        for field in executable.program.fields_of(state) {
            let first = self.cells_of(executable, field, OfField::Value).start + first_row;
            match executable.cell(&self.machine, Key::Field(field, OfField::Initial)) {
                Some(results) => self.machine.cells_mut().copy_within(results + rows.start..results + rows.end, first),
                None => self.draw(executable, field, first..first + rows.len(), |nth| hashes[nth]),
            }
            self.rest(executable, field, rows.clone());
        }
    }

    /// `identity` tells the instances of these cells apart. Rows will not do where they depend on the order of arrival.
    fn draw(&mut self, executable: &Executable, field: FieldId, cells: Range<usize>, identity: impl Fn(usize) -> u64) {
        let program = &*executable.program;
        let ends = match (program.field(field).initial, program.scale(field)) {
            (Initial::Between(ends), _) => ends,
            (_, scale) if scale.span().is_some() => [scale.low.midpoint(scale.high); 2],
            (_, scale) => [0.0_f64.clamp(scale.low, scale.high); 2],
        };
        match ends.map(|end| program.precision.round(end)) {
            [low, high] if low == high => self.machine.cells_mut().fill(cells, low),
            [low, high] => {
                let key = mix(hash_name(program.field_name(field)), self.seed);
                let draws = (0..cells.len()).map(|nth| low + fraction(mix(key, identity(nth))) * (high - low));
                self.machine.cells_mut().write(cells, draws);
            }
        }
    }

    /// Takes a column of an instance table. Its cells count as readings where a field would otherwise wait, or be given
    /// another value.
    pub(crate) fn take_cells(
        &mut self,
        executable: &Executable,
        field: FieldId,
        given: impl Iterator<Item = (u32, f64)>,
    ) {
        let (declared, extent) = (executable.program.field(field), executable.analysis.traits.of(field).extent);
        let are_readings = declared.role.awaits_reading() || matches!(declared.initial, Initial::Formula(_));
        for (instance, value) in given {
            if !value.is_nan() && !executable.is_sentinel(field, value) {
                for part in [OfField::Value, OfField::Goal] {
                    self.set(executable, Key::Field(field, part), instance, extent.clamp(value));
                }
                if are_readings {
                    self.note_first_reading(executable, field, instance);
                }
            }
        }
    }

    /// Runs the formulas of initial values with the numbers as they are now, for the instances that no table has set.
    pub(crate) fn compute_initial_values(&mut self, executable: &Executable) {
        if executable.cells.initialised.is_empty() {
            return;
        }
        self.machine.run(&mut setup_runner(), Clock { tick: 0, seed: self.seed }, Occasion::Setup);
        for &field in &executable.cells.initialised {
            let [results, values] =
                [OfField::Initial, OfField::Value].map(|part| self.cells_of(executable, field, part));
            let mut cells = self.machine.cells_mut();
            for (result, value) in results.zip(values).filter(|&(_, value)| !self.log.has_seen(value)) {
                cells.set(value, cells.get(result));
            }
            self.rest(executable, field, ALL);
        }
    }

    /// Makes it as if these rows of the field had always had their present values.
    pub(crate) fn rest(&mut self, executable: &Executable, field: FieldId, rows: Range<usize>) {
        let all = self.cells_of(executable, field, OfField::Value);
        let values = all.start + rows.start..all.start + rows.end.min(all.len());
        let first = |simulation: &Self, part| simulation.cells_of(executable, field, part).start + rows.start;
        let goals = first(self, OfField::Goal);
        self.machine.cells_mut().copy_within(values.clone(), goals);
        for ticks in executable.analysis.pasts_of(field) {
            if !has_given_past(executable.program.field(field)) {
                let fresh = first(self, OfField::Fresh);
                return self.machine.cells_mut().fill(fresh..fresh + values.len(), 1.0);
            }
            let (ring, stride) = self.ring_of(executable, Key::Field(field, OfField::History(ticks)));
            let past = first(self, OfField::Past(ticks));
            for row in (0..ticks as usize).map(|row| ring + row * stride + rows.start).chain([past]) {
                self.machine.cells_mut().copy_within(values.clone(), row);
            }
        }
    }
}

/// Uniform on \[0,1). Changing it would change what every stored image does with a given seed.
pub(crate) fn fraction(bits: u64) -> f64 {
    (bits >> 11) as f64 / (1u64 << 53) as f64
}
