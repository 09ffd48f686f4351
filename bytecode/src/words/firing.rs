//! From what value a comparison gives a strength, and how many parts of a chain suffice.
//!
//! Both surprise people: `x > 0.5` fires from 0.512, and `A & B & C` when two of the three hold.

use worldscript_stdlib::TOLERANCE;

use super::expressions::Binding;
use super::{Words, numeral};
use crate::{Basis, Comparator, Op, Reg};

/// Where the left side of a comparison must be, relative to its right side or to the ends of its interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FiringPoint {
    /// At or above the right side plus this.
    From(f64),
    /// At or below the right side plus this.
    UpTo(f64),
    /// No further than this from the right side or the interval.
    Near(f64),
    /// Off the right side or the interval, by this at least.
    Away(f64),
    Always,
    Never,
}

/// How many parts of a chain must hold fully when the others do not hold at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PartsNeeded {
    /// If they are the heaviest.
    pub fewest: usize,
    /// Whichever they are.
    pub any: usize,
}

/// `None` if all the parts together fall short of the threshold.
pub fn parts_needed(weights: &[f64], threshold: f64) -> Option<PartsNeeded> {
    let count = |weights: &[f64]| {
        let mut strength = 0.0;
        let last = weights.iter().position(|weight| {
            strength += weight;
            strength > 0.0 && strength >= threshold - TOLERANCE
        });
        last.map(|last| last + 1)
    };
    let mut weights = weights.to_vec();
    weights.sort_by(f64::total_cmp);
    let any = count(&weights)?;
    weights.reverse();
    Some(PartsNeeded { fewest: count(&weights)?, any })
}

impl Words<'_> {
    /// Where the comparison in a register gives this strength or more. `None` if it holds no comparison.
    pub fn firing_point(&self, reg: Reg, strength: f64) -> Option<FiringPoint> {
        use FiringPoint::*;
        let op = self.row.shape.op(reg);
        let softness = op.softness()?;
        let reference = self.reference(softness);
        let (risen, left) = (reference * strength.max(0.0), reference * (1.0 - strength.max(0.0)));
        let exact = softness.basis == Basis::Counter;
        Some(match *op {
            _ if strength > 1.0 => Never,
            Op::Compare(comparator, ..) => match comparator {
                Comparator::Above => From(risen),
                Comparator::Below => UpTo(-risen),
                Comparator::AtLeast => From(-left),
                Comparator::AtMost => UpTo(left),
                Comparator::Equal if exact => Near(0.0),
                Comparator::Unequal if exact => Away(0.0),
                Comparator::Equal if strength <= 0.0 => Always,
                Comparator::Equal => Near(left / strength),
                // `!=` only tends to 1, so a threshold of 1 is met through the tolerance alone.
                Comparator::Unequal => Away(risen / (1.0 - strength).max(TOLERANCE)),
            },
            Op::Within { outside: true, .. } => Away(risen),
            _ => Near(left),
        })
    }

    /// The firing point as a crisp condition, such as `x ≥ 0.512` or `a ≤ b - 0.012`.
    pub fn firing_words(&self, reg: Reg, strength: f64) -> Option<String> {
        let point = self.firing_point(reg, strength)?;
        let mut operands = self.row.shape.op(reg).operands();
        let (mut value, low) = (operands.next()?, operands.next()?);
        let (low, high, point) = match (operands.next(), point) {
            (Some(high), _) => (low, high, point),
            // `0.5 < x` is about x.
            (None, _) if self.constant(value).is_some() && self.constant(low).is_none() => {
                let number = std::mem::replace(&mut value, low);
                (number, number, point.mirrored())
            }
            (None, _) => (low, low, point),
        };
        let value = self.operand(value, Binding::Sum);
        let interval = |outside, margin: f64| {
            format!("{value} {} [{}, {}]", self.within(outside), self.shifted(low, -margin), self.shifted(high, margin))
        };
        Some(match point {
            FiringPoint::From(offset) => format!("{value} ≥ {}", self.shifted(low, offset)),
            FiringPoint::UpTo(offset) => format!("{value} ≤ {}", self.shifted(low, offset)),
            FiringPoint::Near(0.0) if low == high => format!("{value} == {}", self.shifted(low, 0.0)),
            FiringPoint::Away(0.0) if low == high => format!("{value} ≠ {}", self.shifted(low, 0.0)),
            FiringPoint::Near(margin) => interval(false, margin),
            FiringPoint::Away(margin) => interval(true, margin),
            FiringPoint::Always => self.spelling.pick("总是", "always").to_owned(),
            FiringPoint::Never => self.spelling.pick("从不", "never").to_owned(),
        })
    }

    fn shifted(&self, reg: Reg, offset: f64) -> String {
        let words = || self.operand(reg, Binding::Sum);
        match self.constant(reg) {
            // Equal and opposite decimals may not cancel in binary.
            Some(value) if (value + offset).abs() < offset.abs() * 1e-9 => numeral(0.0),
            Some(value) => numeral(value + offset),
            None if offset == 0.0 => words(),
            None => format!("{} {} {}", words(), if offset < 0.0 { '-' } else { '+' }, numeral(offset.abs())),
        }
    }
}

impl FiringPoint {
    /// The same, seen from the right side.
    fn mirrored(self) -> Self {
        match self {
            Self::From(offset) => Self::UpTo(-offset),
            Self::UpTo(offset) => Self::From(-offset),
            other => other,
        }
    }
}
