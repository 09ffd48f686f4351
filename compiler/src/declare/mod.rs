//! Gives every state, field, parameter, event and deviation its place in the image, in order of name.

mod fields;
mod states;

use foldhash::HashMap;
use worldscript_bytecode::{Declared, FieldId, Parameter, ParameterId};
use worldscript_grammar::ast::{self, ActionKind, Expr, Word};
use worldscript_grammar::message;

pub use self::states::domain;
use crate::compiler::Compiler;
use crate::diagnostics::Checked;
use crate::literal::Suffix;
use crate::outline::{Outline, actions};

/// A field and the expression that it is derived from.
pub type Derivation<'a> = (FieldId, &'a Expr<'a>);

/// Names that are declared by being used. Of spellings that differ in case, the least is kept, whichever comes first.
#[derive(Default)]
struct Mentions<'a>(HashMap<&'a str, Word>);

impl<'a> Mentions<'a> {
    fn add(&mut self, compiler: &Compiler<'a>, name: Word) {
        let spelling = name.text(compiler.source);
        let kept = self.0.entry(compiler.key(spelling)).or_insert(name);
        if spelling < kept.text(compiler.source) {
            *kept = name;
        }
    }

    fn sorted(self) -> Vec<(&'a str, Word)> {
        let mut names: Vec<_> = self.0.into_iter().collect();
        names.sort_unstable_by_key(|&(key, _)| key);
        names
    }
}

impl<'a> Compiler<'a> {
    /// Returns the derived fields, in order.
    pub fn declare(&mut self, outline: &Outline<'a>) -> Vec<Derivation<'a>> {
        let states = self.declare_states(outline);
        self.declare_events_and_deviations(outline);
        let parameters = self.sorted_by_name(outline.parameters.iter().copied(), |parameter| parameter.name);
        for (id, &(key, _)) in parameters.iter().enumerate() {
            self.names.parameters.insert(key, ParameterId(id as u32));
        }
        // Values come last, since any declared name hides a level.
        for (_, parameter) in parameters {
            let declared = self.declare_parameter(parameter);
            self.report.take(declared);
        }
        if self.report.has_errors() { Vec::new() } else { self.initialise(&states) }
    }

    /// Sorts declarations by their folded names, and reports and drops those that repeat one.
    pub fn sorted_by_name<T>(
        &mut self,
        items: impl Iterator<Item = T>,
        name: impl Fn(&T) -> Word,
    ) -> Vec<(&'a str, T)> {
        let mut sorted: Vec<_> = items.map(|item| (self.key(name(&item).text(self.source)), item)).collect();
        sorted.sort_by_key(|&(key, _)| key);
        sorted.dedup_by(|(key, item), (first_key, first)| {
            if key == first_key && !self.report.is_full() {
                self.report.add(self.given_twice(name(first).span, name(item).span));
            }
            key == first_key
        });
        sorted
    }

    fn declare_events_and_deviations(&mut self, outline: &Outline<'a>) {
        let (mut events, mut deviations) = (Mentions::default(), Mentions::default());
        for action in outline.all_rules().flat_map(actions) {
            match action {
                ActionKind::Emerge(emerge) => events.add(self, emerge.event),
                ActionKind::Deviation(deviation) => deviations.add(self, deviation.name),
                _ => {}
            }
        }
        (self.image.events, self.names.events) = self.declare_mentioned(events);
        (self.image.deviations, self.names.deviations) = self.declare_mentioned(deviations);
    }

    /// Their scopes are known only once the rules are compiled.
    fn declare_mentioned<Id: From<u32>>(&mut self, mentions: Mentions<'a>) -> (Vec<Declared>, HashMap<&'a str, Id>) {
        let declare = |(id, (key, name)): (u32, (_, Word))| {
            (Declared { name: self.text(name.text(self.source)), scope: None }, (key, Id::from(id)))
        };
        (0..).zip(mentions.sorted()).map(declare).unzip()
    }

    fn declare_parameter(&mut self, parameter: &ast::Parameter) -> Checked<()> {
        let literal = self.require_literal(&parameter.value)?;
        let value = literal.alone() as f32;
        let bounds = parameter.bounds.map(|bounds| self.range(bounds, false)).transpose()?;
        if let Some([low, high]) = bounds.filter(|&[low, high]| !(low..=high).contains(&value)) {
            let wanted = message!("a value within the bounds, {low} to {high}", "界限 {low} 到 {high} 之内的值");
            return Err(self.expected(literal.span, wanted));
        }
        if literal.suffix == Suffix::Percent {
            self.names.percentages.push(ParameterId(self.image.parameters.len() as u32));
        }
        // The span grows with each field that the parameter meets.
        let name = self.text(parameter.name.text(self.source));
        self.image.parameters.push(Parameter { name, value, bounds, span: 0.0 });
        Ok(())
    }
}
