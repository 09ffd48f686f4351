//! The position in the source, and the ways to move it: over blanks, comments, keywords and line ends.

use worldscript_stdlib::FULL_WIDTH_LEAD;

use super::characters::{is_blank, is_word_char, strip_symbol};
use crate::spelling::KeywordSet;
use crate::{Block, Keyword, Limits, Span, Token, TokenKind};

pub(super) struct Scanner<'s> {
    pub source: &'s str,
    pub at: usize,
    pub limits: Limits,
    /// The tokens of the current line.
    pub tokens: Vec<Token>,
    /// The first of them that is not about indentation.
    pub first_token: usize,
    pub reserved: KeywordSet,
    /// Collected only if it is `Some`.
    pub comments: Option<Vec<Span>>,
    /// The block that a colon on the current line opens.
    pub opens: Option<Block>,
    /// Whether the line declares a state, so that a colon comes before a unit.
    pub declares: bool,
    /// Brackets that are open.
    pub depth: u32,
    /// Keywords that the line is waiting for. They end a word that runs into them.
    pub awaited: KeywordSet,
}

impl<'s> Scanner<'s> {
    pub fn new(source: &'s str, limits: Limits) -> Self {
        let mut scanner = Self {
            source,
            at: 0,
            limits,
            tokens: Vec::new(),
            first_token: 0,
            reserved: KeywordSet::RESERVED,
            comments: None,
            opens: None,
            declares: false,
            depth: 0,
            awaited: KeywordSet::NONE,
        };
        scanner.start_at(0);
        scanner
    }

    /// Goes to the start of a file or piece, and past any byte order mark there.
    pub fn start_at(&mut self, start: usize) {
        self.at = self.source.len() - self.source[start..].trim_start_matches('\u{FEFF}').len();
    }

    #[inline]
    pub fn rest(&self) -> &'s str {
        &self.source[self.at..]
    }

    /// Takes the next `length` bytes as a token.
    #[inline]
    pub fn push(&mut self, kind: TokenKind, length: usize) {
        self.tokens.push(Token { kind, span: Span::new(self.at as u32, (self.at + length) as u32) });
        self.at += length;
    }

    /// Takes everything before `rest`, a tail of the source, as a token.
    #[inline]
    pub fn push_until(&mut self, kind: TokenKind, rest: &str) {
        self.push(kind, self.source.len() - rest.len() - self.at);
    }

    #[inline]
    pub fn push_empty(&mut self, kind: TokenKind) {
        self.push(kind, 0);
    }

    #[inline]
    pub fn last_kind(&self) -> Option<TokenKind> {
        self.tokens.last().map(|token| token.kind)
    }

    /// Takes one of `keywords`, even if more characters run on from it.
    #[inline]
    pub fn eat(&mut self, keywords: KeywordSet) -> Option<Keyword> {
        self.eat_if(keywords, |_, _| true)
    }

    /// Takes one of `keywords` if it is a whole word.
    #[inline]
    pub fn eat_word(&mut self, keywords: KeywordSet) -> Option<Keyword> {
        self.eat_if(keywords, |_, rest| !rest.starts_with(is_word_char))
    }

    /// Takes one of `keywords` if it `fits` what follows it.
    #[inline]
    pub fn eat_if(&mut self, keywords: KeywordSet, fits: impl Fn(Keyword, &'s str) -> bool) -> Option<Keyword> {
        self.skip_gap();
        let (keyword, rest) = keywords.strip_prefix(self.rest()).filter(|&(keyword, rest)| fits(keyword, rest))?;
        self.push_until(TokenKind::Keyword(keyword), rest);
        Some(keyword)
    }

    /// Whether a reserved spelling of one of `keywords` comes next, and starts no dotted name.
    #[inline]
    pub fn at_reserved(&self, keywords: KeywordSet) -> bool {
        keywords.strip_reserved(self.rest()).is_some_and(|(_, rest)| strip_symbol(rest, '.').is_none())
    }

    #[inline]
    pub fn at_line_end(&self) -> bool {
        matches!(self.source.as_bytes()[self.at..], [] | [b'\n', ..] | [b'\r', b'\n', ..])
    }

    /// Moves over blanks and comments, but not over a line end outside a comment.
    #[inline]
    pub fn skip_gap(&mut self) {
        loop {
            match self.source.as_bytes().get(self.at).copied() {
                Some(b' ') => self.at += 1,
                // The first bytes of the other blanks, and of a slash in either width.
                Some(b'\t' | 0xC2 | 0xE3 | b'/' | FULL_WIDTH_LEAD) => return self.skip_any_gap(),
                _ => return,
            }
        }
    }

    fn skip_any_gap(&mut self) {
        loop {
            let rest = self.rest().trim_start_matches(is_blank);
            self.at = self.source.len() - rest.len();
            let Some(after) = strip_comment(rest) else { return };
            let span = Span::of(&rest[..rest.len() - after.len()], self.source);
            // A line may be read twice.
            if let Some(comments) = self.comments.as_mut().filter(|comments| comments.last() < Some(&span)) {
                comments.push(span);
            }
            self.at = span.end as usize;
        }
    }

    /// From the start or end of a line, moves to the next token and returns the indentation of its line.
    #[inline]
    pub fn next_indentation(&mut self) -> Option<&'s str> {
        loop {
            let line = self.rest();
            let indentation = &line[..line.len() - line.trim_start_matches(is_blank).len()];
            self.at += indentation.len();
            self.skip_gap();
            match self.source.as_bytes()[self.at..] {
                [] => return None,
                [b'\n', ..] => self.at += 1,
                [b'\r', b'\n', ..] => self.at += 2,
                _ => return Some(indentation),
            }
        }
    }
}

/// What follows the comment that `text` starts with. One that is never closed does not count.
fn strip_comment(text: &str) -> Option<&str> {
    let second = strip_symbol(text, '/')?;
    if let Some(body) = strip_symbol(second, '/') {
        return Some(&body[memchr::memchr2(b'\n', b'\r', body.as_bytes()).unwrap_or(body.len())..]);
    }
    let body = strip_symbol(second, '*')?;
    body.match_indices(['*', '＊']).find_map(|(at, star)| strip_symbol(&body[at + star.len()..], '/'))
}

pub(super) fn starts_comment(text: &str) -> bool {
    strip_symbol(text, '/').is_some_and(|second| second.starts_with(['/', '／', '*', '＊']))
}

/// `text` without the blanks and comments that it starts with.
#[inline]
pub(super) fn after_gap(mut text: &str) -> &str {
    loop {
        text = text.trim_start_matches(is_blank);
        match strip_comment(text) {
            Some(rest) => text = rest,
            None => return text,
        }
    }
}
