//! The crate as the compiler, the formatter and the filter language use it.

mod as_typed;
mod errors;
mod garbage;
mod limits;
mod outline;
mod phrases;
mod pieces;
mod rendering;
mod shapes;
mod vocabulary;

use worldscript_grammar::{Bump, Diagnostic, Limits, parse};

/// Uses every construct of the language, in Chinese.
const GREENHOUSE: &str = include_str!("greenhouse.ws");

fn diagnostics(source: &str) -> Vec<Diagnostic> {
    parse(source, &Bump::new(), &Limits::default()).diagnostics
}
