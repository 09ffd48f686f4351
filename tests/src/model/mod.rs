//! A program with its names resolved: everything refers to everything else by position.

mod expression;
mod space;

use std::collections::BTreeMap;

use worldscript_stdlib::{Level, Precision, Sampling, Setting};

pub use worldscript_stdlib::Math;

pub use expression::{Comparator, Expr, Function, Kind, Place, Window};
pub use space::{Edge, Gather, Space};

/// The position of the state with one instance, to which all others belong.
pub const WORLD: usize = 0;

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub precision: Precision,
    pub states: Vec<State>,
    /// By state.
    pub spaces: BTreeMap<usize, Space>,
    /// By state, the parent of each instance, once they are no longer shared out evenly.
    pub parents: BTreeMap<usize, Vec<usize>>,
    /// Each after the fields that it is computed from.
    pub fields: Vec<Field>,
    pub parameters: Vec<f64>,
    /// The state whose instances own each event.
    pub events: Vec<usize>,
    /// The state whose instances own each deviation.
    pub deviations: Vec<usize>,
    pub tracks: Vec<Track>,
    pub constraints: Vec<Constraint>,
    pub rules: Vec<Rule>,
    /// Whether its source has Evolve blocks.
    pub evolves: bool,
    /// The settings that are not their defaults.
    pub settings: BTreeMap<Setting, f64>,
}

#[derive(Clone, Copy, Debug)]
pub struct State {
    pub count: usize,
    pub parent: Option<usize>,
    /// That of an open population.
    pub ceiling: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scale {
    pub low: i16,
    pub high: i16,
    /// The ends that are infinite. The numbers there only say where values usually lie.
    pub open: [bool; 2],
    /// In generated programs, a field has a declared range exactly when it has a unit.
    pub unit: Option<&'static str>,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub state: usize,
    pub scale: Scale,
    pub role: Role,
    /// The least and greatest initial value.
    pub initial: Option<[f64; 2]>,
    /// What `初值` gives instead.
    pub initial_formula: Option<Expr>,
    pub delta_max: Option<f64>,
    pub sums: bool,
    pub missing: Option<f64>,
    pub sampling: Sampling,
}

#[derive(Clone, Debug)]
pub enum Role {
    Plain,
    Outside,
    /// `weights` are those of an outermost fusion, once patched.
    Derived {
        formula: Expr,
        weights: Option<Vec<f64>>,
    },
    /// In the order of their sources' names.
    Aggregated(Vec<Aggregation>),
    /// It is the name of a flow, which runs over its state.
    Flow(Flow),
}

#[derive(Clone, Debug)]
pub struct Flow {
    pub from: Option<Place>,
    pub to: Option<Place>,
    pub amount: Expr,
}

#[derive(Clone, Copy, Debug)]
pub struct Aggregation {
    pub source: usize,
    pub mode: Mode,
    pub inverted: bool,
    pub coefficient: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Mean,
    Sum,
    Greatest,
    Least,
    Weighted(usize),
}

#[derive(Clone, Copy, Debug)]
pub struct Constraint {
    pub source: usize,
    pub target: usize,
    pub inverted: bool,
    pub coefficient: Option<f64>,
}

#[derive(Clone, Copy, Debug)]
pub struct Track {
    pub field: usize,
    pub window: usize,
    pub horizon: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct Rule {
    /// The finest state that it names.
    pub scope: usize,
    pub condition: Expr,
    pub until: Option<Expr>,
    pub attributes: Attributes,
    pub forecast: Option<Forecast>,
    pub actions: Vec<Action>,
    pub otherwise: Vec<Action>,
}

#[derive(Clone, Debug, Default)]
pub struct Attributes {
    pub disabled: bool,
    pub threshold: Option<f64>,
    pub weights: Option<Vec<f64>>,
    /// `R`, by the position of the comparison.
    pub references: BTreeMap<usize, f64>,
    pub sustain: Option<u32>,
    pub cooldown: Option<u32>,
    pub release: Option<f64>,
    pub rising: bool,
}

/// What makes a rule a `若预测`.
#[derive(Clone, Copy, Debug)]
pub struct Forecast {
    pub track: usize,
    pub horizon: Option<usize>,
}

#[derive(Clone, Debug)]
pub enum Action {
    Modify(Modification),
    Emerge(usize),
    EmergeLater {
        event: usize,
        ticks: usize,
    },
    Record(Recording),
    Cancel {
        rule: usize,
        factor: Option<f64>,
    },
    /// With a value for some of the newborn's fields.
    Spawn {
        state: usize,
        values: Vec<(usize, Expr)>,
    },
    Remove,
    Move(Option<Lure>),
}

/// The field of the parents by which a move chooses.
#[derive(Clone, Copy, Debug)]
pub struct Lure {
    pub field: usize,
    pub inverted: bool,
}

#[derive(Clone, Debug)]
pub struct Modification {
    pub target: Place,
    pub verb: Verb,
    pub amount: Expr,
    pub timing: Timing,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verb {
    Raise,
    Lower,
    Multiply,
    Set,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Timing {
    Now,
    Feedback,
    Delayed { shortest: usize, longest: usize, gain: Option<f64> },
}

#[derive(Clone, Copy, Debug)]
pub struct Recording {
    pub deviation: usize,
    pub kind: Kind,
    pub level: Level,
    pub priority: Level,
}

impl Program {
    pub fn setting(&self, setting: Setting) -> f64 {
        self.settings.get(&setting).copied().unwrap_or(setting.default())
    }

    /// How many instances have this field.
    pub fn count(&self, field: usize) -> usize {
        self.states[self.fields[field].state].count
    }

    /// The instance of `state` that an instance of `scope` is or belongs to.
    pub fn ancestor(&self, scope: usize, instance: usize, state: usize) -> Option<usize> {
        if scope == state {
            return Some(instance);
        }
        let parent = self.states[scope].parent?;
        let even = || instance * self.states[parent].count / self.states[scope].count;
        self.ancestor(parent, self.parents.get(&scope).map_or_else(even, |parents| parents[instance]), state)
    }

    /// The state, its parent, and so on to the world.
    pub fn lineage(&self, state: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(state), |&state| self.states[state].parent)
    }

    /// Whether `scope` is `state` or belongs to it.
    pub fn within(&self, scope: usize, state: usize) -> bool {
        self.lineage(scope).any(|ancestor| ancestor == state)
    }

    /// The instances of `scope` that belong to an instance of `state`.
    pub fn members(&self, scope: usize, state: usize, instance: usize) -> impl Iterator<Item = usize> {
        (0..self.states[scope].count).filter(move |&member| self.ancestor(scope, member, state) == Some(instance))
    }

    /// Each with the field that is its name.
    pub fn flows(&self) -> impl Iterator<Item = (usize, &Flow)> {
        self.fields.iter().enumerate().filter_map(|(field, declared)| match &declared.role {
            Role::Flow(flow) => Some((field, flow)),
            _ => None,
        })
    }

    /// The field that an expression itself reads, apart from its operands.
    pub fn field_read(&self, expr: &Expr) -> Option<Place> {
        match *expr {
            Expr::Field(place) | Expr::Past(place, _) => Some(place),
            Expr::Neighbours(field, _) => Some(Place { field, instance: None }),
            Expr::Trend(track, _) => Some(Place { field: self.tracks[track].field, instance: None }),
            _ => None,
        }
    }
}

impl Field {
    pub fn has_initial(&self) -> bool {
        self.initial.is_some() || self.initial_formula.is_some()
    }

