//! Bounds on what the parser accepts.

/// Bounds that keep the parser, and every walk over its tree, within known time, memory and stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The size of the source.
    pub source_bytes: u32,
    /// Tokens on one line, with the lines that continue it.
    pub line_tokens: u32,
    /// Brackets inside brackets.
    pub nesting: u32,
    /// Levels of an expression's tree, a lone number being 1. A sum of n terms has n; a chain of `&` has 2.
    pub height: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self { source_bytes: 1 << 30, line_tokens: 1_000_000, nesting: 64, height: 256 }
    }
}
