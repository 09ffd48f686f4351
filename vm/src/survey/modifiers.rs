//! Each field's modifiers. There is one for nearly every rule, so they are packed.

use std::ops::Range;

use worldscript_bytecode::{FieldId, Program, RuleId};
use worldscript_lanes::Packed;

use super::{Classes, Shapes};
use crate::lists::Lists;

/// One modification of one rule.
#[derive(Clone, Copy)]
pub(crate) struct Modifier {
    pub rule: RuleId,
    pub nth: u32,
}

pub(crate) struct Modifiers {
    /// Where each field's start, and last their number.
    starts: Packed,
    rules: Packed,
    nths: Packed,
}

impl Modifier {
    /// A rule belongs to the field that it modifies first. For that modification, the class of its condition.
    #[inline]
    pub fn own_class(self, program: &Program, classes: &Classes) -> Option<u32> {
        (self.nth == 0).then(|| classes.of_condition(program.rules.shapes[self.rule.index()]))
    }
}

impl Modifiers {
    /// Puts each field's own rules first, by their class.
    pub fn new(program: &Program, shapes: &Shapes, classes: &Classes) -> Self {
        let fields = program.fields.len();
        let all = (0..program.rule_count()).map(RuleId).flat_map(|rule| {
            let (refs, effects) = (program.row_onward(rule).0, shapes.effects(shapes.of(program, rule)));
            effects.iter().map(move |effect| (refs[effect.target.field.index()], Modifier { rule, nth: effect.nth }))
        });
        let (mut lists, mut ranked) = (Lists::in_two_passes(fields, all), Vec::new());
        for field in 0..fields {
            let rank = |modifier: &Modifier| modifier.own_class(program, classes).unwrap_or(u32::MAX);
            ranked.extend(lists.get(field).iter().map(|modifier| (rank(modifier), *modifier)));
            ranked.sort_by_key(|&(rank, _)| rank);
            lists.get_mut(field).iter_mut().zip(ranked.drain(..)).for_each(|(place, (_, modifier))| *place = modifier);
        }
        Self {
            starts: Packed::new(std::iter::once(0).chain((0..fields).map(|field| lists.range(field).end as u32))),
            rules: Packed::new(lists.all().iter().map(|modifier| modifier.rule.0)),
            nths: Packed::new(lists.all().iter().map(|modifier| modifier.nth)),
        }
    }

    #[inline]
    fn range(&self, field: FieldId) -> Range<usize> {
        self.starts.get(field.index()) as usize..self.starts.get(field.index() + 1) as usize
    }

    #[inline]
    pub fn count(&self, field: FieldId) -> usize {
        self.range(field).len()
    }

    #[inline]
    pub fn get(&self, field: FieldId) -> impl ExactSizeIterator<Item = Modifier> + Clone + use<'_> {
        self.range(field).map(|at| Modifier { rule: RuleId(self.rules.get(at)), nth: self.nths.get(at) })
    }
}
