//! Opens snapshots of format version 1, by turning them into today's.
//!
//! The types here are those of version 1 that have changed since. All its numbers had 32 bits.

use serde::Deserialize;
use worldscript_bytecode::{FieldId, FloatVec, Precision, column};
use worldscript_stdlib::Status;

use super::catalogue::{self, Holder, Part};
use super::file::{self, Parents};
use super::fingerprints::Scheme;
use super::patches::Patched;
use crate::evolve::v1::Saved;
use crate::health::{self, Learning};
use crate::readings;

#[derive(Deserialize)]
pub(super) struct Content {
    seed: u64,
    populations: Vec<StoredPopulation>,
    forms: Vec<Form>,
    holders: Vec<Holder>,
    parents: Vec<Parents>,
    live: StoredSimulation,
    twin: Option<StoredSimulation>,
    readings: Vec<(FieldId, u32, f32)>,
    evolution: Option<Saved>,
}

#[derive(Deserialize)]
struct StoredPopulation {
    name: String,
    count: u32,
    is_listed: bool,
    ids: Option<std::sync::Arc<worldscript_bytecode::Ids>>,
    parent: Option<u32>,
}

impl From<StoredPopulation> for super::members::StoredPopulation {
    fn from(StoredPopulation { name, count, is_listed, ids, parent }: StoredPopulation) -> Self {
        Self { name, count, is_listed, ids, parent, next_id: 0, columns: None, edges: None }
    }
}

#[derive(Deserialize)]
struct Form {
    kind: Kind,
    population: Option<u32>,
    parts: Vec<Part>,
}

#[derive(Deserialize)]
enum Kind {
    Field([u32; 2]),
    Rule,
    Guard,
    Event,
    Deviation(Vec<u64>),
}

#[derive(Deserialize)]
struct StoredSimulation {
    #[serde(with = "column")]
    numbers: Vec<f32>,
    #[serde(with = "column")]
    seen: Vec<u64>,
    patches: Vec<Patched>,
    health: Health,
    oscillated: bool,
}

#[derive(Deserialize)]
struct Health {
    tick: u64,
    finished: u64,
    automatic: [Record; AUTOMATIC],
    learning: Learning,
    declared: (u64, f32, f32),
    unrest: f64,
    opened: u64,
    unstable_ticks: u32,
    converges: bool,
    epoch: (u64, f64),
    tick_seconds: f64,
}

/// The kinds of automatic deviation that there were.
const AUTOMATIC: usize = 10;

#[derive(Deserialize)]
struct Record {
    intensity: f32,
    status: Option<Status>,
    changed: bool,
    opened: u64,
    streak: u32,
    last_streak: u32,
}

impl From<Content> for file::Content {
    fn from(Content { seed, populations, forms, holders, parents, live, twin, readings, evolution }: Content) -> Self {
        let (precision, scheme, forms) =
            (Precision::Single, Scheme::PrintedWords, forms.into_iter().map(Into::into).collect());
        let reading =
            |(field, instance, value): (_, _, f32)| readings::Reading { field, instance, value: value.into() };
        Self {
            seed,
            catalogue: catalogue::Catalogue {
                precision,
                scheme,
                populations: populations.into_iter().map(Into::into).collect(),
                forms,
                holders,
            },
            parents,
            live: live.into(),
            twin: twin.map(Into::into),
            readings: readings.into_iter().map(reading).collect(),
            evolution: evolution.map(Into::into),
            tables: None,
        }
    }
}

impl From<Form> for catalogue::Form {
    fn from(Form { kind, population, parts }: Form) -> Self {
        let kind = match kind {
            Kind::Field(ends) => catalogue::Kind::Field(ends.map(|bits| f64::from(f32::from_bits(bits)).to_bits())),
            Kind::Rule => catalogue::Kind::Rule,
            Kind::Guard => catalogue::Kind::Guard,
            Kind::Event => catalogue::Kind::Event,
            Kind::Deviation(recorders) => catalogue::Kind::Deviation(recorders),
        };
        Self { kind, population, parts }
    }
}

impl From<StoredSimulation> for file::StoredSimulation {
    fn from(StoredSimulation { numbers, seen, patches, health, oscillated }: StoredSimulation) -> Self {
        Self { numbers: FloatVec::Single(numbers), seen, patches, health: health.into(), oscillated, refused: 0 }
    }
}

impl From<Health> for health::Health {
    fn from(old: Health) -> Self {
        let Health { tick, finished, learning, unrest, opened, unstable_ticks, converges, epoch, tick_seconds, .. } =
            old;
        let (count, intensity, highest_level) = old.declared;
        let declared = health::Declared { count, intensity: intensity.into(), highest_level: highest_level.into() };
        let mut records =
            old.automatic.into_iter().map(|Record { intensity, status, changed, opened, streak, last_streak }| {
                health::Record { intensity: intensity.into(), status, changed, opened, streak, last_streak }
            });
        let automatic = std::array::from_fn(|_| records.next().unwrap_or_default());
        Self {
            tick,
            finished,
            automatic,
            learning,
            declared,
            unrest,
            opened,
            unstable_ticks,
            converges,
            epoch,
            tick_seconds,
            time: None,
            next_time: None,
        }
    }
}
