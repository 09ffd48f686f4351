//! Patches, defined as the language defines them: from then on, it is as if the source had said that number.

use worldscript_stdlib::Setting;

use crate::model::*;
use crate::print::{field_name, rule_name};

#[derive(Clone, Copy, Debug)]
pub struct Patch {
    pub key: Key,
    pub value: f64,
}

/// Positions count from 0.
#[derive(Clone, Copy, Debug)]
pub enum Key {
    Setting(Setting),
    Parameter(usize),
    DeltaMax(usize),
    /// A field's fusion weight, or a link into it.
    Coefficient(usize, usize),
    Rule(usize, RuleKey),
}

#[derive(Clone, Copy, Debug)]
pub enum RuleKey {
    Threshold,
    Weight(usize),
    Constant(usize),
    Reference(usize),
    Amount(usize),
    Enabled,
    Sustain,
    Cooldown,
    Release,
}

impl Key {
    pub fn name(self, program: &Program) -> String {
        match self {
            Self::Setting(setting) => setting.chinese().to_owned(),
            Self::Parameter(index) => format!("p{index}"),
            Self::DeltaMax(field) => format!("{}.Δmax", field_name(program, field)),
            Self::Coefficient(field, index) => format!("{}.系数[{}]", field_name(program, field), index + 1),
            Self::Rule(rule, key) => {
                let slot = match key {
                    RuleKey::Threshold => "阈值".to_owned(),
                    RuleKey::Weight(index) => format!("权重[{}]", index + 1),
                    RuleKey::Constant(index) => format!("常数[{}]", index + 1),
                    RuleKey::Reference(index) => format!("参考范围[{}]", index + 1),
                    RuleKey::Amount(index) => format!("幅度[{}]", index + 1),
                    RuleKey::Enabled => "启用".to_owned(),
                    RuleKey::Sustain => "持续".to_owned(),
                    RuleKey::Cooldown => "冷却".to_owned(),
                    RuleKey::Release => "解除".to_owned(),
                };
                format!("{}.{slot}", rule_name(rule))
            }
        }
    }

    /// Whether the printed source can say this number.
    pub fn has_syntax(self, program: &Program) -> bool {
        match self {
            Self::Rule(_, RuleKey::Enabled) => false,
            Self::Coefficient(field, _) => matches!(program.fields[field].role, Role::Aggregated(_)),
            Self::Rule(rule, RuleKey::Reference(_)) => !program.rules[rule].attributes.references.is_empty(),
            _ => true,
        }
    }
}

impl Patch {
    pub fn apply(self, program: &mut Program) {
        let Self { key, value } = self;
        match key {
            Key::Setting(setting) => _ = program.settings.insert(setting, value),
            Key::Parameter(index) => program.parameters[index] = value,
            Key::DeltaMax(field) => program.fields[field].delta_max = Some(value),
            Key::Coefficient(field, index) => match &mut program.fields[field].role {
                Role::Aggregated(links) => links[index].coefficient = value,
                Role::Derived { formula, weights } => reweigh(formula, weights, index, value),
                _ => panic!("field {field} has no coefficients"),
            },
            Key::Rule(rule, key) => patch_rule(&mut program.rules[rule], key, value),
        }
    }
}

fn patch_rule(rule: &mut Rule, key: RuleKey, value: f64) {
    let attributes = &mut rule.attributes;
    match key {
        RuleKey::Threshold => attributes.threshold = Some(value),
        RuleKey::Weight(index) => reweigh(&rule.condition, &mut attributes.weights, index, value),
        RuleKey::Constant(index) => {
            let mut constants = [&mut rule.condition].into_iter().chain(&mut rule.until).flat_map(numbers);
            *constants.nth(index).expect("the rule has that number") = value;
        }
        RuleKey::Reference(index) => _ = attributes.references.insert(index, value),
        RuleKey::Amount(index) => {
            let mut amounts = rule.actions.iter_mut().chain(&mut rule.otherwise).filter_map(|action| match action {
                Action::Modify(modification) => Some(&mut modification.amount),
                _ => None,
            });
            *numbers(amounts.nth(index).expect("the rule has that modification"))[0] = value;
        }
        RuleKey::Enabled => attributes.disabled = value == 0.0,
        RuleKey::Sustain => attributes.sustain = Some(value as u32),
        RuleKey::Cooldown => attributes.cooldown = Some(value as u32),
        RuleKey::Release => attributes.release = Some(value),
    }
}

fn numbers(expr: &mut Expr) -> Vec<&mut f64> {
    match expr {
        Expr::Number(number) => vec![number],
        Expr::Apply(_, operands) => operands.iter_mut().flat_map(numbers).collect(),
        _ => Vec::new(),
    }
}

/// Sets one weight, and rescales the others so that the sum stays 1.
fn reweigh(weighted: &Expr, weights: &mut Option<Vec<f64>>, index: usize, value: f64) {
    let Expr::Apply(_, operands) = weighted else { panic!("only chains and fusions have weights") };
    let weights = weights.get_or_insert_with(|| vec![1.0 / operands.len() as f64; operands.len()]);
    let others: f64 = weights[..index].iter().chain(&weights[index + 1..]).sum();
    for weight in weights.iter_mut() {
        *weight = (1.0 - value) * (*weight / others);
    }
    weights[index] = value;
}
