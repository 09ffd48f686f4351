//! Reads that only a ramp sees. It is flat but for a short stretch, so most changes of what it reads do not matter.

use worldscript_stdlib::LARGEST;

use crate::constants::ConstantPool;
use crate::job::{Job, Val};
use crate::opcode::{Opcode, decode};
use crate::plan::{Access, Batch};

pub(crate) struct RampRead {
    pub access: Access,
    /// The arguments that are the ramp's foot, slope and top.
    pub numbers: [usize; 3],
    /// Whether no other ramp of its lane has the same argument for its `x`.
    pub is_alone: bool,
    /// Its position among the ramps of its batch's [gate](crate::gate), if it is one of those.
    pub in_gate: Option<usize>,
}

/// A ramp is flat on either side of this.
pub(crate) struct Stretch {
    pub middle: f64,
    pub reach: f64,
}

impl RampRead {
    /// The foot, slope and top of each lane, as they are now.
    #[inline]
    pub fn numbers<'a>(&self, batch: &Batch, constants: &'a ConstantPool) -> impl Fn(usize) -> [f64; 3] + use<'a> {
        let operands = self.numbers.map(|arg| constants.argument(batch, arg));
        move |lane| operands.map(|operand| constants.get(operand, lane))
    }
}

impl Stretch {
    #[inline]
    pub fn of([foot, slope, top]: [f64; 3]) -> Self {
        let half = if top > 0.0 { (0.5 * top / slope).clamp(-LARGEST, LARGEST) } else { 0.0 };
        // The margins cover the rounding of a kernel, and that of these two numbers.
        Self { middle: foot - half, reach: 1.002 * half.abs() + 4.0 * f64::EPSILON * foot.abs() }
    }
}

/// A ramp of a job whose operands are all arguments.
pub(crate) struct PlainRamp {
    pub x: usize,
    pub numbers: [usize; 3],
    pub in_gate: Option<usize>,
}

/// Those on the variables that a job reads with nothing else.
pub(crate) fn ramps_on_variables(job: &Job) -> Vec<PlainRamp> {
    let (mut ramps, mut has_gate) = (Vec::new(), false);
    for (opcode, operands) in decode(&job.code, &job.operands).filter(|(opcode, _)| opcode.has_ramps()) {
        let is_first_gate = opcode == Opcode::Gate && !std::mem::replace(&mut has_gate, true);
        let plain = |(position, &[x, foot, slope, top]): (usize, &[Val; 4])| {
            let [foot, slope, top] = [foot, slope, top].map(|val| job.number_position(val));
            Some(PlainRamp {
                x: x.argument()?,
                numbers: [foot?, slope?, top?],
                in_gate: is_first_gate.then_some(position),
            })
        };
        ramps.extend(opcode.signature().repeats(operands).as_chunks().0.iter().enumerate().filter_map(plain));
    }
    let mut other_uses = vec![0; job.arguments()];
    job.operands.iter().filter_map(|val| val.argument()).for_each(|index| other_uses[index] += 1);
    ramps.iter().for_each(|ramp| other_uses[ramp.x] -= 1);
    ramps.retain(|ramp| other_uses[ramp.x] == 0);
    ramps
}
