//! Names for what has none in the source: a window, a delayed action, or the comparison that a number is in.
//!
//! Each is known by its words with the numbers left out, so it is found again wherever an edit has put it.

use std::fmt::Display;

use foldhash::HashMap;
use worldscript_bytecode::{Program, Row, Spelling, Words};

use crate::chance;

/// A row in which every number is 0.
pub(super) struct Outline<'a> {
    program: &'a Program,
    row: Row<'a>,
    zeros: Vec<f32>,
}

impl<'a> Outline<'a> {
    pub fn new(program: &'a Program, row: Row<'a>) -> Self {
        Self { program, row, zeros: vec![0.0; row.numbers.len()] }
    }

    pub fn words(&self) -> Words<'_> {
        Words::new(self.program, Row { numbers: &self.zeros, ..self.row }).spelled(Spelling::Chinese)
    }
}

/// Digests that tell things with the same words apart by their order.
#[derive(Default)]
pub(super) struct Digests(HashMap<u64, u64>);

impl Digests {
    pub fn next(&mut self, words: impl Display) -> u64 {
        self.after(chance::of_name(words))
    }

    pub fn after(&mut self, digest: u64) -> u64 {
        let earlier = self.0.entry(digest).or_default();
        *earlier += 1;
        chance::stir(digest, *earlier)
    }
}
