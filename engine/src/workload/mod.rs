//! Seeded programs of any size, for benchmarks.
//!
//! All kinds but `mixed`, `quiet` and `population` are the rules of `flat` with one thing added, so that what a rule
//! costs in one, over what it costs in `flat`, is the price of that thing.

mod programs;
mod random;

use std::fmt::Write;

use self::random::Random;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Flat,
    Quiet,
    Mixed,
    Population,
    Events,
    Timers,
    Derived,
    Delays,
    Links,
    Trends,
    Deviations,
    Trial,
}

impl Kind {
    /// Each with its name, and what it is.
    pub const ALL: [(Self, &str, &str); 12] = [
        (Self::Flat, "flat", "four rules for each field, with 2 to 4 comparisons and 1 or 2 modifications"),
        (Self::Quiet, "quiet", "guards that seldom fire, and readings for 0.1% of the fields on each Tick"),
        (Self::Mixed, "mixed", "conditions of thousands of shapes, with or, not, intervals and arithmetic"),
        (Self::Population, "population", "20 rules over the 8 fields of each instance, and a mean for each 100"),
        (Self::Events, "events", "every rule raises one event and reads another"),
        (Self::Timers, "timers", "every rule has sustain, cooldown, release or a rising edge"),
        (Self::Derived, "derived", "a derived field for each plain one, and every rule reads one"),
        (Self::Delays, "delays", "every rule's first modification is delayed, by a fixed or a random time"),
        (Self::Links, "links", "every field is aggregated into a coarser one, which constrains it"),
        (Self::Trends, "trends", "every field has a Track, and one of its rules acts on the prediction"),
        (Self::Deviations, "deviations", "every rule records its field's deviation, which restrains that field"),
        (Self::Trial, "trial", "an Evolve block keeps a twin of the world on trial"),
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|&(_, own, _)| own == name).map(|(kind, ..)| kind)
    }

    /// A population's source does not grow with its size; the others' take about 100 bytes a rule.
    pub fn most_rules(self) -> u32 {
        if self == Self::Population { 2_000_000_000 } else { 10_000_000 }
    }
}

/// The same kind, size and seed always give the same text.
#[derive(Clone, Copy, Debug)]
pub struct Workload {
    pub kind: Kind,
    /// A population's rules count once for each instance.
    pub rules: u32,
    pub seed: u64,
}

impl Workload {
    /// Such as `flat-1000-0`.
    pub fn name(self) -> String {
        format!("{}-{}-{}", Kind::ALL[self.kind as usize].1, self.rules, self.seed)
    }

    pub fn source(self) -> String {
        let mut source = String::new();
        programs::write(&mut source, self.kind, self.rules, &mut self.random()).expect("a string takes any text");
        source
    }

    /// A line of JSON for each Tick, if the kind has readings.
    pub fn readings(self, ticks: u32) -> Option<String> {
        (self.kind == Kind::Quiet).then(|| {
            let (mut lines, mut random) = (String::new(), self.random());
            let each_tick = random.fields.div_ceil(1000);
            for _ in 0..ticks {
                for index in 0..each_tick {
                    // One from each stretch of the fields, since a key may not come twice.
                    let stretch = random.fields / each_tick;
                    let number = index * stretch + random.below(stretch);
                    let (field, value) = (random.field(number), random.between(0.0, 1.0));
                    let _ = write!(lines, "{}\"{field}\":{value}", if index == 0 { '{' } else { ',' });
                }
                lines.push_str("}\n");
            }
            lines
        })
    }

    fn random(self) -> Random {
        match self.kind {
            Kind::Population => Random::new(self.seed, random::FIELDS_OF_STATE),
            _ => Random::new(self.seed, self.rules.div_ceil(4).next_multiple_of(random::FIELDS_OF_STATE)),
        }
    }
}
