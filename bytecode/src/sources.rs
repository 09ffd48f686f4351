//! The fields that a deviation is blamed on.

use foldhash::HashSet;

use crate::{Direction, Op, Place, Reg, Shape};

impl Shape<'_> {
    /// The sources of a deviation that this rule or its `否则` records, each with the direction that makes it worse:
    /// the fields that stand alone on the left of `>`, `>=`, `<` or `<=`, left to right and without repeats.
    ///
    /// The tracked field of a `若预测` is given by the reference to its Track, so read each with
    /// [`Image::field_at`](crate::Image::field_at).
    pub fn sources(&self, otherwise: bool) -> Vec<(Place, Direction)> {
        let mut sources = Vec::new();
        self.collect_sources(self.start_and_stop().0, otherwise, &mut sources);
        let mut seen = HashSet::default();
        sources.retain(|&source| seen.insert(source));
        sources
    }

    fn collect_sources(&self, reg: Reg, flipped: bool, sources: &mut Vec<(Place, Direction)>) {
        let op = self.op(reg);
        if let Op::Compare(comparator, _) = *op {
            let left = self.op(self.operands(reg)[0]);
            let alone = left.spec().field().filter(|_| matches!(left, Op::Field(_) | Op::Forecast(..)));
            let place = alone.map(|reference| Place { field: reference.at, instance: reference.instance });
            sources
                .extend(place.zip(comparator.direction().map(|worse| if flipped { worse.opposite() } else { worse })));
        }
        for &operand in self.operands(reg) {
            self.collect_sources(operand, flipped != (*op == Op::Not), sources);
        }
    }
}
