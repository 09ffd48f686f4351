//! The one spelling by which names are compared.

use std::borrow::Cow;

/// The first byte of every full-width character.
pub(crate) const FULL_WIDTH_LEAD: u8 = 0xEF;

/// The ASCII character for a full-width one; any other is returned as it is.
#[inline]
pub(crate) fn narrow(c: char) -> char {
    match c {
        '\u{FF01}'..='\u{FF5E}' => (c as u32 - 0xFEE0) as u8 as char,
        _ => c,
    }
}

#[inline]
pub(crate) fn fold_char(c: char) -> char {
    narrow(c).to_ascii_lowercase()
}

/// A name with its full-width characters narrowed and its English letters in lower case.
///
/// Two names are the same if they fold alike. Chinese and lower-case names are borrowed.
#[inline]
pub fn fold(name: &str) -> Cow<'_, str> {
    if name.bytes().any(|byte| byte.is_ascii_uppercase() || byte == FULL_WIDTH_LEAD) {
        Cow::Owned(name.chars().map(fold_char).collect())
    } else {
        Cow::Borrowed(name)
    }
}

/// Whether two names fold alike. It never allocates.
pub fn same_name(a: &str, b: &str) -> bool {
    a.chars().map(fold_char).eq(b.chars().map(fold_char))
}
