//! What the passes over all rules need to know of each shape.
//!
//! A varied program has too many shapes for the cache. But most of them have the same facts, which are kept once.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use smallvec::SmallVec;
use worldscript_bytecode::spec::{Spec, StateKept};
use worldscript_bytecode::{
    Action, Direction, Modification, Op, Place, Program, RefKind, RuleId, Scope, Shape, ShapeId, Timing, Verb,
};
use worldscript_stdlib::Level;

use super::{Literal, Modifier, Parameters};

#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Facts {
    /// One for each modification, in order.
    pub effects: Box<[Effect]>,
    pub scope: Scope,
    pub predicts: bool,
    pub delays: bool,
    pub flows: bool,
    /// Whether something outside the machine acts when the rule or its `否则` fires.
    pub is_announced: bool,
    /// Whether it only reads present values and modifies fields, all of the running instance.
    pub is_ordinary: bool,
    /// Whether it takes its threshold, and any `R`, from the settings.
    pub follows_threshold: bool,
    pub follows_reference: bool,
}

/// A modification, as the merge of its field sees it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Effect {
    /// Its position among the rule's actions, and among its modifications.
    pub action: u32,
    pub nth: u32,
    pub target: Place,
    pub otherwise: bool,
    /// Whether its side of the rule records a deviation of the highest priority.
    pub is_urgent: bool,
    pub is_delayed: bool,
    /// Its amount, if that is just a number to add or take away.
    pub literal: Option<(Literal, Direction)>,
}

impl Effect {
    /// Whether it contributes its rule's strength, to all instances, and with no priority.
    pub fn is_plain(&self) -> bool {
        !self.otherwise && !self.is_urgent && !self.is_delayed && self.target.instance.is_none()
    }
}

pub(crate) struct Shapes {
    /// Those that any rule's shape has.
    facts: Vec<Facts>,
    /// By shape, the position of its facts and how many rules have it.
    by_shape: Vec<[u32; 2]>,
}

/// What any instruction of a shape does, in a bit for each of these.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Habits(u8);

impl Habits {
    /// It reads more than a present value of the running instance.
    const UNUSUAL: u8 = 1;
    const COMPARES: u8 = 2;
    /// It makes a comparison that has no ordinal, and so no `R` of its own.
    const COMPARES_ASIDE: u8 = 4;

    fn of(op: &Op) -> u8 {
        let Spec { reference, state, .. } = op.spec();
        let is_plain = reference
            .is_none_or(|it| it.instance.is_none() && !matches!(it.kind, RefKind::Event | RefKind::Text))
            && !matches!(state, StateKept::History | StateKept::Age)
            && !matches!(op, Op::Neighbours(..) | Op::NeighbourCount);
        let compares =
            op.softness().map_or(0, |it| if it.ordinal.is_some() { Self::COMPARES } else { Self::COMPARES_ASIDE });
        compares | if is_plain { 0 } else { Self::UNUSUAL }
    }

    fn has(self, habit: u8) -> bool {
        self.0 & habit != 0
    }
}

pub(crate) fn announces(actions: &[Action]) -> bool {
    actions.iter().any(|action| matches!(action, Action::Emerge { .. } | Action::Mark(_) | Action::Recall(_)))
}

fn effects_of(shape: Shape, parameters: Parameters) -> impl Iterator<Item = Effect> {
    let is_urgent = |action: &Action| matches!(action, Action::Record(record) if record.priority == Level::Highest);
    let urgent_sides = [&shape.actions, &shape.otherwise].map(|side| side.iter().any(is_urgent));
    let positions = shape.header.all_actions().zip(0..).filter(|((action, _), _)| matches!(action, Action::Modify(_)));
    positions.zip(shape.header.modifications()).zip(0..).map(move |(((_, action), (modification, otherwise)), nth)| {
        let Modification { target, verb, amount, timing } = *modification;
        let literal = match (verb, timing) {
            (Verb::Add(direction), Timing::Now | Timing::Delayed { .. }) => {
                parameters.literal(shape.op(amount)).map(|literal| (literal, direction))
            }
            _ => None,
        };
        let (is_urgent, is_delayed) = (urgent_sides[usize::from(otherwise)], matches!(timing, Timing::Delayed { .. }));
        Effect { action, nth, target, otherwise, is_urgent, is_delayed, literal }
    })
}

