//! The hash that names unnamed rules. Snapshots and patches hold those names, so it is the same on every machine and
//! must stay the same in every release.

use std::hash::Hasher;

use worldscript_stdlib::fold;

#[derive(Clone, Copy, Default)]
pub struct Digest(u64);

impl Digest {
    /// Of some words, whatever their case, width and spacing.
    pub fn of_words(words: &str) -> u64 {
        let mut digest = Self::default();
        fold(words).split_whitespace().for_each(|word| digest.write(word.as_bytes()));
        digest.finish()
    }
}

/// Every integer is widened, so that neither byte order nor the size of a pointer shows.
impl Hasher for Digest {
    fn write_u64(&mut self, word: u64) {
        // The mixing step of SplitMix64.
        let mut mixed = (self.0 ^ word).wrapping_add(0x9E37_79B9_7F4A_7C15);
        mixed = (mixed ^ mixed >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        self.0 = mixed ^ mixed >> 31;
    }

    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
    }

    fn write_u32(&mut self, word: u32) {
        self.write_u64(word.into());
    }

    fn write_usize(&mut self, word: usize) {
        self.write_u64(word as u64);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
