//! The values that fields have before the first Tick.

use worldscript_bytecode::fingerprint::{hash_name, mix};
use worldscript_bytecode::{FieldId, Initial};
use worldscript_lanes::{Clock, Occasion, Runner, Vectors};

use crate::Census;
use crate::executable::Executable;
use crate::key::{Key, OfField};
use crate::lower::has_given_past;
use crate::simulation::Simulation;

impl Simulation {
    pub(crate) fn start(&mut self, executable: &Executable, censuses: &[Census]) {
        let fields = (0..executable.program.fields.len() as u32).map(FieldId);
        fields.clone().for_each(|field| self.draw(executable, field));
        for (field, given) in censuses.iter().flat_map(|census| &census.initial) {
            self.take_cells(executable, *field, given);
        }
        fields.for_each(|field| self.rest(executable, field));
        self.compute_initial_values(executable);
    }

    fn draw(&mut self, executable: &Executable, field: FieldId) {
        let (program, cells) = (&*executable.program, self.cells_of(executable, field, OfField::Value));
        let ends = match (program.field(field).initial, program.scale(field)) {
            (Initial::Between(ends), _) => ends,
            (_, scale) if scale.span().is_some() => [scale.low.midpoint(scale.high); 2],
            (_, scale) => [0.0_f64.clamp(scale.low, scale.high); 2],
        };
        match ends.map(|end| program.precision.round(end)) {
            [low, high] if low == high => self.machine.cells_mut().fill(cells, low),
            [low, high] => {
                let key = mix(hash_name(program.field_name(field)), executable.seed);
                let draws = (0..).map(|instance| low + fraction(mix(key, instance)) * (high - low));
                self.machine.cells_mut().write(cells, draws);
            }
        }
    }

    /// Takes a column of an instance table. Its cells count as readings where a field would otherwise wait, or be given
    /// another value.
    fn take_cells(&mut self, executable: &Executable, field: FieldId, given: &[f64]) {
        let (declared, extent) = (executable.program.field(field), executable.analysis.traits.of(field).extent);
        let are_readings = declared.role.awaits_reading() || matches!(declared.initial, Initial::Formula(_));
        for ((cell, instance), &value) in self.cells_of(executable, field, OfField::Value).zip(0..).zip(given) {
            if !value.is_nan() && !executable.is_sentinel(field, value) {
                self.machine.set(cell, extent.clamp(value));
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
        let runner = &mut Runner::new(Vectors::default(), 1, Runner::PARALLEL_FROM);
        self.machine.run(runner, Clock { tick: 0, seed: executable.seed }, Occasion::Setup);
        for &field in &executable.cells.initialised {
            let [results, values] =
                [OfField::Initial, OfField::Value].map(|part| self.cells_of(executable, field, part));
            let mut cells = self.machine.cells_mut();
            for (result, value) in results.zip(values).filter(|&(_, value)| !self.log.has_seen(value)) {
                cells.set(value, cells.get(result));
            }
            self.rest(executable, field);
        }
    }

    /// Makes it as if the field had always had its present value.
    fn rest(&mut self, executable: &Executable, field: FieldId) {
        let [values, goals] = [OfField::Value, OfField::Goal].map(|part| self.cells_of(executable, field, part));
        self.machine.cells_mut().copy_within(values.clone(), goals.start);
        for ticks in executable.analysis.pasts_of(field) {
            if !has_given_past(executable.program.field(field)) {
                return self.fill(executable, field, OfField::Fresh, 1.0);
            }
            let (first, stride) = self.ring_of(executable, Key::Field(field, OfField::History(ticks)));
            let past = self.cells_of(executable, field, OfField::Past(ticks)).start;
            for row in (0..ticks as usize).map(|row| first + row * stride).chain([past]) {
                self.machine.cells_mut().copy_within(values.clone(), row);
            }
        }
    }
}

/// Uniform on \[0,1). Changing it would change what every stored image does with a given seed.
fn fraction(bits: u64) -> f64 {
    (bits >> 11) as f64 / (1u64 << 53) as f64
}
