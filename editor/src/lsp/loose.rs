//! Finds the names that compiling may not reach: those on a line with an error, and those in `//!` expectations.

use worldscript_compiler::{Expected, Loose};
use worldscript_grammar::ast::{Path, Word};
use worldscript_grammar::{Keyword as K, Limits, Span, Token, TokenKind as T, tokens};
use worldscript_stdlib::fold;

/// `tokens` leaves out those that cover no text.
pub fn names(source: &str, tokens: &[Token], limits: &Limits) -> Vec<Loose> {
    let mut names = in_code(tokens);
    let comments = tokens.iter().filter(|token| token.kind == T::Comment).map(|token| token.span.text(source));
    let expectations = comments.filter_map(|comment| comment.strip_prefix("//!"));
    names.extend(expectations.flat_map(|line| in_expectation(source, line, limits).unwrap_or_default()));
    names
}

fn in_code(tokens: &[Token]) -> Vec<Loose> {
    let name = |(at, token): (usize, &Token)| {
        let expected = match (&tokens[..at], tokens.get(at + 1).map(|next| next.kind)) {
            ([.., state, _, _, _, Token { kind: T::Dot, .. }], _) => Expected::Member(Word { span: state.span }),
            ([.., Token { kind: T::Keyword(K::Set), .. }], _) => Expected::Value,
            ([.., Token { kind: T::Keyword(K::Emerge), .. }], _) => Expected::Event,
            ([.., Token { kind: T::Keyword(K::Cancel | K::Retire), .. }], _) => Expected::Rule,
            ([.., before, Token { kind: T::OpenBracket, .. }], _) => match before.kind {
                T::Keyword(K::Deviation) => Expected::Deviation,
                T::Keyword(K::In | K::NotIn) => Expected::Value,
                // A rule's name or a field's, in a declaration that was lost.
                _ => return None,
            },
            // An attribute or a function.
            (_, Some(T::Equals | T::OpenParen)) => return None,
            _ => Expected::Value,
        };
        Some(Loose { path: Path { span: token.span }, expected })
    };
    tokens.iter().enumerate().filter(|(_, token)| matches!(token.kind, T::Word | T::Path)).filter_map(name).collect()
}

/// `line` is a slice of `source`, such as `expect 3 no event 将满` or `patch 1 加热.阈值 = 0.7`.
fn in_expectation(source: &str, line: &str, limits: &Limits) -> Option<Vec<Loose>> {
    let (verb, rest) = first_word(line)?;
    let (tick, mut subject) = first_word(rest)?;
    tick.parse::<u64>().ok()?;
    let expected = match (&*fold(verb), subject.split_once(['=', '＝'])) {
        ("input" | "expect" | "patch", Some((name, _))) => {
            subject = name;
            if fold(verb) == "patch" { Expected::Rule } else { Expected::Value }
        }
        ("expect", None) => {
            let (kind, name) = subject.trim_end().rsplit_once(char::is_whitespace)?;
            subject = name.trim_matches('"');
            match &*fold(kind.split_whitespace().last()?) {
                "event" => Expected::Event,
                "deviation" | "alarm" => Expected::Deviation,
                _ => return None,
            }
        }
        _ => return None,
    };
    let lexed = tokens(subject, limits).into_iter().filter(|token| !token.span.is_empty());
    // At the start of a line, a name such as `状态` is read as a keyword.
    let kind_of = |token: Token| if let T::Keyword(_) = token.kind { T::Word } else { token.kind };
    let placed = lexed.map(|token| Token { kind: kind_of(token), span: Span::of(token.span.text(subject), source) });
    let mut names = in_code(&placed.collect::<Vec<_>>());
    names.first_mut()?.expected = expected;
    Some(names)
}

fn first_word(text: &str) -> Option<(&str, &str)> {
    text.trim_start().split_once(char::is_whitespace).map(|(word, rest)| (word, rest.trim_start()))
}
