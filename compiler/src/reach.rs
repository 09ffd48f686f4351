//! Finds rules that can never fire, by interval arithmetic.
//!
//! The bounds may be wider than the truth and are never narrower, so a warning is always right for the default
//! settings. A parameter counts as anything within its bounds, since it is there to be patched.

use worldscript_bytecode::{Basis, Comparator, FieldId, HUGE, Image, Op, Operator, Place, Reg, Row, Softness, Words};
use worldscript_grammar::{ast, message};
use worldscript_stdlib::{Gauge, Projection, Setting, TOLERANCE};

use crate::compiler::Compiler;
use crate::diagnostics::{Checked, never_fires};

/// How often the range of a field that is read twice may be halved, and the longest condition that is worth it.
const HALVINGS: u32 = 8;
const LONGEST_HALVED: usize = 32;

/// The least and the most that a value can be.
#[derive(Clone, Copy)]
struct Bounds(f64, f64);

const DEGREE: Bounds = Bounds(0.0, 1.0);
const ANYTHING: Bounds = Bounds(-HUGE as f64, HUGE as f64);

struct Reach<'r> {
    image: &'r Image,
    row: &'r Row<'r>,
    words: Words<'r>,
    /// A field that is taken to be within part of its range.
    narrowed: Option<(FieldId, Bounds)>,
}

impl Compiler<'_> {
    pub fn check_reach(&self, row: &Row, rule: &ast::Rule, site: u32) -> Checked<()> {
        if !self.report.wants_warnings() {
            return Ok(());
        }
        let mut reach = Reach { image: &self.image, row, words: Words::new(&self.image, *row), narrowed: None };
        let threshold = reach.words.threshold();
        let needed = (threshold - TOLERANCE).max(f64::MIN_POSITIVE);
        let strongest = match reach.repeated_field() {
            Some(field) => reach.strongest_by_halves(field, reach.range(field), needed, HALVINGS),
            None => reach.degree(row.shape.result).1,
        };
        if strongest >= needed {
            return Ok(());
        }
        let name = match self.image.rule_names[site as usize].text().map(|name| self.image.text(name)) {
            Some(name) => message!("the rule `{name}`", "规则 `{name}` "),
            None => message!("this rule", "这条规则"),
        };
        Err(never_fires(rule.condition.span, name, ((strongest * 1e5).round() / 1e5) as f32, threshold as f32))
    }
}

