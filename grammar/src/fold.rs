//! Full-width forms and case, a character at a time.

pub use worldscript_stdlib::fold;

/// The first byte of every full-width character.
pub(crate) const FULL_WIDTH_LEAD: u8 = 0xEF;

pub(crate) use worldscript_stdlib::narrow;

#[inline]
pub(crate) fn fold_char(c: char) -> char {
    narrow(c).to_ascii_lowercase()
}

/// Whether two names fold alike. It never allocates.
pub fn same_name(a: &str, b: &str) -> bool {
    a.chars().map(fold_char).eq(b.chars().map(fold_char))
}
