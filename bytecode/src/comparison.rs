//! What a comparison means: the curve along which it rises from 0 to 1, and `R`, the width of that curve.
//!
//! The VM lowers the [`Curve`], and the bounds and firing points here follow from the same one.

use serde::{Deserialize, Serialize};
use worldscript_stdlib::{Bilingual, Interval, TOLERANCE};

use crate::{Direction, Ref};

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
    Ramps(&'static [Direction]),
    /// `1 ÷ (1 + distance ÷ R)`.
    Peak,
}

/// Where a comparison gets `R`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Softness {
    /// Its position among the comparisons of a rule's condition, left to right. `None` anywhere else.
    pub ordinal: Option<u32>,
    /// What holds unless the rule or a patch gives `R`.
    pub basis: Basis,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Basis {
    /// The setting `参考范围` itself.
    Unit,
    /// The setting times the span of the referenced field, or of the referenced Track's field.
    Span(Ref),
    /// A tenth of that, for the referenced Track.
    Slope(Ref),
    /// 1, with exact `==` and `!=`.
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

    /// Bounds on its result, given those on how far the first operand is above each bound, in units of `R`.
    pub fn satisfaction(self, basis: Basis, excess: impl Fn(usize) -> Interval) -> Interval {
        let (curve, negated) = self.curve();
        let height = match curve {
            Curve::Ramps(directions) => (directions.iter().enumerate())
                .map(|(bound, direction)| excess(bound).map(|excess| (excess * direction.sign()).clamp(0.0, 1.0)))
                .fold(Interval::exactly(0.0), Interval::max),
            Curve::Peak if basis.is_exact() => excess(0).abs().map(|distance| f64::from(distance == 0.0)),
            Curve::Peak => excess(0).abs().map(|distance| 1.0 / (1.0 + distance)),
        };
        if negated { height.complement() } else { height }
    }

    /// Where it gives this strength or more.
    pub fn firing_point(self, basis: Basis, reference: f64, strength: f64) -> FiringPoint {
        use FiringPoint::*;
        if strength > 1.0 {
            return Never;
        }
        let (curve, negated) = self.curve();
        let height = if negated { 1.0 - strength.max(0.0) } else { strength.max(0.0) };
        match curve {
            Curve::Ramps(directions) => match self.direction() {
                Some(Direction::Up) => From(directions[0].sign() * reference * height),
                Some(Direction::Down) => UpTo(directions[0].sign() * reference * height),
                None if negated => Near(reference * height),
                None => Away(reference * height),
            },
            Curve::Peak => match (basis.is_exact(), negated) {
                (true, false) => Near(0.0),
                (true, true) => Away(0.0),
                (false, false) if height == 0.0 => Always,
                (false, false) => Near(reference * (1.0 - height) / height),
                // `!=` only tends to 1, so a threshold of 1 is met through the tolerance alone.
                (false, true) => Away(reference * (1.0 - height) / height.max(TOLERANCE)),
            },
        }
    }
}

impl Basis {
    /// Whether a [`Curve::Peak`] is 1 at its bound and 0 everywhere else.
    pub fn is_exact(self) -> bool {
        self == Self::Counter
    }

    /// The field or Track whose span `R` is a share of.
    #[inline]
    pub fn field(self) -> Option<Ref> {
        match self {
            Self::Span(at) | Self::Slope(at) => Some(at),
            Self::Unit | Self::Counter => None,
        }
    }

    /// `R` where nothing gives it, from the setting `参考范围` and the span of [that field](Self::field), else 1.
    #[inline]
    pub fn default_reference(self, setting: f64, span: f64) -> f64 {
        match self {
            Self::Unit | Self::Span(_) => setting * span,
            Self::Slope(_) => setting * span * 0.1,
            Self::Counter => 1.0,
        }
    }
}

impl FiringPoint {
    /// The same, seen from the right side.
    pub(crate) fn mirrored(self) -> Self {
        match self {
            Self::From(offset) => Self::UpTo(-offset),
            Self::UpTo(offset) => Self::From(-offset),
            other => other,
        }
    }
}
