//! An image lists what each rule does. Lowering needs the reverse: for each field, event and deviation, who acts on it.

mod classes;
mod families;
mod modifiers;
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
pub(crate) use modifiers::Modifiers;
pub(crate) use traits::FieldTraits;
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

    /// Whether its side of the rule records a deviation of the highest priority.
    pub fn is_urgent(self, shape: &Shape) -> bool {
        let side = if self.in_shape(shape).1 { &shape.otherwise } else { &shape.actions };
        side.iter().any(|action| matches!(action, Action::Record(record) if record.priority == Level::Highest))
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
    pub classes: Classes,
    pub traits: FieldTraits,
}

/// Whether [`Survey::note_code`] has anything to note of it.
fn is_notable(op: &Op) -> bool {
    matches!(op, Op::Field(Place { instance: Some(_), .. }) | Op::Past(..) | Op::Query(..))
}

impl Survey {
    pub fn new(program: &Program) -> Self {
        let (mut modifiers, mut restraints, mut raisers, mut recorders) = (vec![], vec![], vec![], vec![]);
        let mut survey = Self {
            modifiers: Modifiers::default(),
            restraints: Lists::new(0, &[]),
            raisers: Lists::new(0, &[]),
            recorders: Lists::new(0, &[]),
            cancellers: HashMap::default(),
            pasts: BTreeSet::new(),
            queries: BTreeSet::new(),
            picked: HashMap::default(),
            traced: HashSet::default(),
            waiting: Waiting::new(program),
            classes: Classes::new(program),
            traits: FieldTraits::default(),
        };
        program.formulas.rows(&program.shapes).for_each(|row| survey.note_code(&row));
        let notable: Vec<_> = program.shapes.iter().map(|shape| shape.code.iter().any(is_notable)).collect();
        modifiers.reserve(program.rules.shapes.len() * 2);
        for rule in (0..program.rule_count()).map(RuleId) {
            let row = program.rule(rule);
            if notable[row.shape_id.index()] {
                survey.note_code(&row);
            }
            for ((action, otherwise), index) in row.shape.all_actions().zip(0..) {
                let deed = Deed { rule, action: index };
                match action {
                    Action::Modify(modification) => {
                        survey.note_place(&row, modification.target);
                        modifiers.push((row.id(modification.target.field), deed));
                    }
                    Action::Emerge { event, .. } => raisers.push((row.id(*event), deed)),
                    Action::Cancel { rule, .. } => survey.cancellers.entry(row.id(*rule)).or_default().push(deed),
                    Action::Record(recording) => {
                        recorders.push((row.id(recording.deviation), deed));
                        let leads = recording.level > Level::Low && deed.restraining(row.shape).next() == Some(deed);
                        let sources = leads.then(|| row.shape.sources(otherwise));
                        restraints.extend(sources.into_iter().flatten().map(|(place, worse)| {
                            (program.field_at(&row, place.field).0, Restraint { deed, worse, instance: place.instance })
                        }));
                    }
                    Action::Mark(_) | Action::Recall(_) => {}
                }
            }
        }
        let mut by_field = Lists::new(program.fields.len(), &modifiers);
        drop(modifiers);
        families::sort_modifiers(program, &survey.classes, &mut by_field);
        survey.modifiers = Modifiers::new(program.fields.len(), &by_field);
        survey.traits = FieldTraits::new(program, &survey.modifiers);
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
        let instance = |deed: Deed| deed.modification(program.rule(deed.rule).shape).0.target.instance;
        let deeds = self.modifiers.get(field.index());
        if deeds.len() > 0 && !self.picked.contains_key(&field) { None } else { deeds.map(instance).collect() }
    }

    pub fn trace(&mut self, subject: Subject) {
        match subject {
            Subject::Rule(rule) => _ = self.traced.insert(rule),
            Subject::Field(field) => {
                let restraints = self.restraints.get(field.index()).iter().map(|restraint| restraint.deed);
                self.traced.extend(self.modifiers.get(field.index()).chain(restraints).map(|deed| deed.rule));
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
