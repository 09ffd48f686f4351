//! The names of a table's columns.

use foldhash::HashMap;
use worldscript_stdlib::fold;

/// The form in which column names and labels are compared: folded, with single spaces between words.
pub(crate) fn plain(name: &str) -> String {
    fold(name).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Columns are numbered in the order in which they appear.
#[derive(Default)]
pub(crate) struct Columns {
    pub names: Vec<String>,
    numbers: HashMap<String, usize>,
}

impl Columns {
    pub fn find(&self, name: &str) -> Option<usize> {
        self.numbers.get(name).copied()
    }

    pub fn add(&mut self, name: &str) -> usize {
        self.numbers.entry(name.to_owned()).or_insert(self.names.len());
        self.names.push(name.to_owned());
        self.names.len() - 1
    }
}
