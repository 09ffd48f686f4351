//! A set of lanes that can be searched in time that follows its members and not its size.

use std::ops::Range;

pub(crate) const WORD: usize = u64::BITS as usize;

#[derive(Default)]
pub(crate) struct BitSet {
    words: Vec<u64>,
    /// A bit for each word that is not 0.
    summary: Vec<u64>,
}

impl BitSet {
    pub fn new(words: usize) -> Self {
        Self { words: vec![0; words], summary: vec![0; words.div_ceil(WORD)] }
    }

    pub fn copy_from(&mut self, source: &Self) {
        self.words.clone_from(&source.words);
        self.summary.clone_from(&source.summary);
    }

    #[inline]
    fn insert_bits(&mut self, word: usize, bits: u64) {
        self.words[word] |= bits;
        self.summary[word / WORD] |= u64::from(bits != 0) << (word % WORD);
    }

    #[inline]
    pub fn insert(&mut self, lane: usize) {
        self.insert_if(true, lane);
    }

    #[inline]
    pub fn insert_if(&mut self, is_wanted: bool, lane: usize) {
        self.insert_bits(lane / WORD, u64::from(is_wanted) << (lane % WORD));
    }

    pub fn insert_words(&mut self, words: Range<usize>) {
        words.for_each(|word| self.insert_bits(word, u64::MAX));
    }

    /// The first word from this one on that has a member.
    #[inline]
    pub fn next_word(&self, from: usize) -> Option<usize> {
        let near = self.summary.get(from / WORD)? >> (from % WORD);
        if near != 0 {
            return Some(from + near.trailing_zeros() as usize);
        }
        let far = from / WORD + 1 + self.summary[from / WORD + 1..].iter().position(|&bits| bits != 0)?;
        Some(far * WORD + self.summary[far].trailing_zeros() as usize)
    }

    #[inline]
    pub fn take_word(&mut self, word: usize) -> u64 {
        self.summary[word / WORD] &= !(1 << (word % WORD));
        std::mem::take(&mut self.words[word])
    }
}

/// A bit for each lane, with no way to search.
#[derive(Default)]
pub(crate) struct Bits(pub Vec<u64>);

impl Bits {
    #[inline]
    pub fn contains(&self, lane: usize) -> bool {
        self.0[lane / WORD] >> (lane % WORD) & 1 == 1
    }

    #[inline]
    pub fn insert_if(&mut self, is_wanted: bool, lane: usize) {
        self.0[lane / WORD] |= u64::from(is_wanted) << (lane % WORD);
    }

    #[inline]
    pub fn set(&mut self, lane: usize, is_member: bool) {
        self.0[lane / WORD] &= !(1 << (lane % WORD));
        self.insert_if(is_member, lane);
    }
}
