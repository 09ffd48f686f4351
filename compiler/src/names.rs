//! What a name means.
//!
//! Declared names hide outside inputs and built-ins, which hide levels. Every map is keyed by the folded name.

use std::borrow::Cow;
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use worldscript_bytecode::{DeviationId, EventId, FieldId, ParameterId, Scope, StateId};
use worldscript_grammar::ast::{Path, Word};
use worldscript_grammar::{Keyword, Span};
use worldscript_stdlib::{BuiltinState, Gauge, Projection, Term, Vocabulary, fold};

use crate::compiler::Compiler;
use crate::diagnostics::{Checked, ambiguous, list, not_a_field};
use crate::index::Meaning;
use crate::literal::level;

#[derive(Default)]
pub struct Names<'a> {
    pub states: HashMap<&'a str, StateId>,
    /// The fields of each state.
    pub members: Vec<Range<u32>>,
    /// By the field's name alone, without outside inputs.
    pub bare: HashMap<&'a str, Vec<FieldId>>,
    pub inputs: HashMap<&'a str, FieldId>,
    pub parameters: HashMap<&'a str, ParameterId>,
    /// Those written as a percentage.
    pub percentages: Vec<ParameterId>,
    /// The units of the fields that have a range.
    pub ranged_units: HashSet<Option<&'a str>>,
    pub events: HashMap<&'a str, EventId>,
    pub deviations: HashMap<&'a str, DeviationId>,
    /// Positions among the [`Site`](crate::rules::Site)s.
    pub rules: HashMap<&'a str, u32>,
}

#[derive(Clone, Copy)]
pub enum Symbol {
    Field(FieldId),
    Trend(FieldId, Projection),
    Parameter(ParameterId),
    Event(EventId),
    Gauge(Gauge),
    Level(f32),
    Always,
}

