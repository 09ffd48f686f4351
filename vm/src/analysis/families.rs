//! Finds the populations that a flat program does not declare.
//!
//! A rule belongs to the field that it modifies first, and usually reads it too. Fields whose rules have the same forms
//! are a *family*: their steps, their first rules, their second rules and so on, and their merges, become batches with
//! the same fields in the same lanes. Those read each other's results as whole vectors, with no gather.
//! A field with too few of its like joins those whose merges have the same form, which lines up steps and merges.

use foldhash::HashMap;
use worldscript_bytecode::fingerprint::mix;
use worldscript_bytecode::{FieldId, Program};
use worldscript_lanes::MOST_PAIRS;
use worldscript_stdlib::Level;

use super::Analysis;
use crate::Subject;

/// Smaller families would make batches too short to repay their dispatch.
const LEAST_MEMBERS: u32 = 64;

/// The family of each field's jobs and of each rule's; 0 is none.
pub(crate) struct Families {
    fields: Vec<u32>,
    rules: Vec<u32>,
}

/// Counts the members of would-be families, and numbers those.
#[derive(Default)]
struct Candidates {
    numbers: HashMap<u64, u32>,
    members: Vec<u32>,
}

impl Candidates {
    fn add(&mut self, signature: u64) -> u32 {
        let number = *self.numbers.entry(signature).or_insert(self.members.len() as u32);
        self.members.resize(self.numbers.len(), 0);
        self.members[number as usize] += 1;
        number
    }

    /// The family with this number, if it is large enough. The ranks of its rules follow it.
    fn family(&self, number: u32) -> Option<u32> {
        (self.members[number as usize] >= LEAST_MEMBERS).then(|| number.wrapping_mul(MOST_PAIRS as u32 + 1) + 1)
    }
}

/// The contributions to a crowded field are pooled [`MOST_PAIRS`] at a time, and pools whose rules all have one form are a
/// family too. This gives that of each pool in turn, or 0.
pub(crate) fn pool_families(program: &Program, analysis: &Analysis, field: FieldId) -> Vec<u32> {
    let modifiers = analysis.modifiers.get(field);
    if modifiers.len() < MOST_PAIRS * LEAST_MEMBERS as usize {
        return Vec::new();
    }
    let classes = Vec::from_iter(modifiers.map_while(|modifier| modifier.own_class(program, &analysis.classes)));
    let alike = |pool: &[u32]| Some(pool[0]).filter(|&first| pool[MOST_PAIRS - 1] == first);
    let pools = Vec::from_iter(classes.chunks_exact(MOST_PAIRS).map(alike));
    let families = pools.chunk_by(|one, other| one == other).flat_map(|same| {
        let class = same[0].filter(|_| same.len() >= LEAST_MEMBERS as usize);
        std::iter::repeat_n(class.map_or(0, |class| mix(field.0.into(), class.into()) as u32 >> 1 | 1), same.len())
    });
    families.collect()
}

impl Families {
    pub fn new(program: &Program, analysis: &Analysis) -> Self {
        let (fields, mut candidates) = ((0..program.fields.len() as u32).map(FieldId), Candidates::default());
        let merge_form = |field| {
            let hold = analysis.gravest(field).map_or(0, |level| 1 + u64::from(level >= Level::High));
            3 * analysis.modifiers.count(field) as u64 + hold
        };
        let add = |field| {
            let classes =
                analysis.modifiers.get(field).map_while(|modifier| modifier.own_class(program, &analysis.classes));
            candidates.add(classes.fold(merge_form(field), |state, class| mix(state, class.into())))
        };
        let mut numbers: Vec<_> = fields.clone().map(add).collect();
        let mut rules = vec![0; program.rule_count() as usize];
        for (field, number) in fields.clone().zip(&mut numbers) {
            let modifiers = analysis.modifiers.get(field);
            match candidates.family(*number).filter(|_| modifiers.len() <= MOST_PAIRS) {
                Some(family) => {
                    let own = modifiers.take_while(|modifier| modifier.nth == 0);
                    own.zip(1..).for_each(|(modifier, rank)| rules[modifier.rule.index()] = family + rank);
                }
                None => *number = candidates.add(mix(u64::MAX, merge_form(field))),
            }
        }
        for field in fields {
            let families = pool_families(program, analysis, field).into_iter();
            let ranks = families.flat_map(|family| (1..=MOST_PAIRS as u32).map(move |rank| (family, rank)));
            for (modifier, (family, rank)) in analysis.modifiers.get(field).zip(ranks).filter(|it| it.1.0 > 0) {
                rules[modifier.rule.index()] = family + rank;
            }
        }
        Self { fields: numbers.into_iter().map(|number| candidates.family(number).unwrap_or(0)).collect(), rules }
    }

    #[inline]
    pub fn of(&self, subject: Subject) -> u32 {
        match subject {
            Subject::Field(field) => self.fields[field.index()],
            Subject::Rule(rule) => self.rules[rule.index()],
        }
    }
}
