//! Finds the populations that a flat program does not declare.
//!
//! A rule belongs to the field that it modifies first, and usually reads it too. Fields whose rules have the same forms
//! are a *family*: their steps, their first rules, their second rules and so on, and their merges, become batches with
//! the same fields in the same lanes. Those read each other's results as whole vectors, with no gather.
//! A field with too few of its like joins the other such fields, which lines up steps and merges.
//!
//! Merges of different widths need different batches. So a family's fields are sorted by that width, and each merge is
//! padded to the widest of its strip, as in the sliced ELLPACK format of sparse matrices.

use foldhash::HashMap;
use worldscript_bytecode::fingerprint::mix;
use worldscript_bytecode::{Field, FieldId, Program};
use worldscript_lanes::{Family, MOST_PAIRS, Packed, STRIP};
use worldscript_stdlib::{Level, Threads};

use super::Analysis;
use crate::Subject;

/// Smaller families would make batches too short to repay their dispatch.
const LEAST_MEMBERS: u32 = 64;

#[derive(Default)]
pub(crate) struct Families {
    /// Those of each field's jobs and of each rule's, until the world is planned.
    fields: Vec<Family>,
    rules: Vec<Family>,
    /// By field, the pairs that its merge is padded with.
    padding: Packed,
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

    fn is_large(&self, number: u32) -> bool {
        self.members[number as usize] >= LEAST_MEMBERS
    }
}

/// That of the fields with this number, or with a rank from 1 on that of their rules.
fn family(number: u32, rank: u32) -> Family {
    Family::new(number.wrapping_mul(MOST_PAIRS as u32 + 1).wrapping_add(1 + rank))
}

/// The contributions to a crowded field are pooled [`MOST_PAIRS`] at a time, and pools whose rules all have one form are a
/// family too. This gives that of each pool in turn if it has one, by its number.
fn pool_numbers(program: &Program, analysis: &Analysis, field: FieldId) -> Vec<Option<u32>> {
    let rules = analysis.modifiers.own_rules(field);
    if rules.len() < MOST_PAIRS * LEAST_MEMBERS as usize {
        return Vec::new();
    }
    let classes = Vec::from_iter(rules.map(|rule| analysis.classes.of_rule(program, rule)));
    let alike = |pool: &[u32]| Some(pool[0]).filter(|&first| pool[MOST_PAIRS - 1] == first);
    let pools = Vec::from_iter(classes.chunks_exact(MOST_PAIRS).map(alike));
    let numbers = pools.chunk_by(|one, other| one == other).flat_map(|same| {
        let class = same[0].filter(|_| same.len() >= LEAST_MEMBERS as usize);
        std::iter::repeat_n(class.map(|class| mix(field.0.into(), class.into()) as u32), same.len())
    });
    numbers.collect()
}

pub(crate) fn pool_families(
    program: &Program,
    analysis: &Analysis,
    field: FieldId,
) -> impl Iterator<Item = Family> + use<> {
    pool_numbers(program, analysis, field)
        .into_iter()
        .map(|number| number.map_or(Family::default(), |it| family(it, 0)))
}

/// How many pairs a field's merge has, if that is all in which it differs from its like, and else 0.
fn width(program: &Program, analysis: &Analysis, field: FieldId) -> u8 {
    let width = analysis.modifiers.plain(field).map_or(0, |_| analysis.modifiers.count(field));
    let is_usual = || analysis.traits.of(field).scope.is_none() && program.links_into(field).is_empty();
    if width <= MOST_PAIRS && is_usual() { width as u8 } else { 0 }
}

/// A number that fields share if their merges have the same code, once those that have a width are padded.
fn merge_form(program: &Program, analysis: &Analysis, field: FieldId, width: u8) -> u64 {
    let (Field { sums, reports_cuts, .. }, gravest) = (*program.field(field), analysis.gravest(field));
    let is_open = width > 0 && analysis.traits.of(field).extent.is_open;
    let choices = [sums, reports_cuts, is_open, gravest.is_some(), gravest >= Some(Level::High)];
    let count = if width > 0 { 0 } else { 1 + analysis.modifiers.count(field) as u64 };
    choices.into_iter().fold(count, |form, choice| 2 * form + u64::from(choice))
}

