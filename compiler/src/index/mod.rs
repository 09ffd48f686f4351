//! What each name in a source was bound to, for editors.
//!
//! The passes tell a [`Recorder`] as they resolve names. Plain compiling has none, and pays one test for each name.

mod loose;
mod recorder;

use worldscript_bytecode::{DeviationId, EventId, FieldId, Image, ParameterId, StateId};
use worldscript_grammar::{Bump, Diagnostic, Language, Span, parse};
use worldscript_stdlib::Vocabulary;

use crate::context::Context;
use crate::outline::Outline;
use crate::{Note, Options, passes};
pub use loose::{Expected, Loose};
pub use recorder::Recorder;

/// As much as can be known of a source, errors or not.
#[derive(Clone, Debug)]
pub struct Index {
    /// With errors it is unfinished, and good only for the states, fields and events that `bindings` refer to.
    pub image: Image,
    /// The same as from [`compile`](crate::compile).
    pub diagnostics: Vec<Diagnostic>,
    pub notes: Vec<Note>,
    /// In the order of the source. Each is one word or part of one, and no two overlap.
    pub bindings: Vec<Binding>,
    /// The words that the image holds just as they were typed, in the order of the source.
    pub quotations: Vec<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Binding {
    pub span: Span,
    pub meaning: Meaning,
    /// Each `涌现` declares its event, and each `偏差` its deviation.
    pub declares: bool,
}

/// A scalar state means its field, and a rule that is named after its event means that event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Meaning {
    State(StateId),
    Field(FieldId),
    Parameter(ParameterId),
    Event(EventId),
    Deviation(DeviationId),
    /// Its position among the rules that are given a name.
    Rule(u32),
    BuiltIn(BuiltIn),
}

/// A word of the language's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BuiltIn {
    pub chinese: &'static str,
    pub english: &'static str,
    pub doc: &'static str,
}

impl BuiltIn {
    pub fn of(word: impl Vocabulary) -> Self {
        let [chinese, english] = word.spellings();
        Self { chinese, english, doc: word.meaning() }
    }

    pub fn spelling(self, language: Language) -> &'static str {
        match language {
            Language::English => self.english,
            Language::Chinese => self.chinese,
        }
    }
}

impl Index {
    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.is_error())
    }
}

/// Compiles all the declarations that parse, and then looks up those of the `loose` names that it has not met.
pub fn index(source: &str, options: &Options, loose: &[Loose]) -> Index {
    let arena = Bump::new();
    let parsed = parse(source, &arena, &options.limits);
    let outline = Outline::new(parsed.program);
    let recorder = Recorder::new(source, &outline);
    let cx = Context::new(source, &arena, options, Some(&recorder));
    let module = passes::run(&cx, &outline);
    let names = module.lookup(&cx);
    recorder.declarations(names, &outline);
    loose.iter().for_each(|name| name.bind(names, &recorder));
    let ((bindings, quotations), report) = (recorder.finish(names), cx.report().finish(None));
    let diagnostics = if parsed.diagnostics.is_empty() { report.diagnostics } else { parsed.diagnostics };
    Index { image: module.image, diagnostics, notes: report.notes, bindings, quotations }
}
