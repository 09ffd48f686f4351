//! Splits a typed name such as `单车[3].车速.趋势` into its parts.

use std::borrow::Cow;

pub(super) const OPENING: [char; 3] = ['[', '［', '【'];
pub(super) const CLOSING: [char; 3] = [']', '］', '】'];

/// A name, and the number in brackets after it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Part<'a> {
    pub name: &'a str,
    pub index: Option<u32>,
}

/// Lives on the stack, since every patch makes one.
pub(super) struct Path<'a> {
    parts: [Part<'a>; 4],
    length: usize,
}

/// Takes the instance out of a name, and gives both. An id keeps its case, and may hold any character.
pub fn split_instance(name: &str) -> (Cow<'_, str>, Option<&str>) {
    let parts = name.split_once(OPENING).and_then(|(head, rest)| Some((head, rest.rsplit_once(CLOSING)?)));
    match parts {
        Some((head, (instance, tail))) => ([head, tail].concat().into(), Some(instance.trim())),
        None => (name.into(), None),
    }
}

impl<'a> Path<'a> {
    /// The text must be [folded](worldscript_stdlib::fold). Gives `None` if it is no path.
    pub fn parse(text: &'a str) -> Option<Self> {
        let mut path = Self { parts: Default::default(), length: 0 };
        for part in text.split('.') {
            *path.parts.get_mut(path.length)? = Part::parse(part.trim())?;
            path.length += 1;
        }
        Some(path)
    }

    pub fn parts(&self) -> &[Part<'a>] {
        &self.parts[..self.length]
    }
}

impl<'a> Part<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let Some(open) = text.strip_suffix(CLOSING) else { return Some(Self { name: text, index: None }) };
        let (name, digits) = open.split_once(OPENING)?;
        Some(Self { name: name.trim_end(), index: Some(digits.trim().parse().ok()?) })
    }
}
