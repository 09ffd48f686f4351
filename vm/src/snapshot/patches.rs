//! Patched and evolved numbers, each with enough of its surroundings to tell whether a new source still means it.

use std::collections::BTreeSet;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use worldscript_bytecode::{
    FieldId, LinkId, LinkKind, Modification, Op, ParameterId, PatchTable, Program, Reg, Role, Row, RuleId, RuleSlot,
    Slot, Timing,
};
use worldscript_stdlib::Setting;

use super::difference::{Change, ChangeKind};
use super::outline::{Digests, Outline};
use crate::blueprint::Blueprint;
use crate::chance;
use crate::course::{Course, Workbench};

/// What has slots. The slots of one owner are carried over together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Owner {
    Setting(Setting),
    Parameter(ParameterId),
    Rule(RuleId),
    Field(FieldId),
}

#[derive(Serialize, Deserialize)]
enum Name {
    Setting(String),
    Parameter(String),
    Rule(String),
    Field(String),
}

/// All the patches of one owner.
#[derive(Serialize, Deserialize)]
pub(super) struct Patched {
    owner: Name,
    marks: Vec<Mark>,
}

#[derive(Serialize, Deserialize)]
struct Mark {
    key: String,
    /// A digest of the words around the number, such as its comparison.
    context: u64,
    /// What the source said there.
    written: f64,
    value: f64,
}

/// What becomes of one owner's patches in a new program.
#[derive(Default)]
pub(super) struct Revision {
    /// All the slots of the owner there.
    slots: Vec<Slot>,
    pub entries: Vec<(Slot, f64)>,
    pub changes: Vec<Change>,
}

impl Owner {
    /// Those of which two tables say different things, in order.
    pub fn differing(program: &Program, one: &PatchTable, other: &PatchTable) -> Vec<Self> {
        let owner = |slot| match slot {
            Slot::Setting(setting) => Self::Setting(setting),
            Slot::Parameter(parameter) => Self::Parameter(parameter),
            Slot::Rule(rule, _) => Self::Rule(rule),
            Slot::DeltaMax(field) | Slot::Fusion(field, _) => Self::Field(field),
            Slot::Link(link) => Self::Field(program.links[link.index()].target),
        };
        let mut owners: Vec<_> = one.differences(other).map(owner).collect();
        owners.sort_unstable();
        owners.dedup();
        owners
    }

    /// Each of its slots, with a digest that no other of them has.
    fn contexts(self, program: &Program) -> Vec<(Slot, u64)> {
        let mut contexts = match self {
            Self::Setting(setting) => vec![(Slot::Setting(setting), 0)],
            Self::Parameter(parameter) => vec![(Slot::Parameter(parameter), 0)],
            Self::Rule(rule) => {
                let of_rule = rule_contexts(program, program.rule(rule)).into_iter();
                of_rule.map(|(slot, context)| (Slot::Rule(rule, slot), context)).collect()
            }
            Self::Field(field) => field_contexts(program, field),
        };
        let mut digests = Digests::default();
        contexts.iter_mut().for_each(|(_, context)| *context = digests.after(*context));
        contexts
    }
}

/// A weight belongs to its operand, among that many.
fn weight_contexts(outline: &Outline, row: Row) -> Vec<u64> {
    let (parts, words) =
        (row.shape.attributes.weighted.into_iter().flat_map(|reg| row.shape.op(reg).operands()), outline.words());
    let count = row.shape.weight_count();
    parts.map(|part| chance::of_name(format_args!("weight of {count} {}", words.expression(part)))).collect()
}

