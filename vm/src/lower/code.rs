//! A rule or formula as its patches have left it. Lowering sees its numbers only as the arguments of a template.

use std::cell::OnceCell;

use smallvec::SmallVec;
use worldscript_bytecode::fingerprint::{hash_name, mix};
use worldscript_bytecode::spec::Reference;
use worldscript_bytecode::{
    FieldId, FormulaId, Num, Op, Place, Ref, RefKind, Reg, Row, RuleId, RuleSlot, Slot, Softness,
};
use worldscript_lanes::{Occasion, Val};
use worldscript_stdlib::Setting;

use super::ancestry::with_ancestor;
use super::template::{Arguments, Number, Var};
use super::{Builder, Context, neighbours};
use crate::Subject;
use crate::analysis::{Literal, Node, Traits, is_rare, needed_ancestor};
use crate::key::{Key, OfCode, OfField, OfRule};

#[derive(Clone, Copy)]
pub(super) enum Owner {
    Rule(RuleId),
    /// With the field that it derives, if any.
    Formula(FormulaId, Option<FieldId>),
    /// With the field whose initial value it gives.
    Initial(FormulaId, FieldId),
}

pub(super) struct Code<'a> {
    pub row: Row<'a>,
    pub is_traced: bool,
    cx: Context<'a>,
    owner: Owner,
    /// The patches, in order, of the slots that need not have a number in the row. They follow the row's numbers among
    /// the arguments.
    attributes: SmallVec<[(RuleSlot, f64); 4]>,
    draws: OnceCell<Vec<Reg>>,
    nodes: OnceCell<Vec<Node>>,
}

impl<'a> Code<'a> {
    #[inline(always)]
    pub fn new(cx: Context<'a>, owner: Owner) -> Self {
        let Context { program, patches, .. } = cx;
        let (row, subject) = match owner {
            Owner::Rule(rule) => (program.rule(rule), Some(Subject::Rule(rule))),
            Owner::Formula(formula, field) => (program.formula(formula), field.map(Subject::Field)),
            Owner::Initial(formula, _) => (program.formula(formula), None),
        };
        let is_traced = subject.is_some_and(|subject| cx.is_traced(subject));
        let (attributes, draws, nodes) = Default::default();
        let mut code = Self { row, is_traced, cx, owner, attributes, draws, nodes };
        match subject {
            Some(Subject::Rule(rule)) if !patches.kinds(rule).is_empty() => {
                let patched = |&slot: &RuleSlot| Some((slot, patches.get(Slot::Rule(rule, slot))?));
                code.attributes.extend(program.attribute_slots(&code.row).iter().filter_map(patched));
            }
            Some(Subject::Field(field)) => {
                let patched = |nth| Some((RuleSlot::Weight(nth), patches.get(Slot::Fusion(field, nth))?));
                code.attributes.extend((0..code.row.shape.weight_count()).filter_map(patched));
            }
            _ => {}
        }
        code
    }

    #[inline(always)]
    pub fn arguments(&self, Arguments { ids, numbers }: &mut Arguments) {
        let (Context { program, patches, .. }, precision) = (self.cx, self.cx.precision());
        ids.extend_from_slice(self.row.refs);
        self.row.numbers.iter().for_each(|number| numbers.push(number));
        if let Owner::Rule(rule) = self.owner
            && !patches.kinds(rule).is_empty()
        {
            for (number, slot) in numbers.iter_mut().zip(program.number_slots(&self.row)) {
                *number =
                    slot.and_then(|slot| patches.get(Slot::Rule(rule, slot))).map_or(*number, |it| precision.round(it));
            }
        }
        if let Owner::Formula(_, Some(field)) = self.owner
            && !patches.is_empty()
        {
            for (at, patched) in program.points(field).filter_map(|(slot, at)| Some((at, patches.get(slot)?))) {
                numbers[at.index()] = precision.round(patched);
            }
        }
        numbers.extend(self.attributes.iter().map(|&(_, number)| precision.round(number)));
        // Last comes a number for each reference, which is its value if it is a parameter.
        if !program.parameters.is_empty() {
            let value =
                |(&id, kind): (&u32, _)| if kind == &RefKind::Parameter { self.cx.parameter(id.into()) } else { 0.0 };
            numbers.extend(self.row.refs.iter().zip(&self.row.shape.refs).map(value));
        }
    }

    /// A number that two rules of a shape share only if the same attributes are patched, and both or neither are
    /// enabled. `None` if 64 bits cannot tell that.
    #[inline]
    pub fn patch_pattern(&self) -> Option<u64> {
        self.attributes.iter().try_fold(0, |bits, &(slot, number)| {
            let bit = match slot {
                RuleSlot::Enabled => u32::from(number > 0.0),
                RuleSlot::Weight(_) => 2,
                RuleSlot::Reference(nth) => 4 + nth,
                _ => 3,
            };
            Some(bits | 1u64.checked_shl(bit)?)
        })
    }

    /// Whether it is a rule of the world that too few others resemble to fill a batch.
    pub fn is_rare(&self) -> bool {
        let Context { program, analysis, .. } = self.cx;
        matches!(self.owner, Owner::Rule(_)) && is_rare(program, &analysis.shapes, self.row.shape_id)
    }

    #[inline]
    pub fn node(&self, reg: Reg) -> Node {
        self.nodes.get_or_init(|| self.cx.analysis.classes.of(self.row.shape))[reg.index()]
    }

    /// What its draws follow from, so that an edit elsewhere in the program leaves them as they are.
    pub fn hash_of_name(&self) -> u64 {
        match self.owner {
            Owner::Rule(rule) => mix(hash_name(self.cx.program.rule_name(rule)), 0),
            Owner::Formula(_, Some(field)) | Owner::Initial(_, field) => {
                mix(hash_name(self.cx.program.field_name(field)), 1)
            }
            Owner::Formula(guard, None) => mix(guard.0.into(), 2),
        }
    }

