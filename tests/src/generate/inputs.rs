//! Readings and patches.

use worldscript_stdlib::{Sampling, Setting};

use super::{Generator, Inputs};
use crate::model::*;
use crate::patch::{Key, Patch, RuleKey};
use crate::reference::Reading;

impl Generator {
    pub(super) fn inputs(&mut self) -> Inputs {
        let patches = if self.fill.odds(self.profile.patches) { self.fill.among(1..=3) } else { 0 };
        Inputs { patches: (0..patches).map(|_| self.patch()).collect(), readings: self.readings() }
    }

    fn readings(&mut self) -> Vec<Reading> {
        let mut readings = Vec::new();
        for (field, Field { state, role, scale, missing, sampling, .. }) in self.program.fields.iter().enumerate() {
            let chance = match role {
                Role::Plain => self.profile.readings,
                Role::Outside => self.profile.readings * 2.0 + 0.05,
                Role::Aggregated(_) => self.profile.readings / 3.0,
                Role::Derived { .. } | Role::Flow(_) => continue,
            };
            let State { count, ceiling, .. } = self.program.states[*state];
            for instance in 0..ceiling.unwrap_or(count) {
                let most = if *sampling == Sampling::Last { 1 } else { 3 };
                for _ in 0..if self.fill.odds(chance) { self.fill.among(1..=most) } else { 0 } {
                    let value = match self.fill.below(60) {
                        0 => f64::NAN,
                        1 => f64::from(scale.high) + 1.0,
                        2 => f64::from(scale.low) - 1.0,
                        3..=9 if missing.is_some() => missing.unwrap_or_default(),
                        _ => self.fill.on(*scale),
                    };
                    readings.push(Reading { field, instance, value });
                }
            }
        }
        readings
    }

    fn patch(&mut self) -> Patch {
        let choices = match self.fill.below(8) {
            0 => vec![
                (Key::Setting(Setting::Threshold), self.fill.number(0.3, 0.85)),
                (Key::Setting(Setting::DeltaMax), self.fill.number(0.1, 1.0)),
                (Key::Setting(Setting::Reference), self.fill.number(0.01, 0.3)),
                (Key::Setting(Setting::Sensitivity), self.fill.pick(&[0.0, 0.3, 0.8])),
            ],
            1 | 2 => self.field_patches(),
            _ => self.rule_patches(),
        };
        let (key, value) = self.fill.pick(&choices);
        Patch { key, value }
    }

    fn field_patches(&mut self) -> Vec<(Key, f64)> {
        let Self { program, fill, .. } = self;
        let index = fill.below(program.fields.len());
        let field = &program.fields[index];
        let coefficients = match &field.role {
            Role::Aggregated(links) => links.len(),
            Role::Derived { formula: Expr::Apply(Function::Fuse(_), parts), .. } => parts.len(),
            _ => 0,
        };
        let mut choices = vec![(Key::Parameter(fill.below(program.parameters.len())), fill.on(Scale::UNIT))];
        choices.extend(field.delta_max.map(|_| (Key::DeltaMax(index), fill.number(0.08, 1.0))));
        choices.extend((0..coefficients).map(|which| (Key::Coefficient(index, which), fill.number(0.1, 0.9))));
        choices
    }

    fn rule_patches(&mut self) -> Vec<(Key, f64)> {
        let Self { program, fill, .. } = self;
        // A few rules take half the patches, so that some are patched again and again.
        let index =
            if fill.odds(0.5) { fill.below(program.rules.len().min(3)) } else { fill.below(program.rules.len()) };
        let rule = &program.rules[index];
        let mut choices =
            vec![(RuleKey::Threshold, fill.number(0.25, 1.0)), (RuleKey::Enabled, fill.pick(&[0.0, 1.0]))];
        choices.extend(rule.attributes.sustain.map(|_| (RuleKey::Sustain, fill.among(1..=4) as f64)));
        choices.extend(rule.attributes.cooldown.map(|_| (RuleKey::Cooldown, fill.among(1..=4) as f64)));
        choices.extend(rule.attributes.release.map(|_| (RuleKey::Release, fill.number(0.01, 0.24))));
        if let Expr::Apply(Function::Chain, parts) = &rule.condition {
            choices.push((RuleKey::Weight(fill.below(parts.len())), fill.number(0.05, 0.85)));
        }
        if let comparisons @ 1.. = rule.comparisons() {
            choices.push((RuleKey::Reference(fill.below(comparisons)), fill.reference()));
        }
        let mut numbers = 0;
        for part in rule.condition_parts() {
            if let Expr::Apply(Function::Compare(_), operands) = part
                && let [Expr::Field(place), Expr::Number(_)] = operands[..]
            {
                choices.push((RuleKey::Constant(numbers), fill.on(program.fields[place.field].scale)));
            }
            numbers += usize::from(matches!(part, Expr::Number(_)));
        }
        for (which, modification) in rule.modifications().enumerate() {
            if let Expr::Number(amount) = modification.amount {
                choices.push((RuleKey::Amount(which), amount * fill.number(0.5, 1.0)));
            }
        }
        choices.into_iter().map(|(key, value)| (Key::Rule(index, key), value)).collect()
    }
}
