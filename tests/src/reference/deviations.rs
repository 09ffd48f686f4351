//! The life of deviations, the brakes that they put on the merge, and the built-in states that sum them up.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use worldscript_stdlib::{Automatic, Gauge, Level, Setting, Status};

use super::evaluate::Frame;
use super::merge::Origin;
use super::{Deviation, Line, Subject, Tick};
use crate::model::{Comparator, Expr, Function, Kind, Place, Recording};
use crate::real::Real;

const ALARM_TICKS: usize = 15;
const COLLAPSE_TICKS: usize = 50;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Direction {
    Up,
    Down,
}

/// A field, an instance, and the direction that makes it worse.
type Source = (usize, usize, Direction);

pub(super) type Brakes = BTreeMap<Source, Brake>;

#[derive(Clone, Copy)]
pub(super) struct Brake {
    pub level: Level,
    priority: Level,
    pub factor: Real,
}

/// What one recording says.
pub(super) struct Evidence {
    rule: Option<usize>,
    intensity: Real,
    kind: Kind,
    level: Level,
    priority: Level,
    sources: Vec<(Place, Direction)>,
}

pub(super) struct Record {
    latest: Evidence,
    status: Status,
    /// The Ticks in a row on which it was recorded at level `中` or above.
    serious_ticks: usize,
}

/// The fields that stand alone on the left of an inequality.
fn sources(condition: &Expr, flipped: bool) -> Vec<(Place, Direction)> {
    use Comparator::*;
    let Expr::Apply(function, operands) = condition else { return Vec::new() };
    match (function, &operands[0]) {
        (Function::Compare(comparator @ (Above | AtLeast | Below | AtMost)), &Expr::Field(place)) => {
            vec![(
                place,
                if matches!(comparator, Above | AtLeast) != flipped { Direction::Up } else { Direction::Down },
            )]
        }
        _ => operands.iter().flat_map(|operand| sources(operand, flipped != (*function == Function::Not))).collect(),
    }
}

