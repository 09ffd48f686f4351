//! What is wrong with a program, as plain data in both languages.

use crate::Span;

/// The most diagnostics that one run reports. Past that, the first ones have to be mended anyway.
pub const MAX_DIAGNOSTICS: usize = 100;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Language {
    #[default]
    English,
    Chinese,
}

/// One sentence in both languages. [`message!`](crate::message) formats one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Message {
    pub english: String,
    pub chinese: String,
}

impl Message {
    pub fn get(&self, language: Language) -> &str {
        match language {
            Language::English => &self.english,
            Language::Chinese => &self.chinese,
        }
    }
}

/// Builds a [`Message`] from two format strings that capture their arguments:
/// `message!("`{name}` is not declared", "`{name}` 未声明")`.
#[macro_export]
macro_rules! message {
    ($english:literal, $chinese:literal $(,)?) => {
        $crate::Message { english: format!($english), chinese: format!($chinese) }
    };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    Warning,
    Error,
}

/// Another place that bears on a diagnostic.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    pub span: Span,
    pub message: Message,
}

/// An edit that carries out a diagnostic's fix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Replacement {
    pub span: Span,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Such as `E0101`. A code never changes its meaning; `E01…` are syntax errors.
    pub code: &'static str,
    pub severity: Severity,
    pub span: Span,
    pub cause: Message,
    pub fix: Message,
    pub labels: Vec<Label>,
    pub replacement: Option<Replacement>,
}

impl Diagnostic {
    pub fn error(code: &'static str, span: Span, cause: Message, fix: Message) -> Self {
        Self { code, severity: Severity::Error, span, cause, fix, labels: Vec::new(), replacement: None }
    }

    pub fn warning(code: &'static str, span: Span, cause: Message, fix: Message) -> Self {
        Self { severity: Severity::Warning, ..Self::error(code, span, cause, fix) }
    }

    #[must_use]
    pub fn with_label(mut self, span: Span, message: Message) -> Self {
        self.labels.push(Label { span, message });
        self
    }

    #[must_use]
    pub fn with_replacement(mut self, span: Span, text: impl Into<String>) -> Self {
        self.replacement = Some(Replacement { span, text: text.into() });
        self
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}
