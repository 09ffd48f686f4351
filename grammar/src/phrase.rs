//! The readings of words that run together.
//!
//! `提升量` may be a field, or the verb `提升` and a field `量`. Only the declared names can tell, so each function
//! here lists every reading, best first, and the caller takes the first whose names exist. Whole names come before
//! split ones.

use worldscript_stdlib::narrow;

use crate::ast::{Path, Phrase, Text, Verb, Word};
use crate::lexer::is_blank;
use crate::spelling::may_start_at;
use crate::{Keyword, Span};

/// Which numbers of its target an Evolve block changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Aspect {
    Threshold,
    Weight,
    Coefficient,
    Amount,
    Constant,
    /// Only in a search.
    Step,
}

const ASPECTS: [(Keyword, Aspect); 6] = [
    (Keyword::Threshold, Aspect::Threshold),
    (Keyword::Weight, Aspect::Weight),
    (Keyword::Coefficient, Aspect::Coefficient),
    (Keyword::Amount, Aspect::Amount),
    (Keyword::Constant, Aspect::Constant),
    (Keyword::Step, Aspect::Step),
];

impl Aspect {
    pub fn keyword(self) -> Keyword {
        ASPECTS.iter().find(|&&(_, aspect)| aspect == self).expect("every aspect is listed").0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ModificationReading {
    /// Whether `提前` comes first.
    pub ahead: bool,
    /// `None` only in the first reading, which takes the whole as a name.
    pub verb: Option<Verb>,
    /// It may be a state's name and a field's with no dot between: `加热器功率`.
    pub field: Path,
}

/// The readings of a modification's target when no verb stands apart from it: `成本降低`, `提前提升水泵功率`.
pub fn modifications(source: &str, target: Path) -> Vec<ModificationReading> {
    let whole = target.text(source);
    let mut readings = vec![ModificationReading { ahead: false, verb: None, field: target }];
    for (ahead, text) in [(false, Some(whole)), (true, Keyword::Ahead.strip_prefix(whole))] {
        let Some(text) = text else { continue };
        for (keyword, verb) in [(Keyword::Raise, Verb::Raise), (Keyword::Lower, Verb::Lower)] {
            // `x.提升` is a field that does not exist rather than a change to `x`.
            let names = [keyword.strip_prefix(text), keyword.strip_suffix(text)].into_iter().flatten();
            let fields = names.filter(|name| trim(name) == *name).filter_map(|name| path(source, name));
            readings.extend(fields.map(|field| ModificationReading { ahead, verb: Some(verb), field }));
        }
    }
    readings
}

/// What an Evolve block, or one of its lines, changes. At least one part is there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Subject {
    pub name: Option<Path>,
    pub aspect: Option<Aspect>,
}

/// The readings of an Evolve block's header: the whole name, then without `规则`, `阈值`, `权重` or `系数`.
/// Each has a name.
pub fn evolve_targets(source: &str, target: Path) -> Vec<Subject> {
    let rule = Keyword::Rule.strip_suffix(target.text(source)).and_then(|name| path(source, trim(name)));
    let mut readings = adjustments(source, Phrase { span: target.span });
    readings.push(Subject { name: rule, aspect: None });
    readings.retain(|reading| reading.name.is_some());
    readings
}

/// The readings of what follows `修正`: a parameter (`报警阈值`), or an aspect with or without its owner before it.
/// There are none if it is several words that end in no aspect.
pub fn adjustments(source: &str, subject: Phrase) -> Vec<Subject> {
    let text = subject.text(source);
    let whole = path(source, text).map(|name| Subject { name: Some(name), aspect: None });
    let split = strip_aspect(text).filter(|&(_, aspect)| aspect != Aspect::Step).and_then(|(owner, aspect)| {
        let name = if owner.is_empty() { None } else { Some(path(source, owner)?) };
        Some(Subject { name, aspect: Some(aspect) })
    });
    whole.into_iter().chain(split).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SearchReading {
    pub deviation: Word,
    /// For reports only. It may be empty.
    pub label: Text,
    pub aspect: Aspect,
}

/// The readings of what follows `根据`: `[历史]<deviation>修正<label><aspect>`.
pub fn searches(source: &str, phrase: Phrase) -> Vec<SearchReading> {
    let Some((text, aspect)) = strip_aspect(phrase.text(source)) else { return Vec::new() };
    let mut readings = Vec::new();
    for text in [Some(text), Keyword::Past.strip_prefix(text)].into_iter().flatten() {
        for (at, _) in text.char_indices().rev().filter(|&(at, _)| may_start_at(text, at)) {
            if let Some(label) = Keyword::Adjust.strip_prefix(&text[at..])
                && let Some(Path { span }) = path(source, trim(&text[..at]))
            {
                let label = Text { span: Span::of(trim(label), source) };
                readings.push(SearchReading { deviation: Word { span }, label, aspect });
            }
        }
    }
    readings
}

fn strip_aspect(text: &str) -> Option<(&str, Aspect)> {
    ASPECTS.iter().find_map(|&(keyword, aspect)| Some((trim(keyword.strip_suffix(text)?), aspect)))
}

/// Removes what may separate the parts of a phrase.
fn trim(text: &str) -> &str {
    text.trim_matches(|c| is_blank(c) || narrow(c) == '.')
}

fn path(source: &str, name: &str) -> Option<Path> {
    (!name.is_empty() && !name.contains(is_blank)).then(|| Path { span: Span::of(name, source) })
}
