//! Keeps what a message quotes short, since an expression may run to megabytes and a state to a million fields.

/// The first `most` characters, and `…` if there are more.
pub fn shorten(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

/// Joins the first `most` items, and `…` if there are more.
pub fn first_few(items: impl IntoIterator<Item = String>, most: usize, separator: &str) -> String {
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items.by_ref().take(most).collect();
    shown.extend(items.next().map(|_| "…".to_owned()));
    shown.join(separator)
}
