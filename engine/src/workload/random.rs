//! The random parts of a program.

use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub const FIELDS_OF_STATE: u32 = 8;

pub struct Random {
    rng: ChaCha8Rng,
    /// How many the program has.
    pub fields: u32,
}

/// A rule in parts, so that a kind of workload can add to it.
pub struct Rule {
    pub attributes: String,
    /// Joined with `&`.
    pub tests: Vec<String>,
    pub actions: Vec<String>,
}

impl Random {
    pub fn new(seed: u64, fields: u32) -> Self {
        Self { rng: ChaCha8Rng::seed_from_u64(seed), fields }
    }

    pub fn below(&mut self, bound: u32) -> u32 {
        self.rng.random_range(0..bound)
    }

    /// With five decimals.
    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        (self.rng.random_range(low..high) * 1e5).round() / 1e5
    }

    pub fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u32) as usize]
    }

    /// The numbers under `count`, in any order.
    pub fn shuffled(&mut self, count: u32) -> Vec<u32> {
        let mut numbers = Vec::from_iter(0..count);
        numbers.shuffle(&mut self.rng);
        numbers
    }

    pub fn field(&self, number: u32) -> String {
        format!("s{}.f{}", number / FIELDS_OF_STATE, number % FIELDS_OF_STATE)
    }

    pub fn field_besides(&mut self, number: u32) -> String {
        let other = (number + 1 + self.below(self.fields - 1)) % self.fields;
        self.field(other)
    }

    /// Compares something with a limit in the middle of its scale.
    pub fn test(&mut self, subject: &str) -> String {
        format!("{subject} {} {}", self.one_of(&['<', '>']), self.between(0.2, 0.8))
    }

    /// Turns a field back once it is past a limit, which lies `margin` from the end of the scale.
    fn turn_back(&mut self, target: u32, margin: f64) -> Rule {
        let (sign, limit, verb) = self.one_of(&[('<', margin, "raise"), ('>', 1.0 - margin, "lower")]);
        let (field, other) = (self.field(target), self.field_besides(target));
        Rule {
            attributes: String::new(),
            tests: vec![format!("{field} {sign} {limit:.5}"), self.test(&other)],
            actions: vec![format!("{verb} {field} {}", self.between(0.01, 0.1))],
        }
    }

    /// The limits of a field's regulators overlap, so the world never comes to rest.
    pub fn regulator(&mut self, target: u32) -> Rule {
        let margin = self.between(0.2, 0.8);
        let mut rule = self.turn_back(target, margin);
        for _ in 0..self.below(3) {
            let other = self.field_besides(target);
            rule.tests.push(self.test(&other));
        }
        if self.rng.random() {
            let verb = self.one_of(&["raise", "lower"]);
            rule.actions.push(format!("{verb} {} {}", self.field_besides(target), self.between(0.01, 0.05)));
        }
        rule
    }

    /// Only a reading takes a field this far.
    pub fn guard(&mut self, target: u32) -> Rule {
        let margin = self.between(0.05, 0.14);
        self.turn_back(target, margin)
    }

    /// A condition with this many comparisons, of any form and joined in any way.
    pub fn tangle(&mut self, comparisons: u32) -> String {
        if comparisons > 1 {
            let left = 1 + self.below(comparisons - 1);
            let negation = if self.below(10) == 0 { "not " } else { "" };
            let joint = self.one_of(&["&", "&", "or"]);
            return format!("{negation}({} {joint} {})", self.tangle(left), self.tangle(comparisons - left));
        }
        let number = self.below(self.fields);
        let (field, other, limit) = (self.field(number), self.field_besides(number), self.between(0.2, 0.7));
        match self.below(6) {
            0 => format!("{field} <= {limit}"),
            1 => format!("{field} < {other}"),
            2 => format!("{field} in [{limit}, {:.5}]", limit + 0.25),
            3 => format!("{field} > {other} * {limit} + 0.25"),
            _ => self.test(&field),
        }
    }
}
