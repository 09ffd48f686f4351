//! Errors, warnings and records on their way to Python.

use pyo3::prelude::*;
use serde::Serialize;
use worldscript::{Error, Finding, Language, Message};

/// Lets `?` take the library's errors as well as Python's.
pub enum Fault {
    Library(Error, Vec<Finding>),
    Python(PyErr),
}

pub type Result<T> = std::result::Result<T, Fault>;

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Library(error, Vec::new())
    }
}

impl From<PyErr> for Fault {
    fn from(error: PyErr) -> Self {
        Self::Python(error)
    }
}

impl From<Fault> for PyErr {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Python(error) => error,
            Fault::Library(error, findings) => Python::attach(|py| {
                let details = (text(&error.message), json(&error.kind), json(&findings));
                let made =
                    py.import("worldscript._errors").and_then(|errors| errors.call_method1("from_native", details));
                made.map_or_else(|failure| failure, PyErr::from_value)
            }),
        }
    }
}

pub fn language() -> Language {
    let is_chinese = std::env::var("WS_LANG").is_ok_and(|name| name.to_lowercase().starts_with("zh"));
    if is_chinese { Language::Chinese } else { Language::English }
}

pub fn text(message: &Message) -> String {
    message.get(language()).to_owned()
}

pub fn texts(messages: &[Message]) -> Vec<String> {
    messages.iter().map(text).collect()
}

/// Records cross as JSON, so that Python sees the very keys that `ws` writes.
pub fn json(record: &impl Serialize) -> String {
    serde_json::json!(record).to_string()
}
