//! Finds the populations that a flat program does not declare.
//!
//! A rule belongs to the field that it modifies first, and usually reads it too. Fields whose rules have the same forms
//! are a *family*: their steps, their first rules, their second rules and so on, and their merges, become batches with
//! the same fields in the same lanes. Those read each other's results as whole vectors, with no gather.

use foldhash::HashMap;
use worldscript_bytecode::{FieldId, Program, RuleId};
use worldscript_lanes::MOST_PAIRS;
use worldscript_stdlib::Level;

use super::Survey;
use crate::chance::stir;

/// Smaller families would make batches too short to repay their dispatch.
const LEAST_MEMBERS: u32 = 64;

/// The family of each field's jobs and of each rule's; 0 is none.
pub(crate) struct Families {
    pub fields: Vec<u32>,
    pub rules: Vec<u32>,
}

impl Families {
    pub const NONE: &Self = &Self { fields: Vec::new(), rules: Vec::new() };

    pub fn new(program: &Program, survey: &Survey) -> Self {
        let mut members = HashMap::<u64, (u32, u32)>::default();
        let signatures: Vec<_> = (0..program.fields.len() as u32)
            .map(|field| {
                let modifiers = survey.modifiers.get(field.into());
                let classes = modifiers.clone().map_while(|modifier| modifier.own_class(program, &survey.classes));
                let hold = survey.gravest(field.into()).map_or(0, |level| 1 + u64::from(level >= Level::High));
                let signature =
                    classes.fold(3 * modifiers.len() as u64 + hold, |state, class| stir(state, class.into()));
                let next_family = (members.len() * (MOST_PAIRS + 1)) as u32 + 1;
                members.entry(signature).or_insert((0, next_family)).0 += 1;
                signature
            })
            .collect();

        let mut families = Self { fields: vec![0; signatures.len()], rules: vec![0; program.rule_count() as usize] };
        for (field, signature) in signatures.iter().enumerate() {
            let ((count, family), modifiers) = (members[signature], survey.modifiers.get(FieldId(field as u32)));
            if count >= LEAST_MEMBERS && modifiers.len() <= MOST_PAIRS {
                families.fields[field] = family;
                for (modifier, rank) in modifiers.take_while(|modifier| modifier.nth == 0).zip(1..) {
                    families.rules[modifier.rule.index()] = family + rank;
                }
            }
        }
        families
    }

    pub fn of_field(&self, field: FieldId) -> u32 {
        self.fields.get(field.index()).copied().unwrap_or(0)
    }

    pub fn of_rule(&self, rule: RuleId) -> u32 {
        self.rules.get(rule.index()).copied().unwrap_or(0)
    }
}
