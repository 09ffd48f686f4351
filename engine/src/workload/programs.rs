//! The source of each kind of workload.

use std::fmt::{Result, Write};

use super::Kind;
use super::random::{FIELDS_OF_STATE, Random, Rule};

const RULES_OF_INSTANCE: u32 = 20;
const GROUP: u32 = 100;

pub fn write(out: &mut String, kind: Kind, rules: u32, random: &mut Random) -> Result {
    if kind == Kind::Population {
        return population(out, rules.div_ceil(RULES_OF_INSTANCE), random);
    }
    for state in 0..random.fields / FIELDS_OF_STATE {
        let fields = each_field(|| random.between(0.15, 0.85).to_string());
        writeln!(out, "{}State s{state} [{fields}]", if kind == Kind::Links { "micro " } else { "" })?;
    }
    (0..random.fields).try_for_each(|field| accompany(out, kind, field, random))?;
    for number in random.shuffled(rules) {
        let rule = rule(kind, number, rules, random);
        if kind == Kind::Trends && number < random.fields {
            let (field, window) = (random.field(number), random.one_of(&[5, 10, 20]));
            writeln!(out, "Track {field} for {window} ticks:")?;
            write_rule(out, "  ", "if predicted", &rule)?;
        } else {
            write_rule(out, "", "When", &rule)?;
        }
    }
    if kind == Kind::Trial {
        // The step is small, so that the threshold takes long to reach the end of its leash.
        writeln!(out, "Evolve tuned continuously:\n  adjust threshold +0.000001")?;
    }
    Ok(())
}

fn population(out: &mut String, instances: u32, random: &mut Random) -> Result {
    writeln!(out, "meso State group ×{} [average]", instances.div_ceil(GROUP))?;
    writeln!(out, "micro State s0 ×{instances} of group [{}]", each_field(|| "[0,1]".to_owned()))?;
    writeln!(out, "Link s0.f0 aggregate-> group.average")?;
    (0..RULES_OF_INSTANCE)
        .try_for_each(|number| write_rule(out, "", "When", &random.regulator(number % FIELDS_OF_STATE)))
}

fn each_field(mut initial: impl FnMut() -> String) -> String {
    Vec::from_iter((0..FIELDS_OF_STATE).map(|field| format!("f{field}={}", initial()))).join(", ")
}

/// What a kind declares for each field.
fn accompany(out: &mut String, kind: Kind, number: u32, random: &mut Random) -> Result {
    match kind {
        Kind::Derived => {
            let (a, b, c) = (random.field(number), random.field_besides(number), random.field_besides(number));
            match random.below(3) {
                0 => writeln!(out, "State d{number} = fuse({a}↑, {b}↓, {c}↑)"),
                1 => writeln!(out, "State d{number} = {a} * {} + {b} * 0.4", random.between(0.4, 0.6)),
                _ => writeln!(out, "State d{number} = max({a}, {b}) - abs({b} - {c}) * 0.5"),
            }
        }
        Kind::Links => {
            let hub = number / FIELDS_OF_STATE;
            if number.is_multiple_of(FIELDS_OF_STATE) {
                writeln!(out, "meso State hub{hub} [average]")?;
            }
            writeln!(out, "Link {} <-> hub{hub}.average", random.field(number))
        }
        _ => Ok(()),
    }
}

fn rule(kind: Kind, number: u32, rules: u32, random: &mut Random) -> Rule {
    let target = number % random.fields;
    let mut rule = if kind == Kind::Quiet { random.guard(target) } else { random.regulator(target) };
    match kind {
        Kind::Mixed => {
            let comparisons = 1 + random.below(5);
            rule.tests = vec![random.tangle(comparisons)];
        }
        Kind::Events => {
            let raised = random.below(random.fields.min(rules));
            rule.tests[1] = random.test(&format!("e{raised}"));
            rule.actions.push(format!("emerge e{target}"));
        }
        Kind::Timers => {
            rule.attributes = match random.below(4) {
                0 => format!("[sustain={}]", 2 + random.below(3)),
                1 => format!("[cooldown={}]", 1 + random.below(5)),
                2 => format!("[release={}]", random.between(0.3, 0.5)),
                _ => "[trigger=rising_edge]".to_owned(),
            };
        }
        Kind::Derived => {
            let derived = random.below(random.fields);
            rule.tests[1] = random.test(&format!("d{derived}"));
        }
        Kind::Delays => {
            let delay = random.one_of(&["2", "3", "5", "2~4"]);
            rule.actions[0] = format!("delay-> {} (delay={delay} ticks)", rule.actions[0]);
        }
        Kind::Deviations => rule.actions.push(format!("deviation[off{target}] type=drift level=medium")),
        Kind::Trial if number == 0 => "[tuned]".clone_into(&mut rule.attributes),
        _ => {}
    }
    rule
}

fn write_rule(out: &mut String, indent: &str, keyword: &str, rule: &Rule) -> Result {
    writeln!(out, "{indent}{keyword}{} {}:", rule.attributes, rule.tests.join(" & "))?;
    rule.actions.iter().try_for_each(|action| writeln!(out, "{indent}  {action}"))
}
