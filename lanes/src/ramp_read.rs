//! Reads that only a ramp sees. It is flat but for a short stretch, so most changes of what it reads do not matter.

use worldscript_stdlib::LARGEST;

use crate::constants::ConstantPool;
use crate::job::{Job, Source, Use, Val};
use crate::opcode::decode;
use crate::plan::{Access, Batch};

pub(crate) struct RampRead {
    pub access: Access,
    /// The arguments that are the ramp's foot, slope and top.
    pub numbers: [usize; 3],
    /// Whether no other ramp of its lane has the same argument for its `x`.
    pub is_alone: bool,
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
        let operands =
            self.numbers.map(|arg| constants.arguments[batch.first_argument + arg].expect("the code uses it"));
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

/// The variables that a job reads only with ramps whose other operands are numbers. Each comes once for each such ramp,
/// as the positions among the arguments of itself and of those numbers.
pub(crate) fn ramps_on_variables(job: &Job) -> Vec<(usize, [usize; 3])> {
    let arg = |val: Val| if let Source::Arg(index) = val.source() { Some(index) } else { None };
    let number = |val| arg(val).filter(|&index| job.uses[index] == Use::Number);
    let rows = decode(&job.code, &job.operands).filter(|(opcode, _)| opcode.has_ramps());
    let all = rows.flat_map(|(opcode, operands)| opcode.signature().repeats(operands).as_chunks().0);
    let of_numbers = |&[x, foot, slope, top]: &[Val; 4]| Some((arg(x)?, [number(foot)?, number(slope)?, number(top)?]));
    let mut ramps = Vec::from_iter(all.filter_map(of_numbers));
    let mut other_uses = vec![0; job.arguments()];
    job.operands.iter().filter_map(|&val| arg(val)).for_each(|index| other_uses[index] += 1);
    ramps.iter().for_each(|&(x, _)| other_uses[x] -= 1);
    ramps.retain(|&(x, _)| other_uses[x] == 0);
    ramps
}
