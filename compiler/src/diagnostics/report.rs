//! Collects diagnostics and notes.

use worldscript_bytecode::Image;
use worldscript_grammar::{Diagnostic, MAX_DIAGNOSTICS, Message, Severity, Span};

use super::{Checked, Fault};
use crate::{Compilation, Note, Options};

/// Errors and warnings are capped apart, so that a flood of warnings cannot hide an error.
pub struct Report {
    errors: Vec<Diagnostic>,
    warnings: Vec<Diagnostic>,
    notes: Vec<Note>,
    strict: bool,
    verbose: bool,
}

impl Report {
    pub fn new(options: &Options) -> Self {
        let (strict, verbose) = (options.strict, options.verbose);
        Self { errors: Vec::new(), warnings: Vec::new(), notes: Vec::new(), strict, verbose }
    }

    pub fn add(&mut self, Fault(diagnostic): Fault) {
        let kept = if diagnostic.is_error() { &mut self.errors } else { &mut self.warnings };
        // One line may stand for many fields or links, and need not be blamed for each.
        if kept.len() < MAX_DIAGNOSTICS && !kept.contains(&diagnostic) {
            kept.push(*diagnostic);
        }
    }

    /// The value, or else nothing once the fault is reported.
    pub fn take<T>(&mut self, result: Checked<T>) -> Option<T> {
        result.map_err(|fault| self.add(fault)).ok()
    }

    pub fn note(&mut self, span: Span, message: impl FnOnce() -> Message) {
        if self.verbose {
            self.notes.push(Note { span, message: message() });
        }
    }

    pub fn has_errors(&self) -> bool {
        !self.errors.is_empty()
    }

    /// Whether looking for more errors is pointless.
    pub fn is_full(&self) -> bool {
        self.errors.len() == MAX_DIAGNOSTICS
    }

    pub fn wants_warnings(&self) -> bool {
        self.warnings.len() < MAX_DIAGNOSTICS
    }

    pub fn into_compilation(mut self, image: Option<Image>) -> Compilation {
        if self.strict {
            self.warnings.iter_mut().for_each(|warning| warning.severity = Severity::Error);
        }
        let mut diagnostics = self.errors;
        diagnostics.append(&mut self.warnings);
        diagnostics.truncate(MAX_DIAGNOSTICS);
        diagnostics.sort_by_key(|diagnostic| diagnostic.span.start);
        self.notes.sort_by_key(|note| note.span.start);
        let image = image.filter(|_| !diagnostics.iter().any(Diagnostic::is_error));
        Compilation { image, diagnostics, notes: self.notes }
    }
}
