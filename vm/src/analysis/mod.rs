//! An image lists what each rule does. Lowering needs the reverse: for each field, event and deviation, who acts on it.

mod classes;
mod families;
mod modifiers;
mod parameters;
mod shapes;
mod traits;
mod unrolling;
mod waiting;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use worldscript_bytecode::spec::StateKept;
use worldscript_bytecode::{
    Action, DeviationId, Direction, EventId, FieldId, Flow, Modification, Objective, Op, Place, Program, Recording,
    RefKind, Row, RuleId, Scope, Shape, StateId, TextId,
};
use worldscript_lanes::{Hierarchy, Lists};
use worldscript_stdlib::{Level, Threads, fold};

pub(crate) use classes::{Classes, Node, is_rare};
pub(crate) use families::{Families, pool_families};
pub(crate) use modifiers::{Modifier, Modifiers};
pub(crate) use parameters::{Literal, Parameters, folds_limits};
pub(crate) use shapes::{Effect, Shapes, announces};
pub(crate) use traits::{Extent, FieldTraits, Intake, Traits};
pub(crate) use waiting::{Awaited, Waiting, counted_under, inputs_of, needed_ancestor, reads, reads_around};

use crate::key::population;
use crate::{Options, Subject};

/// One action of one rule, counted through its own actions and then those of `否则`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ActionId {
    pub rule: RuleId,
    pub index: u32,
}

impl ActionId {
    /// The action, and whether it belongs to `否则`.
    pub fn in_shape(self, shape: Shape<'_>) -> (&Action, bool) {
        let shape = shape.header;
        match shape.actions.get(self.index as usize) {
            Some(action) => (action, false),
            None => (&shape.otherwise[self.index as usize - shape.actions.len()], true),
        }
    }

    pub fn modification(self, shape: Shape<'_>) -> (&Modification, bool) {
        match self.in_shape(shape) {
            (Action::Modify(modification), otherwise) => (modification, otherwise),
            _ => unreachable!("only modifications are listed under fields"),
        }
    }

    pub fn recording(self, shape: Shape<'_>) -> (&Recording, bool) {
        match self.in_shape(shape) {
            (Action::Record(recording), otherwise) => (recording, otherwise),
            _ => unreachable!("only recordings are listed under deviations"),
        }
    }

    /// The recordings on this one's side of its rule that act on their sources, which are the same for all.
    pub fn restraining(self, shape: Shape<'_>) -> impl Iterator<Item = Self> {
        let own_side = self.in_shape(shape).1;
        shape.header.all_actions().zip(0..).filter_map(move |((action, side), index)| {
            let acts = side == own_side && matches!(action, Action::Record(recording) if recording.level > Level::Low);
            acts.then_some(Self { index, ..self })
        })
    }

    /// Whether it is the first of [those](Self::restraining).
    fn leads(self, shape: Shape) -> bool {
        self.restraining(shape).next() == Some(self)
    }
}

/// A rule or `否则` whose recordings hold back the changes that worsen one of its sources.
#[derive(Clone, Copy)]
pub(crate) struct Restraint {
    /// The first of [`ActionId::restraining`], whose rank is the greatest of them all.
    pub action: ActionId,
    /// The highest level among them.
    pub level: Level,
    pub worse: Direction,
    pub instance: Option<u32>,
}

/// One end of a flow.
#[derive(Clone, Copy)]
pub(crate) struct End {
    pub rule: RuleId,
    /// The way in which a positive amount moves the field.
    pub direction: Direction,
    pub instance: Option<u32>,
}

