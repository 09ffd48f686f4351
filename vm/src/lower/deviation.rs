//! The life of declared deviations, and their hold on the fields that cause them.

use std::collections::BTreeMap;

use worldscript_bytecode::{DeviationId, Direction, FieldId, Recording, Scope, TextId};
use worldscript_lanes::{Fold, MOST_PAIRS, Val, Var};
use worldscript_stdlib::{Level, Setting, Status, fold};

use super::shares::Amount;
use super::{Lowering, Target};
use crate::flag;
use crate::key::{Key, OfDeviation, OfRule, Probe, Total, population};
use crate::ledger::{CONVERGED, ELIMINATED};
use crate::survey::{Deed, Restraint};

/// Recorded on this many Ticks in a row, a deviation raises an alarm.
pub(crate) const ALARM_STREAK: u32 = 15;

/// A recorder's strength, its position among the recorders, and its level.
type Claim = [Amount; 3];

/// The factors by which convergence scales each worsening contribution, and a worsening net change.
#[derive(Clone, Copy)]
pub(super) struct Restraining {
    /// `None` where no deviation is grave enough to touch them.
    pub contribution: Option<Val>,
    pub net: Val,
}

/// A *grip* is this plus the intensity, so that the greatest is that of the highest level, priority and intensity.
pub(crate) fn grip_base(level: Level, priority: Level) -> f32 {
    f32::from(2 * (4 * (level as u8 - Level::Medium as u8) + priority as u8))
}

impl<'a> Lowering<'a> {
    pub(super) fn deviations(&mut self) {
        let mut totals = [const { Vec::new() }; 3];
        for deviation in (0..self.program.deviations.len() as u32).map(DeviationId) {
            totals.iter_mut().zip(self.deviation(deviation)).for_each(|(total, part)| total.push(part));
        }
        let kinds = [(Total::Load, Fold::Sum), (Total::Intensity, Fold::Sum), (Total::HighestLevel, Fold::Max)];
        if !self.program.deviations.is_empty() {
            self.begin(None);
            for ((total, fold), parts) in kinds.into_iter().zip(totals) {
                let value = self.fold(fold, parts).expect("there is a deviation");
                self.store(Key::Total(total), value);
            }
            self.submit();
        }
        self.restraints_and_queries();
        for field in (0..self.program.fields.len() as u32).map(FieldId) {
            [Direction::Up, Direction::Down].into_iter().for_each(|worse| self.strongest_grip(field, worse));
        }
    }

    fn of_deviation(&mut self, deviation: DeviationId, part: OfDeviation) -> Var {
        self.var(Key::Deviation(deviation, part), self.program.deviations[deviation.index()].scope)
    }

    /// Returns its part of each [`Total`].
    fn deviation(&mut self, id: DeviationId) -> [Var; 3] {
        use OfDeviation::*;
        let scope = self.program.deviations[id.index()].scope;
        let [intensity, status, recorder, level, streak] =
            [Intensity, Status, Recorder, Level, Streak].map(|part| self.of_deviation(id, part));
        (0..2).for_each(|half| _ = self.of_deviation(id, Opened(half)));
        self.begin(scope);
        let [strength, strongest, its_level] = self.strongest_recorder(id, scope);
        let next_recorder = self.select(strength, strongest, recorder);
        self.job.finish(recorder, next_recorder);
        let next_level = self.select(strength, its_level, level);
        self.job.write(level, next_level);

        let halved = self.mul(intensity, 0.5);
        let lasts = self.at_least(halved, ELIMINATED);
        let fading = self.mul(halved, lasts);
        let next_intensity = self.select(strength, strength, fading);
        self.raise(flag::ACTIVE, id.0, next_intensity);
        let opened = self.select(intensity, 0.0, strength);
        self.raise(flag::OPENED, id.0, opened);
        self.follow_status(id, status, [strength, fading], intensity);
        self.job.write(intensity, next_intensity);
        self.follow_streak(id, streak, strength, next_level);

        let [load, highest] = [(); 2].map(|()| self.temp(scope));
        let active_level = self.select(next_intensity, next_level, 0.0);
        self.job.finish(highest, active_level);
        let Target::Plan { kinship, .. } = self.target else { unreachable!("deviations have no slots") };
        let burden = self.mul(next_intensity, next_level);
        let share = self.mul(burden, 1.0 / kinship.count(population(scope)) as f32);
        self.job.finish(load, share);
        self.submit();
        [load, intensity, highest]
    }