impl Facts {
    fn new(shape: Shape, habits: Habits, parameters: Parameters) -> Self {
        let (attributes, mut actions) = (&shape.attributes, shape.all_actions().map(|(action, _)| action));
        Self {
            effects: effects_of(shape, parameters).collect(),
            scope: shape.scope,
            predicts: attributes.forecast.is_some(),
            delays: shape.delays(),
            flows: shape.flow().is_some(),
            is_announced: announces(&shape.actions) || announces(&shape.otherwise),
            is_ordinary: !habits.has(Habits::UNUSUAL)
                && actions.all(|action| matches!(action, Action::Modify(it) if it.target.instance.is_none())),
            follows_threshold: attributes.threshold.is_none(),
            follows_reference: habits.has(Habits::COMPARES_ASIDE)
                || habits.has(Habits::COMPARES) && attributes.references.is_none(),
        }
    }
}

/// By shape, how many rules have it.
pub(super) fn count_rules(program: &Program) -> Vec<u32> {
    let mut counts = vec![0; program.shapes.len()];
    program.rules.shapes.iter().for_each(|shape| counts[shape.index()] += 1);
    counts
}

impl Shapes {
    pub fn new(program: &Program, rule_counts: &[u32], parameters: Parameters) -> Self {
        let by_instruction = Vec::from_iter(program.shapes.instructions().iter().map(|it| Habits::of(&it.op)));
        let (mut facts, mut known) = (IndexSet::<_, RandomState>::default(), HashMap::default());
        let mut position = |id| {
            let shape = program.shapes.get(id);
            let habits = Habits(shape.positions().iter().fold(0, |all, &at| all | by_instruction[at as usize]));
            let mut amounts = SmallVec::<[_; 4]>::new();
            shape.modifications().for_each(|(it, _)| amounts.push(parameters.literal(shape.op(it.amount))));
            *known
                .entry((program.shapes.header_position(id), habits, amounts))
                .or_insert_with(|| facts.insert_full(Facts::new(shape, habits, parameters)).0 as u32)
        };
        let entry = |(id, &rules)| [if rules > 0 { position(ShapeId(id)) } else { u32::MAX }, rules];
        let by_shape = (0..).zip(rule_counts).map(entry).collect();
        Self { facts: facts.into_iter().collect(), by_shape }
    }

    #[inline]
    pub fn of(&self, program: &Program, rule: RuleId) -> &Facts {
        &self.facts[self.by_shape[program.rules.shapes[rule.index()].index()][0] as usize]
    }

    #[inline]
    pub fn rule_count(&self, shape: ShapeId) -> u32 {
        self.by_shape[shape.index()][1]
    }

    #[inline]
    pub fn prefetch(&self, shape: ShapeId) {
        worldscript_lanes::prefetch(&raw const self.by_shape[shape.index()]);
    }

    /// The rules whose shapes pass a test, in order.
    pub fn rules<'a>(
        &'a self,
        program: &'a Program,
        test: impl Fn(&Facts) -> bool + 'a,
    ) -> impl Iterator<Item = RuleId> + 'a {
        let passing = self.facts.iter().filter(|facts| test(facts)).count();
        let (end, all_pass) = (if passing > 0 { program.rule_count() } else { 0 }, passing == self.facts.len());
        (0..end).map(RuleId).filter(move |&rule| all_pass || test(self.of(program, rule)))
    }

    #[inline]
    pub fn effect(&self, program: &Program, Modifier { rule, nth }: Modifier) -> &Effect {
        &self.of(program, rule).effects[nth as usize]
    }
}