pub(crate) struct Analysis {
    /// By field, in the order in which they are summed.
    pub modifiers: Modifiers,
    pub restraints: Lists<Restraint>,
    /// For each field that flows move.
    pub stocks: BTreeMap<FieldId, Vec<End>>,
    /// By event.
    pub raisers: Lists<ActionId>,
    /// By deviation, in the order that settles ties.
    pub recorders: Lists<ActionId>,
    pub objectives: Vec<Objective>,
    /// The rules that record a deviation which a search is after.
    pub detectors: HashSet<RuleId>,
    /// By the rule whose delays they cancel.
    pub cancellers: HashMap<RuleId, Vec<ActionId>>,
    /// The births, deaths and moves, in the order in which they are committed.
    pub turnover: Vec<ActionId>,
    /// The populations whose neighbours are read, or moved to.
    pub connected: BTreeSet<StateId>,
    pub pasts: BTreeSet<(FieldId, u32)>,
    /// The fields whose age is read.
    pub aged: BTreeSet<FieldId>,
    pub queries: BTreeSet<(TextId, Level)>,
    /// Each instance of a field that is named by itself.
    pub picked: BTreeSet<(FieldId, u32)>,
    /// The populations whose instances run as lanes of the world.
    pub unrolled: BTreeSet<StateId>,
    /// Each event with the ancestors of its scope whose instances read it, as the highest among their members.
    pub event_views: BTreeSet<(EventId, Scope)>,
    /// What keeps the steps on the way to its result.
    pub traced: Vec<Subject>,
    /// The rules whose passing results an explanation reads.
    shown: HashSet<RuleId>,
    /// By the folded name of their type, if any query asks.
    recorders_by_kind: HashMap<String, Vec<ActionId>>,
    /// Each recorder's position among those of its deviation, unless that is 0.
    recorder_positions: HashMap<ActionId, u32>,
    /// The size of each population.
    pub headcount: Hierarchy,
    pub waiting: Waiting,
    pub parameters: Parameters,
    pub shapes: Shapes,
    pub classes: Classes,
    pub traits: FieldTraits,
    pub families: Families,
}

fn folded_name(program: &Program, rule: RuleId) -> String {
    fold(&program.rule_name(rule).to_string()).into_owned()
}

fn listed_for(pairs: &BTreeSet<(FieldId, u32)>, field: FieldId) -> impl Iterator<Item = u32> + '_ {
    pairs.range((field, 0)..=(field, u32::MAX)).map(|&(_, number)| number)
}