    fn follow_status(&mut self, id: DeviationId, status: Var, [strength, fading]: [Val; 2], intensity: Var) {
        let [observed, converging, converged, eliminated] = Status::ALL.map(|status| f32::from(status as u8 + 1));
        let gone = self.select(intensity, eliminated, 0.0);
        let is_strong = self.at_least(fading, CONVERGED);
        let fading_status = self.select(is_strong, converging, converged);
        let unrecorded = self.select(fading, fading_status, gone);
        let next = self.select(strength, observed, unrecorded);
        let unchanged = self.same(next, status);
        let changed = self.select(unchanged, 0.0, next);
        self.raise(flag::STATUS_CHANGED, id.0, changed);
        self.job.write(status, next);
    }

    fn follow_streak(&mut self, id: DeviationId, streak: Var, strength: Val, level: Val) {
        let is_serious = self.at_least(level, Level::Medium.value());
        let counts = self.min(is_serious, strength);
        let longer = self.add(streak, 1.0);
        let capped = self.min(longer, ALARM_STREAK as f32);
        let next = self.select(counts, capped, 0.0);
        let (stood, stands) = (self.same(streak, ALARM_STREAK as f32), self.same(next, ALARM_STREAK as f32));
        let (began, ended) = (self.sub(stands, stood), self.sub(stood, stands));
        for (flag, test) in [(flag::ALARMED, stands), (flag::ALARM_BEGAN, began), (flag::ALARM_ENDED, ended)] {
            self.raise(flag, id.0, test);
        }
        self.job.write(streak, next);
    }

    fn strongest_recorder(&mut self, id: DeviationId, scope: Scope) -> [Val; 3] {
        let mut claims = Vec::new();
        for (position, &deed) in self.survey.recorders.get(id.index()).iter().enumerate() {
            let level = Amount::Fixed(self.recording(deed).level.value());
            claims.push([Amount::Computed(self.strength_of(deed)), Amount::Fixed(position as f32), level]);
        }
        while claims.len() > MOST_PAIRS {
            let heat = |chunk: &[Claim]| {
                let winner = [(); 3].map(|()| self.temp(scope));
                self.aside_into(winner, |this| this.contest(chunk));
                winner.map(Amount::Computed)
            };
            claims = claims.chunks(MOST_PAIRS).map(heat).collect();
        }
        self.contest(&claims)
    }

    /// The first of the strongest claims.
    fn contest(&mut self, claims: &[Claim]) -> [Val; 3] {
        let first = claims.first().unwrap_or(&[Amount::Fixed(0.0); 3]).map(|part| self.val(part));
        claims.iter().skip(1).fold(first, |best, claim| {
            let claim = claim.map(|part| self.val(part));
            let wins = self.above(claim[0], best[0]);
            [0, 1, 2].map(|part| self.select(wins, claim[part], best[part]))
        })
    }

    fn recording(&self, deed: Deed) -> Recording {
        *deed.recording(self.program.rule(deed.rule).shape).0
    }