impl Reach<'_> {
    /// Intervals take two readings of one field for unrelated, and so would let `x > 0.8 & x < 0.2` reach 1.
    fn repeated_field(&self) -> Option<FieldId> {
        let code = Some(self.row.shape.condition()).filter(|code| code.len() <= LONGEST_HALVED)?;
        let mut fields = code.iter().filter_map(|op| match *op {
            Op::Field(Place { field, instance: None }) => Some(self.row.id(field)),
            _ => None,
        });
        let repeated = std::iter::from_fn(|| fields.next().map(|field| (field, fields.clone())))
            .find_map(|(field, mut later)| later.any(|other| other == field).then_some(field));
        // Under `平滑` a field stands for other Ticks too.
        repeated.filter(|_| !code.iter().any(|op| matches!(op, Op::Smooth(..))))
    }

    /// Stops at the first smallest piece of the range in which the rule may hold.
    fn strongest_by_halves(&mut self, field: FieldId, range: Bounds, needed: f64, halvings: u32) -> f64 {
        self.narrowed = Some((field, range));
        let strongest = self.degree(self.row.shape.result).1;
        if strongest < needed || halvings == 0 {
            return strongest;
        }
        let middle = range.0.midpoint(range.1);
        match self.strongest_by_halves(field, Bounds(range.0, middle), needed, halvings - 1) {
            below if below >= needed => below,
            below => below.max(self.strongest_by_halves(field, Bounds(middle, range.1), needed, halvings - 1)),
        }
    }

    fn range(&self, field: FieldId) -> Bounds {
        let scale = self.image.scale(field);
        Bounds(scale.low.into(), scale.high.into())
    }

    fn degree(&self, reg: Reg) -> Bounds {
        let range = self.row.shape.scale_of(reg).map_or(DEGREE, |at| self.range(self.image.field_at(self.row, at)));
        self.value(reg).map(|value| ((value - range.0) / (range.1 - range.0)).clamp(0.0, 1.0))
    }

    fn value(&self, reg: Reg) -> Bounds {
        let row = self.row;
        let degrees = |parts: &[Reg], pick: fn(f64, f64) -> f64| {
            parts.iter().map(|&part| self.degree(part)).reduce(|a, b| a.zip(b, pick)).unwrap_or(DEGREE)
        };
        match *row.shape.op(reg) {
            Op::Always => Bounds(1.0, 1.0),
            Op::Number(at) => Bounds::exactly(row.number(at).into()),
            Op::WideNumber(_) => self.words.constant(reg).map_or(ANYTHING, Bounds::exactly),
            Op::Parameter(at) => {
                let bounds = self.image.parameters[row.refs[at.index()] as usize].bounds;
                bounds.map_or(ANYTHING, |[low, high]| Bounds(low.into(), high.into()))
            }
            Op::Field(place) => match self.narrowed {
                Some((field, part)) if field == row.id(place.field) && place.instance.is_none() => part,
                _ => self.range(row.id(place.field)),
            },
            Op::Past(Place { field: at, .. }, _) | Op::Forecast(at, _) | Op::Trend(at, Projection::Prediction) => {
                self.range(self.image.field_at(row, at))
            }
            Op::Gauge(Gauge::Tick) => Bounds(1.0, ANYTHING.1),
            Op::Gauge(gauge) if gauge.is_counter() => Bounds(0.0, ANYTHING.1),
            Op::Smooth(inner, _) => self.value(inner),
            Op::Negate(inner) => self.value(inner).map(|value| -value),
            Op::Absolute(inner) => self.value(inner).magnitude(),
            Op::Arithmetic(operator, left, right) => self.value(left).apply(operator, self.value(right)),
            Op::Compare(comparator, left, right, softness) => self.compare(comparator, left, right, softness),
            Op::Within { operands: [value, low, high], outside, softness } => {
                let above = self.compare(Comparator::AtLeast, value, low, softness);
                let inside = above.zip(self.compare(Comparator::AtMost, value, high, softness), f64::min);
                if outside { inside.complement() } else { inside }
            }
            Op::Not(inner) => self.degree(inner).complement(),
            Op::Any(ref parts) => degrees(parts, f64::max),
            Op::All(ref parts) => degrees(parts, f64::min),
            Op::Chain(ref parts) if row.shape.attributes.weights.is_none() => {
                degrees(parts, |a, b| a + b).map(|sum| sum / parts.len() as f64)
            }
            Op::Chain(ref parts) => (parts.iter().zip(self.words.weights(reg)))
                .map(|(&part, weight)| self.degree(part).map(|degree| degree * weight))
                .fold(Bounds::exactly(0.0), |sum, part| sum.zip(part, |a, b| a + b)),
            ref op if op.is_degree() => DEGREE,
            _ => ANYTHING,
        }
    }

    fn compare(&self, comparator: Comparator, left: Reg, right: Reg, softness: Softness) -> Bounds {
        let reference = match (self.row.shape.attributes.references, softness.basis) {
            // The usual case, without the cost of recovering the decimals that the source wrote.
            (None, Basis::Span(at)) => {
                Setting::Reference.default() * f64::from(self.image.scale(self.image.field_at(self.row, at)).span())
            }
            _ => self.words.reference(softness),
        };
        let excess = self.value(left).apply(Operator::Subtract, self.value(right)).map(|excess| excess / reference);
        let above = || excess.map(|excess| excess.clamp(0.0, 1.0));
        let below = || excess.map(|excess| (-excess).clamp(0.0, 1.0));
        let equal = || match softness.basis {
            Basis::Counter => excess.magnitude().map(|distance| f64::from(distance == 0.0)),
            _ => excess.magnitude().map(|distance| 1.0 / (1.0 + distance)),
        };
        match comparator {
            Comparator::Above => above(),
            Comparator::Below => below(),
            Comparator::AtLeast => below().complement(),
            Comparator::AtMost => above().complement(),
            Comparator::Equal => equal(),
            Comparator::Unequal => equal().complement(),
        }
    }
}

impl Bounds {
    fn exactly(value: f64) -> Self {
        Self(value, value)
    }

    /// Through a function that only rises or only falls.
    fn map(self, function: impl Fn(f64) -> f64) -> Self {
        let (one, other) = (function(self.0), function(self.1));
        Self(one.min(other), one.max(other))
    }

    /// Through a function that rises with both its arguments.
    fn zip(self, other: Self, function: impl Fn(f64, f64) -> f64) -> Self {
        Self(function(self.0, other.0), function(self.1, other.1))
    }

    fn complement(self) -> Self {
        Self(1.0 - self.1, 1.0 - self.0)
    }

    fn magnitude(self) -> Self {
        Self(self.0.max(-self.1).max(0.0), self.1.max(-self.0))
    }

    fn apply(self, operator: Operator, other: Self) -> Self {
        let product = |other: Self| {
            let (low, high) = (self.map(|value| value * other.0), self.map(|value| value * other.1));
            Self(low.0.min(high.0), low.1.max(high.1))
        };
        let result = match operator {
            Operator::Add => self.zip(other, |a, b| a + b),
            Operator::Subtract => Self(self.0 - other.1, self.1 - other.0),
            Operator::Multiply => product(other),
            Operator::Divide if other.0 > 0.0 || other.1 < 0.0 => product(other.map(f64::recip)),
            Operator::Divide | Operator::Power => ANYTHING,
            Operator::Greatest => self.zip(other, f64::max),
            Operator::Least => self.zip(other, f64::min),
        };
        result.map(|value| value.clamp(ANYTHING.0, ANYTHING.1))
    }
}