/// Widens each merge to the first of its strip, given the number of each one's family.
fn padded(widths: &[u8], numbers: &[u32]) -> Vec<u8> {
    // For each width, how many are at least that wide, and how many that are exactly so wide have been placed.
    let mut tallies = HashMap::<u32, [[usize; MOST_PAIRS + 2]; 2]>::default();
    let members = || numbers.iter().copied().zip(widths.iter().map(|&width| usize::from(width)));
    members().for_each(|(number, width)| tallies.entry(number).or_default()[0][width] += 1);
    for [at_least, _] in tallies.values_mut() {
        (0..=MOST_PAIRS).rev().for_each(|width| at_least[width] += at_least[width + 1]);
    }
    let pad = |(number, width): (u32, usize)| {
        let [at_least, placed] = tallies.entry(number).or_default();
        let first_of_strip = (at_least[width + 1] + placed[width]) / STRIP * STRIP;
        placed[width] += 1;
        (width + at_least[width + 1..].partition_point(|&wider| wider > first_of_strip)) as u8
    };
    members().map(pad).collect()
}

impl Families {
    pub fn new(program: &Program, analysis: &Analysis, threads: Threads) -> Self {
        let (fields, mut candidates) = ((0..program.fields.len() as u32).map(FieldId), Candidates::default());
        let describe = |field| {
            let width = width(program, analysis, field);
            let classes = analysis.modifiers.own_rules(field).map(|rule| analysis.classes.of_rule(program, rule));
            (width, classes.fold(merge_form(program, analysis, field, width), |state, class| mix(state, class.into())))
        };
        let pieces = threads.map(0..fields.len(), &|some| Vec::from_iter(some.map(|at| describe(FieldId(at as u32)))));
        let (widths, mut numbers): (Vec<_>, Vec<_>) =
            pieces.into_iter().flatten().map(|(width, signature)| (width, candidates.add(signature))).unzip();
        // The families that are numbered from here on have rules of any form.
        let mixed_from = candidates.members.len() as u32;
        for (field, number) in fields.clone().zip(&mut numbers) {
            if !candidates.is_large(*number) || analysis.modifiers.count(field) > MOST_PAIRS {
                *number = candidates.add(mix(u64::MAX, merge_form(program, analysis, field, widths[field.index()])));
            }
        }

        let (padded, mut rules) = (padded(&widths, &numbers), vec![Family::default(); program.rule_count() as usize]);
        let of_field = |(field, number): (FieldId, u32)| {
            let (part, own) =
                (MOST_PAIRS as u32 - u32::from(padded[field.index()]), || analysis.modifiers.own_rules(field));
            if number < mixed_from {
                own().zip(1..).for_each(|(rule, rank)| rules[rule.index()] = family(number, rank).part(part));
            }
            let ranks = |number: Option<u32>| (1..=MOST_PAIRS as u32).map(move |rank| Some(family(number?, rank)));
            for (family, rule) in pool_numbers(program, analysis, field).into_iter().flat_map(ranks).zip(own()) {
                rules[rule.index()] = family.unwrap_or_default();
            }
            let is_worth_it = candidates.is_large(number) || widths[field.index()] > 0;
            if is_worth_it { family(number, 0).part(part) } else { Family::default() }
        };
        let fields = fields.zip(numbers.iter().copied()).map(of_field).collect();
        let padding = Packed::new(padded.iter().zip(&widths).map(|(padded, width)| (padded - width).into()));
        Self { fields, rules, padding }
    }

    #[inline]
    pub fn of(&self, subject: Subject) -> Option<Family> {
        match subject {
            Subject::Field(field) => self.fields.get(field.index()).copied(),
            Subject::Rule(rule) => self.rules.get(rule.index()).copied(),
        }
    }

    #[inline]
    pub fn padding(&self, field: FieldId) -> u32 {
        self.padding.get(field.index())
    }

    /// Jobs keep their numbers and their arguments in any family.
    pub fn forget_members(&mut self) {
        (self.fields, self.rules) = Default::default();
    }
}
