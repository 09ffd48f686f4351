//! Finds which conditions lower to the same code, and cuts up those that are too rare to fill a batch.
//!
//! A varied program has thousands of forms of condition but few forms of their parts. The parts of a rare form become
//! jobs of their own, which meet their like from other rules.

use foldhash::{HashMap, HashSet};
use worldscript_bytecode::fingerprint::mix;
use worldscript_bytecode::{Curve, Instruction, Op, Program, Reg, RuleId, Shape, ShapeId};
use worldscript_stdlib::Threads;

use super::Shapes;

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
    /// By shape, the class of its condition.
    conditions: Vec<u32>,
    /// Those of the joins that stay whole, unless all do.
    common: Option<HashSet<u32>>,
}

pub(crate) fn is_rare(program: &Program, shapes: &Shapes, id: ShapeId) -> bool {
    program.rule_count() >= LARGE && program.shapes.header(id).scope.is_none() && shapes.rule_count(id) < COMMON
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
    pub fn new(program: &Program, rule_counts: &[u32], threads: Threads) -> Self {
        let pieces = threads.map(0..program.shapes.len(), &|ids| {
            let (mut counts, mut nodes) = (HashMap::<u32, u32>::default(), Vec::new());
            let condition = |id: usize| {
                let shape = program.shapes.get(ShapeId(id as u32));
                classify_all(shape, &mut nodes, |_, class, _| *counts.entry(class).or_default() += rule_counts[id]);
                nodes[shape.result.index()].class()
            };
            (Vec::from_iter(ids.map(condition)), counts)
        });
        let whole = pieces.into_iter().reduce(|(mut conditions, mut counts), later| {
            conditions.extend(later.0);
            later.1.into_iter().for_each(|(class, rules)| *counts.entry(class).or_default() += rules);
            (conditions, counts)
        });
        let (conditions, counts) = whole.unwrap_or_default();
        let common = counts.into_iter().filter(|&(_, rules)| rules >= COMMON).map(|(class, _)| class);
        Self { conditions, common: (program.rule_count() >= LARGE).then(|| common.collect()) }
    }

    /// Register by register. Most shapes are lowered once, so keeping these would only take memory.
    pub fn of(&self, shape: Shape) -> Vec<Node> {
        let (mut nodes, common) = (Vec::new(), self.common.as_ref().filter(|_| shape.scope.is_none()));
        classify_all(shape, &mut nodes, |join, class, nodes| {
            if join <= shape.result && common.is_some_and(|common| !common.contains(&class)) {
                for mut part in shape.operands(join).iter().copied() {
                    while matches!(shape.op(part), Op::Not) {
                        part = shape.operands(part)[0];
                    }
                    nodes[part.index()].0 |= u32::from(is_compound(shape, shape.instruction(part)));
                }
            }
        });
        nodes
    }

    /// That of its condition.
    #[inline]
    pub fn of_rule(&self, program: &Program, rule: RuleId) -> u32 {
        self.conditions[program.rules.shapes[rule.index()].index()]
    }
}

/// Gives each register a node, and shows `visit` each join with its class and the nodes before it.
#[inline(always)]
fn classify_all(shape: Shape, nodes: &mut Vec<Node>, mut visit: impl FnMut(Reg, u32, &mut [Node])) {
    nodes.clear();
    nodes.reserve(shape.code().len());
    for (reg, instruction @ Instruction { op, operands }) in shape.code() {
        let class = classify(shape, instruction, operands.iter().map(|operand| nodes[operand.index()].class()));
        if joins_conditions(op) {
            visit(reg, class, nodes);
        }
        nodes.push(Node(class << 1));
    }
}

/// Classes order the terms of sums, so changing a number here would change the last bits that stored images give.
#[inline(always)]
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
