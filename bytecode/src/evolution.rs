//! Evolve blocks, with their targets resolved to slots. Nothing but those slots can evolve.

use serde::{Deserialize, Serialize};

use crate::{DeviationId, FormulaId, Image, RuleId, Slot, TextId};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evolution {
    pub name: TextId,
    pub schedule: Schedule,
    /// The rules that the header names, whose words `沉淀` stores.
    pub rules: Vec<RuleId>,
    /// The target's parameters: what `沉淀` stores, `使用经验` may propose and `适配` keeps per scenario.
    pub slots: Vec<Slot>,
    pub changes: Vec<Change>,
    pub searches: Vec<Search>,
    pub recalls: Vec<Recall>,
    /// The names under which `沉淀` stores experience.
    pub deposits: Vec<TextId>,
    /// `适配 A/B/C`.
    pub scenarios: Vec<TextId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Schedule {
    /// On Ticks n, 2n, …; `持续迭代` is 1.
    Every(u32),
    /// On each Tick on which this condition holds.
    When(FormulaId),
}

/// A line of `修正`, `新增规则` or `淘汰`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    /// `当 C:`. It holds as a rule would, for any instance of its scope.
    pub guard: Option<FormulaId>,
    pub slots: Vec<Slot>,
    pub step: Step,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Step {
    Add(f64),
    Multiply(f64),
    /// Switches rules on or off, which the operator must allow.
    Switch(bool),
}

/// A line of `根据`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Search {
    pub guard: Option<FormulaId>,
    pub objective: Objective,
    pub slots: Vec<Slot>,
    /// The Ticks that it replays, if the source says.
    pub window: Option<u32>,
}

/// That whose mean a search lessens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Objective {
    /// Its intensity.
    Deviation(DeviationId),
    Expression(FormulaId),
}

impl Search {
    /// Fewer Ticks cannot tell a gain from chance.
    pub const SHORTEST_WINDOW: u32 = 10;
}

impl Objective {
    pub fn formula(self) -> Option<FormulaId> {
        if let Self::Expression(formula) = self { Some(formula) } else { None }
    }
}

/// `使用经验`, proposed when the block falls due.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recall {
    pub guard: Option<FormulaId>,
    pub name: TextId,
}

impl Evolution {
    /// Those of its target, its changes and its searches.
    pub fn named_slots(&self) -> impl Iterator<Item = Slot> {
        let changed = self.changes.iter().flat_map(|change| &change.slots);
        self.slots.iter().chain(changed).chain(self.searches.iter().flat_map(|search| &search.slots)).copied()
    }

    /// Whether it adds or retires rules, which the operator must allow.
    pub fn switches_rules(&self) -> bool {
        self.changes.iter().any(|change| matches!(change.step, Step::Switch(_)))
    }
}

impl Image {
    /// The conditions of all Evolve blocks, in order.
    pub fn guards(&self) -> Vec<FormulaId> {
        let mut formulas = Vec::new();
        for evolution in &self.evolutions {
            formulas.extend(if let Schedule::When(formula) = evolution.schedule { Some(formula) } else { None });
            formulas.extend(evolution.changes.iter().filter_map(|change| change.guard));
            formulas.extend(evolution.searches.iter().filter_map(|search| search.guard));
            formulas.extend(evolution.recalls.iter().filter_map(|recall| recall.guard));
        }
        formulas.sort_unstable();
        formulas.dedup();
        formulas
    }

    /// Those of all searches, in order.
    pub fn objectives(&self) -> Vec<Objective> {
        let mut all = Vec::from_iter(self.evolutions.iter().flat_map(|it| &it.searches).map(|it| it.objective));
        all.sort_unstable();
        all.dedup();
        all
    }
}

/// An entry of the experience library. It names slots by key, so that it can move between programs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Experience {
    pub name: String,
    pub scenario: String,
    /// The conditions and actions of the rules that it came from, in the words of the source.
    pub rules: Vec<String>,
    pub values: Vec<(String, f64)>,
    pub score: f64,
    pub uses: u64,
    /// The Tick on which it was last stored.
    pub verified: u64,
}

impl Experience {
    /// Whether its score is a share, and its values are numbers that a slot could hold.
    pub fn is_sound(&self) -> bool {
        (0.0..=1.0).contains(&self.score)
            && self.values.iter().all(|&(_, value)| crate::patch::Bounds::ANY.admits(value, crate::Precision::Single))
    }
}