fn rule_contexts(program: &Program, row: Row) -> Vec<(RuleSlot, u64)> {
    let (outline, condition) = (Outline::new(program, row), row.shape.condition());
    let (words, weights) = (outline.words(), weight_contexts(&outline, row));
    // From the top down, each register learns the innermost comparison or part of the condition that it is in.
    let (mut around, mut references) = (vec![None; condition.len()], HashMap::default());
    for (at, op) in condition.iter().enumerate().rev() {
        if matches!(op, Op::Chain(_) | Op::Any(_) | Op::All(_) | Op::Not(_)) && around[at].is_none() {
            continue;
        }
        let inherited = around[at].filter(|_| op.softness().is_none());
        let context =
            *around[at].insert(inherited.unwrap_or_else(|| chance::of_name(words.expression(Reg(at as u32)))));
        references.extend(op.softness().and_then(|softness| softness.ordinal).map(|nth| (nth, context)));
        op.operands().for_each(|operand| around[operand.index()] = Some(context));
    }
    let literals = condition.iter().zip(around).filter(|(op, _)| matches!(op, Op::Number(_) | Op::WideNumber(_)));
    let constants: Vec<u64> = literals.map(|(_, context)| context.unwrap_or(0)).collect();
    let modifications: Vec<_> = row.shape.modifications().map(|(modification, _)| *modification).collect();
    let context = |slot| match slot {
        RuleSlot::Threshold => 1,
        RuleSlot::Enabled => 2,
        RuleSlot::Sustain => 3,
        RuleSlot::Cooldown => 4,
        RuleSlot::Release => 5,
        RuleSlot::Weight(nth) => weights[nth as usize],
        RuleSlot::Constant(nth) => chance::stir(constants[nth as usize], 6),
        RuleSlot::Reference(nth) => chance::stir(references[&nth], 7),
        RuleSlot::Amount(nth) => {
            chance::of_name(words.modification(&Modification { timing: Timing::Now, ..modifications[nth as usize] }))
        }
    };
    row.shape.slots().map(|slot| (slot, context(slot))).collect()
}

fn field_contexts(program: &Program, field: FieldId) -> Vec<(Slot, u64)> {
    let mut contexts: Vec<_> = program.field(field).delta_max.map(|_| (Slot::DeltaMax(field), 0)).into_iter().collect();
    if let Role::Derived(formula) = program.field(field).role {
        let row = program.formula(formula);
        contexts
            .extend((0..).map(|nth| Slot::Fusion(field, nth)).zip(weight_contexts(&Outline::new(program, row), row)));
    }
    contexts.extend(program.links_into(field).map(|at| {
        let link = &program.links[at];
        let context = chance::of_name(program.field_name(link.source));
        (Slot::Link(LinkId(at as u32)), chance::stir(context, (link.kind == LinkKind::Constrain).into()))
    }));
    contexts
}

impl Patched {
    pub fn of(program: &Program, patches: &PatchTable, owner: Owner) -> Self {
        let unpatched = PatchTable::default();
        let mark = |(slot, context)| {
            let value = patches.get(slot)?;
            Some(Mark { key: program.spelled_key(slot), context, written: unpatched.value(program, slot), value })
        };
        let marks = owner.contexts(program).into_iter().filter_map(mark).collect();
        let owner = match owner {
            Owner::Setting(setting) => Name::Setting(setting.chinese().into()),
            Owner::Parameter(parameter) => Name::Parameter(program.parameter_name(parameter).into()),
            Owner::Rule(rule) => Name::Rule(program.rule_name(rule).to_string()),
            Owner::Field(field) => Name::Field(program.field_name(field).to_string()),
        };
        Self { owner, marks }
    }

    /// For each owner of which `patches` says something else than `base`.
    pub fn since(program: &Program, base: &PatchTable, patches: &PatchTable) -> Vec<Self> {
        Owner::differing(program, base, patches).into_iter().map(|owner| Self::of(program, patches, owner)).collect()
    }

    fn owner_in(&self, program: &Program) -> Option<Owner> {
        match &self.owner {
            Name::Setting(name) => Setting::from_name(name).map(Owner::Setting),
            Name::Parameter(name) => program.find_parameter(name).map(Owner::Parameter),
            Name::Rule(name) => program.find_rule(name).map(Owner::Rule),
            Name::Field(name) => program.find_field(name).map(Owner::Field),
        }
    }

