//! Takes down what the passes resolve.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use worldscript_bytecode::{FieldId, StateId};
use worldscript_grammar::ast::{self, ActionKind, Path, Word};
use worldscript_grammar::{Keyword, Span};
use worldscript_stdlib::{BuiltinState, Colour, Level, Term, Vocabulary, fold};

use super::{Binding, BuiltIn, Meaning};
use crate::compiler::Compiler;
use crate::names::Symbol;
use crate::outline::{Outline, actions};

/// It has cells because resolving a name borrows the compiler without changing it.
#[derive(Default)]
pub struct Recorder<'a> {
    /// By where they start.
    bindings: RefCell<BTreeMap<u32, Binding>>,
    quotations: RefCell<BTreeSet<Span>>,
    named_rules: HashMap<&'a str, u32>,
    declares_inputs: bool,
}

impl Recorder<'_> {
    /// Where the compiler tries several readings of some words, the last is the one that it took.
    fn add(&self, binding: Binding) {
        while let Some(start) = self.overlapping(binding.span) {
            self.bindings.borrow_mut().remove(&start);
        }
        self.bindings.borrow_mut().insert(binding.span.start, binding);
    }

    fn overlapping(&self, span: Span) -> Option<u32> {
        let last = self.bindings.borrow().range(..span.end).next_back().map(|(_, binding)| binding.span);
        last.filter(|last| span.start < last.end).map(|last| last.start)
    }

    pub(super) fn has_met(&self, span: Span) -> bool {
        self.overlapping(span).is_some() || self.quotations.borrow().contains(&span)
    }

    pub(super) fn finish(self) -> (Vec<Binding>, Vec<Span>) {
        (self.bindings.into_inner().into_values().collect(), self.quotations.into_inner().into_iter().collect())
    }
}

impl<'a> Compiler<'a> {
    pub(super) fn start_recording(&mut self, outline: &Outline<'a>) {
        let names = outline.all_rules().filter_map(|rule| rule.name()).map(|name| self.key(name.text(self.source)));
        let declares_inputs = outline.states.iter().any(|state| Term::Input.is(state.name.text(self.source)));
        self.recorder = Some(Recorder { named_rules: names.zip(0..).collect(), declares_inputs, ..Default::default() });
    }

    #[inline]
    pub fn bind(&self, span: Span, meaning: Meaning) {
        if let Some(recorder) = &self.recorder {
            recorder.add(Binding { span, meaning: self.unscalar(meaning), declares: false });
        }
    }

    pub fn bind_word(&self, span: Span, word: impl Vocabulary) {
        self.bind(span, Meaning::BuiltIn(BuiltIn::of(word)));
    }

    /// Binds a span if it spells one of a list of built-in names.
    pub fn bind_any<V: Vocabulary>(&self, span: Span) {
        if let Some(word) = self.recorder.as_ref().and_then(|_| V::find(span.text(self.source))) {
            self.bind_word(span, word);
        }
    }

    pub fn bind_level(&self, span: Span) {
        self.bind_any::<Level>(span);
        self.bind_any::<Colour>(span);
    }

    /// Returns whether there is such a rule.
    pub fn bind_rule(&self, span: Span) -> bool {
        let Some(recorder) = &self.recorder else { return false };
        let key = fold(span.text(self.source));
        let by_event = || self.names.events.get(&*key).copied().map(Meaning::Event);
        let meaning = recorder.named_rules.get(&*key).copied().map(Meaning::Rule).or_else(by_event);
        meaning.map(|meaning| self.bind(span, meaning)).is_some()
    }

    /// Binds a state's name that runs into a field's, as in `加热器功率`, or into something else, as in `路段ID`.
    pub fn bind_joined(&self, span: Span, state: StateId, field: Option<FieldId>) {
        if self.recorder.is_some() {
            let mut letters = span.text(self.source).chars();
            letters.nth(self.state_name(state).chars().count() - 1);
            let rest = Span::of(letters.as_str(), self.source);
            self.bind(Span::new(span.start, rest.start), Meaning::State(state));
            field.into_iter().for_each(|field| self.bind(rest, Meaning::Field(field)));
        }
    }

    #[inline]
    pub fn bind_path(&self, path: Path, symbol: Symbol) {
        if self.recorder.is_some() {
            self.bind_words(path, symbol);
        }
    }

