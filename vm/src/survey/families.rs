//! Finds the populations that a flat program does not declare.
//!
//! A rule belongs to the field that it modifies first, and usually reads it too. Fields whose rules have the same forms
//! are a *family*: their steps, their first rules, their second rules and so on, and their merges, become batches with
//! the same fields in the same lanes. Those read each other's results as whole vectors, with no gather.

use foldhash::HashMap;
use worldscript_bytecode::{Action, FieldId, Program, RuleId};
use worldscript_lanes::MOST_PAIRS;

use super::{Classes, Deed, Survey};
use crate::chance::stir;
use crate::lists::Lists;

/// Smaller families would make batches too short to repay their dispatch.
const LEAST_MEMBERS: u32 = 64;

/// The family of each field's jobs and of each rule's; 0 is none.
pub(crate) struct Families {
    pub fields: Vec<u32>,
    pub rules: Vec<u32>,
}

/// For a rule's first modification, the form of its condition.
fn own_class<'a>(program: &'a Program, classes: &Classes) -> impl Fn(&Deed) -> Option<u32> + use<'a> {
    let forms: Vec<_> = (program.shapes.iter().zip(0..))
        .map(|(shape, id)| {
            let first = shape.all_actions().position(|(action, _)| matches!(action, Action::Modify(_)));
            (first, classes.of(id.into())[shape.result.index()].class)
        })
        .collect();
    move |deed| {
        let (first, class) = forms[program.rules.shapes[deed.rule.index()].index()];
        (first == Some(deed.action as usize)).then_some(class)
    }
}

/// Puts each field's own rules first among its modifiers, by their form.
pub(super) fn sort_modifiers(program: &Program, classes: &Classes, modifiers: &mut Lists<Deed>) {
    let own_class = own_class(program, classes);
    for field in 0..program.fields.len() {
        modifiers.get_mut(field).sort_by_key(|deed| own_class(deed).map_or(u64::MAX, u64::from));
    }
}

impl Families {
    pub fn new(program: &Program, survey: &Survey) -> Self {
        let own_class = &own_class(program, &survey.classes);
        let mut members = HashMap::<u64, (u32, u32)>::default();
        let signatures: Vec<_> = (0..program.fields.len())
            .map(|field| {
                let modifiers = survey.modifiers.get(field);
                let classes = modifiers.clone().map_while(|deed| own_class(&deed));
                let signature = classes.fold(modifiers.len() as u64, |state, class| stir(state, class.into()));
                let next_family = (members.len() * (MOST_PAIRS + 1)) as u32 + 1;
                members.entry(signature).or_insert((0, next_family)).0 += 1;
                signature
            })
            .collect();

        let mut families = Self { fields: vec![0; signatures.len()], rules: vec![0; program.rule_count() as usize] };
        for (field, signature) in signatures.iter().enumerate() {
            let ((count, family), modifiers) = (members[signature], survey.modifiers.get(field));
            if count >= LEAST_MEMBERS && modifiers.len() <= MOST_PAIRS {
                families.fields[field] = family;
                for (deed, rank) in modifiers.take_while(|deed| own_class(deed).is_some()).zip(1..) {
                    families.rules[deed.rule.index()] = family + rank;
                }
            }
        }
        families
    }

    pub fn none() -> Self {
        Self { fields: Vec::new(), rules: Vec::new() }
    }

    pub fn of_field(&self, field: FieldId) -> u32 {
        self.fields.get(field.index()).copied().unwrap_or(0)
    }

    pub fn of_rule(&self, rule: RuleId) -> u32 {
        self.rules.get(rule.index()).copied().unwrap_or(0)
    }
}
