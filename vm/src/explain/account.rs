//! An explanation as data. All numbers are on their fields' own scales. One that waits is NaN, which is `null` in JSON.

use serde::Serialize;
use worldscript_stdlib::Precision;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Explanation {
    pub tick: u64,
    pub name: String,
    pub instance: Option<Member>,
    #[serde(flatten)]
    pub account: Account,
    /// That of its numbers.
    #[serde(skip)]
    pub precision: Precision,
}

/// One of the `count` instances of a population.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Member {
    pub population: String,
    pub count: u32,
    pub row: u32,
    pub id: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Account {
    Rule(RuleAccount),
    Field(Box<FieldAccount>),
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RuleAccount {
    /// Its first line, with the numbers that it has now.
    pub header: String,
    pub terms: Vec<Term>,
    /// That of its condition, whether or not it fired.
    pub strength: f64,
    pub threshold: f64,
    #[serde(flatten)]
    pub verdict: Verdict,
    /// In how many instances it fired.
    pub fired: u32,
    /// The strength with which its `否则` fired, if it did.
    pub otherwise: Option<f64>,
    /// Those of the side that fired.
    pub actions: Vec<Act>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "verdict", rename_all = "snake_case")]
pub enum Verdict {
    Fired,
    /// A flow, with its amount and as much of that as its ends allowed.
    Flowed {
        amount: f64,
        moved: f64,
    },
    /// It fired under its threshold, since it has not yet fallen to `解除`.
    Lingering {
        release: f64,
    },
    /// It fired though its first condition does not hold, since that of `直到` has not held yet.
    Latched,
    /// Its first condition holds, but so does that of `直到`.
    Stopped,
    /// Its strength is under its threshold.
    Weak,
    Disabled,
    /// For the first readings of these sensors, or for members of these aggregates.
    Waiting {
        inputs: Vec<String>,
    },
    /// The window of its Track is not yet full.
    Filling {
        window: u32,
    },
    /// `持续`.
    Sustaining {
        held: u64,
        needed: u64,
    },
    /// `触发=上升沿`: it has had its one firing of this run.
    Spent {
        held: u64,
    },
    /// `冷却`, with the Ticks of rest after this one.
    Resting {
        left: u64,
    },
}

/// A condition or formula, or one of its parts. Each is followed by its own parts, which are one deeper.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Term {
    pub depth: u32,
    pub words: String,
    /// What it reads.
    pub values: Vec<Named>,
    /// How far it is satisfied; for a whole formula, its value.
    pub result: f64,
    /// In its chain or fusion.
    pub weight: Option<f64>,
    /// Of a comparison: where it alone would reach the rule's threshold.
    pub firing_point: Option<String>,
    /// Of a rule's chain.
    pub parts: Option<Parts>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Named {
    pub words: String,
    pub value: f64,
    pub cause: Option<Cause>,
}

/// What to explain next, to learn where a value came from.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Cause {
    pub kind: CauseKind,
    pub name: String,
    /// Its id, or else its number.
    pub instance: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CauseKind {
    Rule,
    Field,
}

/// How many parts of a chain reach the threshold by holding fully: the heaviest, or whichever.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Parts {
    pub heaviest: usize,
    pub any: usize,
    pub of: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Act {
    pub words: String,
    /// The change that a modification asks for.
    pub amount: Option<f64>,
    /// What that amount reads.
    pub causes: Vec<Cause>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FieldAccount {
    pub role: FieldRole,
    /// Its value at the end of the Tick before, and of this one.
    pub before: f64,
    pub value: f64,
    /// As it came. An unreadable one is `null` in JSON.
    pub reading: Option<f64>,
    /// The sensors without whose first readings it has no value, or the aggregates that have no member.
    pub waiting: Vec<String>,
    /// This Tick's step. There is none where a value is taken at once.
    pub step: Option<Step>,
    /// Of a derived field.
    pub formula: Vec<Term>,
    /// What each link aggregates, or how hard it pulls.
    pub links: Vec<Named>,
    /// What each flow adds on the next Tick.
    pub flows: Vec<Named>,
    /// Of a field that rules modify or links constrain.
    pub merge: Option<Merge>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FieldRole {
    Plain,
    Outside,
    Derived,
    Aggregated,
    Flow,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Step {
    pub goal: f64,
    /// `Δmax` times the span, if the field has a `Δmax`.
    pub reach: Option<f64>,
    pub change: f64,
    pub held_back: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Merge {
    /// The weightiest first.
    pub contributions: Vec<Contribution>,
    /// How many there are, and how many modifications of this field brought none.
    pub contributing: usize,
    pub idle: usize,
    /// Those that brought none at all.
    pub idle_rules: Vec<String>,
    /// The same, each for this instance.
    pub idle_causes: Vec<Cause>,
    /// `叠加=求和`.
    pub sums: bool,
    /// Whether rises and falls were so even that the net change was halved.
    pub opposed: bool,
    pub restraints: Vec<Restraint>,
    /// After all of those. There is none if no contribution counted, and the field then keeps its goal.
    pub net: Option<f64>,
    /// Whether an end of the field's range cut it short.
    pub clamped: bool,
    /// What all constraints added to the goal.
    pub pull: f64,
    /// Whether a strong contribution broke through them.
    pub broke_through: bool,
    /// The step that the next Tick takes, unless a reading comes.
    pub next: Step,
}

/// What one modification brings, from the instances that push the same way.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Contribution {
    pub rule: String,
    pub words: String,
    pub instances: u32,
    /// The one of them that brings the most.
    pub instance: Option<String>,
    /// Their total, and their mean by it.
    pub strength: f64,
    pub amount: f64,
    pub fate: Fate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Counted,
    /// By one of the highest priority.
    Outranked,
    /// By convergence.
    Weakened,
    Dropped,
}

/// A deviation that holds back the changes that worsen it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Restraint {
    pub deviation: String,
    pub level: &'static str,
    pub intensity: f64,
    /// Whether it is rises that are held back.
    pub rises: bool,
    /// At level `中` on the net change, and above that on each contribution.
    pub factor: f64,
}
