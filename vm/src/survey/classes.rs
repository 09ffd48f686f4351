//! Finds which conditions lower to the same code, and cuts up those that are too rare to fill a batch.
//!
//! A varied program has thousands of forms of condition but few forms of their parts. The parts of a rare form become
//! jobs of their own, which meet their like from other rules.

use foldhash::HashMap;
use worldscript_bytecode::{Comparator, Op, Program, ShapeId};

use crate::chance::stir;

/// A form with fewer rules than this costs more in dispatch than its parts would in gathers.
const COMMON: u32 = 256;

#[derive(Clone, Copy, Default)]
pub(crate) struct Node {
    /// Equal for expressions that lower alike, whatever their comparators and the order of their parts.
    pub class: u32,
    pub is_cut: bool,
}

pub(crate) struct Classes {
    starts: Vec<usize>,
    nodes: Vec<Node>,
}

fn joins_conditions(op: &Op) -> bool {
    matches!(op, Op::Chain(_) | Op::Any(_) | Op::All(_))
}

impl Classes {
    pub fn new(program: &Program) -> Self {
        let mut rules = vec![0; program.shapes.len()];
        program.rules.shapes.iter().for_each(|shape| rules[shape.index()] += 1);
        let (mut starts, mut nodes, mut counts) = (Vec::new(), Vec::<Node>::new(), HashMap::<u32, u32>::default());
        for (shape, &rules) in program.shapes.iter().zip(&rules) {
            let start = nodes.len();
            starts.push(start);
            for op in &shape.code {
                let class = classify(op, op.operands().map(|operand| nodes[start + operand.index()].class));
                nodes.push(Node { class, is_cut: false });
                if joins_conditions(op) {
                    *counts.entry(class).or_default() += rules;
                }
            }
        }
        let is_large = program.rule_count() >= COMMON;
        for (shape, &start) in program.shapes.iter().zip(&starts).filter(|(shape, _)| is_large && shape.scope.is_none())
        {
            for (position, op) in shape.condition().iter().enumerate() {
                if joins_conditions(op) && counts[&nodes[start + position].class] < COMMON {
                    for mut part in op.operands() {
                        while let Op::Not(inner) = *shape.op(part) {
                            part = inner;
                        }
                        nodes[start + part.index()].is_cut = joins_conditions(shape.op(part));
                    }
                }
            }
        }
        Self { starts, nodes }
    }

    /// Register by register.
    pub fn of(&self, shape: ShapeId) -> &[Node] {
        &self.nodes[self.starts[shape.index()]..]
    }
}

fn classify(op: &Op, mut operands: impl Iterator<Item = u32>) -> u32 {
    let kind = match *op {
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
    stir(kind, operands.fold(0u64, |sum, class| sum.wrapping_add(stir(0, class.into())))) as u32
}
