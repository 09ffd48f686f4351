//! How a snapshot knows what has no name in the source: a window, or the comparison that a patched number is in.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use worldscript_bytecode::PrintedWords;
use worldscript_bytecode::fingerprint::{Fingerprints, Structural, mix};

/// A new world is listed by the scheme of the snapshot that it goes on from, so that the two lists can be matched.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) enum Scheme {
    /// That of format version 1.
    PrintedWords,
    #[default]
    Structural,
}

impl Scheme {
    pub fn fingerprints(self) -> &'static dyn Fingerprints {
        match self {
            Self::PrintedWords => &PrintedWords,
            Self::Structural => &Structural,
        }
    }
}

/// Tells things with the same fingerprint apart by their order.
#[derive(Default)]
pub(super) struct Occurrences(HashMap<u64, u64>);

impl Occurrences {
    pub fn next(&mut self, fingerprint: u64) -> u64 {
        let earlier = self.0.entry(fingerprint).or_default();
        *earlier += 1;
        mix(fingerprint, *earlier)
    }
}
