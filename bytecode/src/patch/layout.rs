//! Which number of a row each of a rule's slots patches.

use super::Meaning;
use crate::{Basis, Num, Op, Reg, RuleSlot, Shape, Softness};

/// The indexed slots of a shape, so that finding one does not take a walk over its code.
#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub constants: Box<[Literal]>,
    /// One for each modification; `None` where its amount has no number.
    pub amounts: Box<[Option<Literal>]>,
    /// By ordinal.
    pub comparisons: Box<[Basis]>,
    /// By [`Num`].
    pub meanings: Box<[Meaning]>,
    pub slots: Box<[Option<RuleSlot>]>,
    pub attributes: Box<[RuleSlot]>,
}

/// A number that is written in an expression.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Literal {
    pub at: Num,
    pub wide: bool,
}

impl Literal {
    fn of(op: &Op) -> Option<Self> {
        match *op {
            Op::Number(at) => Some(Self { at, wide: false }),
            Op::WideNumber(at) => Some(Self { at, wide: true }),
            _ => None,
        }
    }
}

impl Layout {
    pub fn new(shape: &Shape) -> Self {
        let mut meanings = vec![Meaning::Free; shape.numbers as usize];
        shape.each_number(|at, meaning| meanings[at.index()] = meaning);
        let mut comparisons: Vec<Softness> = shape.comparisons().collect();
        comparisons.sort_by_key(|softness| softness.ordinal);
        let is_attribute = |slot: &RuleSlot| {
            matches!(slot, RuleSlot::Threshold | RuleSlot::Weight(_) | RuleSlot::Reference(_) | RuleSlot::Enabled)
        };
        Self {
            constants: shape.constants().collect(),
            amounts: shape.amounts().collect(),
            comparisons: comparisons.iter().map(|softness| softness.basis).collect(),
            meanings: meanings.into(),
            slots: shape.number_slots().into(),
            attributes: shape.slots().filter(is_attribute).collect(),
        }
    }
}

impl Op {
    /// Where it gets `R`, if it is a comparison.
    pub fn softness(&self) -> Option<Softness> {
        match *self {
            Op::Compare(.., softness) | Op::Within { softness, .. } => Some(softness),
            _ => None,
        }
    }
}

impl Shape {
    /// The code of the condition or formula, without that of amounts and payloads.
    pub fn condition(&self) -> &[Op] {
        &self.code[..=self.result.index()]
    }

    /// The comparisons of the condition, in the order of its code.
    pub fn comparisons(&self) -> impl Iterator<Item = Softness> + '_ {
        self.condition().iter().filter_map(Op::softness)
    }

    /// For each number of a rule's row, the slot that patches it. Both halves of a wide number give the same slot.
    pub fn number_slots(&self) -> Vec<Option<RuleSlot>> {
        let mut slots = vec![None; self.numbers as usize];
        let constants = (0..).map(RuleSlot::Constant).zip(self.constants());
        let amounts = (0..).zip(self.amounts()).filter_map(|(nth, literal)| Some((RuleSlot::Amount(nth), literal?)));
        for (slot, literal) in constants.chain(amounts) {
            literal.at.run(1 + u32::from(literal.wide)).for_each(|at| slots[at.index()] = Some(slot));
        }
        let mut assign = |first: Option<Num>, count: u32, slot: fn(u32) -> RuleSlot| {
            let run = first.into_iter().flat_map(|first| first.run(count));
            run.zip(0..).for_each(|(at, nth)| slots[at.index()] = Some(slot(nth)));
        };
        let attributes = &self.attributes;
        assign(attributes.threshold, 1, |_| RuleSlot::Threshold);
        assign(attributes.weights, self.weight_count(), RuleSlot::Weight);
        assign(attributes.references, self.comparisons().count() as u32, RuleSlot::Reference);
        assign(attributes.sustain, 1, |_| RuleSlot::Sustain);
        assign(attributes.cooldown, 1, |_| RuleSlot::Cooldown);
        assign(attributes.release, 1, |_| RuleSlot::Release);
        slots
    }

    /// Every slot of a rule of this shape, in the order of [`RuleSlot`].
    pub fn slots(&self) -> impl Iterator<Item = RuleSlot> + '_ {
        let attributes = &self.attributes;
        let given = [
            attributes.sustain.and(Some(RuleSlot::Sustain)),
            attributes.cooldown.and(Some(RuleSlot::Cooldown)),
            attributes.release.and(Some(RuleSlot::Release)),
        ];
        std::iter::once(RuleSlot::Threshold)
            .chain((0..self.weight_count()).map(RuleSlot::Weight))
            .chain((0..self.constants().count() as u32).map(RuleSlot::Constant))
            .chain((0..self.comparisons().count() as u32).map(RuleSlot::Reference))
            .chain((0..).zip(self.amounts()).filter_map(|(nth, literal)| literal.and(Some(RuleSlot::Amount(nth)))))
            .chain([RuleSlot::Enabled])
            .chain(given.into_iter().flatten())
    }

    fn constants(&self) -> impl Iterator<Item = Literal> + '_ {
        self.condition().iter().filter_map(Literal::of)
    }

    fn amounts(&self) -> impl Iterator<Item = Option<Literal>> + '_ {
        self.modifications().map(|(modification, _)| self.first_literal(modification.amount))
    }

    fn first_literal(&self, reg: Reg) -> Option<Literal> {
        let op = self.op(reg);
        Literal::of(op).or_else(|| op.operands().find_map(|operand| self.first_literal(operand)))
    }
}