    /// Only the first for each owner counts.
    pub fn revise_all(all: &[Self], program: &Program) -> Vec<Revision> {
        let mut owners = BTreeSet::new();
        let firsts = all.iter().filter(|patched| patched.owner_in(program).is_none_or(|owner| owners.insert(owner)));
        firsts.map(|patched| patched.revise(program)).collect()
    }

    /// A patch follows its context, and never lands in another one.
    pub fn revise(&self, program: &Program) -> Revision {
        let contexts = self.owner_in(program).map(|owner| owner.contexts(program)).unwrap_or_default();
        let mut slots: HashMap<u64, Slot> = contexts.iter().map(|&(slot, context)| (context, slot)).collect();
        let mut revision = Revision { slots: contexts.iter().map(|&(slot, _)| slot).collect(), ..Revision::default() };
        let (unpatched, mut weights) = (PatchTable::default(), Vec::new());
        let mut weights_are_rewritten = false;
        for mark in &self.marks {
            let slot = slots.remove(&mark.context);
            let is_weight = matches!(slot, Some(Slot::Rule(_, RuleSlot::Weight(_)) | Slot::Fusion(..)));
            match slot {
                Some(slot) if unpatched.value(program, slot) != mark.written => {
                    weights_are_rewritten |= is_weight;
                    revision.changes.push(mark.change(ChangeKind::PatchReplaced));
                }
                Some(slot) if is_weight => weights.push((slot, mark)),
                Some(slot) => revision.keep(program, &[(slot, mark)]),
                None => revision.changes.push(mark.change(ChangeKind::PatchDropped)),
            }
        }
        // The weights of a chain add up to 1, so they stay or go together.
        if weights.first().is_some_and(|&(slot, _)| program.tied(slot).count() == weights.len()) {
            revision.keep(program, &weights);
        } else {
            let kind = if weights_are_rewritten { ChangeKind::PatchReplaced } else { ChangeKind::PatchDropped };
            revision.changes.extend(weights.iter().map(|(_, mark)| mark.change(kind)));
        }
        revision
    }
}

impl Mark {
    fn change(&self, kind: ChangeKind) -> Change {
        Change::with(kind, &self.key, self.value as f32)
    }
}

impl Revision {
    pub fn table<'a>(revisions: impl IntoIterator<Item = &'a Self>, program: &Program) -> PatchTable {
        let mut patches = PatchTable::default();
        revisions.into_iter().for_each(|it| patches.apply(program, &it.entries).expect("a revision has been checked"));
        patches
    }

    /// Replaces whatever patches the owner has in this course.
    pub fn apply(&self, blueprint: &Blueprint, course: &mut Course, bench: &mut Workbench) {
        let stale: Vec<Slot> = self.slots.iter().copied().filter(|&slot| course.patches.get(slot).is_some()).collect();
        course.repatch(blueprint, bench, &stale, &self.entries).expect("a revision has been checked");
    }

    /// Unless the new program does not allow these values.
    fn keep(&mut self, program: &Program, marks: &[(Slot, &Mark)]) {
        let entries: Vec<_> = marks.iter().map(|&(slot, mark)| (slot, mark.value)).collect();
        if PatchTable::default().check(program, &entries).is_err() {
            return self.changes.extend(marks.iter().map(|(_, mark)| mark.change(ChangeKind::PatchDropped)));
        }
        self.entries.extend(entries);
        let has_moved = |(slot, mark): &&(Slot, &Mark)| {
            !matches!(slot, Slot::Setting(_)) && program.find_slot(&mark.key) != Some(*slot)
        };
        let change =
            |&(slot, mark): &(Slot, &Mark)| Change::with(ChangeKind::PatchMoved, &mark.key, program.spelled_key(slot));
        self.changes.extend(marks.iter().filter(has_moved).map(change));
    }
}
