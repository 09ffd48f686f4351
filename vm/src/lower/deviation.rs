//! The life of declared deviations, and their hold on the fields that cause them.

use std::collections::BTreeMap;

use worldscript_bytecode::{DeviationId, Direction, FieldId, Recording, Scope, TextId};
use worldscript_lanes::{Fold, MOST_PAIRS, Opcode, Val, Var};
use worldscript_stdlib::{Level, Setting, fold};

use super::shares::Amount;
use super::{Lowering, Target};
use crate::key::{Key, OfDeviation, OfRule, Probe, Total, population};
use crate::ledger::{CONVERGED, ELIMINATED};
use crate::survey::{Deed, Restraint};
use crate::{Subject, flag};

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

impl Lowering<'_> {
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
                self.keep(Key::Total(total), value);
            }
            self.submit();
        }
        self.restraints_and_queries();
        let (survey, fields) = (self.survey, (0..self.program.fields.len() as u32).map(FieldId));
        for field in fields.filter(|&field| survey.gravest(field).is_some()) {
            [Direction::Up, Direction::Down].into_iter().for_each(|worse| self.strongest_grip(field, worse));
        }
    }

    fn of_deviation(&mut self, deviation: DeviationId, part: OfDeviation) -> Var {
        self.var(Key::Deviation(deviation, part), self.program.deviations[deviation.index()].scope)
    }

    /// Returns its part of each [`Total`].
    fn deviation(&mut self, id: DeviationId) -> [Var; 3] {
        use OfDeviation::{Intensity, Opened, Recorder, Status, Streak};
        let scope = self.program.deviations[id.index()].scope;
        let [intensity, status, recorder, level, streak] =
            [Intensity, Status, Recorder, OfDeviation::Level, Streak].map(|part| self.of_deviation(id, part));
        (0..2).for_each(|half| _ = self.of_deviation(id, Opened(half)));
        self.begin(scope);
        // It comes first, so it stays where no recorder fires.
        let standing = [Amount::Fixed(0.0), Amount::Computed(recorder), Amount::Computed(level)];
        let claims = [vec![standing], self.claims(id, scope)].concat();
        let [strength, next_recorder, next_level] = self.contest(&claims);
        self.job.write(recorder, next_recorder);
        self.job.write(level, next_level);

        let flags = [flag::ACTIVE, flag::OPENED, flag::STATUS_CHANGED].map(|flag| self.job.flag(flag, id.0));
        let inputs = [strength, self.val(intensity), self.val(status), self.val(CONVERGED), self.val(ELIMINATED)];
        let [next_intensity, next_status] = self.job.emit(Opcode::Fade, &[&flags[..], &inputs].concat());
        self.job.write(intensity, next_intensity);
        self.job.write(status, next_status);

        let flags = [flag::ALARMED, flag::ALARM_BEGAN, flag::ALARM_ENDED].map(|flag| self.job.flag(flag, id.0));
        let [least, length] = [Level::Medium.value(), ALARM_STREAK as f32].map(|limit| self.val(limit));
        let inputs = [self.val(streak), strength, next_level, least, length];
        let next_streak = self.job.op(Opcode::Streak, &[&flags[..], &inputs].concat());
        self.job.write(streak, next_streak);

        let [load, highest] = [(); 2].map(|()| self.temp(scope));
        let active_level = self.select(next_intensity, next_level, 0.0);
        self.job.write(highest, active_level);
        let Target::Plan { kinship, .. } = self.target else { unreachable!("deviations have no slots") };
        let burden = self.mul(next_intensity, next_level);
        let share =
            if scope.is_some() { self.mul(burden, 1.0 / kinship.count(population(scope)) as f32) } else { burden };
        self.job.write(load, share);
        self.submit();
        [load, intensity, highest]
    }

    /// Those of a deviation's recorders, or if they are many of the winners of heats among them.
    fn claims(&mut self, id: DeviationId, scope: Scope) -> Vec<Claim> {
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
        claims
    }

    /// The first of the strongest claims.
    fn contest(&mut self, claims: &[Claim]) -> [Val; 3] {
        let operands: Vec<_> = claims.as_flattened().iter().map(|&part| self.val(part)).collect();
        self.job.emit(Opcode::Best, &operands)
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
                let own_intensity = |this: &mut Self, base: f32| {
                    let [recorder, intensity] =
                        [OfDeviation::Recorder, OfDeviation::Intensity].map(|part| this.of_deviation(id, part));
                    this.held_by(recorder, position as f32, intensity, base)
                };
                if let Some(answer) = answers.get_mut(&name(program.rule(deed.rule).id(recording.kind))) {
                    answer.push((recording.level, self.aside(declared.scope, |this| own_intensity(this, 0.0))));
                }
                if recording.level > Level::Low {
                    let mut together = deed.restraining(program.rule(deed.rule).shape);
                    let (first, is_alone) = (together.next().unwrap_or(deed), together.next().is_none());
                    let joint = self.var(Key::Rule(first.rule, OfRule::Grip(first.action)), declared.scope);
                    let grip = if is_alone { joint } else { self.temp(declared.scope) };
                    self.aside_into([grip], |this| {
                        // Lined up with their deviations, these read them with no gather.
                        this.job.family = if position < MOST_PAIRS { position as u32 + 1 } else { 0 };
                        [own_intensity(this, grip_base(recording.level, recording.priority))]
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
                self.keep(Key::Query(kind, least), highest);
                self.submit();
            }
        }
    }

    /// A job of its own, or merges would differ in their numbers of grips and make many small batches.
    fn strongest_grip(&mut self, field: FieldId, worse: Direction) {
        let restraints = self.survey.restraints.get(field.index()).iter();
        let grips: Vec<_> = (restraints.filter(|restraint| restraint.worse == worse))
            .map(|&Restraint { deed: Deed { rule, action }, instance, .. }| {
                (self.var(Key::Rule(rule, OfRule::Grip(action)), self.program.rule(rule).shape.scope), instance)
            })
            .collect();
        self.begin(self.program.scope(field));
        let strongest = self.highest(grips).unwrap_or_else(|| self.val(0.0));
        self.keep(Key::Grip(field, worse), strongest);
        self.submit();
    }

    /// How the deviations that a change in this direction worsens hold it back, in the job that merges the field.
    pub(super) fn restraint(&mut self, field: FieldId, worse: Direction, gravest: Level) -> Restraining {
        let (grip, sensitivity) = (self.own(Key::Grip(field, worse)), self.setting(Setting::Sensitivity));
        let factor = self.leeway(grip, sensitivity);
        if gravest < Level::High && !self.is_traced(Subject::Field(field)) {
            return Restraining { contribution: None, net: factor };
        }
        let grip = self.clamp(grip, 0.0, if sensitivity > 0.0 { f32::MAX } else { 0.0 });
        self.probe(field, Probe::Grip(worse), grip);
        let [high, highest] =
            [Level::High, Level::Highest].map(|level| self.at_least(grip, grip_base(level, Level::Low)));
        let weakened = self.select(high, factor, 1.0);
        let contribution = Some(self.select(highest, 0.0, weakened));
        Restraining { contribution, net: self.select(high, 1.0, factor) }
    }
}
