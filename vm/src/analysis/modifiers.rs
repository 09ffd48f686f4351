//! Each field's modifiers. There is one for nearly every rule, so they are packed.

use std::ops::Range;

use worldscript_bytecode::{FieldId, Program, RuleId};
use worldscript_lanes::{Lists, Packed};

use super::{Classes, Effect, Facts, Shapes};

/// The lists of this many fields stay in the cache while they are filled.
const NEIGHBOURS: u32 = 1 << 13;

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
    /// Until the world is planned, the same unpacked. Each is with its amount if that is a plain number, or else NaN.
    at_hand: Lists<(Modifier, f64)>,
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
        let rules = (0..program.rule_count()).map(RuleId).map(|rule| (rule, shapes.of(program, rule)));
        let entry = |rule, facts: &Facts, effect: &Effect| {
            let (refs, numbers) = program.row_onward(rule);
            let literal = effect.literal.filter(|_| facts.scope.is_none() && effect.is_plain());
            let amount = literal.map_or(f64::NAN, |(at, direction)| direction.sign() * numbers.get(at.index()));
            (refs[effect.target.field.index()], (Modifier { rule, nth: effect.nth }, amount))
        };
        // Rules come in the order of their own fields. The rest would be scattered far and wide unless roughly sorted.
        let (mut counts, mut others) = (vec![0; fields], Vec::new());
        for (rule, facts) in rules.clone() {
            let Some((first, rest)) = shapes.effects(facts).split_first() else { continue };
            counts[entry(rule, facts, first).0 as usize] += 1;
            rest.iter().for_each(|effect| others.push(entry(rule, facts, effect)));
        }
        others.sort_by_key(|&(field, _)| field / NEIGHBOURS);
        others.iter().for_each(|&(field, _)| counts[field as usize] += 1);
        let own = rules.filter_map(|(rule, facts)| Some(entry(rule, facts, shapes.effects(facts).first()?)));
        let (mut lists, mut ranked) = (Lists::counted(counts, own.chain(others)), Vec::new());
        for field in 0..fields {
            ranked.extend(lists.get(field).iter().map_while(|it| Some((it.0.own_class(program, classes)?, *it))));
            ranked.sort_by_key(|&(class, _)| class);
            lists.get_mut(field).iter_mut().zip(ranked.drain(..)).for_each(|(place, (_, entry))| *place = entry);
        }
        Self {
            starts: Packed::new(std::iter::once(0).chain((0..fields).map(|field| lists.range(field).end as u32))),
            rules: Packed::new(lists.all().iter().map(|entry| entry.0.rule.0)),
            nths: Packed::new(lists.all().iter().map(|entry| entry.0.nth)),
            at_hand: lists,
        }
    }

    /// A field's modifiers with their amounts, if those are all plain numbers and still at hand. Finding them in the
    /// rules' rows would miss the cache.
    #[inline]
    pub fn plain(&self, field: FieldId) -> Option<&[(Modifier, f64)]> {
        Some(self.at_hand.get(field.index())).filter(|all| !all.is_empty() && !all.iter().any(|it| it.1.is_nan()))
    }

    pub fn forget_amounts(&mut self) {
        self.at_hand = Lists::default();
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
