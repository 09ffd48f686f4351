//! Finds keywords in text, whatever their language, case, width or spacing.

use std::sync::LazyLock;

use worldscript_stdlib::{fold_char, narrow};

use crate::lexer::{is_blank, is_word_char};
use crate::{KEYWORDS, Keyword, KeywordEntry};

impl Keyword {
    pub(crate) fn spellings(self) -> impl Iterator<Item = &'static str> {
        self.entry().chinese.iter().chain(self.entry().english).copied()
    }

    /// What follows this keyword, if `text` starts with it. Chinese may run on into more; English may not.
    pub(crate) fn strip_prefix(self, text: &str) -> Option<&str> {
        let KeywordEntry { chinese, english, .. } = self.entry();
        // Where one spelling could end inside another, the table has the longer first.
        let first_match = |spellings: &[&str]| spellings.iter().find_map(|spelling| strip_spelling(text, spelling));
        first_match(chinese).or_else(|| first_match(english))
    }

    /// What precedes this keyword, without trailing blanks, if `text` ends with it.
    pub(crate) fn strip_suffix(self, text: &str) -> Option<&str> {
        // Enough characters for any spelling with a few blanks in it.
        let starts = text.char_indices().rev().take(32);
        let (at, _) = starts.filter(|&(at, _)| may_start_at(text, at) && self.is(&text[at..])).last()?;
        Some(text[..at].trim_end_matches(is_blank))
    }
}

/// Whether a keyword may start at this offset: anywhere but in the middle of an English word.
pub(crate) fn may_start_at(text: &str, at: usize) -> bool {
    !(text[..at].ends_with(is_english) && text[at..].starts_with(is_english))
}

fn is_english(c: char) -> bool {
    matches!(narrow(c), 'a'..='z' | 'A'..='Z' | '0'..='9' | '_')
}

#[inline]
fn strip_spelling<'t>(text: &'t str, spelling: &str) -> Option<&'t str> {
    let rest = text.strip_prefix(spelling).or_else(|| strip_loosely(text, spelling))?;
    (!(spelling.ends_with(is_english) && rest.starts_with(is_english))).then_some(rest)
}

/// Blanks may stand between any two characters of a spelling, except inside an English word.
fn strip_loosely<'t>(text: &'t str, spelling: &str) -> Option<&'t str> {
    let mut rest = text.chars();
    let mut previous: Option<char> = None;
    for wanted in spelling.chars() {
        let mut found = rest.next()?;
        if previous.is_some_and(|previous| !(previous.is_ascii_graphic() && wanted.is_ascii())) {
            while is_blank(found) {
                found = rest.next()?;
            }
        }
        let matches = match wanted {
            ' ' => is_blank(found),
            '→' => found == '→' || (narrow(found) == '-' && rest.next().map(narrow) == Some('>')),
            _ => fold_char(found) == wanted.to_ascii_lowercase(),
        };
        if !matches {
            return None;
        }
        previous = Some(wanted);
    }
    Some(rest.as_str())
}

/// The keywords that may stand in some place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct KeywordSet(u128);

/// Keywords by the low byte of their first character, so that most names are compared with none.
static BY_INITIAL: LazyLock<[u128; 256]> = LazyLock::new(|| {
    let mut sets = [0; 256];
    for entry in KEYWORDS {
        for spelling in entry.keyword.spellings() {
            sets[initial(spelling)] |= 1 << entry.keyword as u32;
        }
    }
    sets
});

#[inline]
fn initial(text: &str) -> usize {
    text.chars().next().map_or(0, |c| fold_char(c) as usize % 256)
}

impl KeywordSet {
    pub const NONE: Self = Self(0);

    pub const RESERVED: Self = {
        let (mut set, mut row) = (0, 0);
        while row < KEYWORDS.len() {
            set |= (!KEYWORDS[row].reserved.is_empty() as u128) << row;
            row += 1;
        }
        Self(set)
    };

    pub const fn of(keywords: &[Keyword]) -> Self {
        match keywords {
            [] => Self::NONE,
            [first, rest @ ..] => Self(1 << *first as u32 | Self::of(rest).0),
        }
    }

    pub fn contains(self, keyword: Keyword) -> bool {
        self.0 >> keyword as u32 & 1 == 1
    }

    /// The member that `text` starts with, and what follows it.
    #[inline]
    pub fn strip_prefix(self, text: &str) -> Option<(Keyword, &str)> {
        self.candidates(text).find_map(|keyword| Some((keyword, keyword.strip_prefix(text)?)))
    }

    /// The member whose reserved spelling `text` starts with as a whole word, and what follows it.
    #[inline]
    pub fn strip_reserved(self, text: &str) -> Option<(Keyword, &str)> {
        let mut longest = None;
        for keyword in self.candidates(text) {
            let mut rests = keyword.entry().reserved.iter().filter_map(|spelling| strip_spelling(text, spelling));
            // Of `not` and `not in`, the longer comes later in the table.
            longest = rests.find(|rest| !rest.starts_with(is_word_char)).map(|rest| (keyword, rest)).or(longest);
        }
        longest
    }

    #[inline]
    fn candidates(self, text: &str) -> impl Iterator<Item = Keyword> + use<> {
        let mut left = self.0 & BY_INITIAL[initial(text)];
        std::iter::from_fn(move || {
            let row = (left != 0).then(|| left.trailing_zeros())?;
            left &= left - 1;
            Some(KEYWORDS[row as usize].keyword)
        })
    }
}
