use std::borrow::Cow;

/// The first byte of every full-width character in UTF-8.
pub const FULL_WIDTH_LEAD: u8 = 0xEF;

/// The form in which names are compared: full-width characters become ASCII, and English letters lower case.
pub fn fold(name: &str) -> Cow<'_, str> {
    if name.bytes().any(|byte| byte.is_ascii_uppercase() || byte == FULL_WIDTH_LEAD) {
        Cow::Owned(name.chars().map(fold_char).collect())
    } else {
        Cow::Borrowed(name)
    }
}

#[inline]
pub fn fold_char(letter: char) -> char {
    narrow(letter).to_ascii_lowercase()
}

/// A full-width character as its ASCII form, and any other as it is.
#[inline]
pub fn narrow(letter: char) -> char {
    match letter {
        '\u{FF01}'..='\u{FF5E}' => char::from((letter as u32 - 0xFEE0) as u8),
        _ => letter,
    }
}
