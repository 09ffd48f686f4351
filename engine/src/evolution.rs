//! Entries of the evolution log, in the words of the source.

use serde::Serialize;
use worldscript_vm::{self as vm, EvolutionEntry, Outcome, Reason};

use crate::event::{deviation_name, deviation_scope};
use crate::number::significant;
use crate::{Instance, Patch};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Evolution {
    /// The Evolve block, or the experience that a rule asked for.
    pub name: Option<String>,
    pub outcome: Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
    /// From 1. It ties a proposal to its verdict and its rollback.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trial: Option<u64>,
    pub changes: Vec<EvolvedNumber>,
    /// If the changes were made to the world itself, the first Tick that runs with them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<u64>,
    pub evidence: Vec<Evidence>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct EvolvedNumber {
    pub key: String,
    pub old: f64,
    pub new: f64,
}

/// With names in place of ids.
pub type Evidence = vm::Evidence<String, String, String, Option<Instance>>;

impl Evolution {
    pub(crate) fn new(world: &vm::World, entry: EvolutionEntry) -> Self {
        let EvolutionEntry { outcome, reason, name, trial, shifts, from, evidence } = entry;
        let change = |&vm::Shift { slot, old, new }| EvolvedNumber { key: world.program().spelled_key(slot), old, new };
        Self {
            name: name.map(str::to_owned),
            outcome,
            reason,
            trial,
            changes: shifts.iter().map(change).collect(),
            from,
            evidence: evidence.iter().map(|evidence| in_words(world, evidence)).collect(),
        }
    }

    /// The patch that would do what this entry did to the world, and the Tick before which it lands.
    pub fn as_patch(&self) -> Option<(u64, Patch)> {
        Some((self.from?, self.changes.iter().map(|change| (change.key.clone(), change.new)).collect()))
    }
}

fn in_words(world: &vm::World, evidence: &vm::Evidence) -> Evidence {
    let (program, tidy) = (world.program(), |figure| significant(figure, 6));
    match *evidence {
        vm::Evidence::Condition(formula) => {
            Evidence::Condition(program.formula_words(formula, world.patches()).condition())
        }
        vm::Evidence::Period { ticks, rate } => Evidence::Period { ticks, rate: tidy(rate) },
        vm::Evidence::Search(deviation) => Evidence::Search(program.deviation_name(deviation).to_owned()),
        vm::Evidence::Experience { ref name, ref scenario, score } => {
            Evidence::Experience { name: name.clone(), scenario: scenario.clone(), score: tidy(score) }
        }
        vm::Evidence::Rates { ticks, with, without } => {
            Evidence::Rates { ticks, with: tidy(with), without: tidy(without) }
        }
        vm::Evidence::Minimise(formula) => {
            Evidence::Minimise(program.formula_words(formula, world.patches()).condition())
        }
        vm::Evidence::History { ticks, candidates, present, best } => {
            Evidence::History { ticks, candidates, present: tidy(present), best: tidy(best) }
        }
        vm::Evidence::Excess { present, best } => Evidence::Excess { present: tidy(present), best: tidy(best) },
        vm::Evidence::Alarm(name) => Evidence::Alarm(deviation_name(program, name).to_owned()),
        vm::Evidence::Scenario(ref name) => Evidence::Scenario(name.clone()),
        vm::Evidence::Deviation { name, instance, opened } => {
            let instance = Instance::in_scope(world, deviation_scope(program, name), instance);
            Evidence::Deviation { name: deviation_name(program, name).to_owned(), instance, opened }
        }
    }
}
