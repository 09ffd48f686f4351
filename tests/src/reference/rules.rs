//! Whether rules fire, and what their actions leave for the rest of the Tick.

use worldscript_stdlib::{Gauge, Level, Setting};

use super::evaluate::Frame;
use super::merge::{Cancellation, Change, ComingEvent, Contribution, Origin};
use super::turnover::{Mark, Step};
use super::{Line, Subject, Tick};
use crate::model::*;
use crate::model::{Forecast, Place};
use crate::real::{Real, rounding};

/// What one instance of a rule remembers.
#[derive(Clone, Copy, Default)]
pub(super) struct Timers {
    /// The Ticks in a row on which it has held.
    run: u32,
    /// The Ticks for which it still rests.
    rest: u32,
    /// The strength that it goes on with until its `直到`.
    latched: Option<Real>,
}

impl Tick<'_> {
    pub(super) fn run_rules(&mut self, wanted: fn(&Rule) -> bool) {
        for (index, rule) in self.program.rules.iter().enumerate().filter(|(_, rule)| wanted(rule)) {
            for instance in 0..self.program.states[rule.scope].count {
                let frame = Frame::new(rule.scope, instance);
                let is_full = |Forecast { track, .. }| {
                    let place = Place { field: self.program.tracks[track].field, instance: None };
                    self.window_is_full(track, frame.instance_of(self.program, place))
                };
                let awake = !rule.attributes.disabled
                    && self.all_ready(rule.parts(), &frame)
                    && rule.forecast.is_none_or(is_full);
                self.run_rule(Origin { rule: index, instance }, awake);
            }
        }
    }

    fn run_rule(&mut self, origin: Origin, awake: bool) {
        let rule = &self.program.rules[origin.rule];
        let attributes = &rule.attributes;
        let mut frame = self.frame(origin);
        // Even a rule that cannot fire is evaluated, since its windows take a sample on every Tick.
        let strength = match attributes.weights.as_deref() {
            None => self.degree(&rule.condition, &mut frame),
            weights => self.weighted(&rule.condition, weights, &mut frame),
        };

        let stop = rule.until.as_ref().map(|stop| self.degree(stop, &mut frame));
        let Timers { run, rest, latched } = self.world.timers[origin.rule][origin.instance];
        let starts = awake && self.holds(attributes, strength, run > 0);
        let stops =
            awake && (starts || latched.is_some()) && stop.is_some_and(|stop| self.holds(attributes, stop, false));
        let holds = (starts || awake && latched.is_some()) && !stops;
        let lack = stop.filter(|_| starts).unwrap_or(strength.complement());
        let strength = latched.filter(|_| !starts).unwrap_or(strength);
        let run = if holds { run + 1 } else { 0 };
        let needed = attributes.sustain.unwrap_or(1);
        let fires = rest == 0 && if attributes.rising { run == needed } else { run >= needed };
        let rest = if fires { attributes.cooldown.unwrap_or(0) } else { rest.saturating_sub(1) };
        let latched = (stop.is_some() && run >= needed).then_some(strength);
        self.world.timers[origin.rule][origin.instance] = Timers { run, rest, latched };

        self.act(origin, false, fires.then_some(strength));
        self.act(origin, true, (awake && !holds).then_some(lack));
    }

    fn holds(&mut self, attributes: &Attributes, strength: Real, held: bool) -> bool {
        let threshold = Real::from(attributes.threshold.unwrap_or(self.program.setting(Setting::Threshold)));
        let kept = attributes.release.is_some_and(|release| held && self.above(strength, release.into(), "a release"));
        kept || (self.at_least(strength, threshold - Real::near(1e-5), "a threshold")
            && self.above(strength, Real::ZERO, "a strength of zero"))
    }

    /// Goes through one block of a rule, which fires if it has a strength.
    fn act(&mut self, origin: Origin, otherwise: bool, strength: Option<Real>) {
        let rule = &self.program.rules[origin.rule];
        let actions = if otherwise { &rule.otherwise } else { &rule.actions };
        let overrides =
            actions.iter().any(|action| matches!(action, Action::Record(Recording { priority: Level::Highest, .. })));
        for (nth, action) in actions.iter().enumerate() {
            let step = Step { rule: origin.rule, otherwise, nth, instance: origin.instance };
            match (action, strength) {
                (Action::Modify(modification), _) => self.modify(origin, modification, strength, overrides),
                (Action::Spawn { state, values }, _) => {
                    let mut frame = self.frame(origin);
                    let values = values.iter().map(|(field, value)| (*field, self.value(value, &mut frame))).collect();
                    if strength.is_some() {
                        self.report_saturation(&frame);
                        self.world.marks.push((step, Mark::Birth { state: *state, values }));
                    }
                }
                (_, None) => {}
                (Action::Remove, _) => self.world.marks.push((step, Mark::Death)),
                (&Action::Move(lure), _) => self.world.marks.push((step, Mark::Move(lure))),
                (&Action::Emerge(event), Some(strength)) => self.emerge(origin, event, strength),
                (&Action::EmergeLater { event, ticks }, Some(strength)) => {
                    let fired = self.world.tick;
                    self.world.coming.push(ComingEvent { origin, fired, due: fired + ticks, event, strength });
                }
                (&Action::Record(recording), Some(strength)) => self.record(origin, otherwise, recording, strength),
                (&Action::Cancel { rule, factor }, _) => self.cancellations.push(Cancellation { origin, rule, factor }),
            }
        }
    }

    fn modify(&mut self, origin: Origin, modification: &Modification, strength: Option<Real>, overrides: bool) {
        let mut frame = self.frame(origin);
        let amount = self.value(&modification.amount, &mut frame);
        let Some(strength) = strength else { return };
        self.report_saturation(&frame);

        let target = modification.target;
        let value = self.world.cells[target.field][frame.instance_of(self.program, target)].value;
        let change = match modification.verb {
            Verb::Raise => Change::By(amount),
            Verb::Lower => Change::By(-amount),
            Verb::Multiply => Change::By(value * (amount - Real::ONE)),
            Verb::Set => Change::To(amount),
        };
        let (delay, gain) = match modification.timing {
            Timing::Now => (1, Real::ONE),
            Timing::Feedback => (1, (Real::exactly(2.0) * self.world.gauges[&Gauge::Stability]).min(Real::ONE)),
            Timing::Delayed { shortest, longest, gain } => {
                assert_eq!(shortest, longest, "which delay is drawn from a range is the implementation's choice");
                (shortest, gain.unwrap_or(1.0).into())
            }
        };
        let (fired, due) = (self.world.tick, self.world.tick + delay - 1);
        self.world.queue.push(Contribution { origin, fired, due, target, strength, change, gain, overrides });
    }

    pub(super) fn emerge(&mut self, Origin { rule, instance }: Origin, event: usize, strength: Real) {
        let owner = self.program.ancestor(self.program.rules[rule].scope, instance, self.program.events[event]);
        let strongest =
            &mut self.emerged[event][owner.expect("an event belongs to its rules' population or the world")];
        *strongest = strongest.max(strength);
        self.verdict.lines.insert(Line::Event { rule, instance, event });
    }

    pub(super) fn publish_events(&mut self) {
        for (event, strengths) in std::mem::take(&mut self.emerged).into_iter().enumerate() {
            for (instance, strength) in strengths.into_iter().enumerate() {
                self.world.events[event][instance] =
                    self.confirm(Subject::Event(event, instance), strength.give_or_take(rounding()));
            }
        }
    }
}

impl<'a> Tick<'a> {
    pub(super) fn frame(&self, origin: Origin) -> Frame<'a> {
        let rule = &self.program.rules[origin.rule];
        let mut frame = Frame::new(rule.scope, origin.instance);
        frame.rule = Some(rule);
        frame
    }
}
