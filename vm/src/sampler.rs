//! Makes one reading of the several that a Tick has for a field, as its attribute `读数` says.

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use worldscript_bytecode::{FieldId, Program};
use worldscript_stdlib::Sampling;

/// A field, an instance and a value.
type Reading = (FieldId, u32, f64);

/// Its memory follows the instances that it has readings for, however many those are.
#[derive(Clone, Debug, Default)]
pub struct Sampler(IndexMap<(FieldId, u32), Total, RandomState>);

#[derive(Clone, Copy, Debug)]
struct Total {
    value: f64,
    count: f64,
    was_off_scale: bool,
}

impl Sampler {
    /// Takes from a list the readings of fields that do not simply take the last.
    pub fn absorb<T>(&mut self, program: &Program, readings: &mut Vec<T>, read: impl Fn(&T) -> Reading) {
        if program.intakes.iter().any(|intake| intake.sampling != Sampling::Last) {
            readings.retain(|reading| !self.add(program, read(reading)));
        }
    }

    /// Whether it takes this one.
    pub fn add(&mut self, program: &Program, (field, instance, given): Reading) -> bool {
        let join = match program.intake(field).filter(|_| !given.is_nan()).map(|intake| intake.sampling) {
            None | Some(Sampling::Last) => return false,
            Some(Sampling::Mean | Sampling::Sum) => |total, value| total + value,
            Some(Sampling::Greatest) => f64::max,
            Some(Sampling::Least) => f64::min,
        };
        let given = program.precision.round(given);
        let value = on_scale(program, field, given);
        let total = (self.0.entry((field, instance)))
            .and_modify(|total| total.value = join(total.value, value))
            .or_insert(Total { value, count: 0.0, was_off_scale: false });
        total.count += 1.0;
        total.was_off_scale |= value != given;
        true
    }

    /// The results. An unreadable reading comes before each that had one off the scale, so that this is reported.
    pub fn drain<'a>(&'a mut self, program: &'a Program) -> impl Iterator<Item = Reading> + 'a {
        self.0.drain(..).flat_map(|((field, instance), total)| {
            let is_mean = program.intake(field).is_some_and(|intake| intake.sampling == Sampling::Mean);
            let value = if is_mean { on_scale(program, field, total.value / total.count) } else { total.value };
            let values = total.was_off_scale.then_some(f64::NAN).into_iter().chain([program.precision.round(value)]);
            values.map(move |value| (field, instance, value))
        })
    }
}

fn on_scale(program: &Program, field: FieldId, value: f64) -> f64 {
    let ends = program.scale(field).rounded(program.precision).interval();
    value.clamp(ends.low, ends.high)
}
