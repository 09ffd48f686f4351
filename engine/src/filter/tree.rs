//! All that a filter can be, and what it means.

use std::cmp::Ordering;
use std::fmt;

use serde_json::{Number, Value};
use worldscript_grammar::Span;
use worldscript_grammar::ast::Comparator;

use super::Budget;
use super::record::{Field, items};
use crate::Result;

#[derive(Clone, Debug)]
pub enum Node {
    Or(Vec<Node>),
    And(Vec<Node>),
    Not(Box<Node>),
    Test(Test),
}

#[derive(Clone, Debug)]
pub struct Test {
    pub field: Field,
    pub field_span: Span,
    pub comparator: Comparator,
    /// Never a list or an object, and a number unless the comparator is `==` or `!=`.
    pub constant: Value,
    pub constant_span: Span,
}

impl Node {
    pub fn holds(&self, record: &Value, budget: &mut Budget) -> Result<bool> {
        budget.visit()?;
        let (operands, decisive) = match self {
            Self::Test(test) => return Ok(test.holds(record)),
            Self::Not(operand) => return Ok(!operand.holds(record, budget)?),
            Self::Or(operands) => (operands, true),
            Self::And(operands) => (operands, false),
        };
        for operand in operands {
            if operand.holds(record, budget)? == decisive {
                return Ok(decisive);
            }
        }
        Ok(!decisive)
    }

    /// Whether it holds whatever the unknown fields are; `None` if that may depend on them.
    pub fn decides(&self, record: &Value, is_unknown: &impl Fn(&Field) -> bool) -> Option<bool> {
        let (operands, decisive) = match self {
            Self::Test(test) => return (!is_unknown(&test.field)).then(|| test.holds(record)),
            Self::Not(operand) => return operand.decides(record, is_unknown).map(|holds| !holds),
            Self::Or(operands) => (operands, true),
            Self::And(operands) => (operands, false),
        };
        let mut verdict = Some(!decisive);
        for operand in operands {
            match operand.decides(record, is_unknown) {
                Some(holds) if holds == decisive => return Some(decisive),
                Some(_) => {}
                None => verdict = None,
            }
        }
        verdict
    }

    /// From left to right.
    pub fn tests(&self) -> Vec<&Test> {
        match self {
            Self::Test(test) => vec![test],
            Self::Not(operand) => operand.tests(),
            Self::Or(operands) | Self::And(operands) => operands.iter().flat_map(Self::tests).collect(),
        }
    }
}

impl Test {
    fn holds(&self, record: &Value) -> bool {
        let accepts: fn(Ordering) -> bool = match self.comparator {
            Comparator::Equal | Comparator::NotEqual => Ordering::is_eq,
            Comparator::Less => Ordering::is_lt,
            Comparator::LessOrEqual => Ordering::is_le,
            Comparator::Greater => Ordering::is_gt,
            Comparator::GreaterOrEqual => Ordering::is_ge,
        };
        let field = self.field.find(record).unwrap_or_default();
        let found = items(&field).iter().any(|value| compare(value, &self.constant).is_some_and(accepts));
        found != (self.comparator == Comparator::NotEqual)
    }
}

fn compare(value: &Value, constant: &Value) -> Option<Ordering> {
    match (value, constant) {
        (Value::Number(value), Value::Number(constant)) => compare_numbers(value, constant),
        _ => (value == constant).then_some(Ordering::Equal),
    }
}

/// Ids past 2⁵³ would run together as floats.
fn compare_numbers(value: &Number, constant: &Number) -> Option<Ordering> {
    match value.as_i128().zip(constant.as_i128()) {
        Some((value, constant)) => Some(value.cmp(&constant)),
        None => value.as_f64()?.partial_cmp(&constant.as_f64()?),
    }
}

pub const COMPARATORS: [(Comparator, &str); 6] = [
    (Comparator::Equal, "=="),
    (Comparator::NotEqual, "!="),
    (Comparator::Less, "<"),
    (Comparator::LessOrEqual, "<="),
    (Comparator::Greater, ">"),
    (Comparator::GreaterOrEqual, ">="),
];

pub fn symbol(comparator: Comparator) -> &'static str {
    COMPARATORS.iter().find(|(own, _)| *own == comparator).map_or("", |(_, symbol)| symbol)
}

impl fmt::Display for Node {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (word, operands) = match self {
            Self::Test(Test { field, comparator, constant, .. }) => {
                return write!(formatter, "{} {} {constant}", field.name, symbol(*comparator));
            }
            Self::Not(operand) => return write!(formatter, "(not {operand})"),
            Self::Or(operands) => (" or ", operands),
            Self::And(operands) => (" and ", operands),
        };
        write!(formatter, "({})", operands.iter().map(Self::to_string).collect::<Vec<_>>().join(word))
    }
}
