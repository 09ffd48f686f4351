//! Compressed sparse rows.

use std::ops::Range;

use crate::buffer::filled;
use crate::prefetch;

/// A list for each of many keys, end to end in one allocation.
#[derive(Clone)]
pub struct Lists<T> {
    ends: Vec<u32>,
    items: Vec<T>,
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self { ends: Vec::new(), items: Vec::new() }
    }
}

impl<T: Copy> Lists<T> {
    /// Groups items by their keys, which are below `keys`, and keeps their order.
    pub fn new(keys: usize, entries: impl Iterator<Item = (u32, T)> + Clone) -> Self {
        let mut counts = filled(0, entries.clone().next().map_or(0, |_| keys));
        entries.clone().for_each(|(key, _)| counts[key as usize] += 1);
        Self::counted(counts, entries)
    }

    /// The same, given how many items each key has.
    pub fn counted(counts: Vec<u32>, entries: impl Iterator<Item = (u32, T)>) -> Self {
        let (mut ends, mut total, mut entries) = (counts, 0, entries.peekable());
        ends.iter_mut().for_each(|count| (*count, total) = (total, total + *count));
        let mut items = entries.peek().map_or(Vec::new(), |&(_, any)| filled(any, total as usize));
        entries.for_each(|(key, item)| {
            items[ends[key as usize] as usize] = item;
            ends[key as usize] += 1;
        });
        Self { ends, items }
    }

    #[inline]
    pub fn get(&self, key: usize) -> &[T] {
        &self.items[self.range(key)]
    }

    pub fn get_mut(&mut self, key: usize) -> &mut [T] {
        let range = self.range(key);
        &mut self.items[range]
    }

    pub fn all(&self) -> &[T] {
        &self.items
    }

    /// Says that a key is about to be looked up.
    #[inline]
    pub(crate) fn prefetch_range(&self, key: usize) {
        self.ends.get(key).into_iter().for_each(|end| prefetch(end));
    }

    /// Says that a list is about to be read.
    #[inline]
    pub(crate) fn prefetch(&self, key: usize) {
        // Asking for an address that is not mapped would search the page tables each time.
        let list = self.get(key);
        if let (Some(first), Some(last)) = (list.first(), list.last()) {
            prefetch(first);
            prefetch(last);
        }
    }

    #[inline]
    pub fn range(&self, key: usize) -> Range<usize> {
        let Some(&end) = self.ends.get(key) else { return 0..0 };
        key.checked_sub(1).map_or(0, |previous| self.ends[previous] as usize)..end as usize
    }
}