    pub fn can_be_modified(&self) -> bool {
        matches!(self.role, Role::Plain) && (self.has_initial() || !self.scale.is_open())
    }
}

impl Scale {
    pub const UNIT: Self = Self { low: 0, high: 1, open: [false; 2], unit: None };

    pub fn is_quantity(self) -> bool {
        self.unit.is_some()
    }

    pub fn is_open(self) -> bool {
        self.open.contains(&true)
    }

    pub fn ends(self) -> [f64; 2] {
        let end = |is_open, end: i16, sign: f64| if is_open { f64::INFINITY * sign } else { end.into() };
        [end(self.open[0], self.low, -1.0), end(self.open[1], self.high, 1.0)]
    }

    pub fn span(self) -> f64 {
        f64::from(self.high - self.low)
    }
}

impl Rule {
    pub fn modifications(&self) -> impl Iterator<Item = &Modification> {
        self.actions.iter().chain(&self.otherwise).filter_map(|action| match action {
            Action::Modify(modification) => Some(modification),
            _ => None,
        })
    }

    pub fn birth_values(&self) -> impl Iterator<Item = &(usize, Expr)> {
        self.actions.iter().chain(&self.otherwise).flat_map(|action| match action {
            Action::Spawn { values, .. } => &values[..],
            _ => &[],
        })
    }

    pub fn has_delays(&self) -> bool {
        self.modifications().any(|one| matches!(one.timing, Timing::Delayed { .. }))
            || self.actions.iter().chain(&self.otherwise).any(|action| matches!(action, Action::EmergeLater { .. }))
    }

    /// Every expression in the condition and then in that of `直到`.
    pub fn condition_parts(&self) -> impl Iterator<Item = &Expr> {
        [&self.condition].into_iter().chain(&self.until).flat_map(Expr::parts)
    }

    pub fn comparisons(&self) -> usize {
        self.condition_parts().filter(|part| matches!(part, Expr::Apply(Function::Compare(_), _))).count()
    }

    /// Every expression in the conditions and the amounts.
    pub fn parts(&self) -> impl Iterator<Item = &Expr> {
        let amounts = self.modifications().map(|modification| &modification.amount);
        self.condition_parts().chain(amounts.chain(self.birth_values().map(|(_, value)| value)).flat_map(Expr::parts))
    }
}
