//! A hash index that stores no keys, so that it takes seven bytes a name.

use std::hash::{BuildHasher, Hash};
use std::hint::black_box;

use foldhash::quality::RandomState;

const BATCH: usize = 256;

/// No number has all the bits of a mask. Fresh pages of zeros would each fault twice, when read and when written.
const FREE: u32 = u32::MAX;

/// Finds the number of the thing that has a key. Callers say how to get the key of each number.
#[derive(Clone, Debug)]
pub(crate) struct Index {
    /// [`FREE`], or a number under `mask` and bits of its key's hash above, which spare most comparisons of keys.
    cells: Box<[u32]>,
    mask: u32,
    hasher: RandomState,
}

impl Index {
    /// Indexes the numbers under `count`. Of several with one key it keeps the first, and tells `repeated` of that and
    /// of each later one.
    pub fn new<K: Hash + Eq>(count: usize, key_of: impl Fn(u32) -> K, mut repeated: impl FnMut(u32, u32)) -> Self {
        let mask = u32::MAX.checked_shr((count as u32).leading_zeros()).unwrap_or(0);
        let mut index =
            Self { cells: vec![FREE; count + count * 3 / 4 + 1].into(), mask, hasher: RandomState::default() };
        let mut hashes = Vec::with_capacity(BATCH);
        for start in (0..count as u32).step_by(BATCH) {
            let numbers = (start..count as u32).take(BATCH);
            hashes.clear();
            hashes.extend(numbers.clone().map(|number| index.hasher.hash_one(key_of(number))));
            // Reading a batch's cells with no branch between lets their cache misses overlap.
            black_box(hashes.iter().fold(0, |all, &hash| all | index.cells[index.home(hash)]));
            for (number, &hash) in numbers.zip(&hashes) {
                match index.probe(hash, |other| key_of(other) == key_of(number)) {
                    Ok(first) => repeated(first, number),
                    Err(free) => index.cells[free] = hash as u32 & !mask | number,
                }
            }
        }
        index
    }

    pub fn find<K: Hash + Eq>(&self, key: &K, key_of: impl Fn(u32) -> K) -> Option<u32> {
        self.probe(self.hasher.hash_one(key), |number| key_of(number) == *key).ok()
    }

    fn home(&self, hash: u64) -> usize {
        ((u128::from(hash) * self.cells.len() as u128) >> 64) as usize
    }

    /// The number that has this hash and matches, or else the free cell for it.
    #[inline]
    fn probe(&self, hash: u64, matches: impl Fn(u32) -> bool) -> Result<u32, usize> {
        let mut at = self.home(hash);
        loop {
            let cell = self.cells[at];
            if cell == FREE {
                return Err(at);
            }
            if (cell ^ hash as u32) & !self.mask == 0 && matches(cell & self.mask) {
                return Ok(cell & self.mask);
            }
            at = if at + 1 == self.cells.len() { 0 } else { at + 1 };
        }
    }
}
