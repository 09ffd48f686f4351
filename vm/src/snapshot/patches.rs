//! Patched and evolved numbers, each with enough of its surroundings to tell whether a new source still means it.

use std::collections::BTreeSet;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use worldscript_bytecode::fingerprint::{Fingerprints, hash_name, mix};
use worldscript_bytecode::{
    FieldId, Instruction, LinkId, LinkKind, Op, ParameterId, PatchTable, Precision, Program, Role, Row, RuleId,
    RuleSlot, Slot,
};
use worldscript_stdlib::Setting;

use super::difference::{Change, ChangeKind};
use super::fingerprints::{Occurrences, Scheme};
use crate::executable::Executable;
use crate::simulation::{PatchBuffers, Simulation};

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
    patches: Vec<Patch>,
}

#[derive(Serialize, Deserialize)]
struct Patch {
    key: String,
    /// A fingerprint of what is around the number, such as its comparison.
    context: u64,
    /// What the source said there.
    written: f64,
    value: f64,
}

/// How some patches were written down.
#[derive(Clone, Copy)]
pub(super) struct Written {
    pub scheme: Scheme,
    /// That of their program.
    pub precision: Precision,
}

impl Written {
    /// For those that [`Patched::of`] gives.
    pub fn of(program: &Program) -> Self {
        Self { scheme: Scheme::default(), precision: program.precision }
    }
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
    fn of(program: &Program, slot: Slot) -> Self {
        match slot {
            Slot::Setting(setting) => Self::Setting(setting),
            Slot::Parameter(parameter) => Self::Parameter(parameter),
            Slot::Rule(rule, _) => Self::Rule(rule),
            Slot::DeltaMax(field) | Slot::Fusion(field, _) | Slot::Point(field, _) => Self::Field(field),
            Slot::Link(link) => Self::Field(program.links[link.index()].target),
        }
    }

    /// Those of which two tables say different things, in order.
    pub fn differing(program: &Program, one: &PatchTable, other: &PatchTable) -> Vec<Self> {
        let mut owners: Vec<_> = one.differences(other).map(|slot| Self::of(program, slot)).collect();
        owners.sort_unstable();
        owners.dedup();
        owners
    }

    /// Each of its slots, with a fingerprint that no other of them has.
    fn contexts(self, program: &Program, scheme: Scheme) -> Vec<(Slot, u64)> {
        let mut contexts = match self {
            Self::Setting(setting) => vec![(Slot::Setting(setting), 0)],
            Self::Parameter(parameter) => vec![(Slot::Parameter(parameter), 0)],
            Self::Rule(rule) => {
                let of_rule = rule_contexts(program, program.rule(rule), scheme.fingerprints()).into_iter();
                of_rule.map(|(slot, context)| (Slot::Rule(rule, slot), context)).collect()
            }
            Self::Field(field) => field_contexts(program, field, scheme.fingerprints()),
        };
        let mut seen = Occurrences::default();
        contexts.iter_mut().for_each(|(_, context)| *context = seen.next(*context));
        contexts
    }
}

/// Gives the fingerprint of what is around a slot's number. While that stays, the slot's key means the same thing.
pub fn context_finder(program: &Program) -> impl FnMut(Slot) -> u64 {
    let mut known = HashMap::<Slot, u64>::default();
    move |slot| {
        if !known.contains_key(&slot) {
            known.extend(Owner::of(program, slot).contexts(program, Scheme::default()));
        }
        known.get(&slot).copied().unwrap_or_default()
    }
}

/// A weight belongs to its operand, among that many.
fn weight_contexts(program: &Program, row: Row, fingerprints: &dyn Fingerprints) -> Vec<u64> {
    let parts = row.shape.attributes.weighted.into_iter().flat_map(|reg| row.shape.operands(reg));
    parts.map(|&part| fingerprints.weighted(program, row, part, row.shape.weight_count())).collect()
}

