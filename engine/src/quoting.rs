//! Users' text in a message: short, and with nothing that a terminal would obey.

use std::fmt::Display;

use worldscript_grammar::{first_few, shorten};

pub(crate) fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{FFFD}")
}

pub(crate) fn excerpt(text: &str) -> String {
    printable(&shorten(text, 80))
}

pub(crate) fn listed(items: impl IntoIterator<Item = impl Display>) -> String {
    first_few(items.into_iter().map(|item| excerpt(&item.to_string())), 16, ", ")
}
