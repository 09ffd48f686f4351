//! Users' text in a message: short, and with nothing that a terminal would obey.

use std::borrow::Cow;
use std::fmt::Display;

use worldscript_bytecode::in_english;
use worldscript_grammar::{Language, Message, first_few, shorten};

pub(crate) fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{FFFD}")
}

pub(crate) fn excerpt(text: &str) -> String {
    printable(&shorten(text, 80))
}

pub(crate) fn listed(items: impl IntoIterator<Item = impl Display>) -> String {
    first_few(items.into_iter().map(|item| excerpt(&item.to_string())), 16, ", ")
}

/// For a message that holds names as files and JSON have them.
pub(crate) fn translated(Message { english, chinese }: Message) -> Message {
    Message { english: in_english(&english).into_owned(), chinese }
}

/// A name as files and JSON have it, for a reader of this language.
pub fn label(name: &str, language: Language) -> Cow<'_, str> {
    if language == Language::English { in_english(name) } else { name.into() }
}
