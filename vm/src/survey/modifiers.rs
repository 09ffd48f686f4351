//! Each field's modifiers. There is one for nearly every rule, so they are packed.

use std::ops::Range;

use worldscript_bytecode::RuleId;
use worldscript_lanes::Packed;

use super::Deed;
use crate::lists::Lists;

#[derive(Default)]
pub(crate) struct Modifiers {
    /// Where each field's start, and last their number.
    starts: Packed,
    rules: Packed,
    actions: Packed,
}

impl Modifiers {
    pub fn new(fields: usize, lists: &Lists<Deed>) -> Self {
        let ends = (0..fields).map(|field| lists.range(field).end as u32);
        Self {
            starts: Packed::new(std::iter::once(0).chain(ends)),
            rules: Packed::new(lists.all().iter().map(|deed| deed.rule.0)),
            actions: Packed::new(lists.all().iter().map(|deed| deed.action)),
        }
    }

    #[inline]
    fn range(&self, field: usize) -> Range<usize> {
        self.starts.get(field) as usize..self.starts.get(field + 1) as usize
    }

    #[inline]
    pub fn count(&self, field: usize) -> usize {
        self.range(field).len()
    }

    #[inline]
    pub fn get(&self, field: usize) -> impl ExactSizeIterator<Item = Deed> + Clone + use<'_> {
        self.range(field).map(|at| Deed { rule: RuleId(self.rules.get(at)), action: self.actions.get(at) })
    }
}
