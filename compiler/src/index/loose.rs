//! Names that no pass has reached: after an error in their line, or in a comment.

use worldscript_grammar::ast::{Path, Word};
use worldscript_grammar::phrase;
use worldscript_stdlib::fold;

use super::Meaning;
use crate::compiler::Compiler;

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

impl Compiler<'_> {
    pub(super) fn bind_loose(&self, &Loose { path, expected }: &Loose) {
        let unmet = self.recorder.as_ref().filter(|recorder| !recorder.has_met(path.span));
        let Some(first) = unmet.and_then(|_| path.words(self.source).next()) else { return };
        let name = first.text(self.source);
        let meaning = match expected {
            Expected::Event => self.names.events.get(&*fold(name)).copied().map(Meaning::Event),
            Expected::Deviation => self.names.deviations.get(&*fold(name)).copied().map(Meaning::Deviation),
            Expected::Member(state) => {
                self.find_state(state.text(self.source)).and_then(|state| self.member(state, name)).map(Meaning::Field)
            }
            Expected::Value | Expected::Rule => {
                return self.bind_start(path, first, matches!(expected, Expected::Rule));
            }
        };
        meaning.into_iter().for_each(|meaning| self.bind(first.span, meaning));
    }

    /// Binds as many of a path's words as mean something. Looking a name up is what binds it.
    fn bind_start(&self, path: Path, first: Word, may_be_rule: bool) {
        let mut longest_first = path.words(self.source).rev().take_while(|&word| word != first);
        let dotted =
            longest_first.any(|last| matches!(self.find(Path { span: first.span.to(last.span) }, None), Ok(Some(_))));
        if dotted || may_be_rule && self.bind_rule(first.span) {
            return;
        }
        self.bind_owner(first.span);
        if first.span == path.span || self.find_state(first.text(self.source)).is_none() {
            let mut readings = phrase::modifications(self.source, Path { span: first.span }).into_iter();
            readings.any(|reading| matches!(self.find_joined(reading.field, None), Ok(Some(_))));
        }
    }
}
