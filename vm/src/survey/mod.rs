//! An image lists what each rule does. Lowering needs the reverse: for each field, event and deviation, who acts on it.

mod classes;
mod families;
mod modifiers;
mod shapes;
mod traits;
mod waiting;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use worldscript_bytecode::{
    Action, Direction, FieldId, Modification, Op, Place, Program, Recording, Row, RuleId, Shape, TextId,
};
use worldscript_stdlib::Level;

pub(crate) use classes::{Classes, Node};
pub(crate) use families::Families;
pub(crate) use modifiers::{Modifier, Modifiers};
pub(crate) use shapes::{Effect, Facts, Shapes, announces};
pub(crate) use traits::{FieldTraits, Intake};
pub(crate) use waiting::Waiting;

use crate::Subject;
use crate::lists::Lists;

/// One action of one rule, counted through its own actions and then those of `否则`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Deed {
    pub rule: RuleId,
    pub action: u32,
}

impl Deed {
    /// The action, and whether it belongs to `否则`.
    pub fn in_shape(self, shape: &Shape) -> (&Action, bool) {
        match shape.actions.get(self.action as usize) {
            Some(action) => (action, false),
            None => (&shape.otherwise[self.action as usize - shape.actions.len()], true),
        }
    }

    pub fn modification(self, shape: &Shape) -> (&Modification, bool) {
        match self.in_shape(shape) {
            (Action::Modify(modification), otherwise) => (modification, otherwise),
            _ => unreachable!("only modifications are listed under fields"),
        }
    }

    pub fn recording(self, shape: &Shape) -> (&Recording, bool) {
        match self.in_shape(shape) {
            (Action::Record(recording), otherwise) => (recording, otherwise),
            _ => unreachable!("only recordings are listed under deviations"),
        }
    }

    /// The recordings on this one's side of its rule that act on their sources, which are the same for all.
    pub fn restraining(self, shape: &Shape) -> impl Iterator<Item = Self> {
        let own_side = self.in_shape(shape).1;
        shape.all_actions().zip(0..).filter_map(move |((action, side), index)| {
            let acts = side == own_side && matches!(action, Action::Record(recording) if recording.level > Level::Low);
            acts.then_some(Self { action: index, ..self })
        })
    }
}

/// A rule or `否则` whose recordings hold back the changes that worsen one of its sources.
#[derive(Clone, Copy)]
pub(crate) struct Restraint {
    /// The first of [`Deed::restraining`], whose grip is the greatest of them all.
    pub deed: Deed,
    /// The highest level among them.
    pub level: Level,
    pub worse: Direction,
    pub instance: Option<u32>,
}

pub(crate) struct Survey {
    /// By field, in the order in which they are summed.
    pub modifiers: Modifiers,
    pub restraints: Lists<Restraint>,
    /// By event.
    pub raisers: Lists<Deed>,
    /// By deviation, in the order that settles ties.
    pub recorders: Lists<Deed>,
    /// By the rule whose delays they cancel.
    pub cancellers: HashMap<RuleId, Vec<Deed>>,
    pub pasts: BTreeSet<(FieldId, u32)>,
    pub queries: BTreeSet<(TextId, Level)>,
    /// The fields of which one given instance is named, with the highest such.
    pub picked: HashMap<FieldId, u32>,
    /// The rules whose passing results an explanation reads.
    pub traced: HashSet<RuleId>,
    pub waiting: Waiting,
    pub shapes: Shapes,
    pub classes: Classes,
    pub traits: FieldTraits,
}

