//! Every name is one that a source could have given, and no two things of a kind share one.

use worldscript_stdlib::{fold, narrow};

use super::declarations::text_exists;
use super::{Flaw, each, require};
use crate::names::Namespace;
use crate::{Image, ImageError, Limit, Limits, RuleName};

pub(super) fn check(image: &Image, limits: &Limits) -> Result<(), ImageError> {
    each("rule", &image.rule_names, |&name| {
        let rebuilt = name.text().map(RuleName::from_text).or(name.digest().map(RuleName::from_digest));
        require(rebuilt == Some(name), "its name is neither a text nor a digest")
    })?;
    Namespace::ALL.into_iter().try_for_each(|namespace| names(image, limits, namespace))
}

fn names(image: &Image, limits: &Limits, namespace: Namespace) -> Result<(), ImageError> {
    each(namespace.noun(), 0..namespace.count(image), |at| {
        let Some(text) = namespace.text(image, at) else { return Ok(()) };
        text_exists(image, text)?;
        let name = image.text(text);
        let (start, own) = name.rsplit_once('.').unwrap_or(("", name));
        limits.check(Limit::NameBytes, start.len().max(own.len()) as u64)?;
        // Names are printed as they are, and keys and paths are split at these signs and then trimmed.
        let breaks = |letter: char| letter.is_control() || matches!(narrow(letter), '.' | '[' | ']' | '【' | '】');
        let is_word = |word: &str| !word.is_empty() && !word.contains(breaks) && word.trim() == word;
        let is_qualified = || {
            let mut starts = name.match_indices('.').map(|(dot, _)| &name[..dot]);
            !matches!(namespace, Namespace::Field)
                && name.split('.').all(is_word)
                && starts.all(|start| image.is_namespace(&fold(start)))
        };
        require(
            is_word(name) || is_qualified(),
            "its name is empty, starts or ends with a space, or holds `.`, a bracket or a control character",
        )
    })?;
    match namespace.first_repeat(image) {
        Some(at) => Err(Flaw::Invalid("an earlier one has its name").at(format!("{} {at}", namespace.noun()))),
        None => Ok(()),
    }
}