    /// What follows from whose recording each record holds: the grips, and the answers to `偏差流.查询`.
    fn restraints_and_queries(&mut self) {
        let mut answers = foldhash::HashMap::<_, Vec<(Level, Var)>>::default();
        let mut joint_grips = BTreeMap::new();
        let (program, survey) = (self.program, self.survey);
        let name = |kind: TextId| fold(program.text(kind));
        answers.extend(survey.queries.iter().map(|&(kind, _)| (name(kind), Vec::new())));
        for (declared, id) in program.deviations.iter().zip((0..).map(DeviationId)) {
            for (position, &deed) in survey.recorders.get(id.index()).iter().enumerate() {
                let recording = self.recording(deed);
                let own_intensity = |this: &mut Self| {
                    let [recorder, intensity] =
                        [OfDeviation::Recorder, OfDeviation::Intensity].map(|part| this.of_deviation(id, part));
                    let is_own = this.same(recorder, position as f32);
                    this.mul(is_own, intensity)
                };
                if let Some(answer) = answers.get_mut(&name(program.rule(deed.rule).id(recording.kind))) {
                    answer.push((recording.level, self.aside(declared.scope, own_intensity)));
                }
                if recording.level > Level::Low {
                    let mut together = deed.restraining(program.rule(deed.rule).shape);
                    let (first, is_alone) = (together.next().unwrap_or(deed), together.next().is_none());
                    let joint = self.var(Key::Rule(first.rule, OfRule::Grip(first.action)), declared.scope);
                    let grip = if is_alone { joint } else { self.temp(declared.scope) };
                    self.aside_into([grip], |this| {
                        // Lined up with their deviations, these read them with no gather.
                        this.job.family = if position < MOST_PAIRS { position as u32 + 1 } else { 0 };
                        let intensity = own_intensity(this);
                        let ranked = this.add(intensity, grip_base(recording.level, recording.priority));
                        [this.select(intensity, ranked, 0.0)]
                    });
                    if !is_alone {
                        joint_grips.entry(first).or_insert((joint, Vec::new())).1.push(grip);
                    }
                }
            }
        }
        for (joint, grips) in joint_grips.into_values() {
            self.aside_into([joint], |this| [this.fold(Fold::Max, grips).expect("there are several")]);
        }
        for &(kind, least) in &survey.queries {
            self.begin(None);
            let matching = answers[&name(kind)].iter().filter(|(level, _)| *level >= least).map(|&(_, var)| var);
            if let Some(highest) = self.fold(Fold::Max, matching.collect()) {
                self.store(Key::Query(kind, least), highest);
                self.submit();
            }
        }
    }

    /// Those that hold back a change of the field in this direction. A field that no rule modifies has none.
    fn restraints(&self, field: FieldId, worse: Direction) -> impl Iterator<Item = &'a Restraint> + use<'a> {
        let survey = self.survey;
        let restraints = survey.restraints.get(field.index()).iter();
        restraints.filter(move |restraint| restraint.worse == worse && survey.modifiers.count(field) > 0)
    }

    /// A job of its own, or merges would differ in their numbers of grips and make many small batches.
    fn strongest_grip(&mut self, field: FieldId, worse: Direction) {
        let grips: Vec<_> = (self.restraints(field, worse))
            .map(|&Restraint { deed: Deed { rule, action }, instance, .. }| {
                (self.var(Key::Rule(rule, OfRule::Grip(action)), self.program.rule(rule).shape.scope), instance)
            })
            .collect();
        if !grips.is_empty() {
            self.begin(self.program.scope(field));
            let strongest = self.highest(grips).expect("there is a grip");
            self.store(Key::Grip(field, worse), strongest);
            self.submit();
        }
    }

    /// How the deviations that a change in this direction worsens hold it back, in the job that merges the field.
    pub(super) fn restraint(&mut self, field: FieldId, worse: Direction) -> Option<Restraining> {
        let deeds = self.restraints(field, worse).map(|restraint| restraint.deed);
        let recordings = deeds.flat_map(|deed| deed.restraining(self.program.rule(deed.rule).shape));
        let gravest = recordings.map(|deed| self.recording(deed).level).max()?;
        let (grip, sensitivity) = (self.own(Key::Grip(field, worse)), self.setting(Setting::Sensitivity));
        let grip = self.clamp(grip, 0.0, if sensitivity > 0.0 { f32::MAX } else { 0.0 });
        self.probe(field, Probe::Grip(worse), grip);
        let half = self.mul(grip, 0.5);
        let rank = self.floor(half);
        let half_intensity = self.sub(half, rank);
        let loss = self.mul(half_intensity, 2.0 * sensitivity);
        let factor = self.sub(1.0, loss);
        if gravest < Level::High {
            return Some(Restraining { contribution: None, net: factor });
        }
        let [high, highest] =
            [Level::High, Level::Highest].map(|level| self.at_least(grip, grip_base(level, Level::Low)));
        let weakened = self.select(high, factor, 1.0);
        let contribution = Some(self.select(highest, 0.0, weakened));
        Some(Restraining { contribution, net: self.select(high, 1.0, factor) })
    }
}
