//! Aggregation, observations and the pull of constraints.

use worldscript_stdlib::Automatic;

use super::{Reading, Tick};
use crate::model::{Aggregation, Mode, Role};
use crate::real::Real;

impl Tick<'_> {
    pub(super) fn sources_ready(&self, links: &[Aggregation]) -> bool {
        let weight_ready = |mode| if let Mode::Weighted(field) = mode { self.world.ready[field] } else { true };
        links.iter().all(|link| self.world.ready[link.source] && weight_ready(link.mode))
    }

    /// Gives an aggregate its first value, before any rule reads it.
    pub(super) fn start_aggregate(&mut self, field: usize, instance: usize, links: &[Aggregation]) {
        let cell = &self.world.cells[field][instance];
        if self.world.ready[field] && !cell.started {
            let kept = cell.value;
            let first = self.aggregate_of(field, instance, links).unwrap_or(kept);
            self.start(field, instance, first);
        }
    }

    pub(super) fn aggregate(&mut self) {
        for (field, declared) in self.program.fields.iter().enumerate() {
            let Role::Aggregated(links) = &declared.role else { continue };
            for instance in 0..self.program.count(field) {
                let goal = self.world.ready[field].then(|| self.aggregate_of(field, instance, links)).flatten();
                let cell = &mut self.world.cells[field][instance];
                cell.goal = goal.unwrap_or(cell.value);
                self.step(field, instance);
            }
        }
    }

    fn aggregate_of(&self, field: usize, instance: usize, links: &[Aggregation]) -> Option<Real> {
        let each = links.iter().filter_map(|link| Some((self.gather(link, field, instance)?, link.coefficient.into())));
        weighted_mean(each.collect()).map(|mean| self.program.fields[field].scale.clamp(mean))
    }

    /// What one link makes of the members of one group, on the target's scale.
    fn gather(&self, link: &Aggregation, target: usize, instance: usize) -> Option<Real> {
        let program = self.program;
        let (source, target) = (&program.fields[link.source], &program.fields[target]);
        let own_values =
            link.mode == Mode::Sum || (source.scale.unit.is_some() && source.scale.unit == target.scale.unit);
        let value = |member: usize| {
            let value = self.world.cells[link.source][member].value;
            let degree = source.scale.normalise(value);
            let degree = if link.inverted { degree.complement() } else { degree };
            if own_values { value } else { Real::exactly(target.scale.low.into()) + degree * target.scale.share(1.0) }
        };
        let members = program.members(source.state, target.state, instance);
        match link.mode {
            Mode::Mean => weighted_mean(members.map(|member| (value(member), Real::ONE)).collect()),
            Mode::Sum => members.map(value).reduce(|a, b| a + b),
            Mode::Greatest => members.map(value).reduce(Real::max),
            Mode::Least => members.map(value).reduce(Real::min),
            Mode::Weighted(field) => {
                let owner = |member| program.ancestor(source.state, member, program.fields[field].state);
                let weighed = |member| Some((value(member), self.world.cells[field][owner(member)?].value));
                weighted_mean(members.filter_map(weighed).collect())
            }
        }
    }

    pub(super) fn check_observations(&mut self, readings: &[Reading]) {
        for &Reading { field, instance, value } in readings {
            let declared = &self.program.fields[field];
            if matches!(declared.role, Role::Aggregated(_)) && !value.is_nan() {
                let gap = (declared.scale.clamp(value.into()) - self.world.cells[field][instance].value).abs();
                self.detect_if_above(Automatic::LevelMismatch, gap, declared.scale.share(0.15));
            }
        }
    }

    /// The sum of all constraints' pulls on a goal, if any constrains it.
    pub(super) fn pull(&self, field: usize, instance: usize, goal: Real) -> Option<Real> {
        let program = self.program;
        let target = &program.fields[field];
        let links = program.constraints.iter().filter(|link| link.target == field && self.world.ready[link.source]);
        let pulls = links.filter_map(|link| {
            let source = &program.fields[link.source];
            let owner = program.ancestor(target.state, instance, source.state)?;
            let degree = source.scale.normalise(self.world.cells[link.source][owner].value);
            let toward = if link.inverted { degree.complement() } else { degree };
            let coefficient = Real::from(link.coefficient.unwrap_or(0.2));
            Some(coefficient * degree * (toward - target.scale.normalise(goal)) * target.scale.share(1.0))
        });
        pulls.reduce(|a, b| a + b)
    }
}

/// Of pairs of a value and its weight. There is none without weight.
fn weighted_mean(pairs: Vec<(Real, Real)>) -> Option<Real> {
    let total: Real = pairs.iter().map(|&(_, weight)| weight).sum();
    (total != Real::ZERO).then(|| pairs.iter().map(|&(value, weight)| value * weight).sum::<Real>() / total)
}