fn rule_contexts(program: &Program, row: Row, fingerprints: &dyn Fingerprints) -> Vec<(RuleSlot, u64)> {
    let (condition, weights) = (row.shape.condition(), weight_contexts(program, row, fingerprints));
    // From the top down, each register learns the innermost comparison or part of the condition that it is in.
    let (mut around, mut references) = (vec![None; condition.len()], HashMap::default());
    for (reg, Instruction { op, operands }) in condition.clone().rev() {
        let at = reg.index();
        if op.is_connective() && !matches!(op, Op::Fuse(_)) && around[at].is_none() {
            continue;
        }
        let inherited = around[at].filter(|_| op.softness().is_none());
        let context = *around[at].insert(inherited.unwrap_or_else(|| fingerprints.expression(program, row, reg)));
        references.extend(op.softness().and_then(|softness| softness.ordinal).map(|nth| (nth, context)));
        operands.iter().for_each(|operand| around[operand.index()] = Some(context));
    }
    let literals = condition.zip(around).filter(|((_, instruction), _)| instruction.op.constant().is_some());
    let constants: Vec<u64> = literals.map(|(_, context)| context.unwrap_or(0)).collect();
    let modifications: Vec<_> = row.shape.modifications().map(|(modification, _)| *modification).collect();
    let context = |slot| match slot {
        RuleSlot::Threshold => 1,
        RuleSlot::Enabled => 2,
        RuleSlot::Sustain => 3,
        RuleSlot::Cooldown => 4,
        RuleSlot::Release => 5,
        RuleSlot::Weight(nth) => weights[nth as usize],
        RuleSlot::Constant(nth) => mix(constants[nth as usize], 6),
        RuleSlot::Reference(nth) => mix(references[&nth], 7),
        RuleSlot::Amount(nth) => match row.shape.flow() {
            Some(flow) => mix(fingerprints.expression(program, row, flow.amount), 9),
            None => fingerprints.modification(program, row, &modifications[nth as usize]),
        },
    };
    row.shape.slots().map(|slot| (slot, context(slot))).collect()
}

fn field_contexts(program: &Program, field: FieldId, fingerprints: &dyn Fingerprints) -> Vec<(Slot, u64)> {
    let mut contexts: Vec<_> =
        program.field(field).delta_max().map(|_| (Slot::DeltaMax(field), 0)).into_iter().collect();
    if let Role::Derived(formula) = program.field(field).role {
        let row = program.formula(formula);
        contexts.extend((0..).map(|nth| Slot::Fusion(field, nth)).zip(weight_contexts(program, row, fingerprints)));
        // With a point more or fewer, a number would belong to another.
        let points = program.points(field).count() as u64;
        contexts.extend(program.points(field).map(|(slot, _)| (slot, mix(points, 8))));
    }
    contexts.extend(program.links_into(field).map(|at| {
        let link = &program.links[at];
        let context = hash_name(program.field_name(link.source));
        (Slot::Link(LinkId(at as u32)), mix(context, (link.kind == LinkKind::Constrain).into()))
    }));
    contexts
}

