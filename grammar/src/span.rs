//! Places in a source text.

use std::ops::Range;

/// A range of bytes in the source, on character boundaries. With several files it is a range of their
/// [`SourceMap`](crate::SourceMap), which tells its file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub const fn new(start: u32, end: u32) -> Self {
        Self { start, end }
    }

    /// The smallest span that covers both.
    pub fn to(self, other: Self) -> Self {
        Self::new(self.start.min(other.start), self.end.max(other.end))
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub fn text(self, source: &str) -> &str {
        &source[self.range()]
    }

    /// Where `part`, a slice of `source`, lies in it.
    #[inline]
    pub fn of(part: &str, source: &str) -> Self {
        let start = part.as_ptr().addr() - source.as_ptr().addr();
        Self::new(start as u32, (start + part.len()) as u32)
    }
}
