//! What is stored. Each type is sealed in an envelope with a format version and a checksum.
//!
//! A world's history is a [`Checkpoint`] and the [`Record`]s after it, numbered from 1 with no gaps. An [`Intent`] is a
//! change that has been promised and has no record yet.

use serde::{Deserialize, Serialize};
use worldscript::bytecode::{Envelope, FieldId, FileError, FloatVec, Noun, Precision, Sealed, column};
use worldscript::stdlib::Stamp;
use worldscript::{Limit, Patch, Roster};

use crate::precondition::Precondition;

pub const ENGINE: &str = env!("CARGO_PKG_VERSION");

pub const ENVELOPE: Envelope = Envelope {
    noun: Noun { english: "journal entry", chinese: "日志条目" },
    magic: *b"WSJOURN\0",
    version: 2,
    limit: Limit::SnapshotBytes,
};

/// The SHA-256 of some bytes, in hexadecimal.
pub fn digest(bytes: &[u8]) -> String {
    hex::encode(ring::digest::digest(&ring::digest::SHA256, bytes))
}

/// Keys with their new values. `None` returns a slot to what the source says.
pub type Edits = Vec<(String, Option<f64>)>;

/// The journal stores these by position, so a new variant goes at the end.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Record {
    Tick,
    /// Only format version 1 wrote these.
    NarrowReadings(NarrowBatch),
    Patch(Edits),
    /// To the stored image with this digest.
    Reload(String),
    Freeze(bool),
    Scenario(String),
    /// A server of this version has started.
    Start(String),
    Launch(Launch),
    Readings(Batch),
    /// When the next Tick starts, where that is not simply as the last one ends.
    Time(Stamp),
    Roster(Roster),
    /// A new length for the Tick of a program with durations, in seconds.
    Retime(f64),
}

/// Readings, by the ids of the program that was running.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Batch {
    #[serde(with = "column")]
    fields: Vec<u32>,
    #[serde(with = "column")]
    instances: Vec<u32>,
    /// In the precision of that program.
    #[serde(with = "column::floats")]
    values: FloatVec,
}

/// The same with 32-bit values.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NarrowBatch {
    #[serde(with = "column")]
    fields: Vec<u32>,
    #[serde(with = "column")]
    instances: Vec<u32>,
    #[serde(with = "column")]
    values: Vec<f32>,
}

/// What the command line last gave, so that a restart can tell whether it has changed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    /// The digest of the program's file.
    pub file: String,
    pub set: Patch,
}

/// What a server knows about its world, besides the world.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Metadata {
    /// The number of the last record.
    pub sequence: u64,
    /// The weight of all records so far.
    pub weight: u64,
    /// Counts patches and reloads.
    pub version: u64,
    /// The digest of the running image.
    pub program: String,
    /// Whether evolution is frozen. A world with no Evolve block would forget it, and a reload may add one.
    pub frozen: bool,
    pub engine: String,
    pub launch: Launch,
}

/// Describes a snapshot file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checkpoint {
    pub metadata: Metadata,
    pub tick: u64,
    /// Seconds since 1970.
    pub time: i64,
    pub occasion: Trigger,
    /// The files that it alone keeps.
    pub bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trigger {
    Start,
    Period,
    Reload,
    Collapse,
    /// The data folder can be written again.
    Recovery,
    Shutdown,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Intent {
    pub change: Change,
    pub by: Author,
    /// The version that the author saw.
    pub base_version: Option<u64>,
    /// By key. Format version 1 has none.
    pub expected: Vec<(String, Precondition)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Change {
    Patch { edits: Edits, reverts: Option<u64> },
    Reload { program: String, allow_drop: bool },
    Roster(Roster),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Author {
    /// What the client calls itself, or the part of the server that acted.
    pub by: String,
    pub address: Option<String>,
    pub note: Option<String>,
}

impl Intent {
    pub fn new(change: Change, by: Author, base_version: Option<u64>) -> Self {
        Self { change, by, base_version, expected: Vec::new() }
    }

    pub fn decode(sealed: Sealed) -> Result<Self, FileError> {
        match sealed.version {
            1 => sealed.decode().map(|(change, by, base_version)| Self::new(change, by, base_version)),
            _ => sealed.decode(),
        }
    }
}

impl Author {
    pub fn named(by: &str) -> Self {
        Self { by: by.to_owned(), ..Self::default() }
    }
}

impl Record {
    /// About the bytes that it takes in the store.
    pub fn weight(&self) -> u64 {
        let content = match self {
            Self::NarrowReadings(batch) => 12 * batch.values.len(),
            Self::Readings(batch) => (8 + batch.values.as_slice().precision().bytes()) * batch.len(),
            Self::Patch(edits) => edits.iter().map(|(key, _)| key.len() + 10).sum(),
            Self::Roster(Roster { listed, retired, .. }) => listed
                .iter()
                .map(|it| it.id.len() + 12 + 20 * it.values.len())
                .chain(retired.iter().map(String::len))
                .sum(),
            _ => 0,
        };
        40 + content as u64
    }
}

impl NarrowBatch {
    /// Each value is the decimal that was sent, should its program now compute in 64 bits.
    pub fn widened(&self) -> Batch {
        let values = self.values.iter().map(|&value| Precision::Single.shortest(value.into())).collect();
        Batch { fields: self.fields.clone(), instances: self.instances.clone(), values: FloatVec::Double(values) }
    }
}

impl Batch {
    pub fn new(precision: Precision) -> Self {
        Self { fields: Vec::new(), instances: Vec::new(), values: FloatVec::with_capacity(precision, 0) }
    }

    pub fn push(&mut self, field: FieldId, instance: u32, value: f64) {
        self.fields.push(field.0);
        self.instances.push(instance);
        self.values.extend([value]);
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// The field and instance of each.
    pub fn places(&self) -> impl Iterator<Item = (FieldId, u32)> {
        self.fields.iter().zip(&self.instances).map(|(&field, &instance)| (FieldId(field), instance))
    }

    pub fn iter(&self) -> impl Iterator<Item = (FieldId, u32, f64)> {
        self.places().zip(self.values.as_slice().iter()).map(|((field, instance), value)| (field, instance, value))
    }

    pub fn filter(&self, mut keeps: impl FnMut((FieldId, u32)) -> bool) -> Self {
        let mut kept = Self::new(self.values.as_slice().precision());
        self.iter().filter(|it| keeps((it.0, it.1))).for_each(|(field, row, value)| kept.push(field, row, value));
        kept
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_intent_of_version_1_expects_nothing() {
        let change = Change::Patch { edits: vec![("line".into(), Some(0.5))], reverts: None };
        let bytes = Envelope { version: 1, ..ENVELOPE }.seal(&(change, Author::named("night shift"), Some(7u64)));
        let intent = Intent::decode(ENVELOPE.open(&bytes, &Default::default()).unwrap()).unwrap();
        assert_eq!((&*intent.by.by, intent.base_version, intent.expected.len()), ("night shift", Some(7), 0));
    }
}
