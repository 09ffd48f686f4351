//! Aggregation, observations and the pull of constraints.

use worldscript_stdlib::Automatic;

use super::{Reading, Tick};
use crate::model::{Aggregation, Mode, Role};
use crate::real::Real;

impl Tick<'_> {
    /// Gives an aggregate its first value, before any rule reads it. One that has lost its members waits again.
    pub(super) fn start_aggregate(&mut self, field: usize, instance: usize, links: &[Aggregation]) {
        let cell = &self.world.cells[field][instance];
        if links.iter().all(|link| self.members(link, field, instance).is_none()) {
            self.wait(field, instance);
        } else if !cell.ready {
            let first = self.aggregate_of(field, instance, links).unwrap_or(cell.value);
            self.start(field, instance, self.program.fields[field].scale.clamp(first));
        }
    }

    /// Those that do not wait. `None` if that leaves the link nothing to say.
    fn members(&self, link: &Aggregation, target: usize, instance: usize) -> Option<Vec<usize>> {
        let (program, source) = (self.program, self.program.fields[link.source].state);
        let is_ready = |field: usize, member| {
            program
                .ancestor(source, member, program.fields[field].state)
                .is_some_and(|row| self.world.cells[field][row].ready)
        };
        let mut members: Vec<_> = program.members(source, program.fields[target].state, instance).collect();
        let is_empty_sum = members.is_empty() && link.mode == Mode::Sum;
        let weight = if let Mode::Weighted(field) = link.mode { field } else { link.source };
        members.retain(|&member| is_ready(link.source, member) && is_ready(weight, member));
        (is_empty_sum || !members.is_empty()).then_some(members)
    }

    pub(super) fn aggregate(&mut self) {
        for (field, declared) in self.program.fields.iter().enumerate() {
            let Role::Aggregated(links) = &declared.role else { continue };
            for instance in 0..self.program.count(field) {
                let goal = self.aggregate_of(field, instance, links).map(|wanted| match declared.scale.is_quantity() {
                    true => self.cut(declared.scale, wanted),
                    false => declared.scale.clamp(wanted),
                });
                let cell = &mut self.world.cells[field][instance];
                cell.goal = goal.unwrap_or(cell.value);
                self.step(field, instance);
            }
        }
    }

    fn aggregate_of(&self, field: usize, instance: usize, links: &[Aggregation]) -> Option<Real> {
        let each = links.iter().filter_map(|link| Some((self.gather(link, field, instance)?, link.coefficient.into())));
        weighted_mean(each.collect())
    }

    /// What one link makes of the members of one group, on the target's scale.
    fn gather(&self, link: &Aggregation, target: usize, instance: usize) -> Option<Real> {
        let (program, members) = (self.program, self.members(link, target, instance)?.into_iter());
        let (source, target) = (&program.fields[link.source], &program.fields[target]);
        let own_values =
            link.mode == Mode::Sum || (source.scale.unit.is_some() && source.scale.unit == target.scale.unit);
        let value = |member: usize| {
            let value = self.world.cells[link.source][member].value;
            let degree = source.scale.normalise(value);
            let degree = if link.inverted { degree.complement() } else { degree };
            if own_values { value } else { Real::exactly(target.scale.low.into()) + degree * target.scale.share(1.0) }
        };

        match link.mode {
            Mode::Mean => weighted_mean(members.map(|member| (value(member), Real::ONE)).collect()),
            Mode::Sum => Some(members.map(value).sum()),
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
            let cell = &self.world.cells[field][instance];
            if matches!(declared.role, Role::Aggregated(_)) && !value.is_nan() && cell.ready {
                let gap = (declared.scale.clamp(value.into()) - cell.value).abs();
                self.detect_if_above(Automatic::LevelMismatch, gap, Real::near(0.15) * declared.scale.size(cell.value));
            }
        }
    }

    /// The sum of all constraints' pulls on a goal, if any constrains it.
    pub(super) fn pull(&self, field: usize, instance: usize, goal: Real) -> Option<Real> {
        let program = self.program;
        let target = &program.fields[field];
        let links = program.constraints.iter().filter(|link| link.target == field);
        let pulls = links.filter_map(|link| {
            let source = &program.fields[link.source];
            let owner = program
                .ancestor(target.state, instance, source.state)
                .filter(|&owner| self.world.cells[link.source][owner].ready)?;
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
