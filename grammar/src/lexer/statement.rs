//! The keywords and fixed phrases that are known by their place at the start of a statement.
//!
//! Each function reads as far as the place matters and leaves the rest to the caller. None reports anything: where a
//! phrase is incomplete, the grammar notices.

use worldscript_stdlib::{TimeUnit, Vocabulary, narrow};

use super::characters::*;
use super::scanner::{Scanner, after_gap, starts_comment};
use crate::spelling::{KeywordSet, may_start_at};
use crate::{Block, Flaw, Keyword as K, TokenKind as T};

macro_rules! any {
    ($($keyword:ident)|*) => { const { KeywordSet::of(&[$(K::$keyword),*]) } };
}

impl Scanner<'_> {
    #[inline]
    pub fn statement(&mut self, block: Option<Block>) {
        match block {
            None => self.declaration(),
            Some(Block::Rule) => self.action(),
            Some(Block::Track) => self.track_item(),
            Some(Block::Evolve) => self.evolve_step(),
        }
    }

    fn declaration(&mut self) {
        match self.eat_word(any!(
            When | If
                | State
                | Micro
                | Meso
                | Macro
                | Parameter
                | Flow
                | Track
                | Link
                | Evolve
                | Import
                | ImportExperience
                | Settings
        )) {
            Some(K::When | K::If) => self.opens = Some(Block::Rule),
            Some(K::State) => self.state_header(),
            Some(K::Micro | K::Meso | K::Macro) => {
                self.eat_word(any!(State));
                self.state_header();
            }
            Some(K::Import) if self.token_if(is_quote) => _ = self.eat(any!(As)),
            Some(K::Parameter) => self.declares = true,
            Some(K::Track) => (self.opens, self.awaited) = (Some(Block::Track), any!(For)),
            Some(K::Link) => self.awaited = any!(Aggregate | Constrain),
            Some(K::Evolve) => self.evolve_header(),
            _ => {}
        }
    }

    fn state_header(&mut self) {
        self.declares = true;
        self.token_if(is_word_start);
        if self.token_if(|c| matches!(c, '*' | '×')) && self.count() && self.token_if(|c| matches!(c, '~' | '*' | '×'))
        {
            self.count();
        }
        self.eat(any!(Of));
    }

    fn evolve_header(&mut self) {
        (self.opens, self.awaited) = (Some(Block::Evolve), any!(Every | Continuously));
        self.token_if(is_word_start);
        if self.eat_word(any!(When)).is_some() {
            self.awaited = any!(ThenIterate);
        }
    }

    /// Where in the next `length` bytes an awaited keyword starts. A name may hold one (`每日用量`, `持续时间`), so it
    /// counts only if what must follow it does.
    pub fn awaited_in_word(&self, length: usize) -> Option<usize> {
        let rest = self.rest();
        let starts_phrase = |at: usize| match self.awaited.strip_prefix(&rest[at..]) {
            Some((keyword @ (K::For | K::Every | K::Over), after)) => {
                let number = after_gap(after);
                let ticks = if keyword == K::Every { K::TicksIterate } else { K::Ticks };
                let ends_header = |rest: &str| K::Iterate.strip_prefix(rest).is_some() || ends_line(rest);
                let complete =
                    counts_ticks(number, ticks) || after_duration(number).map(after_gap).is_some_and(ends_header);
                // On its own the keyword is taken anyway, for the grammar to say what is missing.
                complete || (at == 0 && !after.starts_with(is_word_start) && self.last_kind().is_some_and(is_name))
            }
            Some((K::Continuously | K::ThenIterate, after)) => ends_line(after_gap(after)),
            Some((K::Adjust, _)) => at == 0 && self.depth == 0,
            Some((K::Set, after)) => at > 0 && !after.starts_with(is_word_start),
            found => found.is_some(),
        };
        let starts = rest[..length].char_indices().map(|(at, _)| at).take(MAX_PHRASE_CHARS + 1);
        // Only Chinese runs together, and never across a dot.
        let may_start = |at: usize| {
            at == 0 || !(rest[..at].ends_with(['.', '．']) || rest[at..].starts_with(|c| narrow(c).is_ascii()))
        };
        starts.filter(|&at| may_start(at)).find(|&at| starts_phrase(at))
    }

    pub fn awaited_phrase(&mut self) {
        let awaited = std::mem::replace(&mut self.awaited, KeywordSet::NONE);
        match self.eat(awaited) {
            Some(K::Adjust) => self.awaited = any!(Over),
            Some(K::For | K::Over) => self.length(any!(Ticks), KeywordSet::NONE),
            Some(K::Every) => self.length(any!(TicksIterate), any!(Iterate)),
            _ => {}
        }
    }

    #[inline]
    fn action(&mut self) {
        if self.action_keyword() {
            return;
        }
        let starts_action = |_, rest: &str| {
            let next = after_gap(rest);
            let counted =
                next.starts_with(is_digit) && (counts_ticks(next, K::Ticks) || after_duration(next).is_some());
            counted || names_something(rest) || find_action_keyword(rest).is_some()
        };
        if self.eat_if(any!(Ahead), starts_action).is_some() {
            self.length(any!(Ticks), KeywordSet::NONE);
            if self.action_keyword() {
                return;
            }
        }
        self.modification(None);
    }

    /// Reads an action that starts with a keyword, if this is one.
    #[inline]
    fn action_keyword(&mut self) -> bool {
        self.skip_gap();
        let Some((keyword, rest)) = find_action_keyword(self.rest()) else { return false };
        self.push_until(T::Keyword(keyword), rest);
        match keyword {
            K::Raise | K::Lower | K::Set => self.modification(Some(keyword)),
            K::Move if self.token_if(is_word_start) => _ = self.eat_word(any!(Toward)),
            K::Delay if self.eat_if(any!(Emerge), starts_action_before).is_some() => {}
            K::Delay | K::Feedback => {
                let verb = self.eat_if(any!(Raise | Lower | Set), starts_action_before);
                self.modification(verb);
            }
            _ => {}
        }
        true
    }

    /// Reads the target, a verb after it if there was none before, and the sign of the amount.
    #[inline]
    fn modification(&mut self, mut verb: Option<K>) {
        if verb.is_none() {
            self.awaited = any!(Set);
        }
        let named = self.token_if(is_word_start) && self.last_kind().is_some_and(is_name);
        if named && self.token_if(|c| matches!(c, '[' | '【')) {
            self.count();
            let _ = self.token_if(|c| matches!(c, ']' | '】'))
                && self.token_if(|c| c == '.')
                && self.token_if(is_word_start);
        }
        self.awaited = KeywordSet::NONE;
        if named && verb.is_none() {
            verb = self.eat_if(any!(Raise | Lower | Set), |_, rest| !rest.starts_with(is_word_start));
        }
        if named && verb != Some(K::Set) && self.token_if(|c| matches!(c, '+' | '-' | '−')) {
            match self.tokens.last_mut() {
                Some(sign) if sign.kind == T::Plus => sign.kind = T::PlusAmount,
                Some(sign) if sign.kind == T::Minus => sign.kind = T::MinusAmount,
                _ => {}
            }
        }
    }

    fn track_item(&mut self) {
        match self.eat(any!(IfPredicted | Project | Fit | Compute | Detect)) {
            Some(K::IfPredicted) => self.opens = Some(Block::Rule),
            Some(K::Project) => self.length(any!(TicksOfTrend), any!(OfTrend)),
            Some(_) => self.label(|_| false),
            None => {}
        }
    }

    fn evolve_step(&mut self) {
        if self.eat_word(any!(When | If)).is_some() {
            self.opens = Some(Block::Evolve);
            return;
        }
        match self.eat(any!(Adjust | Using | Store | Adapt | AddRule | Retire | UseExperience)) {
            Some(K::AddRule) => self.opens = Some(Block::Rule),
            Some(K::Adjust) => {
                let words = self.free_words(|c| !(is_word_char(c) || is_blank(c) || narrow(c) == '.'));
                // An amount that lacks its sign is no part of the name.
                let amount =
                    words.match_indices(is_blank).find(|&(at, blank)| words[at + blank.len()..].starts_with(is_digit));
                let length = amount.map_or(words.len(), |(at, _)| at);
                self.phrase(length);
            }
            Some(K::Using) if self.token_if(|c| c == '(') => self.awaited = any!(Adjust),
            Some(K::Using) => {
                let words = self.free_words(|_| false);
                let looks_back = |&at: &usize| {
                    let rest = K::Over.strip_prefix(&words[at..]).filter(|_| may_start_at(words, at));
                    rest.is_some_and(|rest| after_gap(rest).starts_with(is_digit))
                };
                let end = words.char_indices().map(|(at, _)| at).take(MAX_PHRASE_CHARS + 1).find(looks_back);
                let length = words[..end.unwrap_or(words.len())].trim_end_matches(is_blank).len();
                self.phrase(length);
                self.awaited = any!(Over);
            }
            Some(K::Store) => {
                if !self.token_if(is_quote) {
                    let words = self.free_words(|_| false);
                    let length = K::ToLibrary.strip_suffix(words).unwrap_or(words).len();
                    self.phrase(length);
                }
                self.eat(any!(ToLibrary));
            }
            Some(K::Adapt) => {
                let separates = |c| matches!(narrow(c), '/' | ',' | '、');
                self.label(separates);
                while self.token_if(separates) {
                    if let Some(separator) =
                        self.tokens.last_mut().filter(|token| token.kind != T::Invalid(Flaw::LongLine))
                    {
                        separator.kind = T::Divide;
                    }
                    self.label(separates);
                }
            }
            _ => {}
        }
    }

    /// Reads a token if it starts with a `wanted` character, which is passed in its narrow form.
    #[inline]
    fn token_if(&mut self, wanted: impl Fn(char) -> bool) -> bool {
        self.skip_gap();
        let found = self.rest().starts_with(|c| wanted(narrow(c)));
        if found {
            self.token();
        }
        found
    }

    /// Reads a number, and takes nothing that touches it for a unit.
    fn count(&mut self) -> bool {
        self.skip_gap();
        let length = number_length(self.rest());
        if length > 0 {
            self.push(T::Number, length);
        }
        length > 0
    }

    /// Reads a number of Ticks or a duration, and the keyword that follows either.
    fn length(&mut self, after_ticks: KeywordSet, after_duration: KeywordSet) {
        if !self.count() {
            return;
        }
        match time_unit_length(self.rest()) {
            Some(length) => {
                self.push(T::Unit, length);
                self.eat(after_duration)
            }
            None => self.eat(after_ticks),
        };
    }

    /// Reads a text, quoted or not.
    fn label(&mut self, ends: impl Fn(char) -> bool) {
        if !self.token_if(is_quote) {
            let length = self.free_words(ends).len();
            self.phrase(length);
        }
    }

    /// Moves to the next words and returns them, up to a comment, the line's end or a character that `ends` them.
    fn free_words(&mut self, ends: impl Fn(char) -> bool) -> &str {
        self.skip_gap();
        let rest = self.rest();
        let over = |&(at, c): &(usize, char)| ends(c) || (c.is_control() && c != '\t') || starts_comment(&rest[at..]);
        rest[..rest.char_indices().find(over).map_or(rest.len(), |(at, _)| at)].trim_end_matches(is_blank)
    }

    fn phrase(&mut self, length: usize) {
        match self.rest()[..length].chars().count() {
            0 => {}
            1..=MAX_PHRASE_CHARS => self.push(T::Phrase, length),
            _ => self.push(T::Invalid(Flaw::LongPhrase), length),
        }
    }
}