impl Analysis {
    pub fn new(
        program: &Program,
        headcount: Hierarchy,
        Options { traced, unroll_from, .. }: &Options,
        threads: Threads,
    ) -> Self {
        let (mut restraints, mut raisers, mut recorders) = (vec![], vec![], vec![]);
        let (rule_counts, waiting) = (shapes::count_rules(program), Waiting::new(program));
        let parameters = Parameters::of(program);
        let (classes, shapes) = threads.join(
            || Classes::new(program, &rule_counts, parameters, threads),
            || Shapes::new(program, &rule_counts, parameters),
        );
        let modifiers = Modifiers::new(program, &shapes, &classes, threads);
        let unusual: Vec<_> = shapes.rules(program, |facts| !facts.is_ordinary).collect();
        let mut stocks = BTreeMap::<_, Vec<_>>::new();
        for (rule, row) in shapes.rules(program, |facts| facts.flows).map(|rule| (rule, program.rule(rule))) {
            for (Place { field, instance }, direction) in row.shape.flow().into_iter().flat_map(Flow::ends) {
                stocks.entry(row.id(field)).or_default().push(End { rule, direction, instance });
            }
        }
        let mut analysis = Self {
            traits: FieldTraits::new(program, &modifiers, &stocks, &waiting),
            stocks,
            modifiers,
            restraints: Lists::default(),
            raisers: Lists::default(),
            recorders: Lists::default(),
            objectives: program.objectives(),
            detectors: HashSet::default(),
            cancellers: HashMap::default(),
            turnover: Vec::new(),
            connected: BTreeSet::new(),
            pasts: BTreeSet::new(),
            aged: BTreeSet::new(),
            queries: BTreeSet::new(),
            picked: BTreeSet::new(),
            unrolled: BTreeSet::new(),
            event_views: BTreeSet::new(),
            traced: traced.clone(),
            shown: HashSet::default(),
            recorders_by_kind: HashMap::default(),
            recorder_positions: HashMap::default(),
            headcount,
            waiting,
            parameters,
            shapes,
            classes,
            families: Families::default(),
        };
        program.formulas.rows(&program.shapes).for_each(|row| analysis.note_code(program, &row));
        for rule in unusual {
            let row = program.rule(rule);
            analysis.note_code(program, &row);
            row.shape.targets().for_each(|target| analysis.note_instance(row.id(target.field), target.instance));
            for ((action, otherwise), index) in row.shape.all_actions().zip(0..) {
                let id = ActionId { rule, index };
                match action {
                    Action::Emerge { event, .. } => raisers.push((row.id(*event), id)),
                    Action::Cancel { rule, .. } => analysis.cancellers.entry(row.id(*rule)).or_default().push(id),
                    Action::Record(recording) => {
                        recorders.push((row.id(recording.deviation), id));
                        let objective = Objective::Deviation(row.id(recording.deviation));
                        analysis.detectors.extend(analysis.objectives.binary_search(&objective).ok().map(|_| rule));
                        let levels = id.restraining(row.shape).map(|it| it.recording(row.shape).0.level);
                        if let Some(level) = id.leads(row.shape).then(|| levels.max()).flatten() {
                            restraints.extend(row.shape.sources(otherwise).into_iter().map(|(place, worse)| {
                                let restraint = Restraint { action: id, level, worse, instance: place.instance };
                                (program.field_at(&row, place.field).0, restraint)
                            }));
                        }
                    }
                    Action::Spawn { .. } | Action::Remove(_) => analysis.turnover.push(id),
                    Action::Move { state, .. } => {
                        analysis.turnover.push(id);
                        analysis.connected.extend(program.parent(row.id(*state)));
                    }
                    Action::Modify(_) | Action::Flow(_) | Action::Mark(_) | Action::Recall(_) => {}
                }
            }
        }
        analysis.turnover.sort_by_cached_key(|action| folded_name(program, action.rule));
        analysis.restraints = Lists::new(program.fields.len(), restraints.iter().copied());
        analysis.raisers = Lists::new(program.events.len(), raisers.iter().copied());
        analysis.recorders = Lists::new(program.deviations.len(), recorders.iter().copied());
        (0..program.deviations.len()).for_each(|deviation| analysis.order_recorders(program, deviation));
        traced.iter().for_each(|&subject| analysis.show(subject));
        analysis.unrolled = unrolling::choose(program, &analysis, *unroll_from);
        analysis.families = Families::new(program, &analysis, threads);
        analysis
    }

    fn order_recorders(&mut self, program: &Program, deviation: usize) {
        let recorders = self.recorders.get_mut(deviation);
        if recorders.len() > 1 {
            recorders.sort_by_cached_key(|action| {
                let (recording, _) = action.recording(program.shape_of(action.rule));
                (Reverse(recording.level), Reverse(recording.priority), folded_name(program, action.rule))
            });
        }
        self.recorder_positions.extend(recorders.iter().copied().zip(0..).skip(1));
        for &action in recorders.iter().filter(|_| !self.queries.is_empty()) {
            let row = program.rule(action.rule);
            let kind = program.text(row.id(action.recording(row.shape).0.kind));
            self.recorders_by_kind.entry(fold(kind).into_owned()).or_default().push(action);
        }
    }

    /// The deviation that an action records, and its position among that one's recorders.
    pub fn recorder_position(&self, program: &Program, action: ActionId) -> (DeviationId, u32) {
        let row = program.rule(action.rule);
        (row.id(action.recording(row.shape).0.deviation), self.recorder_positions.get(&action).copied().unwrap_or(0))
    }

