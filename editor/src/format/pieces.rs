//! Tokens with the text that the formatter will write for them.

use std::borrow::Cow;

use worldscript_grammar::{Keyword, Limits, Span, Token, TokenKind as T, tokens};
use worldscript_stdlib::fold;

#[derive(Clone)]
pub struct Piece<'s> {
    pub kind: T,
    pub span: Span,
    /// Empty for the tokens that mark lines and blocks.
    pub text: Cow<'s, str>,
    /// The blanks and line ends that stood before it.
    pub gap: &'s str,
    pub quoted: Quoted,
}

/// An image quotes some of its source, such as the keys of a payload, and those words must stay as they are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Quoted {
    No,
    Text,
    TextAndGap,
}

/// `quotations` are sorted by their start.
pub fn split<'s>(source: &'s str, quotations: &[Span], limits: &Limits) -> Vec<Piece<'s>> {
    let mut quotations = quotations.iter().peekable();
    let mut written = (source.len() - source.trim_start_matches('\u{FEFF}').len()) as u32;
    let mut quoted_until = 0;
    let piece = |token @ Token { kind, span }| {
        if span.is_empty() {
            return Piece { kind, span, text: Cow::Borrowed(""), gap: "", quoted: Quoted::No };
        }
        let gap_is_quoted = span.end <= quoted_until;
        while let Some(quotation) = quotations.next_if(|quotation| quotation.start <= span.start) {
            quoted_until = quoted_until.max(quotation.end);
        }
        let gap = Span::new(std::mem::replace(&mut written, span.end), span.start).text(source);
        let (text, quoted) = match (gap_is_quoted, span.end <= quoted_until) {
            (true, _) => (span.text(source).into(), Quoted::TextAndGap),
            (false, true) => (span.text(source).into(), Quoted::Text),
            (false, false) => (tidy(token, span.text(source)), Quoted::No),
        };
        Piece { kind, span, text, gap, quoted }
    };
    tokens(source, limits).into_iter().map(piece).collect()
}

/// Punctuation and digits lose their full-width forms. Names, units and free words are the author's.
fn tidy(token: Token, text: &str) -> Cow<'_, str> {
    match token.kind {
        T::Word | T::Path | T::Unit | T::Phrase => text.into(),
        T::Comment => text.trim_end().into(),
        T::Keyword(keyword) => spelling_of(keyword, text).into(),
        T::OpenBracket => "[".into(),
        T::CloseBracket => "]".into(),
        T::Divide if !matches!(text, "÷") => "/".into(),
        T::Text => {
            let mut inside = text.chars();
            let _quotes = (inside.next(), inside.next_back());
            format!("\"{}\"", inside.as_str()).into()
        }
        _ => fold(text),
    }
}

/// The table's spelling for a keyword that was typed in any case, width or spacing.
fn spelling_of(keyword: Keyword, typed: &str) -> &str {
    let mut spellings = keyword.entry().chinese.iter().chain(keyword.entry().english).copied();
    if spellings.clone().any(|spelling| spelling == typed) {
        return typed;
    }
    let squeezed = |text| fold(text).replace("->", "→").replace(char::is_whitespace, "");
    spellings.rfind(|spelling| squeezed(spelling) == squeezed(typed)).unwrap_or(typed)
}

/// Whether a keyword is in one of its Chinese spellings.
pub fn is_chinese(keyword: &str) -> bool {
    keyword == "Tick" || keyword.contains(|c| matches!(c, '\u{4E00}'..='\u{9FFF}'))
}
