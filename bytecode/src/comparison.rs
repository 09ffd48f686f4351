//! What a comparison means: the curve along which it rises from 0 to 1, and `R`, the width of that curve.
//!
//! The VM lowers the [`Curve`], and the bounds and firing points here follow from the same one.

use serde::{Deserialize, Serialize};
use worldscript_stdlib::{Bilingual, Interval, TOLERANCE};

use crate::{Direction, Image, Instruction, Ref, Reg, Row, Shape};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Comparator {
    Above,
    Below,
    AtLeast,
    AtMost,
    Equal,
    Unequal,
    Within,
    Outside,
}

/// How far the first operand satisfies a comparison with the others, its bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Curve {
    /// The highest of some ramps, one for each bound. Each is 0 at its bound and 1 from `R` beyond it in its direction.
    /// With an `R` of 0 it is a step.
    Ramps(&'static [Direction]),
    /// `1 ÷ (1 + distance ÷ R)`. With an `R` of 0 it is 1 at its bound and 0 elsewhere.
    Peak,
}

/// Where a comparison gets `R`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Softness {
    /// Its position among the comparisons of a rule's condition, left to right. `None` anywhere else.
    pub ordinal: Option<u32>,
    /// These two settle `R` unless the rule or a patch gives it.
    pub basis: Basis,
    pub sharpness: Sharpness,
}

/// How much of its [`Basis`] a comparison takes as `R`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Sharpness {
    /// All of it.
    Graded,
    /// A degree stands alone against a [limit](Shape::limit), and `R` narrows as that nears 0 or 1: see [`taper`].
    Tapered,
    /// None: it compares a quantity.
    Sharp,
}

