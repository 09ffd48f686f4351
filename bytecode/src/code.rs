//! The stored instruction set.
//!
//! Instruction `i` writes register `i` and reads earlier ones, each of which has one reader. Operands come left to
//! right as the source has them. Instructions hold no field and no number themselves, only positions in a
//! [`Row`](crate::Row), so that all rules that differ in nothing else share one [`Shape`](crate::Shape).
//!
//! Where an instruction wants a *degree* in \[0,1\], a value on a field's scale is normalised and any other clamped.

use serde::{Deserialize, Serialize};
use worldscript_stdlib::{Gauge, Level, Projection};

use crate::{Num, Ref, Reg};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Op {
    /// `总是`.
    Always,
    Number(Num),
    /// A number that meets a counter, as the two halves of [`split`] at this position and the next.
    WideNumber(Num),
    Parameter(Ref),
    Field(Place),
    Gauge(Gauge),
    /// The event's strength on the previous Tick.
    Event(Ref),
    /// A projection of the referenced Track.
    Trend(Ref, Projection),
    /// The tracked field inside `若预测`: the referenced Track's line, this many Ticks ahead.
    Forecast(Ref, u32),
    /// `前值`: the field, this many Ticks ago.
    Past(Place, u32),
    /// `平滑`, over this many Ticks.
    Smooth(Reg, u32),
    /// `误报率` and `漏报率`.
    ErrorRate {
        mistake: Mistake,
        event: Ref,
        actual: Reg,
        ticks: u32,
    },
    /// `偏差流.查询`: the referenced text is the type.
    Query(Ref, Level),
    /// The score of the experience that the referenced text names.
    Score(Ref),

    Negate(Reg),
    Absolute(Reg),
    Arithmetic(Operator, Reg, Reg),
    /// `归一化(x, low, high)`.
    Normalise([Reg; 3]),
    /// `饱和(x, low, high)`.
    Saturate([Reg; 3]),
    /// `连续融合` of degrees; `true` marks one that is inverted with `↓`.
    Fuse(Box<[(Reg, bool)]>),
    /// `距离` between pairs of degrees, or with `similar` 1 minus it.
    Distance {
        pairs: Box<[(Reg, Reg)]>,
        similar: bool,
    },

    Compare(Comparator, Reg, Reg, Softness),
    /// `x 在 [low, high]`, or with `outside` `不在`.
    Within {
        operands: [Reg; 3],
        outside: bool,
        softness: Softness,
    },
    Not(Reg),
    /// `&`: the weighted sum of two or more degrees.
    Chain(Box<[Reg]>),
    /// `或`: the greatest of the degrees.
    Any(Box<[Reg]>),
    /// `全部`: the least of the degrees.
    All(Box<[Reg]>),
}

/// A field of the running instance (or of its ancestor), or of one given instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Place {
    pub field: Ref,
    pub instance: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Greatest,
    Least,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Comparator {
    Above,
    Below,
    AtLeast,
    AtMost,
    Equal,
    Unequal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Mistake {
    FalseAlarm,
    Miss,
}

/// Where a comparison gets `R`, the distance over which it rises from 0 to 1.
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

impl Op {
    /// The registers that this instruction reads, left to right.
    #[inline]
    pub fn operands(&self) -> impl Iterator<Item = Reg> + '_ {
        (0..).map_while(|index| self.operand(index))
    }

    #[inline]
    fn operand(&self, index: usize) -> Option<Reg> {
        match self {
            Op::Smooth(a, _) | Op::ErrorRate { actual: a, .. } | Op::Negate(a) | Op::Absolute(a) | Op::Not(a) => {
                (index == 0).then_some(*a)
            }
            Op::Arithmetic(_, a, b) | Op::Compare(_, a, b, _) => [*a, *b].get(index).copied(),
            Op::Normalise(three) | Op::Saturate(three) | Op::Within { operands: three, .. } => {
                three.get(index).copied()
            }
            Op::Chain(parts) | Op::Any(parts) | Op::All(parts) => parts.get(index).copied(),
            Op::Fuse(parts) => parts.get(index).map(|part| part.0),
            Op::Distance { pairs, .. } => pairs.get(index / 2).map(|&(a, b)| [a, b][index % 2]),
            _ => None,
        }
    }

    /// Whether the result is in \[0,1\] by its nature.
    pub fn is_degree(&self) -> bool {
        use Op::*;
        match self {
            Always | Event(_) | ErrorRate { .. } | Query(..) | Score(_) | Normalise(_) | Fuse(_) | Distance { .. } => {
                true
            }
            Compare(..) | Within { .. } | Not(_) | Chain(_) | Any(_) | All(_) => true,
            Trend(_, projection) => matches!(projection, Projection::Confidence | Projection::Turn),
            Gauge(gauge) => !gauge.is_counter(),
            _ => false,
        }
    }
}

/// Splits a count into two floats that add up to it, exactly for whole numbers up to 2⁴⁴.
pub fn split(count: f64) -> [f32; 2] {
    const UNIT: f64 = (1 << 20) as f64;
    let high = ((count / UNIT).trunc() * UNIT) as f32;
    [high, (count - f64::from(high)) as f32]
}