    /// Those of a deviation's recorders that are the first on their side of a rule to restrain its sources.
    pub fn leading_recorders<'a>(
        &'a self,
        program: &'a Program,
        id: DeviationId,
    ) -> impl Iterator<Item = ActionId> + 'a {
        self.recorders.get(id.index()).iter().copied().filter(|action| action.leads(program.shape_of(action.rule)))
    }

    pub fn recorders_of_kind(&self, program: &Program, kind: TextId) -> &[ActionId] {
        self.recorders_by_kind.get(&*fold(program.text(kind))).map_or(&[], Vec::as_slice)
    }

    pub fn count(&self, scope: Scope) -> u32 {
        self.headcount.count(population(scope))
    }

    /// How far back each `前值` of a field looks, in order.
    pub fn pasts_of(&self, field: FieldId) -> impl Iterator<Item = u32> + '_ {
        listed_for(&self.pasts, field)
    }

    pub fn picked_of(&self, field: FieldId) -> impl Iterator<Item = u32> + '_ {
        listed_for(&self.picked, field)
    }

    /// The only instances of a field that rules can modify, unless some rule can modify them all.
    pub fn modified_instances(&self, program: &Program, field: FieldId) -> Option<BTreeSet<u32>> {
        let instance = |modifier| self.shapes.effect(program, modifier).target.instance;
        if self.modifiers.count(field) > 0 && self.picked_of(field).next().is_none() {
            None
        } else {
            self.modifiers.get(field).map(instance).collect()
        }
    }

    /// The modifications of a field, in the order in which they are summed.
    pub fn actions<'a>(&'a self, program: &'a Program, field: FieldId) -> impl Iterator<Item = ActionId> + 'a {
        self.modifiers.get(field).map(|it| ActionId { rule: it.rule, index: self.shapes.effect(program, it).action })
    }

    /// The highest level of the deviations that can hold a field back. A field that no rule modifies has none.
    #[inline]
    pub fn gravest(&self, field: FieldId) -> Option<Level> {
        let levels = self.restraints.get(field.index()).iter().map(|restraint| restraint.level);
        levels.max().filter(|_| self.modifiers.count(field) > 0)
    }

    pub fn is_urgent(&self, program: &Program, action: ActionId) -> bool {
        let effects = &self.shapes.of(program, action.rule).effects;
        effects[effects.partition_point(|effect| effect.action < action.index)].is_urgent
    }

    /// Whether something outside the machine reads what a rule hands on.
    pub fn is_shown(&self, program: &Program, rule: RuleId) -> bool {
        self.shapes.of(program, rule).is_announced || self.shown.contains(&rule)
    }

    fn show(&mut self, subject: Subject) {
        match subject {
            Subject::Rule(rule) => _ = self.shown.insert(rule),
            Subject::Field(field) => {
                let restraints = self.restraints.get(field.index()).iter().map(|restraint| restraint.action.rule);
                self.shown.extend(self.modifiers.get(field).map(|modifier| modifier.rule).chain(restraints));
                self.shown.extend(self.stocks.get(&field).into_iter().flatten().map(|end| end.rule));
            }
        }
    }

    fn note_code(&mut self, program: &Program, row: &Row) {
        for op in row.shape.ops() {
            let spec = op.spec();
            self.connected.extend(row.shape.scope.filter(|_| *op == Op::NeighbourCount));
            let Some(reference) = spec.reference else { continue };
            match reference.kind {
                RefKind::Field => {
                    let field = row.id(reference.at);
                    self.note_instance(field, reference.instance);
                    self.connected.extend(spec.around.and_then(|_| program.scope(field)));
                    self.aged.extend((spec.state == StateKept::Age).then_some(field));
                    self.pasts
                        .extend(spec.ticks.filter(|_| spec.state == StateKept::History).map(|ticks| (field, ticks)));
                }
                RefKind::Event => {
                    let event: EventId = row.id(reference.at);
                    let own = program.events[event.index()].scope;
                    let shared = program.common_ancestor(row.shape.scope, own);
                    self.event_views.extend((shared != own).then_some((event, shared)));
                }
                RefKind::Text => {
                    if let Op::Query(kind, level) = *op {
                        self.queries.insert((row.id(kind), level));
                    }
                }
                RefKind::Parameter | RefKind::Deviation | RefKind::Track | RefKind::Rule | RefKind::State => {}
            }
        }
    }

    fn note_instance(&mut self, field: FieldId, instance: Option<u32>) {
        self.picked.extend(instance.map(|instance| (field, instance)));
    }
}
