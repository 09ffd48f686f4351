//! What is going on in a world, for someone who looks in between two Ticks and has not followed its stream.

use serde::Serialize;
use worldscript_bytecode::{DeviationId, RuleId};
use worldscript_stdlib::Automatic;

use crate::key::{Key, OfDeviation};
use crate::lower::ALARM_STREAK;
use crate::{DeviationName, World, flag};

/// What one rule did on the last Tick.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Activity {
    pub instances: u32,
    /// In how many instances the rule fired, and in how many its `否则`.
    pub fired: usize,
    pub otherwise: usize,
    /// The highest with which it fired, else 0. A population's strengths are not kept where they are used up on the
    /// spot, and then only an explanation has them.
    pub strength: Option<f64>,
}

impl World {
    pub fn activity(&self, rule: RuleId) -> Activity {
        let (machine, scope) = (&self.live.machine, self.program().rule(rule).shape.scope);
        let instances = self.count(scope);
        let count = |flag, otherwise| match scope.filter(|state| !self.executable.analysis.unrolled.contains(state)) {
            Some(_) => machine.count_about(flag, rule.0),
            None => (0..instances).filter(|&instance| self.get(Key::strength(rule, otherwise), instance) > 0.0).count(),
        };
        let (fired, otherwise) = (count(flag::FIRED, false), count(flag::OTHERWISE, true));
        let kept = self.executable.cell(machine, Key::strength(rule, false));
        let highest = |first| machine.cells().slice(first..first + instances as usize).iter().fold(0.0, f64::max);
        let strength = if fired == 0 { Some(0.0) } else { kept.map(highest).map(|it| machine.precision().tidy(it)) };
        Activity { instances, fired, otherwise, strength }
    }

    /// The deviation and instance of each alarm that stands, with the rule that records it.
    pub fn alarms(&self) -> impl Iterator<Item = (DeviationName, u32, Option<RuleId>)> {
        // Flags are quicker to search than streaks, but a snapshot does not keep them.
        let mut declared = self.raised_in_order(flag::ALARMED);
        if !self.has_ticked {
            let deviations = self.program().deviations.iter().zip(0..);
            let all = deviations.flat_map(|(it, id)| (0..self.count(it.scope)).map(move |instance| (id, instance)));
            let streak = |id, instance| self.get(Key::Deviation(DeviationId(id), OfDeviation::Streak), instance);
            declared = all.filter(|&(id, instance)| streak(id, instance) == f64::from(ALARM_STREAK)).collect();
        }
        let automatic =
            Automatic::ALL.into_iter().filter(|&kind| self.live.health.automatic[kind as usize].is_alarmed());
        let automatic = automatic.map(|kind| (DeviationName::Automatic(kind), 0, None));
        let declared = declared.into_iter().map(|(id, instance)| {
            let rule = self.recorder(id.into(), instance).map(|action| action.rule);
            (DeviationName::Declared(id.into()), instance, rule)
        });
        automatic.chain(declared)
    }
}
