//! A rule or formula as its patches have left it.

use smallvec::SmallVec;
use worldscript_bytecode::{
    Basis, FieldId, FormulaId, Num, Op, PatchTable, Program, Reg, Row, RuleId, RuleSlot, Slot, SlotKinds, Softness,
    split,
};
use worldscript_stdlib::Setting;

use super::stencil::{Number, blank_input};
use super::{Lowering, Target};
use crate::Subject;
use crate::key::{Key, OfCode, OfRule};
use crate::survey::{FieldTraits, Node};

#[derive(Clone, Copy)]
pub(super) enum Owner {
    Rule(RuleId),
    /// With the field that it derives, if any.
    Formula(FormulaId, Option<FieldId>),
}

pub(super) struct Cursor<'a> {
    pub row: Row<'a>,
    pub nodes: &'a [Node],
    pub is_traced: bool,
    owner: Owner,
    program: &'a Program,
    traits: &'a FieldTraits,
    patches: &'a PatchTable,
    /// What a patch may have changed, if it is a rule.
    kinds: SlotKinds,
    /// The row's numbers, if a patch may have changed them or they are blanks.
    numbers: SmallVec<[f32; 16]>,
}

impl<'a> Lowering<'a> {
    #[inline(always)]
    pub(super) fn cursor(&self, owner: Owner) -> Cursor<'a> {
        let (program, patches) = (self.program, self.patches);
        let (row, subject) = match owner {
            Owner::Rule(rule) => (program.rule(rule), Some(Subject::Rule(rule))),
            Owner::Formula(formula, field) => (program.formula(formula), field.map(Subject::Field)),
        };
        let mut numbers = SmallVec::new();
        let kinds = if let Owner::Rule(rule) = owner { patches.kinds(rule) } else { SlotKinds::default() };
        if let (Owner::Rule(rule), false) = (owner, kinds.is_empty()) {
            for slots in program.number_slots(&row).chunk_by(|a, b| a.is_some() && a == b) {
                let slot = slots[0].filter(|&slot| kinds.has_like(slot));
                match (slot.and_then(|slot| patches.get(Slot::Rule(rule, slot))), slots.len()) {
                    (Some(count), 2) => numbers.extend(split(count)),
                    (Some(number), _) => numbers.push(number as f32),
                    (None, given) => numbers.extend_from_slice(&row.numbers[numbers.len()..][..given]),
                }
            }
        }
        if let Target::Stencil(_) = self.target {
            numbers.extend((0..row.numbers.len()).map(|at| f32::from_bits(blank_input(row.refs.len() + at))));
        }
        let is_traced = subject.is_some_and(|subject| self.is_traced(subject));
        let (nodes, traits) = (self.survey.classes.of(row.shape_id), &self.survey.traits);
        Cursor { row, nodes, is_traced, owner, program, traits, patches, kinds, numbers }
    }
}

impl<'a> Cursor<'a> {
    pub fn op(&self, reg: Reg) -> &'a Op {
        self.row.shape.op(reg)
    }

    pub fn key(&self, part: OfCode) -> Key {
        match self.owner {
            Owner::Rule(rule) => Key::Rule(rule, OfRule::Code(part)),
            Owner::Formula(formula, _) => Key::Formula(formula, part),
        }
    }

    pub fn number(&self, at: Num) -> Number {
        self.numbers.get(at.index()).copied().unwrap_or_else(|| self.row.number(at)).into()
    }

    #[inline]
    pub fn constant(&self, reg: Reg) -> Option<Number> {
        if let Op::Number(at) = *self.op(reg) { Some(self.number(at)) } else { None }
    }

    #[inline(always)]
    fn patched(&self, slot: RuleSlot) -> Option<f32> {
        let slot = match (self.owner, slot) {
            (Owner::Rule(rule), _) if self.kinds.has_like(slot) => Slot::Rule(rule, slot),
            (Owner::Formula(_, Some(field)), RuleSlot::Weight(index)) => Slot::Fusion(field, index),
            _ => return None,
        };
        self.patches.get(slot).map(|number| number as f32)
    }

    /// One of a list of numbers that a patch or else the source may give.
    #[inline(always)]
    fn attribute(&self, slot: RuleSlot, first: Option<Num>, index: u32) -> Option<Number> {
        self.patched(slot).map(Number::from).or_else(|| first.map(|first| self.number(Num(first.0 + index))))
    }

    pub fn is_enabled(&self) -> bool {
        self.patched(RuleSlot::Enabled).map_or(!self.row.shape.attributes.dormant, |enabled| enabled > 0.0)
    }

    pub fn threshold(&self) -> Number {
        let own = self.attribute(RuleSlot::Threshold, self.row.shape.attributes.threshold, 0);
        own.unwrap_or((self.patches.setting(Setting::Threshold) as f32).into())
    }

    /// The weight of one of the `parts` of a chain or fusion.
    #[inline]
    pub fn weight(&self, of: Reg, part: usize, parts: usize) -> Number {
        let (attributes, part) = (&self.row.shape.attributes, part as u32);
        let given =
            (attributes.weighted == Some(of)).then(|| self.attribute(RuleSlot::Weight(part), attributes.weights, part));
        given.flatten().unwrap_or((1.0 / parts as f32).into())
    }

    /// `R`.
    #[inline]
    pub fn reference(&self, softness: Softness) -> Number {
        let references = self.row.shape.attributes.references;
        let given = softness.ordinal.and_then(|index| self.attribute(RuleSlot::Reference(index), references, index));
        let share = self.patches.setting(Setting::Reference);
        let span = |at| f64::from(self.traits.of(self.program.field_at(&self.row, at)).scale.span());
        let usual = || match softness.basis {
            Basis::Unit => share as f32,
            Basis::Span(at) => (share * span(at)) as f32,
            Basis::Slope(at) => (share * span(at) / 10.0) as f32,
            Basis::Counter => 1.0,
        };
        given.unwrap_or_else(|| usual().into())
    }
}
