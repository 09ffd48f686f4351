//! A condition or formula, part by part.

use worldscript_bytecode::{Op, PartsNeeded, Reg, Spelling, Words, decimal, parts_needed};
use worldscript_stdlib::Gauge;

use super::{Inquiry, MOST, Named, Parts, Term};
use crate::key::{Key, OfCode};

/// The most values that are shown for one term.
const MOST_VALUES: usize = 8;

pub(super) struct Reader<'a> {
    pub inquiry: &'a Inquiry<'a>,
    pub words: &'a Words<'a>,
    pub key: &'a dyn Fn(OfCode) -> Key,
    /// A rule's.
    pub threshold: Option<f64>,
}

fn joins(op: &Op) -> bool {
    matches!(op, Op::Chain(_) | Op::Any(_) | Op::All(_) | Op::Not(_) | Op::Fuse(_))
}

impl Reader<'_> {
    /// `result` is that of the whole.
    pub fn terms(&self, result: f64) -> Vec<Term> {
        let (mut terms, reg) = (Vec::new(), self.words.row().shape.result);
        self.add(&mut terms, reg, Term { result, ..self.term(reg, 0) });
        terms
    }

    fn op(&self, reg: Reg) -> &Op {
        self.words.row().shape.op(reg)
    }

    fn get(&self, part: OfCode) -> Option<f64> {
        self.inquiry.get((self.key)(part)).map(decimal)
    }

    fn add(&self, terms: &mut Vec<Term>, reg: Reg, term: Term) {
        let (op, depth) = (self.op(reg), term.depth + 1);
        terms.push(term);
        let weights = if matches!(op, Op::Chain(_) | Op::Fuse(_)) { self.words.weights(reg) } else { Vec::new() };
        for (nth, part) in op.operands().enumerate().take_while(|_| joins(op)) {
            if terms.len() == MOST {
                return;
            }
            let mut term = Term { weight: weights.get(nth).copied(), ..self.term(part, depth) };
            if matches!(op, Op::Fuse(parts) if parts[nth].1) {
                (term.words, term.result) = (term.words + "↓", decimal(1.0 - term.result as f32));
            }
            self.add(terms, part, term);
        }
    }

    fn term(&self, reg: Reg, depth: u32) -> Term {
        let (op, words) = (self.op(reg), self.words);
        let parts = self.threshold.filter(|_| matches!(op, Op::Chain(_))).and_then(|threshold| {
            let weights = words.weights(reg);
            let PartsNeeded { fewest, any } = parts_needed(&weights, threshold)?;
            Some(Parts { heaviest: fewest, any, of: weights.len() })
        });
        Term {
            depth,
            words: words.expression(reg),
            values: if joins(op) { Vec::new() } else { self.values(reg) },
            result: self.get(OfCode::Degree(reg)).or_else(|| self.get(OfCode::Value(reg))).unwrap_or(0.0),
            weight: None,
            firing_point: self.threshold.and_then(|threshold| words.firing_words(reg, threshold)),
            parts,
        }
    }

    /// The sides of a comparison, and then the names and windows within them.
    fn values(&self, reg: Reg) -> Vec<Named> {
        let (shape, mut values) = (self.words.row().shape, Vec::<Named>::new());
        let sides: Vec<Reg> = shape.op(reg).operands().take_while(|_| shape.op(reg).softness().is_some()).collect();
        let mut unvisited = vec![reg];
        let within = std::iter::from_fn(|| {
            let reg = unvisited.pop()?;
            unvisited.extend(shape.op(reg).operands().collect::<Vec<_>>().into_iter().rev());
            Some(reg)
        });
        let is_named = |&reg: &Reg| {
            shape.op(reg).operands().next().is_none() || matches!(shape.op(reg), Op::Smooth(..) | Op::ErrorRate { .. })
        };
        for reg in sides.into_iter().chain(within.filter(is_named)) {
            let value = match shape.op(reg) {
                Op::Number(_) | Op::WideNumber(_) | Op::Always => None,
                Op::Negate(inner) if matches!(shape.op(*inner), Op::Number(_)) => None,
                Op::Gauge(Gauge::Tick) => Some(self.inquiry.world.tick() as f64),
                _ => self.get(OfCode::Value(reg)),
            };
            if let Some(value) = value.filter(|_| values.len() < MOST_VALUES) {
                // Inside `若预测`, a tracked field's name stands for where it is heading.
                let words = self.words.expression(reg)
                    + match (shape.op(reg), self.inquiry.spelling) {
                        (Op::Forecast(..), Spelling::Chinese) => "（预测）",
                        (Op::Forecast(..), Spelling::English) => " (predicted)",
                        _ => "",
                    };
                if values.iter().all(|known| known.words != words) {
                    values.push(Named { words, value });
                }
            }
        }
        values
    }
}