impl Patched {
    pub fn of(program: &Program, patches: &PatchTable, owner: Owner) -> Self {
        let unpatched = PatchTable::default();
        let patch = |(slot, context)| {
            let value = patches.get(slot)?;
            Some(Patch { key: program.spelled_key(slot), context, written: unpatched.value(program, slot), value })
        };
        let patches = owner.contexts(program, Scheme::default()).into_iter().filter_map(patch).collect();
        let owner = match owner {
            Owner::Setting(setting) => Name::Setting(setting.chinese().into()),
            Owner::Parameter(parameter) => Name::Parameter(program.parameter_name(parameter).into()),
            Owner::Rule(rule) => Name::Rule(program.rule_name(rule).to_string()),
            Owner::Field(field) => Name::Field(program.field_name(field).to_string()),
        };
        Self { owner, patches }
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
    pub fn revise_all(all: &[Self], program: &Program, written: Written) -> Vec<Revision> {
        let mut owners = BTreeSet::new();
        let firsts = all.iter().filter(|patched| patched.owner_in(program).is_none_or(|owner| owners.insert(owner)));
        firsts.map(|patched| patched.revise(program, written)).collect()
    }

    /// A patch follows its context, and never lands in another one.
    pub fn revise(&self, program: &Program, written: Written) -> Revision {
        let contexts = self.owner_in(program).map(|owner| owner.contexts(program, written.scheme)).unwrap_or_default();
        let mut slots: HashMap<u64, Slot> = contexts.iter().map(|&(slot, context)| (context, slot)).collect();
        let mut revision = Revision { slots: contexts.iter().map(|&(slot, _)| slot).collect(), ..Revision::default() };
        let (unpatched, mut weights) = (PatchTable::default(), Vec::new());
        let (mut weights_are_rewritten, coarser) = (false, written.precision.min(program.precision));
        for patch in &self.patches {
            let slot = slots.remove(&patch.context);
            let is_weight = matches!(slot, Some(Slot::Rule(_, RuleSlot::Weight(_)) | Slot::Fusion(..)));
            match slot {
                Some(slot)
                    if coarser.round(unpatched.value(program, slot)) != coarser.round(patch.written)
                        && !is_default_reference(program, slot) =>
                {
                    weights_are_rewritten |= is_weight;
                    revision.changes.push(patch.change(ChangeKind::PatchReplaced));
                }
                Some(slot) if is_weight => weights.push((slot, patch)),
                Some(slot) => revision.keep(program, &[(slot, patch)]),
                None => revision.changes.push(patch.change(ChangeKind::PatchDropped)),
            }
        }
        // The weights of a chain add up to 1, so they stay or go together.
        if weights.first().is_some_and(|&(slot, _)| program.tied(slot).count() == weights.len()) {
            revision.keep(program, &weights);
        } else {
            let kind = if weights_are_rewritten { ChangeKind::PatchReplaced } else { ChangeKind::PatchDropped };
            revision.changes.extend(weights.iter().map(|(_, patch)| patch.change(kind)));
        }
        revision
    }
}

/// Such an `R` follows from the comparison's limit and scale. A change in it is no new number of the source's.
fn is_default_reference(program: &Program, slot: Slot) -> bool {
    matches!(slot, Slot::Rule(rule, RuleSlot::Reference(_)) if program.rule(rule).shape.attributes.references.is_none())
}

impl Patch {
    fn change(&self, kind: ChangeKind) -> Change {
        Change::with(kind, &self.key, Precision::Double.tidy(self.value))
    }
}

impl Revision {
    pub fn table<'a>(revisions: impl IntoIterator<Item = &'a Self>, program: &Program) -> PatchTable {
        let mut patches = PatchTable::default();
        revisions.into_iter().for_each(|it| patches.apply(program, &it.entries).expect("a revision has been checked"));
        patches
    }

    /// Replaces whatever patches the owner has in this simulation.
    pub fn apply(&self, executable: &Executable, simulation: &mut Simulation, buffers: &mut PatchBuffers) {
        let stale: Vec<Slot> =
            self.slots.iter().copied().filter(|&slot| simulation.patches.get(slot).is_some()).collect();
        simulation.repatch(executable, buffers, &stale, &self.entries).expect("a revision has been checked");
    }

    /// Unless the new program does not allow these values.
    fn keep(&mut self, program: &Program, patches: &[(Slot, &Patch)]) {
        let entries: Vec<_> = patches.iter().map(|&(slot, patch)| (slot, patch.value)).collect();
        if PatchTable::default().check(program, &entries).is_err() {
            return self.changes.extend(patches.iter().map(|(_, patch)| patch.change(ChangeKind::PatchDropped)));
        }
        self.entries.extend(entries);
        let has_moved = |(slot, patch): &&(Slot, &Patch)| {
            !matches!(slot, Slot::Setting(_)) && program.find_slot(&patch.key) != Some(*slot)
        };
        let change = |&(slot, patch): &(Slot, &Patch)| {
            Change::with(ChangeKind::PatchMoved, &patch.key, program.spelled_key(slot))
        };
        self.changes.extend(patches.iter().filter(has_moved).map(change));
    }
}
