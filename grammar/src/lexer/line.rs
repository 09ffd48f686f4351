//! The tokens that mean the same wherever they stand, and where a line ends.

use worldscript_stdlib::{DelayAttribute, narrow};

use super::characters::*;
use super::scanner::{Scanner, after_gap};
use crate::ast::{Comparator, Direction};
use crate::spelling::{KeywordSet, may_start_at};
use crate::{Block, Flaw, Keyword as K, TokenKind as T};

/// No name or unit can follow a finished value, so these need no space after one: `x>30且y<5`.
const AFTER_VALUE: KeywordSet = KeywordSet::of(&[K::Chain, K::And, K::Or, K::Until, K::Then]);
/// Reserved words that name an attribute when `=` follows.
const ATTRIBUTES: KeywordSet = KeywordSet::of(&[K::For, K::Priority, K::Radius]);
/// Reserved words that no expression holds, so a line that starts with one continues no other.
const LINE_STARTERS: KeywordSet =
    KeywordSet::of(&[K::State, K::Micro, K::Meso, K::Macro, K::When, K::If, K::Else, K::Track, K::Link, K::Evolve]);

impl Scanner<'_> {
    /// Reads a line of `block`, or with `None` a declaration, and the lines that continue it.
    pub fn line(&mut self, block: Option<Block>) {
        (self.opens, self.declares, self.depth, self.awaited) = (None, false, 0, KeywordSet::NONE);
        self.first_token = self.tokens.len();
        self.statement(block);
        loop {
            self.skip_gap();
            if self.at_line_end() {
                if self.continue_line() {
                    continue;
                }
                return self.push_empty(T::Newline);
            }
            self.token();
            if self.depth == 0 && matches!(self.last_kind(), Some(T::Colon | T::Keyword(K::Then | K::Else))) {
                self.inline_block();
            }
        }
    }

    /// Reads the whole source as one line. Its names are not the language's to choose, so few words are reserved.
    pub fn lone_condition(&mut self) {
        self.first_token = self.tokens.len();
        self.reserved = KeywordSet::of(&[K::Chain, K::And, K::Or, K::Not, K::In, K::NotIn]);
        while self.next_indentation().is_some() {
            self.token();
        }
        self.push_empty(T::Newline);
    }

    /// Moves to the next line if the current one is unfinished.
    #[inline]
    fn continue_line(&mut self) -> bool {
        let unfinished = match self.last_kind() {
            Some(T::Ampersand | T::Comma | T::Keyword(K::Chain | K::And | K::Or | K::Until)) => true,
            // But for a flow's amount, a block follows, so a bracket was left open by mistake.
            Some(T::Colon) => self.tokens[self.first_token].kind == T::Keyword(K::Flow),
            _ => self.depth > 0,
        };
        let line_end = self.at;
        let continues = unfinished && self.next_indentation().is_some() && !self.at_reserved(LINE_STARTERS);
        if !continues {
            self.at = line_end;
        }
        continues
    }

    /// After a colon, `则` or `否则`, reads the start of the statement that may follow on the same line.
    fn inline_block(&mut self) {
        if self.last_kind() == Some(T::Keyword(K::Else)) {
            self.opens = Some(Block::Rule);
        }
        self.skip_gap();
        if self.last_kind() != Some(T::Colon) && strip_symbol(self.rest(), ':').is_some() {
            self.token();
            self.skip_gap();
        }
        if self.opens.is_some() && !self.at_line_end() {
            self.awaited = KeywordSet::NONE;
            self.statement(self.opens);
        }
    }

    /// Reads one token, and a number's unit with it. There is no gap or line end before it.
    #[inline]
    pub fn token(&mut self) {
        let Some(c) = self.rest().chars().next() else { return };
        if self.tokens.len() - self.first_token >= self.limits.line_tokens as usize {
            self.give_up(Flaw::LongLine, c.len_utf8());
        } else if is_digit(c) {
            self.number();
        } else if is_word_start(c) {
            self.word();
        } else {
            self.symbol(c);
        }
    }

    /// Ends the source at a flaw after which nothing can be trusted.
    #[cold]
    fn give_up(&mut self, flaw: Flaw, length: usize) {
        self.push(T::Invalid(flaw), length);
        self.source = &self.source[..self.at];
    }

    fn number(&mut self) {
        let in_attribute = !self.declares && matches!(self.last_kind(), Some(T::Equals | T::Tilde));
        self.push(T::Number, number_length(self.rest()));
        let rest = self.rest();
        if in_attribute && self.eat_word(KeywordSet::of(&[K::Ticks])).is_some() {
            return;
        }
        if rest.starts_with(is_unit_start) {
            self.unit();
        }
    }

    fn unit(&mut self) {
        let rest = self.rest();
        let starts = |keywords: KeywordSet, at| may_start_at(rest, at) && keywords.strip_prefix(&rest[at..]).is_some();
        let ends = |at| {
            starts(AFTER_VALUE, at) || starts(self.awaited, at) || may_start_at(rest, at) && self.sustains(&rest[at..])
        };
        match unit_length(rest, |at| !self.declares && ends(at)) {
            0 => {}
            length if longer(&rest[..length], MAX_NAME_CHARS) => self.push(T::Invalid(Flaw::LongName), length),
            length => self.push(T::Unit, length),
        }
    }

    /// A text from its first token on. Within brackets, that may be on a later line.
    fn next_in_line<'t>(&self, text: &'t str) -> &'t str {
        let next_line = |rest: &&'t str| rest.strip_prefix(['\r', '\n']).filter(|_| self.depth > 0).map(after_gap);
        std::iter::successors(Some(after_gap(text)), next_line).last().unwrap_or(text)
    }

    /// Whether a text says how long a rule's condition must hold: `for 10min`.
    fn sustains(&self, text: &str) -> bool {
        self.opens == Some(Block::Rule)
            && K::For.strip_prefix(text).is_some_and(|rest| after_gap(rest).starts_with(is_digit))
    }

    #[inline]
    fn word(&mut self) {
        let rest = self.rest();
        let after_value = matches!(self.last_kind(), Some(T::Number | T::Unit | T::Percent | T::CloseParen));
        if after_value && self.eat(AFTER_VALUE).is_some() {
            return;
        }
        if (after_value || matches!(self.last_kind(), Some(T::Word | T::Path | T::CloseBracket))) && self.sustains(rest)
        {
            self.awaited = KeywordSet::of(&[K::For]);
            return self.awaited_phrase();
        }
        let (mut length, mut dotted) = path_length(rest);
        if self.awaited != KeywordSet::NONE {
            match self.awaited_in_word(length) {
                Some(0) => return self.awaited_phrase(),
                Some(at) => (length, dotted) = path_length(&rest[..at]),
                None => {}
            }
        }
        if let Some((keyword, after)) = if dotted { None } else { self.reserved.strip_reserved(rest) } {
            if keyword == K::Else && self.opens.is_some() {
                // `若 … 则 … 否则 …` on one line reads as two.
                self.push_empty(T::Newline);
            }
            let names_attribute =
                !self.declares && ATTRIBUTES.contains(keyword) && strip_symbol(self.next_in_line(after), '=').is_some();
            return self.push_until(if names_attribute { T::Word } else { T::Keyword(keyword) }, after);
        }
        self.name(length, dotted);
    }

    #[inline]
    fn name(&mut self, length: usize, dotted: bool) {
        let text = &self.rest()[..length];
        let kind = if length > MAX_NAME_CHARS && text.split(['.', '．']).any(|word| longer(word, MAX_NAME_CHARS)) {
            T::Invalid(Flaw::LongName)
        } else if longer(text, MAX_PHRASE_CHARS) {
            T::Invalid(Flaw::LongPhrase)
        } else if dotted {
            T::Path
        } else {
            T::Word
        };
        self.push(kind, length);
    }

    fn symbol(&mut self, first: char) {
        let mut rest = &self.rest()[first.len_utf8()..];
        let mut then = |symbols: &[char]| {
            let after = symbols.iter().copied().try_fold(rest, strip_symbol);
            rest = after.unwrap_or(rest);
            after.is_some()
        };
        let kind = match narrow(first) {
            '>' if then(&['=']) => T::Compare(Comparator::GreaterOrEqual),
            '>' => T::Compare(Comparator::Greater),
            '<' if then(&['=']) => T::Compare(Comparator::LessOrEqual),
            '<' if then(&['-', '>']) => T::BothWays,
            '<' => T::Compare(Comparator::Less),
            '=' if then(&['=']) => T::Compare(Comparator::Equal),
            '!' if then(&['=']) => T::Compare(Comparator::NotEqual),
            '≥' => T::Compare(Comparator::GreaterOrEqual),
            '≤' => T::Compare(Comparator::LessOrEqual),
            '≠' => T::Compare(Comparator::NotEqual),
            '-' if then(&['>']) => T::Arrow,
            '/' if then(&['*']) => return self.give_up(Flaw::UnclosedComment, self.rest().len() - rest.len()),
            '=' => T::Equals,
            '+' => T::Plus,
            '-' | '−' => T::Minus,
            '*' | '×' => T::Times,
            '/' | '÷' => T::Divide,
            '^' => T::Caret,
            '%' => T::Percent,
            '~' => T::Tilde,
            '&' => T::Ampersand,
            '↑' => T::Direction(Direction::Up),
            '↓' => T::Direction(Direction::Down),
            '→' => T::Arrow,
            '↔' => T::BothWays,
            '∞' => T::Infinity,
            ',' => T::Comma,
            ':' => T::Colon,
            '.' => T::Dot,
            '(' => self.open(T::OpenParen),
            '[' | '【' => self.open(T::OpenBracket),
            ')' => self.close(T::CloseParen),
            ']' | '】' => self.close(T::CloseBracket),
            _ if is_quote(first) => return self.text(first),
            _ => T::Invalid(Flaw::Character),
        };
        self.push_until(kind, rest);
        match kind {
            T::Equals => self.mark_attributes(),
            T::Colon if self.declares => {
                self.skip_gap();
                if !self.rest().starts_with(is_digit) {
                    self.unit();
                }
            }
            _ => {}
        }
    }

    fn open(&mut self, bracket: T) -> T {
        self.depth += 1;
        if self.depth > self.limits.nesting { T::Invalid(Flaw::DeepNesting) } else { bracket }
    }

    fn close(&mut self, bracket: T) -> T {
        self.depth = self.depth.saturating_sub(1);
        bracket
    }

    /// `( word =` opens attributes, except that after an event's name it opens the payload, unless that is delayed and the
    /// word says how.
    fn mark_attributes(&mut self) {
        let source = self.source;
        if let [earlier @ .., verb, _, open, name, _] = &mut self.tokens[..]
            && (open.kind, name.kind) == (T::OpenParen, T::Word)
            && (verb.kind != T::Keyword(K::Emerge)
                || earlier.last().is_some_and(|token| token.kind == T::Keyword(K::Delay))
                    && DelayAttribute::from_name(name.span.text(source)).is_some())
        {
            open.kind = T::OpenAttributes;
        }
    }

    /// Chinese quotes are ordinary characters between ASCII ones, but any quote closes a Chinese one.
    fn text(&mut self, quote: char) {
        let body = &self.rest()[quote.len_utf8()..];
        let closes = |c| if quote == '"' { c == '"' } else { is_quote(c) };
        let end = &body[body.find(|c| closes(c) || c == '\n' || c == '\r').unwrap_or(body.len())..];
        match end.strip_prefix(closes) {
            Some(rest) => self.push_until(T::Text, rest),
            None => self.push_until(T::Invalid(Flaw::UnclosedText), end),
        }
    }
}

#[inline]
fn longer(text: &str, characters: usize) -> bool {
    text.len() > characters && text.chars().count() > characters
}