/// The share of `R` that is left beside a limit. It is 1 from 0.2 to 0.8, whichever way those were rounded.
pub fn taper(limit: f64) -> f64 {
    match 5.0 * limit.min(1.0 - limit) {
        share if share > 1.0 - TOLERANCE => 1.0,
        share => share.max(0.0),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Basis {
    /// The setting `参考范围` itself.
    Unit,
    /// The setting times the span of the referenced field, or of the referenced Track's field.
    Span(Ref),
    /// A tenth of that, for the referenced Track.
    Slope(Ref),
    /// 1.
    Counter,
}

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
    /// Above the right side, or below it, by however little.
    Beyond(Direction),
    Always,
    Never,
}

impl Comparator {
    /// Its curve, and whether it is 1 minus that.
    #[inline]
    pub const fn curve(self) -> (Curve, bool) {
        use Direction::{Down, Up};
        match self {
            Self::Above => (Curve::Ramps(&[Up]), false),
            Self::Below => (Curve::Ramps(&[Down]), false),
            Self::AtLeast => (Curve::Ramps(&[Down]), true),
            Self::AtMost => (Curve::Ramps(&[Up]), true),
            Self::Equal => (Curve::Peak, false),
            Self::Unequal => (Curve::Peak, true),
            Self::Within => (Curve::Ramps(&[Down, Up]), true),
            Self::Outside => (Curve::Ramps(&[Down, Up]), false),
        }
    }

    /// What a disassembly calls it, and how a source writes it.
    pub const fn spelling(self) -> (&'static str, Bilingual) {
        match self {
            Self::Above => ("above", [">"; 2]),
            Self::Below => ("below", ["<"; 2]),
            Self::AtLeast => ("atleast", [">="; 2]),
            Self::AtMost => ("atmost", ["<="; 2]),
            Self::Equal => ("equal", ["=="; 2]),
            Self::Unequal => ("unequal", ["!="; 2]),
            Self::Within => ("within", ["在", "in"]),
            Self::Outside => ("outside", ["不在", "not in"]),
        }
    }

    /// How many operands follow the first.
    #[inline]
    pub const fn bounds(self) -> usize {
        match self.curve().0 {
            Curve::Ramps(directions) => directions.len(),
            Curve::Peak => 1,
        }
    }

    /// The way in which the left side moves to satisfy it, unless that depends on where it is.
    #[inline]
    pub const fn direction(self) -> Option<Direction> {
        match self.curve() {
            (Curve::Ramps(&[direction]), negated) => Some(if negated { direction.opposite() } else { direction }),
            _ => None,
        }
    }

    /// The width of its curve for this `R`. A graded comparison of counters is exact at a peak, whatever `R` is.
    pub fn width(self, softness: Softness, reference: f64) -> f64 {
        if self.curve().0 == Curve::Peak && softness.is_exact() { 0.0 } else { reference }
    }

    /// Bounds on its result, given those on how far the first operand is above each bound, and the `R` there.
    pub fn satisfaction(self, excess: impl Fn(usize) -> (Interval, f64)) -> Interval {
        let (curve, negated) = self.curve();
        // Division by an `R` of 0 gives infinity, which makes a step of either curve.
        let scaled = |bound| {
            let (excess, reference) = excess(bound);
            excess.map(|excess| if excess == 0.0 { 0.0 } else { excess / reference })
        };
        let height = match curve {
            Curve::Ramps(directions) => (directions.iter().enumerate())
                .map(|(bound, direction)| scaled(bound).map(|excess| (excess * direction.sign()).clamp(0.0, 1.0)))
                .fold(Interval::exactly(0.0), Interval::max),
            Curve::Peak => scaled(0).abs().map(|distance| 1.0 / (1.0 + distance)),
        };
        if negated { height.complement() } else { height }
    }

    /// Where it gives this strength or more.
    pub fn firing_point(self, reference: f64, strength: f64) -> FiringPoint {
        use FiringPoint::*;
        if strength > 1.0 {
            return Never;
        }
        let (curve, negated) = self.curve();
        let height = if negated { 1.0 - strength.max(0.0) } else { strength.max(0.0) };
        match curve {
            Curve::Ramps(directions) => match self.direction() {
                Some(direction) if reference == 0.0 && !negated => Beyond(direction),
                Some(Direction::Up) => From(directions[0].sign() * reference * height),
                Some(Direction::Down) => UpTo(directions[0].sign() * reference * height),
                None if negated => Near(reference * height),
                None => Away(reference * height),
            },
            Curve::Peak if negated => {
                // `!=` only tends to 1, so a threshold of 1 is met through the tolerance alone.
                Away(reference * (1.0 - height) / height.max(TOLERANCE))
            }
            Curve::Peak if reference == 0.0 => Near(0.0),
            Curve::Peak if height == 0.0 => Always,
            Curve::Peak => Near(reference * (1.0 - height) / height),
        }
    }
}

impl Basis {
    /// The field or Track whose span `R` is a share of.
    pub fn field(self) -> Option<Ref> {
        match self {
            Self::Span(at) | Self::Slope(at) => Some(at),
            Self::Unit | Self::Counter => None,
        }
    }
}

impl Softness {
    /// Whether `==` and `!=` hold or fail by the last bit.
    pub fn is_exact(self) -> bool {
        (self.basis, self.sharpness) == (Basis::Counter, Sharpness::Graded)
    }

    /// `R` where nothing gives it and before any [`taper`], from the setting `参考范围` and the span of
    /// [the basis](Basis::field), else 1.
    pub fn default_reference(self, setting: f64, span: f64) -> f64 {
        match self.basis {
            _ if self.sharpness == Sharpness::Sharp => 0.0,
            Basis::Unit | Basis::Span(_) => setting * span,
            Basis::Slope(_) => setting * span * 0.1,
            Basis::Counter => 1.0,
        }
    }
}

impl Shape<'_> {
    /// The number or parameter that tapers a comparison's `R` at one of its bounds.
    pub fn limit(self, comparison: Reg, bound: usize) -> Option<Reg> {
        let Instruction { op, operands } = self.instruction(comparison);
        op.softness().filter(|softness| softness.sharpness == Sharpness::Tapered)?;
        [operands[1 + bound], operands[0]].into_iter().find(|&side| self.op(side).is_fixed())
    }
}

impl Image {
    /// The `R` of a comparison at one of its bounds, where neither its rule nor a patch gives one. `value` tells what a
    /// number or parameter is now.
    pub fn default_reference(
        &self,
        row: &Row,
        (reg, bound): (Reg, usize),
        setting: f64,
        value: impl Fn(Reg) -> f64,
    ) -> f64 {
        let softness = row.shape.op(reg).softness().expect("it is a comparison");
        let span = softness.basis.field().and_then(|at| self.scale(self.field_at(row, at)).span()).unwrap_or(1.0);
        softness.default_reference(setting, span) * row.shape.limit(reg, bound).map_or(1.0, |limit| taper(value(limit)))
    }
}

impl FiringPoint {
    /// The same, seen from the right side.
    pub(crate) fn mirrored(self) -> Self {
        match self {
            Self::From(offset) => Self::UpTo(-offset),
            Self::UpTo(offset) => Self::From(-offset),
            Self::Beyond(direction) => Self::Beyond(direction.opposite()),
            other => other,
        }
    }
}
