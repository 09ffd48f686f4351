//! Where the items of unfinished lists wait.
//!
//! An item pushes itself here, and the grammar passes on only how many there are. A `Vec` for each list would cost
//! an allocation, and would give every symbol on the parser's stack a destructor.

use bumpalo::Bump;

use crate::ast::*;

#[derive(Default)]
pub struct Lists<'a> {
    pub fields: Pending<Field<'a>>,
    pub attributes: Pending<Attribute<'a>>,
    pub actions: Pending<Action<'a>>,
    pub assignments: Pending<Assignment<'a>>,
    pub payload: Pending<PayloadItem<'a>>,
    pub track_items: Pending<TrackItem<'a>>,
    pub steps: Pending<EvolveStep<'a>>,
    pub keys: Pending<Key>,
    pub scenarios: Pending<Text>,
}

/// A stack, since a list inside another ends first. What an error leaves on it stays at the bottom, unread.
pub struct Pending<T>(Vec<T>);

impl<T> Default for Pending<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Copy> Pending<T> {
    #[inline]
    pub fn push(&mut self, item: T) {
        self.0.push(item);
    }

    /// Moves the last `count` items into the arena.
    #[inline]
    pub fn take<'a>(&mut self, count: usize, arena: &'a Bump) -> &'a [T] {
        let start = self.0.len() - count;
        let taken = arena.alloc_slice_copy(&self.0[start..]);
        self.0.truncate(start);
        taken
    }
}
