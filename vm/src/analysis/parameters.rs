//! Which parameters are lowered as numbers.
//!
//! A number costs a Tick nothing, since it becomes part of a ramp or a merge, but a patch of it lowers all its readers again.
//! So a parameter that evolves and has many readers stays a variable.

use std::collections::{BTreeMap, BTreeSet};

use worldscript_bytecode::{Num, Op, ParameterId, Program, Ref, RefKind, Row, RuleId, RuleSlot, Slot};

use super::Modifier;

/// With fewer, lowering them again costs about as much as the rest of a trial.
const MANY_READERS: usize = 100;

pub(crate) struct Parameters {
    variables: BTreeSet<ParameterId>,
}

/// Those that a rule or formula reads.
pub(crate) fn parameters_of(row: Row<'_>) -> impl Iterator<Item = ParameterId> {
    let refs = row.refs.iter().zip(&row.shape.header.refs);
    refs.filter(|(_, kind)| **kind == RefKind::Parameter).map(|(&id, _)| id.into())
}

impl Parameters {
    pub fn new(program: &Program) -> Self {
        let evolving = program.evolutions.iter().flat_map(|evolution| {
            let changed = evolution.changes.iter().flat_map(|change| &change.slots);
            changed.chain(evolution.searches.iter().flat_map(|search| &search.slots)).chain(&evolution.slots)
        });
        let mut readers = BTreeMap::from_iter(
            evolving.filter_map(|&slot| if let Slot::Parameter(id) = slot { Some((id, 0)) } else { None }),
        );
        if !readers.is_empty() {
            let rules = (0..program.rule_count()).map(|rule| program.rule(RuleId(rule)));
            for id in rules.chain(program.formulas.rows(&program.shapes)).flat_map(parameters_of) {
                readers.entry(id).and_modify(|count| *count += 1);
            }
        }
        Self { variables: readers.into_iter().filter(|&(_, count)| count >= MANY_READERS).map(|(id, _)| id).collect() }
    }

    pub fn variables(&self) -> impl Iterator<Item = ParameterId> {
        self.variables.iter().copied()
    }

    #[inline]
    pub fn is_variable(&self, id: ParameterId) -> bool {
        self.variables.contains(&id)
    }

    /// Whether it is a number in a row that has these references.
    #[inline]
    pub fn is_number(&self, literal: Literal, refs: &[u32]) -> bool {
        !matches!(literal, Literal::Parameter(at) if self.is_variable(refs[at.index()].into()))
    }

    /// Adds a digit to a number for each parameter of a row, so that two rows of a shape share the result only if the same
    /// ones are variables. `None` if 64 bits cannot tell that.
    #[inline]
    pub fn mark(&self, number: u64, row: Row) -> Option<u64> {
        if self.variables.is_empty() {
            return Some(number);
        }
        parameters_of(row).try_fold(number, |digits, id| Some(digits.checked_mul(2)? | u64::from(self.is_variable(id))))
    }
}

/// An operand that only a patch can change.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Literal {
    Number(Num),
    Parameter(Ref),
}

impl Literal {
    #[inline]
    pub fn of(op: &Op) -> Option<Self> {
        match *op {
            Op::Number(at) => Some(Self::Number(at)),
            Op::Parameter(at) => Some(Self::Parameter(at)),
            _ => None,
        }
    }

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