fn ends_line(text: &str) -> bool {
    text.chars().next().is_none_or(|c| matches!(narrow(c), ':' | '\r' | '\n'))
}

/// Whether a text starts with a number and this keyword.
fn counts_ticks(text: &str, keyword: K) -> bool {
    keyword.strip_prefix(after_gap(&text[number_length(text)..])).is_some()
}

/// What follows the duration that a text starts with.
fn after_duration(text: &str) -> Option<&str> {
    let (number, rest) = text.split_at(number_length(text));
    time_unit_length(rest).filter(|_| !number.is_empty()).map(|length| &rest[length..])
}

/// Chinese may run on after a unit of time.
fn time_unit_length(text: &str) -> Option<usize> {
    let is_there = |unit: &&str| {
        text.strip_prefix(unit)
            .is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii() && unit.is_ascii() && is_word_char(c)))
    };
    TimeUnit::ALL.into_iter().flat_map(Vocabulary::spellings).find(is_there).map(str::len)
}

fn is_name(kind: T) -> bool {
    matches!(kind, T::Word | T::Path)
}

/// Whether the word before `rest` has ended, and another follows.
#[inline]
fn names_something(rest: &str) -> bool {
    !rest.starts_with(is_word_char) && after_gap(rest).starts_with(is_word_start)
}

