//! Diagnostics for a token that the grammar does not take where it stands.

use super::expected::Expected;
use super::flaws;
use crate::lexer::Lexer;
use crate::spelling::KeywordSet;
use crate::{Diagnostic, Keyword, Limits, Message, Span, Token, TokenKind as T, message};

/// The most characters of a token that a message repeats.
const MAX_QUOTED_CHARS: usize = 32;

pub struct Unexpected<'p> {
    pub source: &'p str,
    /// The tokens of the same line.
    pub before: &'p [Token],
    pub found: Token,
    pub after: &'p [Token],
    pub expected: Expected,
}

impl<'p> Unexpected<'p> {
    pub fn new(source: &'p str, lexer: &'p Lexer, found: Token, expected: Expected) -> Self {
        let (line, index) = lexer.line();
        Self { source, before: &line[..index], found, after: line.get(index + 1..).unwrap_or(&[]), expected }
    }

    pub fn diagnostic(&self, limits: &Limits) -> Diagnostic {
        match self.found.kind {
            T::Invalid(flaw) => flaws::diagnostic(flaw, self.found.span, self.source, limits),
            T::Indent => Diagnostic::error(
                "E0106",
                self.after.first().unwrap_or(&self.found).span,
                message!(
                    "this line is indented, but the line above opens no block",
                    "这一行有缩进，但上一行并没有开始一个块"
                ),
                message!(
                    "line it up with the line above; a line continues only inside brackets, \
                     or after `&`, `and`, `or` or a comma",
                    "让它与上一行对齐；只有在括号里，或者行尾是 `&`、`且`、`或`、逗号时，一行才会延续",
                ),
            ),
            _ => {
                self.reserved_name().or_else(|| self.unclosed_bracket()).or_else(|| self.hint()).unwrap_or_else(|| {
                    self.error(if self.found.kind == T::Newline {
                        message!("finish the line", "把这一行写完整")
                    } else {
                        message!("replace it, or add what is missing before it", "改掉它，或者在它前面补上缺少的内容")
                    })
                })
            }
        }
    }

    /// "Expected this, found that", with a fix.
    pub fn error(&self, fix: Message) -> Diagnostic {
        let Message { english, chinese } = self.expected.describe();
        let cause = if self.found.span.is_empty() {
            message!("expected {english}, but the line ends", "这一行到此结束，但还缺少：{chinese}")
        } else {
            let found = self.quoted();
            message!("expected {english}, found `{found}`", "这里不能是 `{found}`，应当是：{chinese}")
        };
        Diagnostic::error("E0101", self.place(), cause, fix)
    }

    /// The token, or for the end of a line the place after the last token, which a comment may follow.
    pub fn place(&self) -> Span {
        match self.before.last() {
            Some(last) if self.found.span.is_empty() => Span::new(last.span.end, last.span.end),
            _ => self.found.span,
        }
    }

    pub fn quoted(&self) -> String {
        crate::shorten(self.found.span.text(self.source), MAX_QUOTED_CHARS)
    }

    fn reserved_name(&self) -> Option<Diagnostic> {
        let T::Keyword(keyword) = self.found.kind else { return None };
        let word = self.quoted();
        let reserved = KeywordSet::RESERVED.strip_reserved(&word).is_some();
        // Where a value or an action is missing, the next keyword is not meant as a name.
        let opens_more = matches!(
            keyword,
            Keyword::Chain | Keyword::And | Keyword::Or | Keyword::Then | Keyword::Else | Keyword::When
        );
        let a_value_fits = self.expected.has("number") && self.expected.has("path");
        let only_a_name_fits = !a_value_fits && !self.expected.has("涌现");
        let used_as_name =
            self.after.first().is_some_and(|next| matches!(next.kind, T::Compare(_) | T::Plus | T::Minus));
        (reserved && self.expected.has("word") && (only_a_name_fits || (used_as_name && !opens_more))).then(|| {
            let cause =
                message!("`{word}` is a reserved word, and cannot be a name", "`{word}` 是保留字，不能用作名称");
            let fix =
                message!("choose another name; a longer one may contain it", "换一个名称；更长的名称里可以包含它");
            Diagnostic::error("E0111", self.found.span, cause, fix)
        })
    }

    /// A bracket is blamed if the parser went past the end of its line, or reached the end of the condition.
    fn unclosed_bracket(&self) -> Option<Diagnostic> {
        let closer = [")", "]"].into_iter().find(|closer| self.expected.has(closer))?;
        let mut depth = 0;
        let opener = self.before.iter().rev().find(|token| {
            depth += match token.kind {
                T::OpenParen | T::OpenAttributes | T::OpenBracket => -1,
                T::CloseParen | T::CloseBracket => 1,
                _ => 0,
            };
            depth < 0
        })?;
        let end = self.before.last()?.span.end;
        let gap = Span::new(end, self.found.span.start).text(self.source);
        let closed_later = self.after.iter().any(|token| matches!(token.kind, T::CloseParen | T::CloseBracket));
        let passed = gap.contains('\n') || matches!(self.found.kind, T::Newline | T::Colon | T::Keyword(Keyword::Then));
        (passed && !closed_later).then(|| {
            let place = Span::new(end, end);
            let cause = message!("a closing `{closer}` is missing", "缺少与前面配对的 `{closer}`");
            Diagnostic::error("E0112", place, cause, message!("add `{closer}`", "补上 `{closer}`"))
                .with_label(opener.span, message!("opened here", "括号从这里开始"))
                .with_replacement(place, closer)
        })
    }
}

pub fn missing_block(header_end: u32) -> Diagnostic {
    Diagnostic::error(
        "E0107",
        Span::new(header_end, header_end),
        message!("no indented block follows this line", "这一行后面没有缩进的块"),
        message!(
            "indent the lines that belong to it, or put one on the same line",
            "把属于它的行缩进，或者在同一行写一条"
        ),
    )
}
