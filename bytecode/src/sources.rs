//! The fields that a deviation is blamed on.

use foldhash::HashSet;

use crate::{Comparator, Direction, Op, Place, Reg, Shape};

impl Shape {
    /// The sources of a deviation that this rule or its `否则` records, each with the direction that makes it worse:
    /// the fields that stand alone on the left of `>`, `>=`, `<` or `<=`, left to right and without repeats.
    ///
    /// The tracked field of a `若预测` is given by the reference to its Track, so read each with
    /// [`Image::field_at`](crate::Image::field_at).
    pub fn sources(&self, otherwise: bool) -> Vec<(Place, Direction)> {
        let mut sources = Vec::new();
        self.collect_sources(self.result, otherwise, &mut sources);
        let mut seen = HashSet::default();
        sources.retain(|&source| seen.insert(source));
        sources
    }

    fn collect_sources(&self, reg: Reg, flipped: bool, sources: &mut Vec<(Place, Direction)>) {
        let op = self.op(reg);
        if let Op::Compare(comparator, left, ..) = *op {
            let place = match *self.op(left) {
                Op::Field(place) => Some(place),
                Op::Forecast(track, _) => Some(Place { field: track, instance: None }),
                _ => None,
            };
            sources
                .extend(place.zip(comparator.direction().map(|worse| if flipped { worse.opposite() } else { worse })));
        }
        for operand in op.operands() {
            self.collect_sources(operand, flipped != matches!(op, Op::Not(_)), sources);
        }
    }
}

impl Comparator {
    /// The way in which the left side moves to satisfy it, unless that depends on where it is.
    pub const fn direction(self) -> Option<Direction> {
        match self {
            Self::Above | Self::AtLeast => Some(Direction::Up),
            Self::Below | Self::AtMost => Some(Direction::Down),
            Self::Equal | Self::Unequal => None,
        }
    }
}