#[inline]
fn find_action_keyword(text: &str) -> Option<(K, &str)> {
    let keywords = any!(
        Raise
            | Lower
            | Set
            | Emerge
            | Delay
            | Feedback
            | Cancel
            | Deviation
            | Mark
            | UseExperience
            | Spawn
            | Remove
            | Move
    );
    keywords.strip_prefix(text).filter(|&(keyword, rest)| starts_action_before(keyword, rest))
}

/// Whether `keyword` starts an action when `rest` follows it. If not, it is a field's name or part of one, as in
/// `mark + 0.1` and `提升量 + 0.1`.
#[inline]
fn starts_action_before(keyword: K, rest: &str) -> bool {
    let next = after_gap(rest);
    match keyword {
        K::Delay | K::Feedback => true,
        K::Deviation => next.starts_with(['[', '［', '【']),
        K::Mark => next.starts_with(is_quote),
        K::UseExperience => next.starts_with(is_quote) || strip_symbol(next, '(').is_some(),
        K::Set if rest.starts_with(is_word_start) => {
            strip_symbol(after_gap(&rest[path_length(rest).0..]), '=').is_some()
        }
        K::Spawn | K::Remove | K::Move => {
            names_something(rest)
                && any!(Raise | Lower | Set).strip_prefix(next).is_none_or(|it| it.1.starts_with(is_word_char))
        }
        _ => names_something(rest),
    }
}
