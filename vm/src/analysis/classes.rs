//! Finds which conditions lower to the same code, and cuts up those that are too rare to fill a batch.
//!
//! A varied program has thousands of forms of condition but few forms of their parts. The parts of a rare form become
//! jobs of their own, which meet their like from other rules.

use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;
use worldscript_bytecode::fingerprint::mix;
use worldscript_bytecode::{Curve, Instruction, Op, Program, Reg, RuleId, Shape, ShapeId};
use worldscript_stdlib::Threads;

use super::{Literal, Parameters, Shapes, folds_limits};

/// A form with fewer rules than this costs more in dispatch than its parts would in gathers.
const COMMON: u32 = 128;

/// With fewer rules in all, even the parts are too rare.
const LARGE: u32 = 256;

/// No class has the highest bit.
const UNKNOWN: u32 = u32::MAX;

/// The [kind] of a number.
const NUMBER: u8 = 1;

/// The expression that ends in one register.
#[derive(Clone, Copy)]
pub(crate) struct Node {
    /// Equal for expressions that lower alike, whatever their comparators and the order of their parts.
    pub class: u32,
    pub is_cut: bool,
    /// Whether it is one that is lowered as a number.
    is_parameter: bool,
    /// What it adds to the class of its reader.
    summand: u64,
}

pub(crate) struct Classes {
    /// For each of the program's pooled instructions, its node, whose class is [`UNKNOWN`] if it has operands.
    leaves: Vec<Node>,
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
fn is_compound(shape: Shape, Instruction { op, operands }: &Instruction, nodes: &[Node]) -> bool {
    let Op::Compare(comparator, _) = op else { return joins_conditions(op) };
    let is_limit = matches!(shape.op(operands[1]), Op::Number(_)) || nodes[operands[1].index()].is_limit_of(op);
    comparator.direction().is_none() || !matches!(shape.op(operands[0]), Op::Field(_)) || !is_limit
}

impl Classes {
    pub fn new(program: &Program, rule_counts: &[u32], parameters: Parameters, threads: Threads) -> Self {
        let leaf = |it: &Instruction| Node {
            is_parameter: matches!(parameters.literal(&it.op), Some(Literal::Parameter(_))),
            ..Node::new(if it.operands.is_empty() { class(kind(&it.op), 0) } else { UNKNOWN })
        };
        let leaves = Vec::from_iter(program.shapes.instructions().iter().map(leaf));
        let pieces = threads.map(0..program.shapes.len(), &|ids| {
            let (mut counts, mut nodes) = (HashMap::<u32, u32>::default(), Vec::new());
            let condition = |id: usize| {
                let shape = program.shapes.get(ShapeId(id as u32));
                classify(shape, &leaves, &mut nodes, |join, nodes| {
                    *counts.entry(nodes[join.index()].class).or_default() += rule_counts[id];
                });
                nodes[shape.result.index()].class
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
        Self { leaves, conditions, common: (program.rule_count() >= LARGE).then(|| common.collect()) }
    }

    /// Register by register. Most shapes are lowered once, so keeping these would only take memory.
    pub fn of(&self, shape: Shape) -> Vec<Node> {
        let (mut nodes, common) = (Vec::new(), self.common.as_ref().filter(|_| shape.scope.is_none()));
        classify(shape, &self.leaves, &mut nodes, |join, nodes| {
            if join <= shape.result && common.is_some_and(|common| !common.contains(&nodes[join.index()].class)) {
                for mut part in shape.operands(join).iter().copied() {
                    while matches!(shape.op(part), Op::Not) {
                        part = shape.operands(part)[0];
                    }
                    nodes[part.index()].is_cut = is_compound(shape, shape.instruction(part), nodes);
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

/// Gives each register its node, and shows `visit` each that joins conditions, with the nodes up to there.
#[inline(always)]
fn classify(shape: Shape, leaves: &[Node], nodes: &mut Vec<Node>, mut visit: impl FnMut(Reg, &mut [Node])) {
    // Most instructions are leaves. The processor cannot foresee which, so those are filled in without a branch.
    let (mut list, mut count) = (SmallVec::<[_; 32]>::from_elem(Reg(0), shape.code().len()), 0);
    let inner = &mut list[..];
    nodes.clear();
    nodes.extend(shape.positions().iter().map(|&position| leaves[position as usize]));
    for (node, reg) in nodes.iter().zip(0..) {
        inner[count] = Reg(reg);
        count += usize::from(node.class == UNKNOWN);
    }
    for &reg in &inner[..count] {
        let Instruction { op, operands } = shape.instruction(reg);
        nodes[reg.index()] = match op {
            // Negation changes the joins of a row of ramps, and only the numbers of one ramp.
            Op::Not if !is_row(shape.op(operands[0])) => nodes[operands[0].index()],
            _ => {
                let summand =
                    |node: Node| if node.is_limit_of(op) { Node::new(class(NUMBER, 0)) } else { node }.summand;
                Node::new(class(
                    kind(op),
                    operands.iter().fold(0, |sum, it| summand(nodes[it.index()]).wrapping_add(sum)),
                ))
            }
        };
        if joins_conditions(op) {
            visit(reg, nodes);
        }
    }
}

impl Node {
    fn new(class: u32) -> Self {
        Self { class, is_cut: false, is_parameter: false, summand: mix(0, class.into()) }
    }

    /// Whether it is a parameter that this reader takes as it would a number.
    #[inline]
    fn is_limit_of(self, reader: &Op) -> bool {
        self.is_parameter && reader.softness().is_some_and(folds_limits)
    }
}

/// Classes order the terms of sums, so changing any would change the last bits that stored images give.
fn class(kind: u8, summands: u64) -> u32 {
    mix(kind.into(), summands) as u32 >> 1
}

#[inline(always)]
fn kind(op: &Op) -> u8 {
    match *op {
        Op::Not => 10,
        Op::Number(_) | Op::Always => NUMBER,
        Op::Field(_) | Op::Parameter(_) | Op::Event(_) => 2,
        Op::Compare(comparator, _) => match comparator.curve().0 {
            Curve::Peak => 3,
            Curve::Ramps(directions) => 3 + directions.len() as u8,
        },
        Op::Chain => 6,
        Op::Any => 7,
        Op::All => 8,
        Op::Math(math) if math.definition().operands == 2 => 15 + math as u8,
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
    }
}
