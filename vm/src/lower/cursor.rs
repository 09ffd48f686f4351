//! A rule or formula as its patches have left it.

use smallvec::SmallVec;
use worldscript_bytecode::{
    Basis, FieldId, FormulaId, Num, Op, PatchTable, Program, Reg, Row, RuleId, RuleSlot, Slot, Softness, split,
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
    /// A rule's patches, in order, of the slots that need not have a number in its row.
    attributes: SmallVec<[(RuleSlot, f32); 4]>,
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
        let is_traced = subject.is_some_and(|subject| self.is_traced(subject));
        let (nodes, traits) = (self.survey.classes.of(row.shape_id), &self.survey.traits);
        let (attributes, numbers) = Default::default();
        let mut code = Cursor { row, nodes, is_traced, owner, program, traits, patches, attributes, numbers };
        if let Owner::Rule(rule) = owner
            && !patches.kinds(rule).is_empty()
        {
            code.take_patches(rule);
        }
        if let Target::Stencil(_) = self.target {
            code.leave_blanks();
        }
        code
    }
}

impl<'a> Cursor<'a> {
    fn take_patches(&mut self, rule: RuleId) {
        let (row, patched) = (self.row, |slot| self.patches.get(Slot::Rule(rule, slot)));
        for slots in self.program.number_slots(&row).chunk_by(|a, b| a.is_some() && a == b) {
            match (slots[0].and_then(patched), slots.len()) {
                (Some(count), 2) => self.numbers.extend(split(count)),
                (Some(number), _) => self.numbers.push(number as f32),
                (None, given) => self.numbers.extend_from_slice(&row.numbers[self.numbers.len()..][..given]),
            }
        }
        for &slot in self.program.attribute_slots(&row) {
            self.attributes.extend(patched(slot).map(|number| (slot, number as f32)));
        }
    }

    /// What a stencil takes after the references. Whether the rule is enabled decides its code, and is no blank.
    pub fn inputs(&self) -> impl Iterator<Item = u32> {
        self.numbers.iter().chain(self.attributes.iter().map(|(_, number)| number)).map(|number| number.to_bits())
    }

    fn leave_blanks(&mut self) {
        let mut blanks = (self.row.refs.len()..).map(|input| f32::from_bits(blank_input(input)));
        self.numbers = blanks.by_ref().take(self.row.numbers.len()).collect();
        let attributes = self.attributes.iter_mut().take_while(|(slot, _)| *slot != RuleSlot::Enabled);
        attributes.zip(blanks).for_each(|((_, number), blank)| *number = blank);
    }

    /// A number that two rules of a shape share only if the same attributes are patched, and both or neither are
    /// enabled. `None` if 64 bits cannot tell that.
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
        if let (Owner::Formula(_, Some(field)), RuleSlot::Weight(index)) = (self.owner, slot) {
            return self.patches.get(Slot::Fusion(field, index)).map(|number| number as f32);
        }
        Some(self.attributes[self.attributes.binary_search_by_key(&slot, |(slot, _)| *slot).ok()?].1)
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
