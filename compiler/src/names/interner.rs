//! Gives each distinct text a small number, so that later passes compare and hash numbers.

use foldhash::fast::RandomState;
use indexmap::IndexSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Name(pub u32);

#[derive(Default)]
pub struct Interner<'a>(IndexSet<&'a str, RandomState>);

impl<'a> Interner<'a> {
    pub fn intern(&mut self, text: &'a str) -> Name {
        Name(self.0.insert_full(text).0 as u32)
    }

    pub fn find(&self, text: &str) -> Option<Name> {
        self.0.get_index_of(text).map(|index| Name(index as u32))
    }

    pub fn text(&self, name: Name) -> &'a str {
        self.0[name.0 as usize]
    }
}
