//! Finds the ramps without which a [gate](Opcode::Gate) stays shut.
//!
//! One of those is its *guard*. While that is at 0 its lane *sleeps*, and changes of its other ramps do not wake it. SAT
//! solvers watch a literal of each clause in the same way.

use crate::constants::ConstantPool;
use crate::job::{Job, Source, Val};
use crate::opcode::{Join, Opcode, decode};
use crate::plan::Batch;

/// It covers the rounding of a kernel's sum.
const MARGIN: f64 = 1.0 + 1e-5;

/// The first gate of a job, by the positions of its numbers among the arguments.
pub(crate) struct Gate {
    /// Its threshold is always one of these.
    thresholds: [usize; 2],
    tops: Vec<usize>,
    joins: u32,
}

impl Gate {
    pub fn of(job: &Job) -> Option<Self> {
        let instructions = || decode(&job.code, &job.operands);
        let (_, &[_, _, threshold, joins, ref ramps @ ..]) = instructions().find(|it| it.0 == Opcode::Gate)? else {
            return None;
        };
        let Source::Immediate(joins) = joins.source() else { return None };
        // A rule that waits for a reading selects a threshold that is out of reach.
        let selected = instructions().find_map(|instruction| match instruction {
            (Opcode::Select, &[out, _, yes, no]) if out == threshold => Some([yes, no]),
            _ => None,
        });
        let [yes, no] = selected.unwrap_or([threshold; 2]).map(|val| job.number_position(val));
        let tops = ramps.as_chunks().0.iter().map(|&[.., top]: &[Val; 4]| job.number_position(top));
        Some(Self { thresholds: [yes?, no?], tops: tops.collect::<Option<_>>()?, joins })
    }

    /// Whether another number for this argument could give it another guard.
    pub fn depends_on(&self, arg: usize) -> bool {
        self.thresholds.contains(&arg) || self.tops.contains(&arg)
    }

    /// The position of a lane's first ramp without which the others cannot reach the threshold.
    pub fn guard(&self, batch: &Batch, constants: &ConstantPool, lane: usize) -> Option<usize> {
        let number = |arg| constants.get(constants.argument(batch, arg), lane);
        let threshold = number(self.thresholds[0]).min(number(self.thresholds[1]));
        (0..self.tops.len()).find(|&guard| {
            let join = |so_far: f64, (position, &top): (usize, &usize)| {
                let height = if position == guard { 0.0 } else { number(top).max(0.0) };
                match Join::of(self.joins, position) {
                    Join::Sum => so_far + height,
                    Join::Max => so_far.max(height),
                    Join::Min => so_far.min(height),
                }
            };
            MARGIN * self.tops.iter().enumerate().fold(0.0, join) < threshold
        })
    }
}
