//! Rewrites keywords and built-in names in one language.

use std::borrow::Cow;
use std::collections::HashSet;

use worldscript_compiler::{Binding, Meaning};
use worldscript_grammar::ast::{Path, Phrase, Verb};
use worldscript_grammar::phrase;
use worldscript_grammar::{Keyword, Language, Span, TokenKind as T};
use worldscript_stdlib::fold;

use super::pieces::{Piece, Quoted, is_chinese};
use crate::bindings_in;

pub struct Translator<'s, 'b> {
    source: &'s str,
    bindings: &'b [Binding],
    language: Language,
    /// Folded. A built-in name is not rewritten into one of these, which would hide it.
    declared: HashSet<Cow<'s, str>>,
}

/// One of the words that ran together in a token.
#[derive(Clone, Copy)]
enum Part {
    Keyword(Keyword),
    Words(Span),
}

impl<'s, 'b> Translator<'s, 'b> {
    pub fn new(source: &'s str, bindings: &'b [Binding], language: Language) -> Self {
        let declarations = bindings.iter().filter(|binding| binding.declares);
        let declared = declarations.map(|binding| fold(binding.span.text(source))).collect();
        Self { source, bindings, language, declared }
    }

    pub fn translate(&self, pieces: Vec<Piece<'s>>) -> Vec<Piece<'s>> {
        let mut translated = Vec::with_capacity(pieces.len());
        let mut previous = T::Newline;
        let mut pieces = pieces.into_iter().peekable();
        while let Some(mut piece) = pieces.next() {
            let kind = piece.kind;
            match kind {
                _ if piece.quoted != Quoted::No => translated.push(piece),
                T::Keyword(keyword) if self.is_foreign(&piece.text) => translated.push(self.keyword(keyword, &piece)),
                T::Word | T::Path | T::Phrase => match self.parts(&piece, previous) {
                    Some(parts) => translated.extend(self.spell_out(&piece, parts)),
                    None => {
                        // Attributes and functions have names of their own kind.
                        let can_be_hidden =
                            !matches!(pieces.peek().map(|next| next.kind), Some(T::Equals | T::OpenParen));
                        piece.text = self.with_built_ins(piece.span, can_be_hidden).into();
                        translated.push(piece);
                    }
                },
                _ => translated.push(piece),
            }
            previous = if kind == T::Comment { previous } else { kind };
        }
        translated
    }

    fn is_foreign(&self, keywords: &str) -> bool {
        keywords.contains(char::is_alphabetic) && is_chinese(keywords) != (self.language == Language::Chinese)
    }

    fn keyword(&self, keyword: Keyword, place: &Piece<'s>) -> Piece<'s> {
        Piece { kind: T::Keyword(keyword), text: keyword.spelling(self.language).into(), ..*place }
    }

    fn with_built_ins(&self, span: Span, can_be_hidden: bool) -> String {
        let (mut text, mut from) = (String::new(), span.start);
        for binding in bindings_in(self.bindings, span) {
            let Meaning::BuiltIn(built_in) = binding.meaning else { continue };
            let spelling = built_in.spelling(self.language);
            if !(can_be_hidden && self.declared.contains(&*fold(spelling))) {
                text.extend([Span::new(from, binding.span.start).text(self.source), spelling]);
                from = binding.span.end;
            }
        }
        text + Span::new(from, span.end).text(self.source)
    }

    /// The parts of a token in which a keyword of the other language runs into a name: `提前降低水泵功率`.
    fn parts(&self, piece: &Piece, previous: T) -> Option<Vec<Part>> {
        let span = piece.span;
        let name = bindings_in(self.bindings, span).iter().map(|binding| binding.span).reduce(Span::to);
        let parts = match (piece.kind, previous) {
            _ if name == Some(span) => return None,
            (T::Phrase, T::Keyword(Keyword::Adjust)) => self.adjustment(span, name),
            (T::Phrase, T::Keyword(Keyword::Using)) => self.search(span, name?),
            (T::Phrase, _) => None,
            _ => self.modification(span, name?, previous),
        }?;
        let mut from = span.start;
        let words = parts.iter().filter_map(|part| if let Part::Words(words) = part { Some(*words) } else { None });
        let mut between = (words.chain([Span::new(span.end, span.end)]))
            .map(|words| Span::new(std::mem::replace(&mut from, words.end), words.start).text(self.source));
        between.any(|text| text.split_whitespace().any(|keywords| self.is_foreign(keywords))).then_some(parts)
    }

    fn modification(&self, span: Span, name: Span, previous: T) -> Option<Vec<Part>> {
        let readings = phrase::modifications(self.source, Path { span });
        let reading = readings.into_iter().find(|reading| reading.field.span == name)?;
        let verb = Part::Keyword(if reading.verb? == Verb::Raise { Keyword::Raise } else { Keyword::Lower });
        // `提前` can stand apart only at the start of an action, and a verb cannot stand inside `单车[3].车速`.
        if reading.ahead && matches!(previous, T::Dot | T::Keyword(Keyword::Delay | Keyword::Feedback)) {
            return None;
        }
        let change = if previous == T::Dot { [Part::Words(name), verb] } else { [verb, Part::Words(name)] };
        Some(reading.ahead.then_some(Part::Keyword(Keyword::Ahead)).into_iter().chain(change).collect())
    }

    fn adjustment(&self, span: Span, name: Option<Span>) -> Option<Vec<Part>> {
        let readings = phrase::adjustments(self.source, Phrase { span });
        let reading = readings.into_iter().find(|reading| reading.name.map(|path| path.span) == name)?;
        Some(name.map(Part::Words).into_iter().chain([Part::Keyword(reading.aspect?.keyword())]).collect())
    }

    fn search(&self, span: Span, name: Span) -> Option<Vec<Part>> {
        let readings = phrase::searches(self.source, Phrase { span });
        let reading = readings.into_iter().find(|reading| reading.deviation.span == name)?;
        let past = (name.start > span.start).then_some(Part::Keyword(Keyword::Past));
        let label = (!reading.label.span.is_empty()).then_some(Part::Words(reading.label.span));
        let parts = [past, Some(Part::Words(name)), Some(Part::Keyword(Keyword::Adjust)), label];
        Some(parts.into_iter().flatten().chain([Part::Keyword(reading.aspect.keyword())]).collect())
    }

    /// A phrase stays one token, as the lexer will read it again. An action becomes several.
    fn spell_out(&self, whole: &Piece<'s>, parts: Vec<Part>) -> Vec<Piece<'s>> {
        let apart = Piece { gap: " ", ..whole.clone() };
        let piece = |part| match part {
            Part::Keyword(keyword) => self.keyword(keyword, &apart),
            Part::Words(span) => Piece { text: self.with_built_ins(span, true).into(), ..apart },
        };
        let mut pieces: Vec<_> = parts.into_iter().map(piece).collect();
        if whole.kind == T::Phrase {
            let words: Vec<_> = pieces.into_iter().map(|piece| piece.text).collect();
            return vec![Piece { text: words.join(" ").into(), ..apart }];
        }
        if whole.gap.contains('\n') {
            pieces[0].gap = whole.gap;
        }
        pieces
    }
}
