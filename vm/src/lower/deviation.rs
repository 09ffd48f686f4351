//! The life of declared deviations, and how they restrain the fields that cause them.
//!
//! Of several deviations on one field, that with the highest *rank* acts. A rank is one number that orders them by
//! level, then priority, then intensity.

use worldscript_bytecode::{DeviationId, Direction, FieldId, TextId};
use worldscript_lanes::{Family, Fold, MOST_PAIRS, Opcode, Val};
use worldscript_stdlib::{Level, Setting};

use super::contributions::Amount;
use super::event::strength_of;
use super::merge::probe;
use super::template::Var;
use super::{Builder, fold};
use crate::analysis::ActionId;
use crate::key::{Key, OfDeviation, OfRule, Probe, Total};
use crate::{Subject, flag};

/// Recorded on this many Ticks in a row, a deviation raises an alarm.
pub(crate) const ALARM_STREAK: u32 = 15;

/// A recorder's strength, its position among the recorders, and its level.
type Claim = [Amount; 3];

/// The factors by which convergence scales each worsening contribution, and a worsening net change.
#[derive(Clone, Copy)]
pub(super) struct Factors {
    /// `None` where no deviation is grave enough to touch them.
    pub contribution: Option<Val>,
    pub net: Val,
}

/// A rank is this plus the intensity.
pub(crate) fn rank_base(level: Level, priority: Level) -> f64 {
    f64::from(2 * (4 * (level as u8 - Level::Medium as u8) + priority as u8))
}

fn var(b: &mut Builder, deviation: DeviationId, part: OfDeviation) -> Var {
    b.var(Key::Deviation(deviation, part), b.cx.program.deviations[deviation.index()].scope)
}

pub(super) fn record(b: &mut Builder, id: DeviationId) {
    use OfDeviation::{Intensity, Opened, Recorder, Status, Streak};
    let scope = b.cx.program.deviations[id.index()].scope;
    let [intensity, status, recorder, level, streak] =
        [Intensity, Status, Recorder, OfDeviation::Level, Streak].map(|part| var(b, id, part));
    (0..2).for_each(|half| _ = var(b, id, Opened(half)));
    b.job(scope, |b| {
        // It comes first, so it stays where no recorder fires.
        let standing = [Amount::Fixed(0.0.into()), Amount::Computed(recorder), Amount::Computed(level)];
        let claims = [vec![standing], claims(b, id)].concat();
        let [strength, next_recorder, next_level] = strongest(b, &claims);
        b.write(recorder, next_recorder);
        b.write(level, next_level);

        let [active, opened, changed] = [flag::ACTIVE, flag::OPENED, flag::STATUS_CHANGED].map(|flag| b.flag(flag));
        let inputs = [active, opened, changed, strength, b.load(intensity), b.load(status)];
        let [next_intensity, next_status] = b.emit(Opcode::Fade, &inputs);
        b.write(intensity, next_intensity);
        b.write(status, next_status);

        let [full, began, ended] = [flag::ALARMED, flag::ALARM_BEGAN, flag::ALARM_ENDED].map(|flag| b.flag(flag));
        let [least, length] = [Level::Medium.value(), ALARM_STREAK.into()].map(|limit| b.load(limit));
        let inputs = [full, began, ended, b.load(streak), strength, next_level, least, length];
        let next_streak = b.op(Opcode::Streak, &inputs);
        b.write(streak, next_streak);

        let active_level = b.select(next_intensity, next_level, 0.0);
        b.keep(Key::Summand(id, Total::HighestLevel), active_level);
        let load = b.mul(next_intensity, next_level);
        let share = match (scope, b.cx.program.ceiling(scope)) {
            (Some(state), Some(_)) => {
                let count = b.load_global(Key::Count(state));
                b.div(load, count)
            }
            (Some(_), None) => b.mul(load, 1.0 / f64::from(b.cx.analysis.count(scope))),
            (None, _) => load,
        };
        b.keep(Key::Summand(id, Total::Load), share);
    });
}

/// Those of a deviation's recorders, or if they are many the strongest of each few.
fn claims(b: &mut Builder, id: DeviationId) -> Vec<Claim> {
    let (program, mut claims) = (b.cx.program, Vec::new());
    for (position, &action) in b.cx.analysis.recorders.get(id.index()).iter().enumerate() {
        let level = action.recording(program.shape_of(action.rule)).0.level;
        let [position, level] = [position as f64, level.value()].map(|number| Amount::Fixed(number.into()));
        claims.push([Amount::Computed(strength_of(b, action)), position, level]);
    }
    while claims.len() > MOST_PAIRS {
        let winner = |few: &[Claim]| b.aside_many(b.scope(), |b| strongest(b, few)).map(Amount::Computed);
        claims = claims.chunks(MOST_PAIRS).map(winner).collect();
    }
    claims
}

