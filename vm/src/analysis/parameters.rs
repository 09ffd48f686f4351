//! Whether a program's parameters are lowered as numbers or as variables.
//!
//! A number costs a Tick nothing, since it becomes part of a ramp or a merge, but a patch of it lowers all its readers again.
//! So they stay variables where one that evolves has many readers. They all do, or rules of one shape would differ in code.

use std::collections::BTreeMap;

use worldscript_bytecode::{Evolution, Num, Op, Program, Ref, Row, RuleId, RuleSlot, Sharpness, Slot, Softness};

use super::Modifier;

/// With fewer, lowering them again takes about a tenth of a millisecond at most.
const MANY_READERS: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Parameters {
    Numbers,
    Variables,
}

impl Parameters {
    pub fn of(program: &Program) -> Self {
        let evolving = program.evolutions.iter().flat_map(Evolution::named_slots);
        let evolving = evolving.filter_map(|slot| if let Slot::Parameter(id) = slot { Some(id) } else { None });
        let mut readers = BTreeMap::from_iter(evolving.map(|id| (id, 0)));
        if !readers.is_empty() {
            let rules = (0..program.rule_count()).map(|rule| program.rule(RuleId(rule)));
            for id in rules.chain(program.formulas.rows(&program.shapes)).flat_map(Row::parameters) {
                readers.entry(id).and_modify(|count| *count += 1);
            }
        }
        if readers.values().any(|&count| count >= MANY_READERS) { Self::Variables } else { Self::Numbers }
    }

    #[inline]
    pub fn literal(self, op: &Op) -> Option<Literal> {
        match *op {
            Op::Number(at) => Some(Literal::Number(at)),
            Op::Parameter(at) if self == Self::Numbers => Some(Literal::Parameter(at)),
            _ => None,
        }
    }
}

/// Whether a comparison may fold parameters into its ramps. Those of format 1 are all graded, and keep their last bits by
/// subtracting first.
#[inline]
pub(crate) fn folds_limits(softness: Softness) -> bool {
    softness.sharpness != Sharpness::Graded
}

/// An operand that is lowered as a number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Literal {
    Number(Num),
    Parameter(Ref),
}

impl Literal {
    /// Its value in a rule, before any patch.
    #[inline]
    pub fn written(self, program: &Program, rule: RuleId) -> f64 {
        let (refs, numbers) = program.row_onward(rule);
        match self {
            Self::Number(at) => numbers.get(at.index()),
            Self::Parameter(at) => program.parameters[refs[at.index()] as usize].value,
        }
    }

    /// The slot that patches it, as the amount of a modification.
    #[inline]
    pub fn slot(self, program: &Program, Modifier { rule, nth }: Modifier) -> Slot {
        match self {
            Self::Number(_) => Slot::Rule(rule, RuleSlot::Amount(nth)),
            Self::Parameter(at) => Slot::Parameter(program.row_onward(rule).0[at.index()].into()),
        }
    }
}
