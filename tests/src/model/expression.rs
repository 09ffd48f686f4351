//! Conditions and amounts, as trees.

use worldscript_stdlib::{Automatic, Gauge, Level, Math, Projection};

use super::Gather;

/// A field of the running instance or its ancestor, or else of the given instance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    pub field: usize,
    pub instance: Option<usize>,
}

#[derive(Clone, Debug)]
pub enum Expr {
    Always,
    Number(f64),
    Parameter(usize),
    Field(Place),
    Past(Place, usize),
    Neighbours(usize, Gather),
    /// Of a population's instances.
    Count(usize),
    Event(usize),
    Trend(usize, Projection),
    Gauge(Gauge),
    Query(Kind, Level),
    Apply(Function, Vec<Expr>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Function {
    Math(Math),
    Choose,
    Random,
    Normal,
    Chance,
    /// A value, and the two numbers of each point.
    Curve,
    /// Which operands are inverted.
    Fuse(Vec<bool>),
    /// Between the first half of the operands and the second.
    Distance,
    Similarity,
    Smooth(Window),
    FalseAlarms(usize, Window),
    Misses(usize, Window),
    Compare(Comparator),
    Not,
    Chain,
    Any,
    All,
}

#[derive(Clone, Copy, Debug, PartialEq)]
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

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Window {
    /// Tells this call from all others in the program.
    pub id: usize,
    pub ticks: usize,
}

/// The type of a deviation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Declared(usize),
    Automatic(Automatic),
}

impl Expr {
    /// This expression and all those inside it, left to right.
    pub fn parts(&self) -> Vec<&Expr> {
        let mut parts = vec![self];
        if let Expr::Apply(_, operands) = self {
            parts.extend(operands.iter().flat_map(Expr::parts));
        }
        parts
    }
}
