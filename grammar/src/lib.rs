//! The syntax of WorldScript.

pub mod ast;
mod diagnostic;
mod fold;
mod limits;
mod span;

pub use bumpalo::Bump;
pub use diagnostic::{Diagnostic, Label, Language, MAX_DIAGNOSTICS, Message, Replacement, Severity};
pub use fold::{fold, same_name};
pub use limits::Limits;
pub use span::Span;

/// A program, less the lines that `diagnostics` are about.
#[derive(Debug)]
pub struct Parsed<'a> {
    pub program: ast::Program<'a>,
    /// Errors, in the order of the source.
    pub diagnostics: Vec<Diagnostic>,
}

/// Parses a program into `arena`.
pub fn parse<'a>(source: &'a str, _arena: &'a Bump, _limits: &Limits) -> Parsed<'a> {
    let cause = message!("the parser is not built yet", "解析器尚未完成");
    let diagnostics = vec![Diagnostic::error("E0100", Span::default(), cause, Message::default())];
    Parsed { program: ast::Program { source, declarations: &[] }, diagnostics }
}
