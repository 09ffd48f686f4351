//! The units of a Tick: their order, and what describes each.

use worldscript_bytecode::{
    DeviationId, Direction, EventId, FieldId, FormulaId, Objective, Program, Role, RuleId, Scope, ShapeId, TextId,
    TrackId,
};
use worldscript_stdlib::Level;

use super::code::{Code, Owner};
use super::template::Arguments;
use super::{Builder, Context, aggregate, delay, deviation, event, field, flow, merge, objective, rule, track};
use crate::Subject;
use crate::analysis::ActionId;
use crate::profile::{Phase, Purpose};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Unit {
    /// The formula of a field's initial value.
    Initial(FieldId, FormulaId),
    /// What a field does in the first phase: it steps, is derived, or takes its first aggregate.
    Update(FieldId),
    /// An event as the instances of an ancestor read it.
    EventWithin(EventId, Scope),
    Rule(RuleId),
    /// What gives a field its goal later on: aggregation, or the merge.
    Settle(FieldId),
    Track(TrackId),
    /// A condition of an Evolve block.
    Guard(FormulaId),
    Objective(Objective),
    /// The queues of a rule that has delayed actions.
    Delays(RuleId),
    Deviation(DeviationId),
    /// What stability and the gauges need of all deviations together.
    Totals,
    /// The rank of the deviations that one side of a rule records, by the first of its actions that does.
    Rank(ActionId),
    Query(TextId, Level),
    /// The highest rank against a change of the field in one direction.
    Restraint(FieldId, Direction),
    /// The three steps of flows.
    Room(FieldId),
    Transfer(RuleId),
    Balance(FieldId),
    Event(EventId),
    /// What `前值` needs of a field.
    History(FieldId),
    Age(FieldId),
}

/// Units with one pattern have the same template. Each has the number of its fields' traits.
///
/// Whole words are quicker to hash and compare than an enum.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Pattern(u64, u64, u64);

impl Pattern {
    pub fn rule(shape: ShapeId, traits: u64, patches: u64) -> Self {
        Self(shape.0.into(), traits, patches)
    }

    fn step(traits: u64) -> Self {
        Self(1 << u32::BITS, traits, 0)
    }

    /// Of so many plain contributions, and so many pairs of padding.
    pub fn merge(count: u32, padding: u32, traits: u64) -> Self {
        Self(2 << u32::BITS | u64::from(count), traits, padding.into())
    }
}