impl<'a> Compiler<'a> {
    /// A name as maps hold it.
    pub fn key(&self, name: &'a str) -> &'a str {
        match fold(name) {
            Cow::Borrowed(same) => same,
            Cow::Owned(folded) => self.arena.alloc_str(&folded),
        }
    }

    /// What a path means, inside the Track block of `tracked` if there is one.
    pub fn resolve(&self, path: Path, tracked: Option<FieldId>) -> Checked<Symbol> {
        self.find(path, tracked)?.ok_or_else(|| self.unknown_name(path))
    }

    pub fn resolve_field(&self, path: Path, tracked: Option<FieldId>) -> Checked<FieldId> {
        match self.resolve(path, tracked)? {
            Symbol::Field(field) => Ok(field),
            _ => Err(not_a_field(path.span, path.text(self.source))),
        }
    }

    /// Like [`Self::resolve`], but a path may mean nothing.
    pub fn find(&self, path: Path, tracked: Option<FieldId>) -> Checked<Option<Symbol>> {
        Ok(self.look_up(path, tracked)?.inspect(|&symbol| self.bind_path(path, symbol)))
    }

    fn look_up(&self, path: Path, tracked: Option<FieldId>) -> Checked<Option<Symbol>> {
        let name = fold(path.text(self.source));
        if let Some(field) = self.fields.find(&name) {
            return Ok(Some(Symbol::Field(field)));
        }
        let Some((owner, member)) = name.split_once('.') else { return self.find_bare(&name, path.span, tracked) };
        if let Some(symbol) = self.find_built_in(owner, member) {
            return Ok(Some(symbol));
        }
        let Some((subject, projection)) = self.split_trend(path) else { return Ok(None) };
        Ok(Some(Symbol::Trend(self.resolve_field(subject, tracked)?, projection)))
    }

    fn find_bare(&self, name: &str, span: Span, tracked: Option<FieldId>) -> Checked<Option<Symbol>> {
        let Names { bare, parameters, events, inputs, .. } = &self.names;
        if let Some(sibling) = tracked.and_then(|tracked| self.member(self.image.field(tracked).state, name)) {
            return Ok(Some(Symbol::Field(sibling)));
        }
        let mut declared = (bare.get(name).into_iter().flatten().copied().map(Symbol::Field))
            .chain(parameters.get(name).copied().map(Symbol::Parameter))
            .chain(events.get(name).copied().map(Symbol::Event));
        if declared.clone().nth(1).is_some() {
            let candidates = list(declared.map(|symbol| self.full_name(symbol, name)));
            return Err(ambiguous(span, span.text(self.source), candidates));
        }
        let ends_with_name = |&field: &FieldId| fold(self.image.text(self.image.field(field).name)).ends_with(name);
        Ok((declared.next())
            .or_else(|| inputs.get(name).copied().map(Symbol::Field))
            .or_else(|| Gauge::from_name(name).map(Symbol::Gauge))
            .or_else(|| Term::Always.is(name).then_some(Symbol::Always))
            .or_else(|| level(name).map(|level| Symbol::Level(level.value())))
            .or_else(|| tracked.filter(ends_with_name).map(Symbol::Field)))
    }

    fn find_built_in(&self, owner: &str, member: &str) -> Option<Symbol> {
        if Term::Input.is(owner) {
            return self.names.inputs.get(member).copied().map(Symbol::Field);
        }
        if Keyword::Emerge.is(owner) {
            return self.names.events.get(member).copied().map(Symbol::Event);
        }
        // A program may have added the field to this state under its other spelling.
        let state = BuiltinState::from_name(owner)?;
        let added = state.spellings().into_iter().find_map(|name| self.member(*self.names.states.get(name)?, member));
        let gauge = Gauge::from_name(member).filter(|gauge| gauge.state() == state);
        added.map(Symbol::Field).or(gauge.map(Symbol::Gauge))
    }

    /// Takes `.趋势` or `.趋势.速率` off the end of a path whose subject has at most two words.
    pub fn split_trend(&self, path: Path) -> Option<(Path, Projection)> {
        let mut words = path.words(self.source).rev();
        let mut last = words.next()?;
        let projection = Projection::from_name(last.text(self.source));
        if projection.is_some() {
            last = words.next()?;
        }
        let subject = Path { span: Span::new(path.span.start, words.next()?.span.end) };
        let is_trend = Term::Trend.is(last.text(self.source)) && words.nth(1).is_none();
        is_trend.then_some((subject, projection.unwrap_or(Projection::Rate)))
    }

    pub fn find_state(&self, name: &str) -> Option<StateId> {
        self.names.states.get(&*fold(name)).copied()
    }

    pub fn resolve_state(&self, name: Word) -> Checked<StateId> {
        let state = self.find_state(name.text(self.source)).ok_or_else(|| self.unknown_state(name))?;
        self.bind(name.span, Meaning::State(state));
        Ok(state)
    }

    pub fn member(&self, state: StateId, name: &str) -> Option<FieldId> {
        self.fields.find(&fold(&[self.state_name(state), name].join(".")))
    }

    pub fn members(&self, state: StateId) -> impl ExactSizeIterator<Item = FieldId> + Clone + use<> {
        self.names.members[state.index()].clone().map(FieldId)
    }

    /// A field by any name that it has, including its state's name and its own run together: `加热器功率`.
    pub fn find_joined(&self, path: Path, tracked: Option<FieldId>) -> Checked<Option<FieldId>> {
        if let Some(Symbol::Field(field)) = self.find(path, tracked)? {
            return Ok(Some(field));
        }
        let name = path.text(self.source);
        if path.words(self.source).nth(1).is_some() {
            return Ok(None);
        }
        let split_at = |(at, _)| self.member(self.find_state(&name[..at])?, &name[at..]);
        match name.char_indices().filter_map(split_at).collect::<Vec<_>>()[..] {
            [] => Ok(None),
            [field] => {
                self.bind_joined(path.span, self.image.field(field).state, Some(field));
                Ok(Some(field))
            }
            ref fields => Err(ambiguous(path.span, name, list(fields.iter().map(|&field| self.field_name(field))))),
        }
    }

    /// Whether `inner` is `outer`, or belongs to it directly or through others.
    pub fn lies_within(&self, inner: Scope, outer: Scope) -> bool {
        outer.is_none() || self.image.lineage(inner).any(|scope| scope == outer)
    }

    pub fn state_name(&self, state: StateId) -> &str {
        self.image.text(self.image.states[state.index()].name)
    }

    pub fn field_name(&self, field: FieldId) -> String {
        self.image.field_name(field).to_string()
    }

    fn full_name(&self, symbol: Symbol, name: &str) -> String {
        match symbol {
            Symbol::Field(field) => self.field_name(field),
            Symbol::Event(_) => format!("{}.{name}", Keyword::Emerge.entry().chinese[0]),
            _ => format!("{} {name}", Keyword::Parameter.entry().chinese[0]),
        }
    }
}
