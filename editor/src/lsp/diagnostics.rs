//! The compiler's diagnostics in the protocol's form.

use lsp_types::{DiagnosticRelatedInformation, DiagnosticSeverity, NumberOrString};
use worldscript_grammar::{Diagnostic, Label};

use super::Document;

pub fn convert(document: &Document, found: &Diagnostic) -> lsp_types::Diagnostic {
    let related = |label: &Label| DiagnosticRelatedInformation {
        location: document.location(label.span),
        message: document.say(&label.message).to_owned(),
    };
    lsp_types::Diagnostic {
        range: document.range(found.span),
        severity: Some(if found.is_error() { DiagnosticSeverity::ERROR } else { DiagnosticSeverity::WARNING }),
        code: Some(NumberOrString::String(found.code.to_owned())),
        source: Some("worldscript".to_owned()),
        message: [&found.cause, &found.fix].map(|part| document.say(part)).join("\n").trim_end().to_owned(),
        related_information: (!found.labels.is_empty()).then(|| found.labels.iter().map(related).collect()),
        ..Default::default()
    }
}
