//! A hash index that stores no keys, so that it takes six bytes a name.

use std::hash::{BuildHasher, Hash};

use foldhash::quality::RandomState;

/// Finds the number of the thing that has a key. Callers say how to get the key of each number.
#[derive(Clone, Debug)]
pub(crate) struct Index {
    /// 0, or a number plus 1 under `mask` and bits of its key's hash above, which spare most comparisons of keys.
    cells: Box<[u32]>,
    mask: u32,
    hasher: RandomState,
}

impl Index {
    /// Indexes the numbers under `count`. Of several with one key it keeps the first, and tells `repeated` of that and
    /// of each later one.
    pub fn new<K: Hash + Eq>(count: usize, key_of: impl Fn(u32) -> K, mut repeated: impl FnMut(u32, u32)) -> Self {
        let mask = u32::MAX.checked_shr((count as u32).leading_zeros()).unwrap_or(0);
        let mut index = Self { cells: vec![0; count + count / 2 + 1].into(), mask, hasher: RandomState::default() };
        for number in 0..count as u32 {
            match index.probe(&key_of(number), &key_of) {
                Ok(first) => repeated(first, number),
                Err((at, tag)) => index.cells[at] = tag | (number + 1),
            }
        }
        index
    }

    pub fn find<K: Hash + Eq>(&self, key: &K, key_of: impl Fn(u32) -> K) -> Option<u32> {
        self.probe(key, &key_of).ok()
    }

    /// The number with this key, or else the free cell for it and its tag.
    #[inline]
    fn probe<K: Hash + Eq>(&self, key: &K, key_of: &impl Fn(u32) -> K) -> Result<u32, (usize, u32)> {
        let hash = self.hasher.hash_one(key);
        let tag = hash as u32 & !self.mask;
        let mut at = ((u128::from(hash) * self.cells.len() as u128) >> 64) as usize;
        loop {
            match self.cells[at] {
                0 => return Err((at, tag)),
                cell if cell & !self.mask == tag && key_of((cell & self.mask) - 1) == *key => {
                    return Ok((cell & self.mask) - 1);
                }
                _ => at = if at + 1 == self.cells.len() { 0 } else { at + 1 },
            }
        }
    }
}
