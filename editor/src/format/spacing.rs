//! Whether a blank stands between two tokens of a line. One does, unless either token clings to the other.

use worldscript_grammar::{Keyword as K, TokenKind as T};

use super::pieces::{Piece, is_chinese};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Bracket {
    /// Around the fields of a state, the settings, or the values of a newborn or a copy.
    Fields,
    /// `温度[-20,50]`
    Range,
    Other,
}

/// What is known of the statement so far.
#[derive(Default)]
pub struct Spacing {
    /// The keyword that gives some signs another role.
    statement: Option<K>,
    brackets: Vec<Bracket>,
    /// Whether an expression has begun. Before that, a sign is that of an amount or a count: `x ×0.5`.
    in_expression: bool,
    last: Option<T>,
    /// Whether it has had an `=`.
    has_value: bool,
    last_clings: bool,
}

impl Spacing {
    /// Takes the next token of the statement, and says whether a blank comes before it.
    pub fn is_blank_before(&mut self, piece: &Piece, next: Option<&Piece>) -> bool {
        let (clings_left, clings_right) = self.clinging(piece, next);
        let is_blank = !(self.last_clings || clings_left);
        (self.last, self.last_clings) = (Some(piece.kind), clings_right);
        self.has_value |= piece.kind == T::Equals;
        self.follow(piece.kind);
        is_blank
    }

    fn clinging(&mut self, piece: &Piece, next: Option<&Piece>) -> (bool, bool) {
        let next_kind = next.map(|next| next.kind);
        let touches = |kinds: &[T]| next.is_some_and(|next| next.gap.is_empty() && kinds.contains(&next.kind));
        let both = |clings| (clings, clings);
        match piece.kind {
            T::Dot | T::Tilde => both(true),
            T::Unit | T::Percent | T::Direction(_) | T::CloseParen | T::CloseBracket => (true, false),
            T::Comma => (true, self.brackets.last() == Some(&Bracket::Range)),
            T::Colon => (true, self.declares()),
            T::Equals => both(!self.is_assignment()),
            T::Divide => both(self.statement == Some(K::Adapt)),
            // The size of a population, or the rows and columns of a grid.
            T::Times if self.statement == Some(K::State) && !self.has_value => (self.last == Some(T::Number), true),
            T::Plus | T::Minus if !self.is_after_value() => (false, true),
            T::Plus | T::Minus | T::Times | T::PlusAmount | T::MinusAmount => {
                (false, !self.in_expression && touches(&[T::Number]))
            }
            T::OpenAttributes | T::OpenParen => {
                let gives_values = matches!(self.statement, Some(K::Spawn | K::Import)) && self.brackets.is_empty();
                self.brackets.push(if gives_values { Bracket::Fields } else { Bracket::Other });
                (piece.kind == T::OpenParen && !gives_values && self.is_call(piece), true)
            }
            T::OpenBracket => (self.open_bracket(next_kind), true),
            // Chinese phrases are written as one word: `持续6个Tick`, `修正阈值`.
            T::Keyword(keyword) if is_chinese(&piece.text) => match keyword {
                K::For | K::Every | K::Ahead | K::Over => (false, next_kind == Some(T::Number)),
                K::Ticks | K::TicksOfTrend | K::TicksIterate | K::OfTrend | K::Iterate => {
                    (true, touches(&[T::Word, T::Path]))
                }
                K::Adjust | K::Using | K::Store => (false, touches(&[T::Phrase])),
                K::ToLibrary => (piece.gap.is_empty(), false),
                _ => both(false),
            },
            _ => both(false),
        }
    }

    fn follow(&mut self, kind: T) {
        match kind {
            T::CloseParen | T::CloseBracket => drop(self.brackets.pop()),
            T::Colon if self.statement == Some(K::Flow) => (self.in_expression, self.last) = (true, None),
            T::Colon | T::Keyword(K::Then | K::Else) if !self.declares() => *self = Self::default(),
            T::Keyword(
                keyword @ (K::State
                | K::Parameter
                | K::Settings
                | K::Flow
                | K::Adapt
                | K::Using
                | K::Emerge
                | K::Set
                | K::Spawn
                | K::Import),
            ) => {
                self.statement = Some(keyword);
                self.in_expression = keyword == K::Set;
            }
            T::Keyword(K::When | K::If | K::IfPredicted) | T::Equals | T::OpenParen | T::Caret | T::Divide => {
                self.in_expression = true;
            }
            T::Plus | T::Minus | T::Times | T::PlusAmount | T::MinusAmount => self.in_expression = true,
            _ => {}
        }
    }

    /// Returns whether it clings to what it follows.
    fn open_bracket(&mut self, next: Option<T>) -> bool {
        let (bracket, clings) = match (self.statement, self.last) {
            (Some(K::Using), _) => (Bracket::Other, true),
            (Some(K::Parameter), _) => (Bracket::Other, false),
            (Some(K::Settings), _) => (Bracket::Fields, false),
            (Some(K::State), Some(T::Word | T::Number)) if next == Some(T::Word) => (Bracket::Fields, false),
            (Some(K::State), Some(T::Word | T::Unit)) => (Bracket::Range, true),
            (_, Some(T::Word | T::Phrase | T::Keyword(K::When | K::If | K::IfPredicted | K::Flow | K::Deviation))) => {
                (Bracket::Other, true)
            }
            _ => (Bracket::Other, false),
        };
        self.brackets.push(bracket);
        clings
    }

    /// After the target of a change, as in `提升 x (a + b)`, the bracket holds the amount.
    fn is_call(&self, bracket: &Piece) -> bool {
        match self.last {
            Some(T::Word | T::Path) => {
                self.in_expression || self.statement == Some(K::Emerge) || bracket.gap.is_empty()
            }
            last => last == Some(T::Keyword(K::UseExperience)),
        }
    }

    /// Whether `=` gives a value to a field, parameter or setting, and not to an attribute.
    fn is_assignment(&self) -> bool {
        match self.brackets.last() {
            Some(bracket) => *bracket == Bracket::Fields,
            None => self.declares() || self.statement == Some(K::Set),
        }
    }

    fn declares(&self) -> bool {
        matches!(self.statement, Some(K::State | K::Parameter))
    }

    fn is_after_value(&self) -> bool {
        let ends =
            [T::Word, T::Path, T::Number, T::Unit, T::Percent, T::Text, T::Phrase, T::CloseParen, T::CloseBracket];
        self.last.is_some_and(|last| ends.contains(&last))
    }
}
