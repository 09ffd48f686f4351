//! The variables of a world, named by what they mean and never by where they are.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use worldscript_bytecode::{
    DeviationId, Direction, EventId, FieldId, FormulaId, Objective, ParameterId, Program, Reg, RuleId, Scope, StateId,
    TextId, TrackId,
};
use worldscript_lanes::{Planner, Population, Var};
use worldscript_stdlib::{Automatic, Axis, Gauge, Level, Projection};

use crate::analysis::Analysis;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Key {
    Field(FieldId, OfField),
    Rule(RuleId, OfRule),
    Formula(FormulaId, OfCode),
    Event(EventId, OfEvent),
    Track(TrackId, OfTrack),
    Deviation(DeviationId, OfDeviation),
    /// The strongest rank against a change of the field in this direction.
    Rank(FieldId, Direction),
    /// Whether a condition of an Evolve block holds for any instance.
    Holds(FormulaId),
    Objective(Objective, OfObjective),
    /// The highest intensity among declared deviations of a type.
    Query(TextId, Level),
    /// Over all declared deviations, and what one of them adds to that.
    Total(Total),
    Summand(DeviationId, Total),

    // The simulation writes the rest.
    /// Only where parameters are [variables](crate::analysis::Parameters).
    Parameter(ParameterId),
    /// The share of `R` that a parameter leaves, as the limit of a degree.
    Taper(ParameterId),
    Gauge(Gauge),
    Automatic(Automatic),
    Score(TextId),
    /// How many instances an open population has.
    Count(StateId),
    /// Whether each instance has one, where it may not.
    HasParent(StateId),
    /// One of the two numbers that tell an instance's draws from those of the others.
    Identity(StateId, u8),
    Coordinate(StateId, Axis),
    /// That of each instance of an unrolled population, which its lane does not tell.
    Row(StateId),
}

/// Sums over the instances that have a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum OfObjective {
    Loss,
    /// Of the rules that record a deviation.
    Excess,
    Count,
}

