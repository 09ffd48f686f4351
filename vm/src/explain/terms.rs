//! A condition or formula, part by part.

use worldscript_bytecode::spec::StateKept;
use worldscript_bytecode::{Instruction, Op, PartsNeeded, Reg, Spelling, Words, parts_needed};
use worldscript_stdlib::Math;

use super::{Explainer, MOST, Named, Parts, Term};
use crate::key::{Key, OfCode};

/// The most values that are shown for one term.
const MOST_VALUES: usize = 8;

pub(super) struct Reader<'a> {
    pub explainer: &'a Explainer<'a>,
    pub words: &'a Words<'a>,
    pub key: &'a dyn Fn(OfCode) -> Key,
    /// A rule's.
    pub threshold: Option<f64>,
}

impl Reader<'_> {
    /// Those of the condition, the formula or a flow's amount. `result` is that of the whole.
    pub fn terms(&self, result: f64) -> Vec<Term> {
        let (mut terms, shape) = (Vec::new(), self.words.row().shape);
        let reg = shape.flow().map_or(shape.result, |flow| flow.amount);
        self.add(&mut terms, reg, Term { result: self.unless_waiting(reg, result), ..self.term(reg, 0) });
        terms
    }

    fn op(&self, reg: Reg) -> &Op {
        self.words.row().shape.op(reg)
    }

    fn get(&self, part: OfCode) -> Option<f64> {
        self.explainer.get((self.key)(part)).map(|number| self.explainer.tidy(number))
    }

    /// A number computed from a field that has no value means nothing.
    fn unless_waiting(&self, reg: Reg, number: f64) -> f64 {
        let (row, program) = (self.words.row(), self.explainer.world.program());
        let mut reads = row.shape.subtree(reg).filter_map(|reg| self.op(reg).spec().own_field());
        let waits = reads.any(|it| self.explainer.waits(row.shape.scope, (program.field_at(&row, it.at), it.instance)));
        if waits { f64::NAN } else { number }
    }

    fn add(&self, terms: &mut Vec<Term>, reg: Reg, term: Term) {
        let (Instruction { op, operands }, depth) = (self.words.row().shape.instruction(reg), term.depth + 1);
        terms.push(term);
        let weights = if matches!(op, Op::Chain | Op::Fuse(_)) { self.words.weights(reg) } else { Vec::new() };
        for (nth, &part) in operands.iter().enumerate().take_while(|_| op.is_connective()) {
            if terms.len() == MOST {
                return;
            }
            let mut term = Term { weight: weights.get(nth).copied(), ..self.term(part, depth) };
            if op.spec().is_inverted(nth) {
                (term.words, term.result) = (term.words + "↓", self.explainer.tidy(1.0 - term.result));
            }
            self.add(terms, part, term);
        }
    }

    fn term(&self, reg: Reg, depth: u32) -> Term {
        let (op, words) = (self.op(reg), self.words);
        let parts = self.threshold.filter(|_| *op == Op::Chain).and_then(|threshold| {
            let weights = words.weights(reg);
            let PartsNeeded { fewest, any } = parts_needed(&weights, threshold)?;
            Some(Parts { heaviest: fewest, any, of: weights.len() })
        });
        let result = self.get(OfCode::Degree(reg)).or_else(|| self.get(OfCode::Value(reg)));
        Term {
            depth,
            words: words.expression(reg),
            values: if op.is_connective() { Vec::new() } else { self.values(reg) },
            result: self.unless_waiting(reg, result.unwrap_or(0.0)),
            weight: None,
            firing_point: self.threshold.and_then(|threshold| words.firing_words(reg, threshold)),
            parts,
        }
    }

    /// The sides of a comparison, and then the names and windows within them.
    fn values(&self, reg: Reg) -> Vec<Named> {
        let (shape, mut values) = (self.words.row().shape, Vec::<Named>::new());
        let sides = shape.operands(reg).iter().copied().take_while(|_| shape.op(reg).softness().is_some());
        let is_named = |&reg: &Reg| shape.operands(reg).is_empty() || shape.op(reg).spec().state != StateKept::Nothing;
        let is_literal = |reg| shape.op(reg).constant().is_some() || *shape.op(reg) == Op::Always;
        let is_shown = |&reg: &Reg| match *shape.operands(reg) {
            [inner] if *shape.op(reg) == Op::Math(Math::Negate) => !is_literal(inner),
            _ => !is_literal(reg),
        };
        for reg in sides.chain(shape.subtree(reg).filter(is_named)).filter(is_shown) {
            if let Some(value) = self.get(OfCode::Value(reg)).filter(|_| values.len() < MOST_VALUES) {
                // Inside `若预测`, a tracked field's name stands for where it is heading.
                let suffix = if self.explainer.spelling == Spelling::Chinese { "（预测）" } else { " (predicted)" };
                let words =
                    self.words.expression(reg) + if matches!(shape.op(reg), Op::Forecast(..)) { suffix } else { "" };
                if values.iter().all(|known| known.words != words) {
                    let cause =
                        shape.op(reg).spec().reference.and_then(|it| self.explainer.cause(&self.words.row(), it));
                    values.push(Named { words, value: self.unless_waiting(reg, value), cause });
                }
            }
        }
        values
    }
}
