use std::borrow::Cow;

/// The form in which names are compared: full-width characters become ASCII, and English letters lower case.
pub fn fold(name: &str) -> Cow<'_, str> {
    // Every full-width form starts with this byte in UTF-8.
    const FULL_WIDTH_LEAD: u8 = 0xEF;
    if name.bytes().any(|byte| byte.is_ascii_uppercase() || byte == FULL_WIDTH_LEAD) {
        Cow::Owned(name.chars().map(|letter| narrow(letter).to_ascii_lowercase()).collect())
    } else {
        Cow::Borrowed(name)
    }
}

/// A full-width character as its ASCII form, and any other as it is.
#[inline]
pub fn narrow(letter: char) -> char {
    match letter {
        '\u{FF01}'..='\u{FF5E}' => char::from((letter as u32 - 0xFEE0) as u8),
        _ => letter,
    }
}
