//! Finds the name that was probably meant, in bounded time.

use std::fmt::{Display, Write};

use worldscript_stdlib::fold;

/// The most candidates that are looked at.
const CANDIDATES: usize = 100_000;
/// The most cells of edit-distance tables that are filled.
const WORK: usize = 2_000_000;
/// The most characters of what was typed that a message repeats.
const QUOTED: usize = 160;

/// The candidate most like what was typed, unless over half of that would have to change. It looks at a bounded number.
pub fn nearest(typed: &str, candidates: impl Iterator<Item = impl Display>) -> Option<String> {
    let typed = fold(typed);
    let length = typed.chars().count();
    let (mut best, mut to_beat, mut work) = (None, length.div_ceil(2).min(8) + 1, 0);
    let mut name = String::new();
    for candidate in candidates.take(CANDIDATES) {
        name.clear();
        write!(name, "{candidate}").ok()?;
        let other = name.chars().count();
        if length.abs_diff(other) >= to_beat {
            continue;
        }
        work += length * other;
        if work > WORK {
            break;
        }
        let distance = strsim::osa_distance(&typed, &fold(&name));
        if distance < to_beat && distance < length.max(other) {
            (best, to_beat) = (Some(name.clone()), distance);
        }
    }
    best
}

/// The end of a message that may have a suggestion.
pub(crate) fn hint(nearest: &Option<String>) -> String {
    nearest.as_ref().map(|name| format!("; did you mean `{name}`?")).unwrap_or_default()
}

/// What was typed, cut short and without control characters, to go into a message.
pub(super) fn quote(typed: &str) -> String {
    let mut letters = typed.chars().map(|letter| if letter.is_control() { '\u{FFFD}' } else { letter });
    let mut quoted: String = letters.by_ref().take(QUOTED).collect();
    quoted.extend(letters.next().and(Some('…')));
    quoted
}
