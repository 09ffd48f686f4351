//! The names of a table's columns.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use unicase::UniCase;
use unicode_normalization::UnicodeNormalization;
use worldscript_stdlib::fold;

/// The form in which column names and labels are compared: in no case or width, with single spaces between words.
pub(crate) fn plain(name: &str) -> String {
    let name = fold(name).split_whitespace().collect::<Vec<_>>().join(" ");
    if name.is_ascii() { name } else { UniCase::new(name).to_folded_case().nfc().collect() }
}

/// A column as an option names it: by its name, or as `#3` by its position.
#[derive(Clone, Debug)]
pub(crate) struct Selector {
    name: String,
    pub position: Option<usize>,
}

impl Selector {
    pub fn new(text: &str) -> Self {
        let name = plain(text);
        Self { position: name.strip_prefix('#').and_then(|number| number.parse::<usize>().ok()?.checked_sub(1)), name }
    }

    /// The name must be [`plain`].
    pub fn selects(&self, position: Option<usize>, name: &str) -> bool {
        self.name == name || self.position.is_some() && self.position == position
    }
}

/// Columns are numbered in the order in which they appear.
#[derive(Default)]
pub(crate) struct Columns {
    pub names: Vec<Box<str>>,
    /// What a row under the header says of the first few.
    pub units: Vec<String>,
    numbers: HashTable<u32>,
    hasher: RandomState,
}

impl Columns {
    pub fn find(&self, name: &str) -> Option<usize> {
        let found = self.numbers.find(self.hasher.hash_one(name), |&number| *self.names[number as usize] == *name);
        found.map(|&number| number as usize)
    }

    pub fn add(&mut self, name: &str) -> usize {
        let Self { names, numbers, hasher, .. } = self;
        let name_of = |&number: &u32| &*names[number as usize];
        let entry = numbers.entry(hasher.hash_one(name), |it| name_of(it) == name, |it| hasher.hash_one(name_of(it)));
        entry.or_insert(names.len() as u32);
        names.push(name.into());
        names.len() - 1
    }

    /// What a message calls one.
    pub fn label(&self, column: usize) -> String {
        match &*self.names[column] {
            name if name.is_empty() || self.find(name) != Some(column) => format!("#{}", column + 1),
            name => name.to_owned(),
        }
    }
}
