//! Finds which conditions lower to the same code, and cuts up those that are too rare to fill a batch.
//!
//! A varied program has thousands of forms of condition but few forms of their parts. The parts of a rare form become
//! jobs of their own, which meet their like from other rules.

use foldhash::HashMap;
use worldscript_bytecode::fingerprint::mix;
use worldscript_bytecode::{Curve, Instruction, Op, Program, Shape, ShapeId};

use super::Facts;

/// A form with fewer rules than this costs more in dispatch than its parts would in gathers.
const COMMON: u32 = 128;

/// With fewer rules in all, even the parts are too rare.
const LARGE: u32 = 256;

/// A class, and in the lowest bit whether the expression is cut off.
#[derive(Clone, Copy)]
pub(crate) struct Node(u32);

impl Node {
    /// Equal for expressions that lower alike, whatever their comparators and the order of their parts.
    pub fn class(self) -> u32 {
        self.0 >> 1
    }

    pub fn is_cut(self) -> bool {
        self.0 & 1 == 1
    }
}

pub(crate) struct Classes {
    /// By shape: where its nodes start, and the class of its condition.
    shapes: Vec<(usize, u32)>,
    nodes: Vec<Node>,
}

pub(crate) fn is_rare(program: &Program, shape: &Facts) -> bool {
    program.rule_count() >= LARGE && shape.scope.is_none() && shape.rules < COMMON
}

fn joins_conditions(op: &Op) -> bool {
    matches!(op, Op::Chain | Op::Any | Op::All)
}

/// Whether it lowers to several ramps.
fn is_row(op: &Op) -> bool {
    joins_conditions(op) || matches!(op, Op::Compare(comparator, _) if comparator.bounds() > 1)
}

/// Whether it is a condition that takes more than one ramp on a variable.
fn is_compound(shape: Shape, Instruction { op, operands }: &Instruction) -> bool {
    let Op::Compare(comparator, _) = op else { return joins_conditions(op) };
    comparator.direction().is_none()
        || !matches!((shape.op(operands[0]), shape.op(operands[1])), (Op::Field(_), Op::Number(_)))
}

impl Classes {
    pub fn new(program: &Program, facts: &[Facts]) -> Self {
        let mut nodes = Vec::<Node>::with_capacity(program.shapes.iter().map(|shape| shape.code().len()).sum());
        let (mut shapes, mut counts) = (Vec::with_capacity(facts.len()), HashMap::<u32, u32>::default());
        for (shape, facts) in program.shapes.iter().zip(facts) {
            let start = nodes.len();
            for (_, instruction @ Instruction { op, operands }) in shape.code() {
                let class =
                    classify(shape, instruction, operands.iter().map(|operand| nodes[start + operand.index()].class()));
                nodes.push(Node(class << 1));
                if joins_conditions(op) {
                    *counts.entry(class).or_default() += facts.rules;
                }
            }
            shapes.push((start, nodes[start + shape.result.index()].class()));
        }
        let is_large = program.rule_count() >= LARGE;
        for (shape, &(start, _)) in
            program.shapes.iter().zip(&shapes).filter(|(shape, _)| is_large && shape.scope.is_none())
        {
            for (reg, Instruction { op, operands }) in shape.condition() {
                if joins_conditions(op) && counts[&nodes[start + reg.index()].class()] < COMMON {
                    for mut part in operands.iter().copied() {
                        while *shape.op(part) == Op::Not {
                            part = shape.operands(part)[0];
                        }
                        nodes[start + part.index()].0 |= u32::from(is_compound(shape, shape.instruction(part)));
                    }
                }
            }
        }
        Self { shapes, nodes }
    }

    /// Register by register.
    pub fn of(&self, shape: ShapeId) -> &[Node] {
        &self.nodes[self.shapes[shape.index()].0..]
    }

    #[inline]
    pub fn of_condition(&self, shape: ShapeId) -> u32 {
        self.shapes[shape.index()].1
    }
}

/// Classes order the terms of sums, so changing a number here would change the last bits that stored images give.
fn classify(shape: Shape, instruction: &Instruction, mut operands: impl Iterator<Item = u32>) -> u32 {
    let kind = match instruction.op {
        // Negation changes the joins of a row of ramps, and only the numbers of one ramp.
        Op::Not if is_row(shape.op(instruction.operands[0])) => 10,
        Op::Not => return operands.next().expect("it has one operand"),
        Op::Number(_) | Op::Always => 1,
        Op::Field(_) | Op::Parameter(_) | Op::Event(_) => 2,
        Op::Compare(comparator, _) => match comparator.curve().0 {
            Curve::Peak => 3,
            Curve::Ramps(directions) => 3 + directions.len() as u64,
        },
        Op::Chain => 6,
        Op::Any => 7,
        Op::All => 8,
        Op::Math(math) if math.definition().operands == 2 => 15 + math as u64,
        Op::Math(_)
        | Op::Gauge(_)
        | Op::Trend(..)
        | Op::Forecast(..)
        | Op::Past(..)
        | Op::Smooth(_)
        | Op::ErrorRate(..)
        | Op::Query(..)
        | Op::Score(_)
        | Op::Fuse(_)
        | Op::Distance
        | Op::Similarity
        | Op::Until
        | Op::Rolling(..)
        | Op::Age(_)
        | Op::Count(_)
        | Op::Neighbours(..)
        | Op::NeighbourCount
        | Op::Coordinate(..)
        | Op::Pi
        | Op::Choose
        | Op::Curve
        | Op::Draw(_) => 9,
    };
    mix(kind, operands.fold(0u64, |sum, class| sum.wrapping_add(mix(0, class.into())))) as u32 >> 1
}
