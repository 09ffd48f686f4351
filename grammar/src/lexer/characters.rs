//! Classes of characters, and the length of the name, number or unit that a text starts with.

use worldscript_stdlib::{FULL_WIDTH_LEAD, narrow};

pub const MAX_NAME_CHARS: usize = 64;
/// For dotted names and run-together phrases, whose readings grow with their length.
pub const MAX_PHRASE_CHARS: usize = 256;

/// The no-break space comes with text copied from web pages.
#[inline]
pub fn is_blank(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\u{3000}' | '\u{A0}')
}

#[inline]
pub fn is_digit(c: char) -> bool {
    narrow(c).is_ascii_digit()
}

#[inline]
pub fn is_word_start(c: char) -> bool {
    unicode_ident::is_xid_start(c) || narrow(c) == '_'
}

#[inline]
pub fn is_word_char(c: char) -> bool {
    unicode_ident::is_xid_continue(c)
}

pub fn is_quote(c: char) -> bool {
    matches!(c, '"' | '＂' | '“' | '”')
}

pub fn is_unit_start(c: char) -> bool {
    // The range holds units squeezed into one character, such as ㎞.
    is_word_start(c) || matches!(c, '°' | '℃' | '℉' | '‰' | '²' | '³' | '\u{3380}'..='\u{33DF}')
}

/// What follows an ASCII `symbol`, if `text` starts with it in either width.
#[inline]
pub fn strip_symbol(text: &str, symbol: char) -> Option<&str> {
    match *text.as_bytes().first()? {
        FULL_WIDTH_LEAD => text.strip_prefix(|c| narrow(c) == symbol),
        byte => (byte == symbol as u8).then(|| &text[1..]),
    }
}

#[inline]
fn skip_word(text: &str) -> &str {
    let bytes = text.as_bytes();
    let mut at = 0;
    // Nearly every name is ASCII or in U+5000–9FFF, which their first bytes tell without decoding.
    loop {
        match bytes.get(at) {
            Some(b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_') => at += 1,
            Some(0xE5..=0xE9) => at += 3,
            Some(0x80..) => return text[at..].trim_start_matches(is_word_char),
            _ => return &text[at..],
        }
    }
}

/// The length of the words and dots that `text` starts with, and whether there is a dot.
#[inline]
pub fn path_length(text: &str) -> (usize, bool) {
    let mut rest = skip_word(text);
    let mut dotted = false;
    while let Some(next) = strip_symbol(rest, '.').filter(|next| next.starts_with(is_word_start)) {
        rest = skip_word(next);
        dotted = true;
    }
    (text.len() - rest.len(), dotted)
}

/// What follows one or more digits.
#[inline]
fn strip_digits(text: &str) -> Option<&str> {
    let ascii = text.bytes().take_while(u8::is_ascii_digit).count();
    let mut rest = &text[ascii..];
    if rest.starts_with(|c: char| !c.is_ascii()) {
        rest = rest.trim_start_matches(is_digit);
    }
    (rest.len() < text.len()).then_some(rest)
}

/// `12`, `0.5` or `1e-5`; 0 if `text` starts with no digit.
#[inline]
pub fn number_length(text: &str) -> usize {
    let Some(mut rest) = strip_digits(text) else { return 0 };
    rest = strip_symbol(rest, '.').and_then(strip_digits).unwrap_or(rest);
    if let Some(exponent) = rest.strip_prefix(['e', 'E', 'ｅ', 'Ｅ']) {
        rest = strip_digits(exponent.strip_prefix(['+', '-', '＋', '－']).unwrap_or(exponent)).unwrap_or(rest);
    }
    text.len() - rest.len()
}

/// `℃`, `km/h` or `m/s^2`, up to where `ends_here` says that something else begins.
pub fn unit_length(text: &str, ends_here: impl Fn(usize) -> bool) -> usize {
    let belongs = |at: usize, c: char| {
        let next = &text[at + c.len_utf8()..];
        match narrow(c) {
            '/' => next.starts_with(is_unit_start),
            '^' => next.starts_with(is_digit),
            '%' => at == 0,
            _ => is_unit_start(c) || is_word_char(c),
        }
    };
    text.char_indices().find(|&(at, c)| !belongs(at, c) || ends_here(at)).map_or(text.len(), |(at, _)| at)
}