/// The first of the strongest claims.
fn strongest(b: &mut Builder, claims: &[Claim]) -> [Val; 3] {
    let operands: Vec<_> = claims.as_flattened().iter().map(|&part| b.load(part)).collect();
    b.emit(Opcode::Best, &operands)
}

pub(super) fn totals(b: &mut Builder) {
    b.job(None, |b| {
        for (total, fold) in [(Total::Load, Fold::Sum), (Total::Intensity, Fold::Sum), (Total::HighestLevel, Fold::Max)]
        {
            let parts = b.cx.program.deviations.iter().zip((0..).map(DeviationId)).map(|(declared, id)| match total {
                Total::Intensity => var(b, id, OfDeviation::Intensity),
                Total::Load | Total::HighestLevel => b.var(Key::Summand(id, total), declared.scope),
            });
            let parts = parts.collect();
            let value = fold::fold(b, fold, parts).expect("there is a deviation");
            b.keep(Key::Total(total), value);
        }
    });
}

/// The base plus the intensity of a record that this action holds, else 0.
fn held_by(b: &mut Builder, action: ActionId, base: f64) -> Val {
    let (id, position) = b.cx.analysis.recorder_position(b.cx.program, action);
    let [recorder, intensity] = [OfDeviation::Recorder, OfDeviation::Intensity].map(|part| var(b, id, part));
    b.rank(recorder, f64::from(position), intensity, base)
}

pub(super) fn rank(b: &mut Builder, first: ActionId) {
    let shape = b.cx.program.shape_of(first.rule);
    b.job(shape.scope, |b| {
        // Lined up with their deviations, these read them with no gather.
        let (_, position) = b.cx.analysis.recorder_position(b.cx.program, first);
        b.join_family(Family::new(if (position as usize) < MOST_PAIRS { position + 1 } else { 0 }));
        let highest = first.restraining(shape).fold(None, |highest, action| {
            let (recording, _) = action.recording(shape);
            let rank = held_by(b, action, rank_base(recording.level, recording.priority));
            Some(highest.map_or(rank, |highest| b.max(highest, rank)))
        });
        b.keep(Key::Rule(first.rule, OfRule::Rank(first.index)), highest.expect("the first is one"));
    });
}

/// The answer to `偏差流.查询`, as far as declared deviations give it.
pub(super) fn query(b: &mut Builder, kind: TextId, least: Level) {
    let (program, analysis) = (b.cx.program, b.cx.analysis);
    let is_grave = |action: &ActionId| action.recording(program.shape_of(action.rule)).0.level >= least;
    let intensity = |action: ActionId| b.aside(program.shape_of(action.rule).scope, |b| held_by(b, action, 0.0));
    let intensities: Vec<_> =
        analysis.recorders_of_kind(program, kind).iter().copied().filter(is_grave).map(intensity).collect();
    if !intensities.is_empty() {
        b.job(None, |b| {
            let highest = fold::fold(b, Fold::Max, intensities).expect("there is one");
            b.keep(Key::Query(kind, least), highest);
        });
    }
}

/// A job of its own, or merges would differ in their numbers of ranks and make many small batches.
pub(super) fn highest_rank(b: &mut Builder, field: FieldId, worse: Direction) {
    let (program, restraints) = (b.cx.program, b.cx.analysis.restraints.get(field.index()));
    let ranks = restraints.iter().filter(|restraint| restraint.worse == worse).map(|restraint| {
        let ActionId { rule, index } = restraint.action;
        (b.var(Key::Rule(rule, OfRule::Rank(index)), program.shape_of(rule).scope), restraint.instance)
    });
    let ranks = ranks.collect();
    b.job(program.scope(field), |b| {
        let highest = fold::for_places(b, Fold::Max, ranks).unwrap_or_else(|| b.load(0.0));
        b.keep(Key::Rank(field, worse), highest);
    });
}

/// How the deviations that a change in this direction worsens hold it back, in the job that merges the field.
pub(super) fn restraint(b: &mut Builder, field: FieldId, worse: Direction, gravest: Level) -> Factors {
    let (rank, sensitivity) = (b.local(Key::Rank(field, worse)), b.cx.setting(Setting::Sensitivity));
    let factor = b.damping(rank, sensitivity);
    if gravest < Level::High && !b.cx.is_traced(Subject::Field(field)) {
        return Factors { contribution: None, net: factor };
    }
    let rank = b.select(sensitivity, rank, 0.0);
    let [high, highest] = [Level::High, Level::Highest].map(|level| b.at_least(rank, rank_base(level, Level::Low)));
    let weakened = b.select(high, factor, 1.0);
    let (contribution, net) = (b.select(highest, 0.0, weakened), b.select(high, 1.0, factor));
    probe(b, field, Probe::Rank(worse), rank);
    probe(b, field, Probe::ContributionFactor(worse), contribution);
    probe(b, field, Probe::NetFactor(worse), net);
    Factors { contribution: Some(contribution), net }
}
