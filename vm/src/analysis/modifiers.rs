//! Each field's modifiers. There is one for nearly every rule, so they are packed.

use std::ops::Range;

use worldscript_bytecode::{FieldId, FloatVec, Program, RuleId};
use worldscript_lanes::{Lists, MOST_PAIRS, Packed};
use worldscript_stdlib::Threads;

use super::shapes::Facts;
use super::{Classes, Effect, Shapes};

/// The lists of this many fields stay in the cache while they are filled.
const NEIGHBOURS: usize = 1 << 13;

/// One modification of one rule.
#[derive(Clone, Copy)]
pub(crate) struct Modifier {
    pub rule: RuleId,
    pub nth: u32,
}

/// A modifier with its amount if that is a plain number, or else NaN.
type Entry = (Modifier, f64);

/// A rule belongs to the field that it modifies first. A field's own rules come first, by the class of their conditions.
pub(crate) struct Modifiers {
    own: ByField,
    others: ByField,
}

struct ByField {
    /// Where each field's start, and last their number.
    starts: Packed,
    rules: Packed,
    nths: Packed,
    /// Until the world is planned, the amount of each, and whether all of a field's are plain.
    amounts: FloatVec,
    are_plain: Vec<bool>,
}

impl ByField {
    fn new(program: &Program, lists: &Lists<Entry>) -> Self {
        let fields = program.fields.len();
        Self {
            starts: Packed::new(std::iter::once(0).chain((0..fields).map(|field| lists.range(field).end as u32))),
            rules: Packed::new(lists.all().iter().map(|entry| entry.0.rule.0)),
            nths: Packed::new(lists.all().iter().map(|entry| entry.0.nth)),
            are_plain: match lists.all().iter().any(|entry| entry.1.is_nan()) {
                true => (0..fields).map(|field| !lists.get(field).iter().any(|entry| entry.1.is_nan())).collect(),
                false => vec![true; fields],
            },
            amounts: FloatVec::rounded(program.precision, lists.all().iter().map(|entry| entry.1)),
        }
    }

    #[inline]
    fn range(&self, field: FieldId) -> Range<usize> {
        self.starts.get(field.index()) as usize..self.starts.get(field.index() + 1) as usize
    }

    #[inline]
    fn get(&self, field: FieldId) -> impl ExactSizeIterator<Item = Modifier> + Clone + use<'_> {
        self.range(field).map(|at| Modifier { rule: RuleId(self.rules.get(at)), nth: self.nths.get(at) })
    }

    #[inline]
    fn plain(&self, field: FieldId) -> Option<impl Iterator<Item = (RuleId, f64)> + Clone> {
        let entry = |at| (RuleId(self.rules.get(at)), self.amounts.as_slice().get(at));
        self.are_plain.get(field.index())?.then(|| self.range(field).map(entry))
    }
}

/// A stable sort. Most lists are so short that counting beats the branches of any other.
#[inline]
fn sort(list: &mut [Entry], class: impl Fn(&Entry) -> u32, ranked: &mut Vec<(u64, Entry)>) {
    if list.len() > MOST_PAIRS {
        return list.sort_by_cached_key(class);
    }
    ranked.clear();
    ranked.extend(list.iter().zip(0..).map(|(entry, nth)| (u64::from(class(entry)) << 32 | nth, *entry)));
    ranked.iter().for_each(|&(key, entry)| list[ranked.iter().filter(|other| other.0 < key).count()] = entry);
}

impl Modifiers {
    pub fn new(program: &Program, shapes: &Shapes, classes: &Classes, threads: Threads) -> Self {
        let fields = program.fields.len();
        let rules = (0..program.rule_count()).map(RuleId).map(|rule| (rule, shapes.of(program, rule)));
        let entry = |rule, facts: &Facts, effect: &Effect| {
            let literal = effect.literal.filter(|_| facts.scope.is_none() && effect.is_plain());
            let amount = literal.map_or(f64::NAN, |(it, direction)| direction.sign() * it.written(program, rule));
            (program.row_onward(rule).0[effect.target.field.index()], (Modifier { rule, nth: effect.nth }, amount))
        };
        let own = || {
            let firsts = rules.clone().filter_map(|(rule, facts)| Some(entry(rule, facts, facts.effects.first()?)));
            let (mut lists, mut ranked) = (Lists::new(fields, firsts), Vec::new());
            for field in 0..fields {
                let class = |entry: &Entry| classes.of_rule(program, entry.0.rule);
                sort(lists.get_mut(field), class, &mut ranked);
            }
            ByField::new(program, &lists)
        };
        // Rules come in the order of their own fields. The rest would be scattered far and wide unless roughly sorted.
        let others = || {
            let mut buckets = vec![Vec::new(); fields.div_ceil(NEIGHBOURS)];
            for (rule, facts) in rules.clone() {
                let rest = facts.effects.iter().skip(1).map(|effect| entry(rule, facts, effect));
                rest.for_each(|it| buckets[it.0 as usize / NEIGHBOURS].push(it));
            }
            ByField::new(program, &Lists::new(fields, buckets.iter().flatten().copied()))
        };
        let (own, others) = threads.join(own, others);
        Self { own, others }
    }

    /// The rules that modify a field with their amounts, if those are all plain numbers and still at hand. Finding them
    /// in the rules' rows would miss the cache.
    #[inline]
    pub fn plain(&self, field: FieldId) -> Option<impl Iterator<Item = (RuleId, f64)> + Clone> {
        Some(self.own.plain(field)?.chain(self.others.plain(field)?))
    }

    pub fn forget_amounts(&mut self) {
        for it in [&mut self.own, &mut self.others] {
            (it.amounts, it.are_plain) = Default::default();
        }
    }

    #[inline]
    pub fn count(&self, field: FieldId) -> usize {
        self.own.range(field).len() + self.others.range(field).len()
    }

    #[inline]
    pub fn own_rules(&self, field: FieldId) -> impl ExactSizeIterator<Item = RuleId> {
        self.own.get(field).map(|modifier| modifier.rule)
    }

    #[inline]
    pub fn get(&self, field: FieldId) -> impl Iterator<Item = Modifier> + Clone + use<'_> {
        self.own.get(field).chain(self.others.get(field))
    }
}
