//! Numbers as they are written, and what they mean beside a field.

use std::ops::RangeInclusive;

use worldscript_bytecode::{FieldId, Limit, Scale};
use worldscript_grammar::ast::{Expr, ExprKind, Word};
use worldscript_grammar::{Message, Span, message};
use worldscript_stdlib::{Colour, LARGEST, Level, Unit};

use crate::compiler::Compiler;
use crate::diagnostics::{Checked, Fault, expected, foreign_unit, off_scale, over_limit, unclear_percentage};
use crate::names::Symbol;

#[derive(Clone, Copy)]
pub struct Literal {
    pub span: Span,
    /// As written: 40 for `40%`.
    pub digits: f64,
    pub suffix: Suffix,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Suffix {
    None,
    Percent,
    Unit(Word),
}

impl Literal {
    /// Its value when it is beside no field.
    pub fn alone(self) -> f64 {
        if self.suffix == Suffix::Percent { self.digits / 100.0 } else { self.digits }
    }
}

pub fn level(name: &str) -> Option<Level> {
    Level::from_name(name).or_else(|| Colour::from_name(name).map(Colour::level))
}

/// Whether a percentage could be taken for a number on this scale.
pub fn is_beyond_fractions(scale: &Scale) -> bool {
    scale.low < -1.0 || scale.high > 1.0
}

pub fn show(scale: &Scale) -> String {
    format!("[{}, {}]", scale.low, scale.high)
}

impl<'a> Compiler<'a> {
    /// The expression as a literal, if it is a number or a level.
    pub fn literal(&self, expr: &Expr) -> Checked<Option<Literal>> {
        let (digits, suffix) = match expr.kind {
            ExprKind::Number(digits) => (digits, Suffix::None),
            ExprKind::Percent(digits) => (digits, Suffix::Percent),
            ExprKind::Quantity(quantity) => (quantity.value, Suffix::Unit(quantity.unit)),
            ExprKind::Name(path) if path.words(self.source).nth(1).is_none() => match self.find(path, None) {
                Ok(Some(Symbol::Level(value))) => (value.into(), Suffix::None),
                Ok(Some(Symbol::Always)) => (1.0, Suffix::None),
                _ => return Ok(None),
            },
            _ => return Ok(None),
        };
        Ok(Some(Literal { span: expr.span, digits, suffix }))
    }

    pub fn require_literal(&self, expr: &Expr) -> Checked<Literal> {
        self.literal(expr)?.ok_or_else(|| self.expected(expr.span, message!("a number", "一个数")))
    }

    /// A number that stands beside no field.
    pub fn constant(&self, expr: &Expr, allowed: RangeInclusive<f64>) -> Checked<f64> {
        let literal = self.literal(expr)?.filter(|literal| !matches!(literal.suffix, Suffix::Unit(_)));
        literal.map(Literal::alone).filter(|value| allowed.contains(value)).ok_or_else(|| {
            let wanted = match allowed.into_inner() {
                (low, _) if low <= -LARGEST => message!("a number with no unit", "一个不带单位的数"),
                (low, high) if high >= LARGEST => message!("a number of at least {low}", "不小于 {low} 的数"),
                (low, high) => message!("a number from {low} to {high}", "从 {low} 到 {high} 的数"),
            };
            self.expected(expr.span, wanted)
        })
    }

    /// Checks that a count is whole and in bounds.
    pub fn whole(&self, span: Span, value: Option<f64>, allowed: RangeInclusive<u32>) -> Checked<u32> {
        let (low, high) = allowed.into_inner();
        match value {
            Some(value) if value.fract() == 0.0 && (low.into()..=high.into()).contains(&value) => Ok(value as u32),
            _ => Err(self.expected(span, message!("a whole number from {low} to {high}", "从 {low} 到 {high} 的整数"))),
        }
    }

    pub fn keep_to(&self, limit: Limit, found: u64, span: Span) -> Checked<()> {
        let allowed = self.options.limits.check(limit, found);
        allowed.map_err(|excess| over_limit(span, limit.name(), excess.allowed))
    }

    pub fn whole_expr(&self, expr: &Expr, allowed: RangeInclusive<u32>) -> Checked<u32> {
        self.whole(expr.span, if let ExprKind::Number(value) = expr.kind { Some(value) } else { None }, allowed)
    }

    /// A literal's value on the scale of the field that it is compared with, added to or set on.
    pub fn beside(&self, literal: Literal, field: FieldId) -> Checked<f64> {
        let (scale, unit) = (self.image.scale(field), self.unit_of(field));
        let words = literal.span.text(self.source);
        match literal.suffix {
            Suffix::Percent if unit == Some(Unit::Percent.chinese()) => Ok(literal.digits),
            Suffix::Percent if is_beyond_fractions(scale) => {
                let (factor, amount) = ((1.0 + literal.alone()) as f32, format!("{:+}", literal.digits));
                Err(unclear_percentage(literal.span, words, self.field_name(field), show(scale), factor, amount))
            }
            Suffix::Unit(written) if !scale.ranged || self.unit_key(written) != unit => {
                Err(foreign_unit(literal.span, words, written.text(self.source)))
            }
            _ => Ok(literal.alone()),
        }
    }

    pub fn check_on_scale(&self, value: f64, span: Span, field: FieldId) -> Checked<f32> {
        let (value, scale) = (value as f32, self.image.scale(field));
        if (scale.low..=scale.high).contains(&value) {
            return Ok(value);
        }
        // The next power of ten makes a range that looks chosen.
        let round = 10f64.powf(f64::from(value).abs().max(1.0).log10().floor() + 1.0).min(LARGEST) as f32;
        let (low, high) = match value {
            _ if value > scale.high => (scale.low, round),
            _ if value < 0.0 => (-round, scale.high),
            _ => (0.0, scale.high),
        };
        let unit = scale.unit.map_or_else(String::new, |unit| format!(":{}", self.image.text(unit)));
        let proposal = format!("{}{unit}[{low}, {high}]", self.image.text(self.image.field(field).name));
        Err(off_scale(span, span.text(self.source), self.field_name(field), show(scale), proposal))
    }

    /// A unit in the form that is compared, or none if it fits every other.
    pub fn unit_key(&self, unit: Word) -> Option<&'a str> {
        let unit = unit.text(self.source);
        match Unit::from_name_or_sign(unit) {
            Some(Unit::Dimensionless) => None,
            Some(known) => Some(known.chinese()),
            None => Some(self.key(unit)),
        }
    }

    pub fn unit_of(&self, field: FieldId) -> Option<&'a str> {
        self.units[self.image.field(field).scale.index()]
    }

    pub fn expected(&self, span: Span, wanted: Message) -> Fault {
        expected(span, span.text(self.source), wanted)
    }
}
