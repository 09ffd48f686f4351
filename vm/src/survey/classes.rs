//! Finds which conditions lower to the same code, and cuts up those that are too rare to fill a batch.
//!
//! A varied program has thousands of forms of condition but few forms of their parts. The parts of a rare form become
//! jobs of their own, which meet their like from other rules.

use foldhash::HashMap;
use worldscript_bytecode::{Comparator, Op, Program, Shape, ShapeId};

use super::Facts;
use crate::chance::stir;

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

fn joins_conditions(op: &Op) -> bool {
    matches!(op, Op::Chain(_) | Op::Any(_) | Op::All(_))
}

/// Whether it is a condition that takes more than one ramp on a variable.
fn is_compound(shape: &Shape, op: &Op) -> bool {
    match *op {
        Op::Compare(Comparator::Equal | Comparator::Unequal, ..) | Op::Within { .. } => true,
        Op::Compare(_, a, b, _) => !matches!((shape.op(a), shape.op(b)), (Op::Field(_), Op::Number(_))),
        _ => joins_conditions(op),
    }
}

impl Classes {
    pub fn new(program: &Program, facts: &[Facts]) -> Self {
        let mut nodes = Vec::<Node>::with_capacity(program.shapes.iter().map(|shape| shape.code.len()).sum());
        let (mut shapes, mut counts) = (Vec::with_capacity(facts.len()), HashMap::<u32, u32>::default());
        for (shape, facts) in program.shapes.iter().zip(facts) {
            let start = nodes.len();
            for op in &shape.code {
                let class = classify(shape, op, op.operands().map(|operand| nodes[start + operand.index()].class()));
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
            for (position, op) in shape.condition().iter().enumerate() {
                if joins_conditions(op) && counts[&nodes[start + position].class()] < COMMON {
                    for mut part in op.operands() {
                        while let Op::Not(inner) = *shape.op(part) {
                            part = inner;
                        }
                        nodes[start + part.index()].0 |= u32::from(is_compound(shape, shape.op(part)));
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

fn classify(shape: &Shape, op: &Op, mut operands: impl Iterator<Item = u32>) -> u32 {
    let kind = match *op {
        // Negation changes the joins of a row of ramps, and only the numbers of one ramp.
        Op::Not(inner) if joins_conditions(shape.op(inner)) || matches!(shape.op(inner), Op::Within { .. }) => 10,
        Op::Not(_) => return operands.next().expect("it has one operand"),
        Op::Number(_) | Op::Always => 1,
        Op::Field(_) | Op::Parameter(_) | Op::Event(_) => 2,
        Op::Compare(Comparator::Equal | Comparator::Unequal, ..) => 3,
        Op::Compare(..) => 4,
        Op::Within { .. } => 5,
        Op::Chain(_) => 6,
        Op::Any(_) => 7,
        Op::All(_) => 8,
        Op::Arithmetic(operator, ..) => 16 + operator as u64,
        _ => 9,
    };
    stir(kind, operands.fold(0u64, |sum, class| sum.wrapping_add(stir(0, class.into())))) as u32 >> 1
}