    #[cold]
    fn bind_words(&self, path: Path, symbol: Symbol) {
        let mut words = path.words(self.source).rev().map(|word| word.span);
        let Some(last) = words.next() else { return };
        match symbol {
            Symbol::Field(field) => self.bind(last, Meaning::Field(field)),
            Symbol::Parameter(parameter) => self.bind(last, Meaning::Parameter(parameter)),
            Symbol::Event(event) => self.bind(last, Meaning::Event(event)),
            Symbol::Gauge(gauge) => self.bind_word(last, gauge),
            Symbol::Level(_) => self.bind_level(last),
            Symbol::Always => self.bind_word(last, Term::Always),
            // Its subject has been resolved as a path of its own.
            Symbol::Trend(..) if Term::Trend.is(last.text(self.source)) => return self.bind_word(last, Term::Trend),
            Symbol::Trend(_, projection) => {
                self.bind_word(last, projection);
                return words.take(1).for_each(|trend| self.bind_word(trend, Term::Trend));
            }
        }
        words.for_each(|owner| self.bind_owner(owner));
    }

    /// Binds the word before a dot.
    pub fn bind_owner(&self, span: Span) {
        let Some(recorder) = &self.recorder else { return };
        let name = span.text(self.source);
        match self.find_state(name).filter(|_| recorder.declares_inputs || !Term::Input.is(name)) {
            Some(state) => self.bind(span, Meaning::State(state)),
            None if Term::Input.is(name) => self.bind_word(span, Term::Input),
            None => {
                self.bind_any::<BuiltinState>(span);
                self.bind_keyword(span, &[Keyword::Emerge]);
            }
        }
    }

    /// Binds `微域.车速` by the first of the fields that it stands for. `side` starts with the domain.
    pub fn bind_domain(&self, side: Span, name: Word, fields: &[FieldId]) {
        if let Some(domain) = (Path { span: side }).words(self.source).next() {
            self.bind_keyword(domain.span, &[Keyword::Micro, Keyword::Meso, Keyword::Macro]);
        }
        fields.iter().take(1).for_each(|&field| self.bind(name.span, Meaning::Field(field)));
    }

    fn bind_keyword(&self, span: Span, among: &[Keyword]) {
        if let Some(entry) = among.iter().find(|keyword| keyword.is(span.text(self.source))).map(|it| it.entry()) {
            let (chinese, english, doc) = (entry.chinese[0], entry.english[0], entry.meaning);
            self.bind(span, Meaning::BuiltIn(BuiltIn { chinese, english, doc }));
        }
    }

    /// Some words, for the image to hold as they were typed.
    pub fn quote(&self, span: Span) -> &'a str {
        self.recorder.iter().for_each(|recorder| _ = recorder.quotations.borrow_mut().insert(span));
        span.text(self.source)
    }

    pub(super) fn bind_declarations(&self, outline: &Outline<'a>) {
        let Some(recorder) = &self.recorder else { return };
        let declare = |span, meaning: Option<Meaning>| {
            let binding = |meaning| Binding { span, meaning: self.unscalar(meaning), declares: true };
            meaning.map(binding).into_iter().for_each(|binding| recorder.add(binding));
        };
        let (names, key) = (&self.names, |name: Word| fold(name.text(self.source)));
        for state in &outline.states {
            declare(state.name.span, names.states.get(&*key(state.name)).copied().map(Meaning::State));
        }
        self.fields.ids().for_each(|field| declare(self.fields[field].span, Some(Meaning::Field(field))));
        for name in outline.parameters.iter().map(|parameter| parameter.name) {
            declare(name.span, names.parameters.get(&*key(name)).copied().map(Meaning::Parameter));
        }
        for name in outline.all_rules().filter_map(|rule| rule.name()) {
            declare(name.span, recorder.named_rules.get(&*key(name)).copied().map(Meaning::Rule));
        }
        for action in outline.all_rules().flat_map(actions) {
            match action {
                ActionKind::Emerge(&ast::Emerge { event, .. }) => {
                    declare(event.span, names.events.get(&*key(event)).copied().map(Meaning::Event));
                }
                ActionKind::Deviation(&ast::Deviation { name, .. }) => {
                    declare(name.span, names.deviations.get(&*key(name)).copied().map(Meaning::Deviation));
                }
                _ => {}
            }
        }
    }

    fn unscalar(&self, meaning: Meaning) -> Meaning {
        match meaning {
            Meaning::State(state) if self.image.states[state.index()].scalar => {
                self.members(state).next().map_or(meaning, Meaning::Field)
            }
            _ => meaning,
        }
    }
}
