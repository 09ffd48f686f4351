//! From what value a comparison gives a strength, and how many parts of a chain suffice.
//!
//! Both surprise people: on a degree `x > 0.5` fires from 0.512, and `A & B & C` when two of the three hold.

use worldscript_stdlib::{Precedence, TOLERANCE};

use super::Words;
use crate::{Comparator, Direction, FiringPoint, Op, Reg};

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
    /// Where the comparison in a register gives this strength or more, at one of its bounds. `None` if it holds no
    /// comparison.
    pub fn firing_point(&self, reg: Reg, bound: usize, strength: f64) -> Option<FiringPoint> {
        let Op::Compare(comparator, softness) = *self.row.shape.op(reg) else { return None };
        Some(comparator.firing_point(comparator.width(softness, self.reference(reg, bound)), strength))
    }

    /// The firing point as a crisp condition, such as `x ≥ 0.512` or `a ≤ b - 0.012`.
    pub fn firing_words(&self, reg: Reg, strength: f64) -> Option<String> {
        let point = self.firing_point(reg, 0, strength)?;
        let upper_margin = match self.firing_point(reg, self.row.shape.operands(reg).len() - 2, strength)? {
            FiringPoint::Near(margin) | FiringPoint::Away(margin) => margin,
            _ => 0.0,
        };
        let mut operands = self.row.shape.operands(reg).iter().copied();
        let (mut value, low) = (operands.next()?, operands.next()?);
        let (low, high, point) = match (operands.next(), point) {
            (Some(high), _) => (low, high, point),
            // `0.5 < x` is about x.
            (None, _) if self.fixed_value(value).is_some() && self.fixed_value(low).is_none() => {
                let number = std::mem::replace(&mut value, low);
                (number, number, point.mirrored())
            }
            (None, _) => (low, low, point),
        };
        let value = self.operand(value, Precedence::Sum);
        let interval = |comparator: Comparator, margin: f64| {
            let sign = self.spelling.choose(comparator.spelling().1);
            format!("{value} {sign} [{}, {}]", self.shifted(low, -margin), self.shifted(high, upper_margin))
        };
        Some(match point {
            FiringPoint::From(offset) => format!("{value} ≥ {}", self.shifted(low, offset)),
            FiringPoint::UpTo(offset) => format!("{value} ≤ {}", self.shifted(low, offset)),
            FiringPoint::Beyond(Direction::Up) => format!("{value} > {}", self.shifted(low, 0.0)),
            FiringPoint::Beyond(Direction::Down) => format!("{value} < {}", self.shifted(low, 0.0)),
            FiringPoint::Near(0.0) if low == high => format!("{value} == {}", self.shifted(low, 0.0)),
            FiringPoint::Away(0.0) if low == high => format!("{value} ≠ {}", self.shifted(low, 0.0)),
            FiringPoint::Near(margin) => interval(Comparator::Within, margin),
            FiringPoint::Away(margin) => interval(Comparator::Outside, margin),
            FiringPoint::Always => self.spelling.pick("总是", "always").to_owned(),
            FiringPoint::Never => self.spelling.pick("从不", "never").to_owned(),
        })
    }

    fn shifted(&self, reg: Reg, offset: f64) -> String {
        let words = || self.operand(reg, Precedence::Sum);
        match self.fixed_value(reg) {
            // Equal and opposite decimals may not cancel in binary.
            Some(value) if (value + offset).abs() < offset.abs() * 1e-9 => self.numeral(0.0),
            Some(value) => self.numeral(value + offset),
            None if offset == 0.0 => words(),
            None => format!("{} {} {}", words(), if offset < 0.0 { '-' } else { '+' }, self.numeral(offset.abs())),
        }
    }
}
