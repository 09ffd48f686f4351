//! Turns source into tokens, one line at a time.
//!
//! Most keywords are not reserved, and Chinese needs no spaces, so the lexer has to know its place. This module
//! follows the indentation, and so the kind of block; `statement` knows the phrases that start a line there; `line`
//! reads the rest, which means the same everywhere. The lexer never fails: what it cannot read becomes a
//! [`TokenKind::Invalid`], on which the parser stops as on any other token out of place.

mod characters;
mod line;
mod scanner;
mod statement;

pub(crate) use characters::{MAX_NAME_CHARS, MAX_PHRASE_CHARS, is_blank, is_digit, is_unit_start, is_word_char};
use scanner::Scanner;

use crate::spelling::KeywordSet;
use crate::{Block, Flaw, Keyword, Limits, Span, Token, TokenKind};

/// Every token of a program and its comments, in order. Only blanks and line ends lie between them.
pub fn tokens(source: &str, limits: &Limits) -> Vec<Token> {
    let mut lexer = Lexer::program(source, limits);
    lexer.scanner.comments = Some(Vec::new());
    let mut tokens: Vec<Token> = lexer.by_ref().collect();
    tokens.extend(lexer.scanner.comments.into_iter().flatten().map(|span| Token { kind: TokenKind::Comment, span }));
    tokens.sort_by_key(|token| token.span.start);
    tokens
}

/// An indented block that has not ended yet.
struct Level<'s> {
    indentation: &'s str,
    /// `None` where no block belongs. That is reported once, and nothing tells how to read the lines in it.
    block: Option<Block>,
    /// Whether the parser knows of the block. It forgets them all at an error.
    announced: bool,
}

pub(crate) struct Lexer<'s> {
    scanner: Scanner<'s>,
    levels: Vec<Level<'s>>,
    /// How many of the current line's tokens have been handed out.
    taken: usize,
    line_start: usize,
    /// Where the last token of the line before ends.
    previous_end: u32,
    line_abandoned: bool,
    declaration_abandoned: bool,
    finished: bool,
    /// If a declaration starts exactly here, the lexer ends before it.
    cut: Option<usize>,
}

impl<'s> Lexer<'s> {
    pub fn program(source: &'s str, limits: &Limits) -> Self {
        let too_large = source.len() > limits.source_bytes as usize;
        let mut scanner = Scanner::new(if too_large { "" } else { source }, *limits);
        if too_large {
            scanner.push_empty(TokenKind::Invalid(Flaw::LargeSource));
        }
        Self {
            scanner,
            levels: Vec::new(),
            taken: 0,
            line_start: 0,
            previous_end: 0,
            line_abandoned: false,
            declaration_abandoned: false,
            finished: false,
            cut: None,
        }
    }

    /// A lexer for the declarations from `start` to `cut`, or to the end if none starts there.
    pub fn piece(source: &'s str, limits: &Limits, start: usize, cut: Option<usize>) -> Self {
        let mut lexer = Self { cut, ..Self::program(source, limits) };
        lexer.scanner.start_at(start);
        lexer
    }

    /// Where a declaration seems to start, after the line that holds `offset`. It may be inside a comment or brackets.
    pub fn likely_cut(source: &str, limits: &Limits, offset: usize) -> Option<usize> {
        let mut scanner = Scanner::new(source, *limits);
        let line_ends = memchr::memchr_iter(b'\n', &source.as_bytes()[offset..]);
        line_ends.map(|line_end| offset + line_end + 1).find(|&line| {
            scanner.at = line;
            scanner.rest().starts_with(is_word_char) && !scanner.at_reserved(const { KeywordSet::of(&[Keyword::Else]) })
        })
    }

    pub fn is_at_cut(&self) -> bool {
        self.finished && self.cut == Some(self.scanner.at)
    }

    pub fn condition(source: &'s str, limits: &Limits) -> Self {
        let mut lexer = Self::program(source, limits);
        lexer.scanner.push_empty(TokenKind::Condition);
        lexer.scanner.lone_condition();
        lexer.finished = true;
        lexer
    }