    /// How many draws come before this register.
    pub fn draws_before(&self, reg: Reg) -> usize {
        let draws =
            || self.row.shape.code().filter(|(_, it)| matches!(it.op, Op::Draw(_))).map(|(reg, _)| reg).collect();
        self.draws.get_or_init(draws).partition_point(|draw| draw.0 < reg.0)
    }

    pub fn key(&self, part: OfCode) -> Key {
        match self.owner {
            Owner::Rule(rule) => Key::Rule(rule, OfRule::Code(part)),
            Owner::Formula(formula, _) | Owner::Initial(formula, _) => Key::Formula(formula, part),
        }
    }

    pub fn number(&self, at: Num) -> Number {
        Number::argument(at.0)
    }

    /// The number that a register is, itself or as a parameter that is no variable.
    #[inline]
    pub fn constant(&self, reg: Reg) -> Option<Number> {
        self.cx.analysis.parameters.literal(self.row.shape.op(reg)).map(|literal| match literal {
            Literal::Number(at) => self.number(at),
            Literal::Parameter(at) => Number::argument(self.row.shape.numbers + self.attributes.len() as u32 + at.0),
        })
    }

    #[inline(always)]
    fn patched(&self, slot: RuleSlot) -> Option<usize> {
        self.attributes.binary_search_by_key(&slot, |&(slot, _)| slot).ok()
    }

    /// A number that a patch or else the source may give.
    #[inline(always)]
    fn attribute(&self, slot: RuleSlot, written: Option<Num>) -> Option<Number> {
        self.patched(slot).map(|nth| Num(self.row.shape.numbers + nth as u32)).or(written).map(|at| self.number(at))
    }

    /// It decides the code, and so is no argument.
    pub fn is_enabled(&self) -> bool {
        self.patched(RuleSlot::Enabled).map_or(!self.row.shape.attributes.dormant, |nth| self.attributes[nth].1 > 0.0)
    }

    pub fn threshold(&self) -> Number {
        let own = self.attribute(RuleSlot::Threshold, self.row.shape.attributes.threshold);
        own.unwrap_or(self.cx.rounded(self.cx.setting(Setting::Threshold)))
    }

    /// The weight of an operand of a chain or fusion.
    #[inline]
    pub fn weight(&self, of: Reg, nth: u32) -> Number {
        let shape = self.row.shape;
        let given = (shape.attributes.weighted == Some(of))
            .then(|| self.attribute(RuleSlot::Weight(nth), shape.weight(of, nth)));
        given.flatten().unwrap_or(self.cx.rounded(shape.default_weight(of)))
    }

    /// The `R` that the rule or a patch gives a comparison.
    pub fn given_reference(&self, softness: Softness) -> Option<Number> {
        self.attribute(RuleSlot::Reference(softness.ordinal?), self.row.shape.reference(softness))
    }

    /// What it is otherwise, before any taper.
    pub fn default_reference(&self, softness: Softness) -> Number {
        let span = softness.basis.field().map_or(1.0, |at| self.cx.extent(self.field(at)).span);
        self.cx.rounded(softness.default_reference(self.cx.setting(Setting::Reference), span))
    }

    /// The field that a reference names, itself or through its Track.
    #[inline]
    pub fn field(&self, at: Ref) -> FieldId {
        self.cx.program.field_at(&self.row, at)
    }

    /// A variable of the field that a reference names.
    #[inline]
    pub fn var(&self, b: &mut Builder, at: Ref, part: OfField) -> Var {
        let field = self.field(at);
        match self.row.shape.refs[at.index()] {
            RefKind::Field => b.var_of_named(Key::Field(field, part), at, self.cx.analysis.traits.of(field).scope),
            _ => b.of_field(field, part),
        }
    }

    #[inline]
    pub fn read(&self, b: &mut Builder, place: Place, part: OfField) -> Val {
        if let (Some(instance), OfField::Value, field) = (place.instance, part, self.field(place.field))
            && let Traits { steps: true, scope: Some(_), .. } = self.cx.analysis.traits.of(field)
            && b.occasion != Occasion::Setup
        {
            return b.load_global(Key::Field(field, OfField::Picked(instance)));
        }
        let var = self.var(b, place.field, part);
        b.load_at(var, place.instance)
    }

    /// Whether the fields that these registers read all have a value; `None` if they never wait. For a derived field,
    /// `own` stands in for those that are computed after it.
    pub fn ready(&self, b: &mut Builder, regs: impl Iterator<Item = Reg>, own: Option<Val>) -> Option<Val> {
        let waiting = &self.cx.analysis.waiting;
        if !waiting.is_possible() {
            return None;
        }
        let reads = regs.map(|reg| self.row.shape.op(reg).spec()).filter_map(|spec| Some((spec.field()?, spec.around)));
        let attached = with_ancestor(b, None, needed_ancestor(self.cx.program, self.row));
        reads.fold(attached, |all, (Reference { at, instance, .. }, around)| {
            let ready = match (self.owner, around) {
                (_, Some(around)) => neighbours::ready(b, around, self.field(at)),
                (Owner::Formula(_, Some(field)), _) if !waiting.precedes(self.field(at), field) => own,
                _ => waiting
                    .may_wait(self.field(at))
                    .then(|| self.read(b, Place { field: at, instance }, OfField::Ready)),
            };
            ready.map(|ready| b.both(all, ready)).or(all)
        })
    }

    /// The same for all that a rule or a condition of an Evolve block reads.
    pub fn is_live(&self, b: &mut Builder) -> Option<Val> {
        self.ready(b, self.row.shape.code().map(|(reg, _)| reg), None)
    }
}
