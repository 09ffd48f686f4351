//! What one Tick takes from outside.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use worldscript_bytecode::{FieldId, Scope, StateId};

/// Everything for one Tick, from an [`Input`](crate::Input) or by hand. Reuse one to read without allocating.
///
/// An instance is given by its *address*: its row, or in an open population what [`by_id`](Self::by_id) makes of its id.
#[derive(Clone, Debug, Default)]
pub struct Readings {
    /// Field, instance and value. NaN is a reading that could not be read.
    pub values: Vec<(FieldId, u32, f64)>,
    /// Population, instance and its new parent.
    pub moves: Vec<(StateId, u32, u32)>,
    pub labels: Vec<Label>,
    /// Empty unless the input has times.
    pub time: String,
    /// Empty unless this Tick selects one.
    pub scenario: String,
    pub ids: Roll,
}

/// Whether something really happened, to the world or to one instance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Label {
    /// Its position among [`InputOptions::labels`](crate::InputOptions::labels).
    pub column: usize,
    pub scope: Scope,
    pub instance: u32,
    pub is_true: bool,
}

/// The instances of open populations that readings name, each once, in order.
#[derive(Clone, Debug, Default)]
pub struct Roll {
    text: String,
    /// Each one's population, and where its id starts and ends.
    entries: Vec<(StateId, usize, usize)>,
    index: HashTable<u32>,
    hasher: RandomState,
}

impl Roll {
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (StateId, &str)> {
        self.entries.iter().map(|&(state, start, end)| (state, &self.text[start..end]))
    }
}

impl Readings {
    /// Addresses from this on stand for ids.
    pub const BY_ID: u32 = 1 << 31;

    /// The address of an instance of an open population, which joins it if it is new.
    pub fn by_id(&mut self, state: StateId, id: &str) -> u32 {
        let Roll { text, entries, index, hasher } = &mut self.ids;
        let key = |&at: &u32| {
            let (state, start, end) = entries[at as usize];
            (state, &text[start..end])
        };
        let entry =
            index.entry(hasher.hash_one((state, id)), |at| key(at) == (state, id), |at| hasher.hash_one(key(at)));
        let at = *entry.or_insert(entries.len() as u32).get();
        if at as usize == entries.len() {
            entries.push((state, text.len(), text.len() + id.len()));
            text.push_str(id);
        }
        Self::BY_ID + at
    }

    #[inline]
    pub fn clear(&mut self) {
        self.values.clear();
        self.moves.clear();
        self.labels.clear();
        self.time.clear();
        self.scenario.clear();
        if !self.ids.entries.is_empty() {
            self.ids.text.clear();
            self.ids.entries.clear();
            self.ids.index.clear();
        }
    }
}