    /// The current line, and the index in it of the last token handed out.
    pub fn line(&self) -> (&[Token], usize) {
        (&self.scanner.tokens, self.taken.saturating_sub(1))
    }

    pub fn previous_line_end(&self) -> u32 {
        self.previous_end
    }

    /// Hands out the last token again, if it is a `否则` that starts a line and may have lost its rule to an error.
    pub fn resume_else(&mut self) -> bool {
        let lost_its_rule = self.declaration_abandoned && self.taken == self.scanner.first_token + 1;
        if lost_its_rule {
            self.levels.iter_mut().for_each(|level| level.announced = false);
            self.taken -= 1;
            let start = self.scanner.tokens[self.taken].span.start;
            self.scanner
                .tokens
                .insert(self.taken, Token { kind: TokenKind::ResumeElse, span: Span::new(start, start) });
        }
        lost_its_rule
    }

    /// Goes on at the next line, for a parser that starts afresh.
    pub fn abandon_line(&mut self) {
        self.levels.iter_mut().for_each(|level| level.announced = false);
        self.taken = self.scanner.tokens.len();
        self.line_abandoned = true;
        self.declaration_abandoned = true;
    }

    /// Like [`Self::abandon_line`], when the fault was the previous line's.
    pub fn repeat_line(&mut self) {
        self.abandon_line();
        self.scanner.at = self.line_start;
    }

    #[inline(never)]
    fn read_line(&mut self) {
        if let [.., last, _newline] = self.scanner.tokens[..] {
            self.previous_end = last.span.end;
        }
        self.scanner.tokens.clear();
        self.taken = 0;
        self.line_start = self.scanner.at;
        let indentation = self.scanner.next_indentation().filter(|_| self.cut != Some(self.scanner.at));
        self.follow(indentation.unwrap_or(""));
        self.line_abandoned = false;
        self.finished = indentation.is_none();

        let before = self.scanner.tokens.len();
        match self.levels.last_mut() {
            None => {
                if !self.scanner.at_reserved(const { KeywordSet::of(&[Keyword::Else]) }) {
                    self.scanner.push_empty(TokenKind::Boundary);
                    self.declaration_abandoned = false;
                }
                if !self.finished {
                    self.scanner.line(None);
                }
            }
            Some(Level { block: Some(block), announced, .. }) => {
                if !std::mem::replace(announced, true) {
                    self.scanner.push_empty(TokenKind::Resume(*block));
                }
                self.scanner.line(Some(*block));
            }
            Some(Level { block: None, announced, .. }) => {
                let silenced = !*announced && self.declaration_abandoned;
                self.scanner.line(Some(Block::Rule));
                if silenced {
                    self.scanner.tokens.truncate(before);
                }
            }
        }
    }

    /// Opens and closes blocks for a line with this indentation.
    fn follow(&mut self, indentation: &'s str) {
        let mut closed_any = false;
        while let Some(level) = self.levels.pop_if(|level| !indentation.starts_with(level.indentation)) {
            closed_any = true;
            if level.announced {
                self.scanner.push_empty(TokenKind::Dedent);
            }
        }
        let outer = self.levels.last();
        let in_stray_block = outer.is_some_and(|level| level.block.is_none());
        if in_stray_block || indentation.len() == outer.map_or(0, |level| level.indentation.len()) {
            return;
        }
        let level = if closed_any {
            let span = Span::of(indentation, self.scanner.source);
            self.scanner.tokens.push(Token { kind: TokenKind::Invalid(Flaw::Misaligned), span });
            Level { indentation, block: None, announced: false }
        } else {
            Level { indentation, block: self.scanner.opens, announced: !self.line_abandoned }
        };
        if level.announced {
            self.scanner.push_empty(TokenKind::Indent);
        }
        self.levels.push(level);
    }
}

impl Iterator for Lexer<'_> {
    type Item = Token;

    #[inline(always)]
    fn next(&mut self) -> Option<Token> {
        while self.taken == self.scanner.tokens.len() {
            if self.finished {
                return None;
            }
            self.read_line();
        }
        self.taken += 1;
        Some(self.scanner.tokens[self.taken - 1])
    }
}