impl Unit {
    /// A Tick, in runs between which like jobs of the world are kept apart, so that they meet in one stage.
    pub(super) fn phases<'a>(cx: Context<'a>) -> [Box<dyn Iterator<Item = Self> + 'a>; 4] {
        let Context { program, analysis, .. } = cx;
        let fields = || (0..program.fields.len() as u32).map(FieldId);
        let plain = move || fields().filter(|&id| program.field(id).role == Role::Plain);
        let fed = fields().filter(|&id| !program.field(id).role.is_computed());
        let computed = || program.computed.iter().copied();
        let rules = |predicts| analysis.shapes.rules(program, move |facts| facts.predicts == predicts).map(Self::Rule);
        let views = analysis.event_views.iter().map(|&(event, scope)| Self::EventWithin(event, scope));
        let deviations = || (0..program.deviations.len() as u32).map(DeviationId);
        let restrained = fields().filter(|&field| analysis.gravest(field).is_some());
        let mut remembered: Vec<_> = analysis.pasts.iter().map(|&(field, _)| Self::History(field)).collect();
        remembered.dedup();
        [
            Box::new(views.chain(Self::initials(program)).chain(fed.chain(computed()).map(Self::Update))),
            Box::new(rules(false)),
            Box::new(
                (computed().filter(|&field| program.field(field).role == Role::Aggregated).map(Self::Settle))
                    .chain((0..program.tracks.len() as u32).map(TrackId).map(Self::Track))
                    .chain(rules(true))
                    .chain(program.guards().into_iter().map(Self::Guard))
                    .chain(analysis.shapes.rules(program, |facts| facts.delays).map(Self::Delays))
                    .chain(deviations().map(Self::Deviation))
                    .chain(analysis.objectives.iter().copied().map(Self::Objective))
                    .chain(deviations().next().map(|_| Self::Totals))
                    .chain(deviations().flat_map(|id| analysis.leading_recorders(program, id)).map(Self::Rank))
                    .chain(analysis.queries.iter().map(|&(kind, level)| Self::Query(kind, level)))
                    .chain(
                        restrained.flat_map(|it| [Direction::Up, Direction::Down].map(|way| Self::Restraint(it, way))),
                    ),
            ),
            Box::new(
                (plain().map(Self::Settle))
                    .chain(analysis.stocks.keys().copied().map(Self::Room))
                    .chain(analysis.shapes.rules(program, |facts| facts.flows).map(Self::Transfer))
                    .chain(analysis.stocks.keys().copied().map(Self::Balance))
                    .chain((0..program.events.len() as u32).map(EventId).map(Self::Event))
                    .chain(remembered)
                    .chain(analysis.aged.iter().copied().map(Self::Age)),
            ),
        ]
    }

    pub(super) fn initials(program: &Program) -> impl Iterator<Item = Self> + '_ {
        program.initial_formulas().map(|(field, formula)| Self::Initial(field, formula))
    }

    pub(super) fn describe(self, b: &mut Builder) {
        let program = b.cx.program;
        match self {
            Self::Initial(id, formula) => field::initial(b, id, formula),
            Self::Update(id) => match program.field(id).role {
                Role::Plain | Role::Outside | Role::Sensor | Role::Flow => field::step(b, id),
                Role::Derived(formula) => field::derive(b, id, formula),
                Role::Aggregated => aggregate::first_value(b, id),
            },
            Self::Settle(id) => match program.field(id).role {
                Role::Plain => merge::merge(b, id),
                Role::Aggregated => aggregate::aggregate(b, id),
                Role::Derived(_) | Role::Outside | Role::Sensor | Role::Flow => {}
            },
            Self::EventWithin(id, scope) => event::within(b, id, scope),
            Self::Rule(id) => rule::rule(b, id),
            Self::Track(id) => track::track(b, id),
            Self::Guard(formula) => rule::guard(b, formula),
            Self::Objective(measured) => objective::objective(b, measured),
            Self::Delays(id) => delay::delays(b, id),
            Self::Deviation(id) => deviation::record(b, id),
            Self::Totals => deviation::totals(b),
            Self::Rank(first) => deviation::rank(b, first),
            Self::Query(kind, level) => deviation::query(b, kind, level),
            Self::Restraint(id, worse) => deviation::highest_rank(b, id, worse),
            Self::Room(id) => flow::room(b, id),
            Self::Transfer(id) => flow::transfer(b, id),
            Self::Balance(id) => flow::balance(b, id),
            Self::Event(id) => event::event(b, id),
            Self::History(id) => field::history(b, id),
            Self::Age(id) => field::grow_older(b, id),
        }
    }

    /// Lists what its template needs, and gives its pattern if other units may share that template.
    #[inline(always)]
    pub(super) fn arguments(self, cx: Context, arguments: &mut Arguments) -> Option<Pattern> {
        arguments.ids.clear();
        arguments.numbers.clear();
        arguments.ids.push(match self {
            Self::Update(FieldId(id))
            | Self::Settle(FieldId(id))
            | Self::Rule(RuleId(id))
            | Self::Delays(RuleId(id)) => id,
            Self::Deviation(id) => id.0,
            Self::Track(id) => cx.program.tracks[id.index()].field.0,
            _ => 0,
        });
        match self {
            Self::Rule(id) => rule::arguments(cx, id, arguments),
            Self::Settle(id) => merge::arguments(cx, id, arguments),
            Self::Update(id) if !cx.program.field(id).role.is_computed() => {
                field::usual_traits(cx, id).map(Pattern::step)
            }
            _ => {
                self.code(cx)?.arguments(arguments);
                None
            }
        }
    }

    /// The rule or formula that gives it its numbers, if any.
    pub(super) fn code(self, cx: Context<'_>) -> Option<Code<'_>> {
        let owner = match self {
            Self::Rule(id) | Self::Delays(id) => Owner::Rule(id),
            Self::Update(id) => match cx.program.field(id).role {
                Role::Derived(formula) => Owner::Formula(formula, Some(id)),
                Role::Plain | Role::Outside | Role::Sensor | Role::Flow | Role::Aggregated => return None,
            },
            Self::Guard(formula) | Self::Objective(Objective::Expression(formula)) | Self::Initial(_, formula) => {
                Owner::Formula(formula, None)
            }
            _ => return None,
        };
        Some(Code::new(cx, owner))
    }

    /// The rule or field whose id is its first argument.
    #[inline]
    pub(super) fn subject(self) -> Option<Subject> {
        match self {
            Self::Update(field) | Self::Settle(field) => Some(Subject::Field(field)),
            Self::Rule(rule) => Some(Subject::Rule(rule)),
            _ => None,
        }
    }

    pub(super) fn purpose(self, program: &Program) -> Purpose {
        let (phase, rule) = match self {
            Self::Initial(..) | Self::Update(_) => (Phase::Fields, None),
            Self::Rule(rule) => (Phase::Rules, Some(rule)),
            Self::Guard(_) => (Phase::Rules, None),
            Self::Settle(field) if program.field(field).role == Role::Aggregated => (Phase::Aggregation, None),
            Self::Settle(_) | Self::Room(_) | Self::Balance(_) => (Phase::Merge, None),
            Self::Transfer(rule) => (Phase::Merge, Some(rule)),
            Self::Track(_) => (Phase::Trends, None),
            Self::Delays(rule) => (Phase::Delays, Some(rule)),
            Self::Deviation(_)
            | Self::Objective(_)
            | Self::Totals
            | Self::Rank(_)
            | Self::Query(..)
            | Self::Restraint(..) => (Phase::Deviations, None),
            Self::EventWithin(..) | Self::Event(_) | Self::History(_) | Self::Age(_) => (Phase::Events, None),
        };
        Purpose { phase, rule }
    }

    /// How many have an index.
    pub fn count(program: &Program) -> usize {
        2 * program.fields.len() + program.rule_count() as usize
    }

    /// Its place among those of which every field or rule has one, roughly in the order in which they are lowered.
    #[inline]
    pub(super) fn index(self, program: &Program) -> Option<usize> {
        match self {
            Self::Update(field) => Some(field.index()),
            Self::Rule(rule) => Some(program.fields.len() + rule.index()),
            Self::Settle(field) => Some(program.fields.len() + program.rule_count() as usize + field.index()),
            _ => None,
        }
    }

    /// Whether a patch can change its numbers.
    pub(super) fn has_slots(self) -> bool {
        matches!(
            self,
            Self::Initial(..)
                | Self::Update(_)
                | Self::Rule(_)
                | Self::Settle(_)
                | Self::Guard(_)
                | Self::Objective(_)
                | Self::Delays(_)
        )
    }
}
