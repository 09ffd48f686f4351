/// A list for each of many keys, end to end in one allocation.
#[derive(Default)]
pub(crate) struct Lists<T> {
    ends: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy> Lists<T> {
    /// Groups items by their keys, which are below `keys`, and keeps their order.
    pub fn new(keys: usize, entries: &[(u32, T)]) -> Self {
        Self::in_two_passes(keys, entries.iter().copied())
    }

    /// The same, for entries that are quicker to find again than to store.
    pub fn in_two_passes(keys: usize, entries: impl Iterator<Item = (u32, T)> + Clone) -> Self {
        let Some((_, any)) = entries.clone().next() else { return Self { ends: Vec::new(), items: Vec::new() } };
        let mut ends = vec![0u32; keys + 1];
        entries.clone().for_each(|(key, _)| ends[key as usize + 1] += 1);
        (0..keys).for_each(|key| ends[key + 1] += ends[key]);
        let mut items = vec![any; ends[keys] as usize];
        entries.for_each(|(key, item)| {
            items[ends[key as usize] as usize] = item;
            ends[key as usize] += 1;
        });
        ends.truncate(keys);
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

    pub fn range(&self, key: usize) -> std::ops::Range<usize> {
        let Some(&end) = self.ends.get(key) else { return 0..0 };
        key.checked_sub(1).map_or(0, |previous| self.ends[previous] as usize)..end as usize
    }
}
