//! Seeded random programs, with readings and patches for them.
//!
//! Two streams of chance are at work. One chooses forms, and the other fills them with fields and numbers, so that
//! replaying the first gives many rules of one shape, which is what the VM batches.

mod declarations;
mod expressions;
mod inputs;
mod models;
mod rules;
mod shrink;
mod turnover;

use std::collections::HashMap;
use std::ops::RangeInclusive;

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use worldscript_stdlib::Precision;

use crate::model::{Program, Scale};
use crate::patch::Patch;
use crate::reference::Reading;
pub use shrink::shrink;

/// The kind of world to generate.
#[derive(Clone, Copy, Debug)]
pub struct Profile {
    pub precision: Precision,
    pub ticks: usize,
    pub fields: usize,
    pub rules: usize,
    /// The most instances of a population, or 0 for a world without any.
    pub instances: usize,
    /// How many different forms the rules have, or 0 for one each.
    pub forms: u64,
    /// The share of fields and rules that belong to populations.
    pub populous: f64,
    /// The share of fields that are named with one given instance, where there are populations.
    pub named: f64,
    /// The share of leaves that read more than a present value: windows, trends, events, built-in states.
    pub restless: f64,
    /// The share of actions that modify a field.
    pub active: f64,
    /// The share of values that get a reading on a Tick.
    pub readings: f64,
    /// The chance of a patch before a Tick.
    pub patches: f64,
    /// Whether there are neighbours, draws, flows and delayed events.
    pub models: bool,
    /// Whether instances are born, die and move.
    pub turnover: bool,
    /// Whether a delay may be a range, which the reference interpreter cannot follow.
    pub random_delays: bool,
    /// Whether numbers evolve, which it cannot follow either.
    pub evolves: bool,
}

impl Profile {
    /// Few enough declarations to read through when something is wrong.
    pub const TINY: Self = Self { fields: 4, rules: 2, instances: 0, ..Self::SMALL };

    pub const SMALL: Self = Self {
        precision: Precision::Single,
        ticks: 30,
        fields: 12,
        rules: 8,
        instances: 6,
        forms: 0,
        populous: 0.6,
        named: 0.1,
        restless: 0.4,
        active: 0.6,
        readings: 0.15,
        patches: 0.2,
        models: false,
        turnover: false,
        random_delays: false,
        evolves: false,
    };

    pub const MODELS: Self = Self { fields: 20, instances: 12, populous: 0.8, models: true, ..Self::SMALL };

    /// Grids and networks of several tiles.
    pub const LARGE_MODELS: Self = Self { ticks: 5, instances: 3000, readings: 0.3, ..Self::MODELS };

    pub const TURNOVER: Self = Self { rules: 10, turnover: true, ..Self::MODELS };

    /// Open populations of several tiles.
    pub const LARGE_TURNOVER: Self = Self { ticks: 6, instances: 3000, readings: 0.3, ..Self::TURNOVER };

    /// Many rules in a few shapes.
    pub const REPETITIVE: Self =
        Self { ticks: 12, fields: 600, rules: 2000, forms: 6, populous: 0.0, instances: 0, ..Self::SMALL };

    /// Many rules, hardly two of them alike.
    pub const VARIED: Self = Self { ticks: 16, fields: 200, rules: 500, populous: 0.1, ..Self::SMALL };

    /// A few rules over many instances.
    pub const POPULOUS: Self = Self { ticks: 16, fields: 16, instances: 1200, populous: 0.9, ..Self::SMALL };

    /// Populations of several tiles, whose lanes often read or change one given instance.
    pub const TILED: Self =
        Self { ticks: 6, rules: 4, instances: 5000, populous: 1.0, named: 0.5, readings: 0.02, ..Self::POPULOUS };
    /// A long run in which most rules' inputs stay as they are.
    pub const QUIET: Self = Self {
        ticks: 110,
        fields: 300,
        rules: 600,
        forms: 4,
        populous: 0.0,
        instances: 0,
        restless: 0.04,
        active: 0.1,
        readings: 0.003,
        patches: 0.1,
        ..Self::SMALL
    };

    /// The same, over instances.
    pub const QUIET_POPULOUS: Self =
        Self { fields: 10, rules: 5, forms: 0, instances: 600, populous: 0.9, readings: 0.001, ..Self::QUIET };
}

/// A program, and what happens to it.
#[derive(Clone, Debug)]
pub struct Case {
    pub program: Program,
    pub ticks: Vec<Inputs>,
}

/// What lands before one Tick.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    pub patches: Vec<Patch>,
    /// Those for rows that no instance has on that Tick are left out.
    pub readings: Vec<Reading>,
}

pub fn case(profile: Profile, seed: u64) -> Case {
    let mut fill = Chance::new(seed);
    let program = Program { precision: profile.precision, evolves: profile.evolves, ..Program::default() };
    let form = Chance::new(fill.0.random());
    let mut generator = Generator { profile, program, form, fill, windows: 0, pools: HashMap::new() };
    generator.declare();
    generator.write_rules();
    if profile.models {
        generator.write_flows();
    }
    let ticks = (0..profile.ticks).map(|_| generator.inputs()).collect();
    Case { program: generator.program, ticks }
}

struct Generator {
    profile: Profile,
    program: Program,
    form: Chance,
    fill: Chance,
    /// The calls with a window so far.
    windows: usize,
    /// The fields of each state and scale.
    pools: HashMap<(usize, Scale), Vec<usize>>,
}

struct Chance(ChaCha8Rng);

impl Chance {
    fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    fn odds(&mut self, chance: f64) -> bool {
        self.0.random_bool(chance)
    }

    fn below(&mut self, count: usize) -> usize {
        self.0.random_range(0..count)
    }

    fn among(&mut self, range: RangeInclusive<usize>) -> usize {
        self.0.random_range(range)
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices.choose(&mut self.0).expect("there is a choice").clone()
    }

    /// A position for which `wanted` holds, if there is one.
    fn position(&mut self, count: usize, wanted: impl Fn(usize) -> bool) -> Option<usize> {
        let start = self.below(count.max(1));
        (start..count).chain(0..start).find(|&position| wanted(position))
    }

    /// A number with three decimals.
    fn number(&mut self, low: f64, high: f64) -> f64 {
        (self.0.random_range(low..=high) * 1000.0).round() / 1000.0
    }

    /// An `R`, which may make its comparison sharp.
    fn reference(&mut self) -> f64 {
        if self.odds(0.2) { 0.0 } else { self.number(0.05, 1.0) }
    }

    /// Often a round number, so that readings and limits meet.
    fn on(&mut self, scale: Scale) -> f64 {
        let number = self.number(scale.low.into(), scale.high.into());
        if scale.is_quantity() && self.odds(0.4) { (number / 10.0).round() * 10.0 + 0.0 } else { number }
    }
}