impl Survey {
    pub fn new(program: &Program) -> Self {
        let (mut restraints, mut raisers, mut recorders) = (vec![], vec![], vec![]);
        let (shapes, waiting) = (Shapes::new(program), Waiting::new(program));
        let classes = Classes::new(program, shapes.all());
        let modifiers = Modifiers::new(program, &shapes, &classes);
        let unusual: Vec<_> = shapes.rules(program, |facts| !facts.is_ordinary).collect();
        let mut survey = Self {
            traits: FieldTraits::new(program, &modifiers, &waiting),
            modifiers,
            restraints: Lists::new(0, &[]),
            raisers: Lists::new(0, &[]),
            recorders: Lists::new(0, &[]),
            cancellers: HashMap::default(),
            pasts: BTreeSet::new(),
            queries: BTreeSet::new(),
            picked: HashMap::default(),
            traced: HashSet::default(),
            waiting,
            shapes,
            classes,
        };
        program.formulas.rows(&program.shapes).for_each(|row| survey.note_code(&row));
        for rule in unusual {
            let row = program.rule(rule);
            survey.note_code(&row);
            for ((action, otherwise), index) in row.shape.all_actions().zip(0..) {
                let deed = Deed { rule, action: index };
                match action {
                    Action::Modify(modification) => survey.note_place(&row, modification.target),
                    Action::Emerge { event, .. } => raisers.push((row.id(*event), deed)),
                    Action::Cancel { rule, .. } => survey.cancellers.entry(row.id(*rule)).or_default().push(deed),
                    Action::Record(recording) => {
                        recorders.push((row.id(recording.deviation), deed));
                        let leads = recording.level > Level::Low && deed.restraining(row.shape).next() == Some(deed);
                        let sources = leads.then(|| row.shape.sources(otherwise));
                        let levels = deed.restraining(row.shape).map(|deed| deed.recording(row.shape).0.level);
                        let level = leads.then(|| levels.max()).flatten().unwrap_or(recording.level);
                        restraints.extend(sources.into_iter().flatten().map(|(place, worse)| {
                            (
                                program.field_at(&row, place.field).0,
                                Restraint { deed, level, worse, instance: place.instance },
                            )
                        }));
                    }
                    Action::Mark(_) | Action::Recall(_) => {}
                }
            }
        }
        survey.restraints = Lists::new(program.fields.len(), &restraints);
        survey.raisers = Lists::new(program.events.len(), &raisers);
        survey.recorders = Lists::new(program.deviations.len(), &recorders);
        for deviation in 0..program.deviations.len() {
            let recorders = survey.recorders.get_mut(deviation);
            if recorders.len() > 1 {
                recorders.sort_by_cached_key(|deed| {
                    let (recording, _) = deed.recording(program.rule(deed.rule).shape);
                    let name = worldscript_stdlib::fold(&program.rule_name(deed.rule).to_string()).into_owned();
                    (Reverse(recording.level), Reverse(recording.priority), name)
                });
            }
        }
        survey
    }

    /// The only instances of a field that rules can modify, unless some rule can modify them all.
    pub fn modified_instances(&self, program: &Program, field: FieldId) -> Option<BTreeSet<u32>> {
        let instance = |modifier| self.shapes.effect(program, modifier).target.instance;
        let modifiers = self.modifiers.get(field);
        if modifiers.len() > 0 && !self.picked.contains_key(&field) { None } else { modifiers.map(instance).collect() }
    }

    /// The modifications of a field, in the order in which they are summed.
    pub fn deeds<'a>(&'a self, program: &'a Program, field: FieldId) -> impl Iterator<Item = Deed> + 'a {
        self.modifiers.get(field).map(|it| Deed { rule: it.rule, action: self.shapes.effect(program, it).action })
    }

    /// The highest level of the deviations that can hold a field back. A field that no rule modifies has none.
    #[inline]
    pub fn gravest(&self, field: FieldId) -> Option<Level> {
        let levels = self.restraints.get(field.index()).iter().map(|restraint| restraint.level);
        levels.max().filter(|_| self.modifiers.count(field) > 0)
    }

    pub fn is_urgent(&self, program: &Program, deed: Deed) -> bool {
        let effects = self.shapes.effects(self.shapes.of(program, deed.rule));
        effects[effects.partition_point(|effect| effect.action < deed.action)].is_urgent
    }

    /// Whether something outside the machine reads what a rule hands on.
    pub fn is_shown(&self, program: &Program, rule: RuleId) -> bool {
        self.shapes.of(program, rule).is_announced || self.traced.contains(&rule)
    }

    pub fn trace(&mut self, subject: Subject) {
        match subject {
            Subject::Rule(rule) => _ = self.traced.insert(rule),
            Subject::Field(field) => {
                let restraints = self.restraints.get(field.index()).iter().map(|restraint| restraint.deed.rule);
                self.traced.extend(self.modifiers.get(field).map(|modifier| modifier.rule).chain(restraints));
            }
        }
    }

    fn note_code(&mut self, row: &Row) {
        for op in &row.shape.code {
            match *op {
                Op::Field(place) => self.note_place(row, place),
                Op::Past(place, ticks) => {
                    self.note_place(row, place);
                    self.pasts.insert((row.id(place.field), ticks));
                }
                Op::Query(kind, level) => _ = self.queries.insert((row.id(kind), level)),
                _ => {}
            }
        }
    }

    fn note_place(&mut self, row: &Row, place: Place) {
        if let Some(instance) = place.instance {
            let highest = self.picked.entry(row.id(place.field)).or_default();
            *highest = instance.max(*highest);
        }
    }
}
