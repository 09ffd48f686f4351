//! From the contributions that are due to new goals.

use std::collections::BTreeMap;

use worldscript_stdlib::{Automatic, Level};

use super::Tick;
use super::deviations::{Brakes, Direction};
use crate::model::Place;
use crate::real::Real;

/// One instance of one rule.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub rule: usize,
    pub instance: usize,
}

/// A modification that has fired. An immediate one is due on the same Tick.
#[derive(Clone, Copy)]
pub(super) struct Contribution {
    pub origin: Origin,
    pub fired: usize,
    pub due: usize,
    /// An ancestor's field is that of the ancestor which the instance has when it is due.
    pub target: Place,
    pub strength: Real,
    pub change: Change,
    pub gain: Real,
    /// Whether its rule records a deviation of the highest priority.
    pub overrides: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Change {
    By(Real),
    To(Real),
}

/// A delayed event.
pub(super) struct ComingEvent {
    pub origin: Origin,
    pub fired: usize,
    pub due: usize,
    pub event: usize,
    pub strength: Real,
}

pub(super) struct Cancellation {
    pub origin: Origin,
    pub rule: usize,
    pub factor: Option<f64>,
}

#[derive(Clone, Copy)]
struct Push {
    strength: Real,
    amount: Real,
}

impl Tick<'_> {
    pub(super) fn merge(&mut self) {
        self.cancel();
        let now = self.world.tick;
        for coming in Vec::from_iter(self.world.coming.extract_if(.., |coming| coming.due == now)) {
            self.emerge(coming.origin, coming.event, coming.strength);
        }
        let mut due: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for contribution in Vec::from_iter(self.world.queue.extract_if(.., |contribution| contribution.due == now)) {
            let instance = self.frame(contribution.origin).instance_of(self.program, contribution.target);
            due.entry((contribution.target.field, instance)).or_default().push(contribution);
        }
        let brakes = self.brakes();
        for field in 0..self.program.fields.len() {
            for instance in 0..self.program.count(field) {
                let contributions = due.remove(&(field, instance)).unwrap_or_default();
                self.merge_cell(field, instance, &contributions, &brakes);
            }
        }
    }

    fn cancel(&mut self) {
        let (program, now) = (self.program, self.world.tick);
        let belongs = |member: Origin, owner: Origin| {
            let (scope, state) = (program.rules[member.rule].scope, program.rules[owner.rule].scope);
            program.ancestor(scope, member.instance, state) == Some(owner.instance)
        };
        for &Cancellation { origin, rule, factor } in &self.cancellations {
            let survives = |queued: Origin, fired: usize, size: &mut Real| {
                let hit = queued.rule == rule && fired < now && (belongs(origin, queued) || belongs(queued, origin));
                if let (true, Some(factor)) = (hit, factor) {
                    *size = *size * factor.into();
                }
                !hit || factor.is_some()
            };
            self.world.queue.retain_mut(|change| survives(change.origin, change.fired, &mut change.gain));
            self.world.coming.retain_mut(|event| survives(event.origin, event.fired, &mut event.strength));
        }
    }

    fn merge_cell(&mut self, field: usize, instance: usize, contributions: &[Contribution], brakes: &Brakes) {
        let (scale, sums) = (self.program.fields[field].scale, self.world.behaviours[field].sums);
        let cell = &self.world.cells[field][instance];
        let (value, mut goal) = (cell.value, cell.goal);
        if let Some(net) = self.net(field, instance, contributions, brakes) {
            let blocked = match self.direction(net, scale.size(value)) {
                Some(Direction::Up) => value.middle() == scale.ends()[1].min(Real::from(1e30).low),
                Some(Direction::Down) => value.middle() == scale.ends()[0].max(Real::from(-1e30).low),
                None => false,
            };
            if blocked {
                self.detect(Automatic::Ineffective);
            }
            if sums && scale.is_quantity() {
                self.cut(scale, value + net);
            }
            goal = scale.clamp(scale.stored(value + net));
        }
        if let Some(pull) = self.pull(field, instance, goal)
            && !contributions.iter().any(|one| self.at_least(one.strength, Real::near(0.9 - 1e-5), "a break-through"))
        {
            goal = scale.clamp(goal + pull);
        }
        self.world.cells[field][instance].goal = goal;
    }

    /// The net change, unless no contribution counts.
    fn net(&mut self, field: usize, instance: usize, contributions: &[Contribution], brakes: &Brakes) -> Option<Real> {
        let declared = &self.program.fields[field];
        let (scale, value) = (declared.scale, self.world.cells[field][instance].value);
        let brake = |direction: Option<Direction>| brakes.get(&(field, instance, direction?)).copied();

        let overridden = contributions.iter().any(|one| one.overrides);
        let mut pushes = Vec::new();
        for one in contributions.iter().filter(|one| one.overrides == overridden) {
            let amount = match one.change {
                Change::By(amount) => one.gain * amount,
                Change::To(target) => one.gain * (scale.clamp(target) - value),
            };
            let factor = match brake(self.direction(amount, scale.size(value))) {
                Some(brake) if brake.level == Level::Highest => continue,
                Some(brake) if brake.level == Level::High => brake.factor,
                _ => Real::ONE,
            };
            pushes.push(Push { strength: one.strength * factor, amount: amount * factor });
        }
        if pushes.is_empty() {
            return None;
        }

        let mut net: Real = pushes.iter().map(|push| push.strength * push.amount).sum();
        if !self.world.behaviours[field].sums {
            net = net / pushes.iter().map(|push| push.strength).sum();
            if self.opposed(&pushes, scale.size(value)) {
                self.detect(Automatic::Opposition);
                net = net * Real::exactly(0.5);
            }
        }
        Some(match brake(Some(if net.middle() > 0.0 { Direction::Up } else { Direction::Down })) {
            Some(brake) if brake.level == Level::Medium => net * brake.factor,
            _ => net,
        })
    }

    fn opposed(&mut self, pushes: &[Push], size: Real) -> bool {
        let [up, down] = [Direction::Up, Direction::Down].map(|direction| {
            let that_way = pushes.iter().filter(|push| self.direction(push.amount, size) == Some(direction));
            that_way.map(|push| push.strength).sum::<Real>()
        });
        let margin = Real::near(0.1) * up.max(down) + Real::near(1e-5);
        up != Real::ZERO && down != Real::ZERO && self.at_least(margin, (up - down).abs(), "an opposition")
    }

    fn direction(&mut self, amount: Real, size: Real) -> Option<Direction> {
        let signed = self.at_least(amount.abs(), Real::near(1e-6) * size, "the sign of an amount");
        signed.then_some(if amount.middle() > 0.0 { Direction::Up } else { Direction::Down })
    }
}
