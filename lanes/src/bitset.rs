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
        self.summary[word / WORD] |= 1 << (word % WORD);
    }

    #[inline]
    pub fn insert(&mut self, lane: usize) {
        self.insert_bits(lane / WORD, 1 << (lane % WORD));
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
