//! Names that no pass has reached: after an error in their line, or in a comment.

use worldscript_grammar::ast::{Path, Word};
use worldscript_grammar::phrase;

use super::{Meaning, Recorder};
use crate::names::Lookup;

#[derive(Clone, Copy, Debug)]
pub struct Loose {
    pub path: Path,
    pub expected: Expected,
}

/// What the words around a name suggest that it is.
#[derive(Clone, Copy, Debug)]
pub enum Expected {
    /// Whatever an expression may name, or a state.
    Value,
    /// A field of this state, after an instance's number.
    Member(Word),
    Event,
    Deviation,
    /// A rule, or a key of the patch table.
    Rule,
}

impl Loose {
    pub(super) fn bind(&self, names: Lookup, recorder: &Recorder) {
        let Some(first) = names.cx.words(self.path).next().filter(|_| !recorder.has_met(self.path.span)) else {
            return;
        };
        let (name, symbols) = (names.cx.text(first), names.symbols);
        let meaning = match self.expected {
            Expected::Event => symbols.event(name).map(Meaning::Event),
            Expected::Deviation => symbols.deviation(name).map(Meaning::Deviation),
            Expected::Member(state) => {
                symbols.state(names.cx.text(state)).and_then(|state| names.member(state, name)).map(Meaning::Field)
            }
            Expected::Value | Expected::Rule => return self.bind_start(names, recorder, first),
        };
        meaning.into_iter().for_each(|meaning| recorder.bind(first.span, meaning));
    }

    /// Binds as many of its words as mean something. Looking a name up is what binds it.
    fn bind_start(&self, names: Lookup, recorder: &Recorder, first: Word) {
        let mut longest_first = names.cx.words(self.path).rev().take_while(|&word| word != first);
        let dotted =
            longest_first.any(|last| matches!(names.find(Path { span: first.span.to(last.span) }, None), Ok(Some(_))));
        if dotted || matches!(self.expected, Expected::Rule) && recorder.rule(names, first.span) {
            return;
        }
        recorder.owner(names, first.span);
        if first.span == self.path.span || names.symbols.state(names.cx.text(first)).is_none() {
            let mut readings = phrase::modifications(names.cx.source(), Path { span: first.span }).into_iter();
            readings.any(|reading| matches!(names.find_joined(reading.field, None), Ok(Some(_))));
        }
    }
}