// Snapshots store the enums below that can be serialised by position, so a new variant goes at the end.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum OfField {
    Value,
    Goal,
    /// Whether a sensor, or a derived or aggregated field, has a value.
    Ready,
    /// What the formula of its initial value gives.
    Initial,
    /// Whether its history is still to be filled with its present value.
    Fresh,
    /// The ring behind `Past`.
    History(u32),
    /// Its value this many Ticks before the next.
    Past(u32),
    /// The value of one instance that is named, as a variable of the world.
    Picked(u32),
    /// The seconds since it had a reading.
    Age,
    /// The share of what flows would move it in this direction for which its range has room.
    Room(Direction),
    /// Kept only for a traced field.
    Probe(Probe),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum OfRule {
    /// The strength with which it fired, else 0.
    Strength,
    /// The same for `否则`.
    Otherwise,
    /// Whether its sensors all have values. Each start works that out again.
    Live,
    /// The Ticks in a row on which it has held.
    Run,
    /// The Ticks of rest that are left.
    Rest,
    /// The strength with which it goes on holding `直到` something, else 0.
    Held,
    /// The amount of a modification or flow, or the target of a delayed `设置为`.
    Amount(u32),
    /// As much of a flow's amount as its ends allow.
    Moved,
    /// A delayed action's ring, and what comes out of it on this Tick.
    Queue(u32, Queued),
    Due(u32, Queued),
    /// For how many Ticks that action's rings are known to be empty. Snapshots leave it out, since 0 is always true.
    Empty(u32),
    /// How strongly the deviation that this action records holds its sources back.
    Rank(u32),
    /// A value of an event's payload, or of a newborn's field.
    Payload(Reg),
    /// Above 0 from the firing of a birth, death or move until that is committed. A move's is 1 less its draw.
    Pending(u32),
    /// Where it fired, or with `true` its `否则` did, how far its comparisons were past their limits.
    Excess(bool),
    Code(OfCode),
    /// Kept only for a traced rule.
    Probe(Probe),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Queued {
    Strength,
    Amount,
    /// What `强度` and `取消` have left of a `设置为`.
    Gain,
    /// Whether any of it fired strongly enough to break through a constraint.
    Forceful,
    /// How many firings of a delayed event there are, and the sum of one value of their payloads.
    Firings,
    Datum(u32),
}

/// What one instruction of a rule or formula keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum OfCode {
    /// The ring of a function with a window, or of an error rate's cases.
    Window(Reg),
    Mistakes(Reg),
    /// An error rate's `actual` or the operand of `增量` on the last Tick, and whether there was one.
    Actual(Reg),
    Sampled(Reg),
    /// Kept only when traced: its value, and its degree.
    Value(Reg),
    Degree(Reg),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum OfEvent {
    Strength,
    /// On the Tick before.
    Before,
    /// The highest strength among the members of each instance of this ancestor.
    Within(Scope),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum OfTrack {
    Window,
    Full,
    /// The fitted line at the newest point.
    Level,
    /// The rate's last sign other than 0.
    Heading,
    Projection(Projection),
    /// Whether a Tick has made the projections.
    Projected,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum OfDeviation {
    Intensity,
    /// 0 with no record, else 1 more than the position of its status.
    Status,
    /// Which of its recorders was strongest, and that one's level.
    Recorder,
    Level,
    /// The Ticks in a row that count towards an alarm.
    Streak,
    /// The Tick on which its record opened is the sum of two of these, since one 32-bit float would round it.
    Opened(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Total {
    /// Level times intensity, averaged over instances.
    Load,
    Intensity,
    HighestLevel,
}

/// A step on the way to a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Probe {
    /// Of a rule: its strength before the threshold; whether it waits for nothing; whether it holds.
    Condition,
    Live,
    Holds,
    /// Of a field's merge: the strength of its urgent contributions, and of all that counted.
    Urgency,
    Strength,
    /// The strongest rank against a change in this direction, and the factors by which that scales each contribution and
    /// the net change.
    Rank(Direction),
    ContributionFactor(Direction),
    NetFactor(Direction),
    /// The net change, and whether the field's range had room for all of it.
    Net,
    IsWhole,
    /// What one of the links into a field aggregates or pulls, what all pulls added to its goal, and whether a contribution
    /// overruled them.
    Link(u32),
    Pull,
    BreaksThrough,
    /// The number or weight of the members behind one of the links that aggregate.
    LinkWeight(u32),
    /// Where a field's step on the next Tick ends, unless a reading comes.
    NextValue,
}

impl Key {
    pub const fn value(field: FieldId) -> Self {
        Self::Field(field, OfField::Value)
    }

    pub const fn goal(field: FieldId) -> Self {
        Self::Field(field, OfField::Goal)
    }

    pub const fn strength(rule: RuleId, otherwise: bool) -> Self {
        Self::Rule(rule, if otherwise { OfRule::Otherwise } else { OfRule::Strength })
    }

    /// The number of the field, rule or other thing that the key is a part of, if there are many such.
    #[inline(always)]
    fn subject(&mut self) -> Option<&mut u32> {
        match self {
            Self::Field(FieldId(id), _)
            | Self::Rank(FieldId(id), _)
            | Self::Rule(RuleId(id), _)
            | Self::Formula(FormulaId(id), _)
            | Self::Event(EventId(id), _)
            | Self::Track(TrackId(id), _)
            | Self::Deviation(DeviationId(id), _)
            | Self::Summand(DeviationId(id), _)
            | Self::Parameter(ParameterId(id))
            | Self::Taper(ParameterId(id)) => Some(id),
            _ => None,
        }
    }

    /// The same part of another subject.
    #[inline(always)]
    pub fn about(mut self, id: u32) -> Self {
        self.subject().into_iter().for_each(|subject| *subject = id);
        self
    }

    /// Values, goals and strengths are most of a large program's variables, so their numbers follow from their keys.
    #[inline(always)]
    pub fn fixed_id(self, fields: u32) -> Option<u32> {
        match self {
            Self::Field(field, OfField::Value) => Some(field.0),
            Self::Field(field, OfField::Goal) => Some(fields + field.0),
            Self::Rule(rule, OfRule::Strength) => Some(2 * fields + rule.0),
            _ => None,
        }
    }

    /// The first key of its page in [`Vars`], and its line there.
    #[inline]
    fn page(mut self) -> (Self, usize) {
        let line = self.subject().map_or(0, |id| *id as usize % PAGE);
        self.subject().into_iter().for_each(|id| *id -= line as u32);
        (self, line)
    }

    /// Whether it is only a message from one job to another of the same Tick.
    pub const fn is_passing(self) -> bool {
        use OfRule::*;
        matches!(
            self,
            Self::Rule(_, Strength | Otherwise | Amount(_) | Moved | Due(..) | Rank(_))
                | Self::Field(_, OfField::Room(_))
                | Self::Rank(..)
                | Self::Summand(..)
        )
    }
}

pub(crate) fn population(scope: Scope) -> Population {
    scope.map(|state| state.0)
}

/// Neighbours mostly have the same parts, so one entry of the map serves this many subjects.
const PAGE: usize = 16;
const ABSENT: u32 = u32::MAX;

/// Finds each key's variable.
pub(crate) struct Vars {
    fields: u32,
    rest: HashMap<Key, [u32; PAGE]>,
}

impl Vars {
    /// Starts with those that have a [fixed id](Key::fixed_id).
    pub fn new(program: &Program, analysis: &Analysis, planner: &mut Planner) -> Self {
        let fields = program.fields.len() as u32;
        for field in (0..fields).chain(0..fields) {
            planner.var(population(analysis.traits.of(FieldId(field)).scope), true);
        }
        for rule in (0..program.rule_count()).map(RuleId) {
            let scope = analysis.shapes.of(program, rule).scope;
            planner.var(population(scope), analysis.is_shown(program, rule));
        }
        Self { fields, rest: HashMap::default() }
    }

    #[inline(always)]
    pub fn id(&self, key: Key) -> Option<u32> {
        key.fixed_id(self.fields).or_else(|| self.listed(key))
    }

    fn listed(&self, key: Key) -> Option<u32> {
        let (page, line) = key.page();
        Some(self.rest.get(&page)?[line]).filter(|&id| id != ABSENT)
    }

    pub fn insert(&mut self, key: Key, var: Var) {
        let (page, line) = key.page();
        self.rest.entry(page).or_insert([ABSENT; PAGE])[line] = var.id;
    }

    /// Those that are of the world as a whole, in no order.
    pub fn without_subjects(&self) -> impl Iterator<Item = (Key, u32)> + '_ {
        self.rest.iter().filter_map(|(&(mut key), ids)| key.subject().is_none().then_some((key, ids[0])))
    }
}
