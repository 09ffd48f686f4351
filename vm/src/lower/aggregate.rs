//! Links: aggregation from members up, and constraints from above.

use worldscript_bytecode::{Aggregation, FieldId, Link, LinkId, LinkKind, Slot};
use worldscript_lanes::{Fold, Val, Var};

use super::Lowering;
use super::emit::scope_of;
use crate::key::{Key, OfField, Probe};

impl<'a> Lowering<'a> {
    /// Each link into a field, with its coefficient.
    fn links_into(&self, field: FieldId) -> impl Iterator<Item = (&'a Link, f32)> + use<'a> {
        let (program, patches) = (self.program, self.patches);
        program.links_into(field).map(move |index| {
            let (link, patched) = (&program.links[index], patches.get(Slot::Link(LinkId(index as u32))));
            (link, patched.map_or(link.coefficient, |coefficient| coefficient as f32))
        })
    }

    /// Gives an aggregated field its first value before any rule reads it.
    pub(super) fn first_aggregate(&mut self, field: FieldId) {
        self.job.only_at_start = true;
        self.begin_for(field);
        let (ready, goal) = (self.ready([field]), self.aggregate_goal(field));
        let value = self.of_field(field, OfField::Value);
        let unchanged = self.val(value);
        self.start_or_go_on(field, ready, goal, unchanged);
        self.submit();
        self.job.only_at_start = false;
    }

    pub(super) fn aggregate(&mut self, field: FieldId) {
        self.begin_for(field);
        let mut goal = self.aggregate_goal(field);
        if let Some(ready) = self.ready([field]) {
            let value = self.of_field(field, OfField::Value);
            goal = self.select(ready, goal, value);
        }
        self.keep(Key::goal(field), goal);
        let next = self.stepped(field, goal);
        self.keep(Key::value(field), next);
        self.submit();
    }

    /// The mean of its links by their coefficients, leaving out those with no members or no weight.
    fn aggregate_goal(&mut self, field: FieldId) -> Val {
        let links: Vec<_> = self.links_into(field).collect();
        let (mut sum, mut total) = (self.val(0.0), self.val(0.0));
        for (&(link, coefficient), nth) in links.iter().zip(0..) {
            let (value, weight) = self.aggregate_link(link);
            self.probe(field, Probe::Link(nth), value);
            let share = self.select(weight, coefficient, 0.0);
            let part = if links.len() == 1 { value } else { self.mul(value, share) };
            (sum, total) = (self.add(sum, part), self.add(total, share));
        }
        let mean = if links.len() == 1 { sum } else { self.div(sum, total) };
        let (scale, value) = (self.program.scale(field), self.of_field(field, OfField::Value));
        let goal = self.clamp(mean, scale.low, scale.high);
        self.select(total, goal, value)
    }

    /// One link's value on its target's scale, and the number or weight of the members behind it.
    fn aggregate_link(&mut self, link: &Link) -> (Val, Var) {
        let LinkKind::Aggregate { mode, own_values } = link.kind else { unreachable!("the verifier checks roles") };
        let (source, scale) = (self.of_field(link.source, OfField::Value), self.program.scale(link.source));
        let (value, weight) = match (mode, link.inverted) {
            (Aggregation::Mean, _) => self.mean_of(source),
            (Aggregation::Sum, _) => self.fold_of(Fold::Sum, source),
            (Aggregation::Greatest, false) | (Aggregation::Least, true) => self.fold_of(Fold::Max, source),
            (Aggregation::Greatest, true) | (Aggregation::Least, false) => self.fold_of(Fold::Min, source),
            (Aggregation::Weighted(by), _) => {
                let (by, scope) = (self.of_field(by, OfField::Value), scope_of(source));
                let weights = self.aside(scope, |this| this.max(by, 0.0));
                let products = self.aside(scope, |this| this.mul(source, weights));
                let [sum, weight] = [products, weights].map(|var| self.lift(Fold::Sum, var));
                (self.div(sum, weight), weight)
            }
        };
        if mode == Aggregation::Sum && link.inverted {
            let mirror = self.mul(weight, scale.low + scale.high);
            (self.sub(mirror, value), weight)
        } else if own_values || mode == Aggregation::Sum {
            (if link.inverted { self.sub(scale.low + scale.high, value) } else { value }, weight)
        } else {
            let degree = self.normalise(value, scale);
            let degree = self.complement_if(link.inverted, degree);
            (self.denormalise(degree, self.program.scale(link.target)), weight)
        }
    }

    /// A fold over the members of the job's instance, and their number.
    fn fold_of(&mut self, fold: Fold, source: Var) -> (Val, Var) {
        let count = match self.is_visible(scope_of(source)) {
            true => self.aside(None, |this| this.val(1.0)),
            false => self.lift(Fold::Count, source),
        };
        let folded = self.lift(fold, source);
        (self.val(folded), count)
    }

    fn mean_of(&mut self, source: Var) -> (Val, Var) {
        let (sum, count) = self.fold_of(Fold::Sum, source);
        (self.div(sum, count), count)
    }

    /// What the constraints on a field add to its goal; `None` if it has none.
    pub(super) fn pull(&mut self, field: FieldId, goal: Val) -> Option<Val> {
        let scale = self.program.scale(field);
        let links: Vec<_> = self.links_into(field).collect();
        let goal = (!links.is_empty()).then(|| self.normalise(goal, scale))?;
        let zero = self.val(0.0);
        let share = links.into_iter().zip(0..).fold(zero, |sum, ((link, coefficient), nth)| {
            let source = self.of_field(link.source, OfField::Value);
            let source = if self.is_visible(scope_of(source)) { self.val(source) } else { self.mean_of(source).0 };
            let mut force = self.normalise(source, self.program.scale(link.source));
            let toward = self.complement_if(link.inverted, force);
            if let Some(ready) = self.ready([link.source]) {
                force = self.mul(force, ready);
            }
            let (gap, force) = (self.sub(toward, goal), self.mul(force, coefficient));
            let pull = self.mul(force, gap);
            self.probe(field, Probe::Link(nth), pull);
            self.add(sum, pull)
        });
        Some(self.stretch(share, scale))
    }
}