impl Tick<'_> {
    pub(super) fn record(&mut self, origin: Origin, otherwise: bool, recording: Recording, intensity: Real) {
        let Recording { deviation, kind, level, priority } = recording;
        let sources = sources(&self.program.rules[origin.rule].condition, otherwise);
        let evidence = Evidence { rule: Some(origin.rule), intensity, kind, level, priority, sources };
        self.recorded.entry(Deviation::Declared(deviation, origin.instance)).or_default().push(evidence);
    }

    pub(super) fn detect(&mut self, automatic: Automatic) {
        let (kind, level) = (Kind::Automatic(automatic), automatic.level());
        let evidence =
            Evidence { rule: None, intensity: Real::ONE, kind, level, priority: Level::Medium, sources: Vec::new() };
        self.recorded.insert(Deviation::Automatic(automatic), vec![evidence]);
    }

    /// One detection beyond doubt makes up for any number at the edge.
    pub(super) fn detect_if_above(&mut self, automatic: Automatic, value: Real, limit: Real) {
        if value.low > limit.high {
            self.detect(automatic);
        } else if value.high > limit.low {
            self.suspected.insert(automatic);
        }
    }

    pub(super) fn update_declared_deviations(&mut self) {
        let known = self.world.records.keys().chain(self.recorded.keys()).copied();
        for deviation in known.filter(|known| matches!(known, Deviation::Declared(..))).collect::<BTreeSet<_>>() {
            self.update(deviation);
        }
    }

    fn update(&mut self, deviation: Deviation) {
        let before = self.world.records.remove(&deviation);
        let (old_status, old_ticks) = before.as_ref().map_or((None, 0), |old| (Some(old.status), old.serious_ticks));
        let record = match (self.strongest(deviation), before) {
            (Some(latest), _) => {
                let serious_ticks = if latest.level >= Level::Medium { old_ticks + 1 } else { 0 };
                Record { latest, status: Status::Observed, serious_ticks }
            }
            (None, Some(Record { mut latest, .. })) => {
                latest.intensity = latest.intensity * Real::exactly(0.5);
                Record { status: self.fading_status(latest.intensity), latest, serious_ticks: 0 }
            }
            (None, None) => return,
        };
        self.world.opened += usize::from(old_status.is_none());
        let lines = &mut self.verdict.lines;
        lines.extend((old_status != Some(record.status)).then_some(Line::Status(deviation, record.status)));
        lines.extend((record.serious_ticks == ALARM_TICKS).then_some(Line::Alarm(deviation)));
        lines.extend((old_ticks >= ALARM_TICKS && record.serious_ticks == 0).then_some(Line::AlarmEnd(deviation)));
        if record.status != Status::Eliminated {
            self.world.records.insert(deviation, record);
        }
    }

    fn strongest(&mut self, deviation: Deviation) -> Option<Evidence> {
        let mut all = self.recorded.remove(&deviation)?;
        let highest = all.iter().map(|one| one.intensity).reduce(Real::max)?;
        all.retain(|one| one.intensity.overlaps(highest));
        if all.iter().any(|one| one.intensity != all[0].intensity) {
            self.doubt("the strongest recording");
        }
        let winner = all.into_iter().max_by_key(|one| (one.level, one.priority, Reverse(one.rule)))?;
        Some(Evidence { intensity: highest, ..winner })
    }

    fn fading_status(&mut self, intensity: Real) -> Status {
        if self.at_least(intensity, Real::near(0.1), "a deviation's convergence") {
            Status::Converging
        } else if self.at_least(intensity, Real::near(0.05), "a deviation's end") {
            Status::Converged
        } else {
            Status::Eliminated
        }
    }

    /// The deviation that acts on each field and direction.
    pub(super) fn brakes(&self) -> Brakes {
        let sensitivity = self.program.setting(Setting::Sensitivity);
        let mut brakes = Brakes::new();
        for (&deviation, Record { latest, .. }) in self.world.records.iter().filter(|_| sensitivity > 0.0) {
            let Deviation::Declared(name, instance) = deviation else { continue };
            let frame = Frame::new(self.program.deviations[name], instance);
            let factor = (Real::from(sensitivity) * latest.intensity).complement();
            let brake = Brake { level: latest.level, priority: latest.priority, factor };
            for &(place, worse) in &latest.sources {
                let source = (place.field, frame.instance_of(self.program, place), worse);
                let rank = |brake: &Brake| (brake.level, brake.priority, -brake.factor.middle());
                let acting = brakes.entry(source).or_insert(brake);
                if rank(&brake) > rank(acting) {
                    *acting = brake;
                }
            }
        }
        brakes
    }

    pub(super) fn query(&self, kind: Kind, level: Level) -> Real {
        let all = self.world.records.values().map(|record| &record.latest);
        all.filter(|one| one.kind == kind && one.level >= level).map(|one| one.intensity).fold(Real::ZERO, Real::max)
    }

    /// Stability, the automatic deviations, and the built-in states.
    pub(super) fn assess(&mut self) {
        let half = Real::exactly(0.5);
        let stability = Real::ONE - self.load() * half - self.turbulence() * half;
        let stability = self.publish(Gauge::Stability, stability);
        if !self.at_least(stability, Real::near(0.3), "a critical stability") {
            self.detect(Automatic::Critical);
        }
        let stable = self.at_least(stability, self.program.setting(Setting::CollapseThreshold).into(), "a collapse");
        self.world.unstable_ticks = if stable { 0 } else { self.world.unstable_ticks + 1 };
        self.verdict.collapsed = self.world.unstable_ticks >= COLLAPSE_TICKS;
        for automatic in Automatic::ALL {
            if self.suspected.contains(&automatic) && !self.recorded.contains_key(&Deviation::Automatic(automatic)) {
                self.doubt(automatic.english());
            }
            self.update(Deviation::Automatic(automatic));
        }

        let intensities: Vec<Real> = self.world.records.values().map(|record| record.latest.intensity).collect();
        let highest = self.world.records.values().map(|record| record.latest.level).max();
        let [tick, active, opened] = [self.world.tick, intensities.len(), self.world.opened].map(|count| count as f64);
        let converging = self.program.setting(Setting::Sensitivity) > 0.0;
        self.publish(Gauge::Tick, Real::exactly(tick));
        self.publish(Gauge::TicksRun, Real::exactly(tick));
        self.publish(Gauge::DeviationsOpened, Real::exactly(opened));
        self.publish(Gauge::ActiveDeviations, Real::exactly(active));
        self.publish(Gauge::MeanIntensity, Real::mean(&intensities));
        self.publish(Gauge::HighestLevel, highest.map_or(0.0, Level::value).into());
        self.publish(Gauge::Conservative, (converging && highest == Some(Level::Highest)).into());
        self.publish(Gauge::ConvergenceRate, Real::near(1.0 - active / opened.max(1.0)));
    }

    fn publish(&mut self, gauge: Gauge, expected: Real) -> Real {
        let error = if gauge.is_counter() { 0.0 } else { super::fields::storage() };
        let value = self.confirm(Subject::Gauge(gauge), expected.give_or_take(error));
        // Rules read it in the world's precision.
        self.world.gauges.insert(gauge, Real::near(value.middle()));
        value
    }

    fn load(&self) -> Real {
        let mut loads = vec![Real::ZERO; self.program.deviations.len()];
        for (deviation, Record { latest, .. }) in &self.world.records {
            if let Deviation::Declared(name, _) = *deviation {
                let instances = Real::exactly(self.program.states[self.program.deviations[name]].count as f64);
                loads[name] = loads[name] + Real::from(latest.level.value()) * latest.intensity / instances;
            }
        }
        Real::mean(&loads)
    }

    fn turbulence(&mut self) -> Real {
        let program = self.program;
        let mut modifiable = BTreeSet::new();
        for Place { field, instance } in program.rules.iter().flat_map(|rule| rule.modifications()).map(|m| m.target) {
            let instances = instance.map_or(0..program.count(field), |instance| instance..instance + 1);
            modifiable.extend(instances.map(|instance| (field, instance)));
        }
        modifiable.retain(|&(field, _)| self.world.behaviours[field].has_delta_max);
        let turbulent = |(field, instance): (usize, usize)| {
            let cell = &self.world.cells[field][instance];
            let next_step = (cell.goal - cell.value).abs().min(self.reach(field).expect("it has a Δmax"));
            Real::from(self.at_least(next_step, program.fields[field].scale.share(0.15 - 1e-5), "turbulence"))
        };
        Real::mean(&modifiable.into_iter().map(turbulent).collect::<Vec<_>>())
    }
}
