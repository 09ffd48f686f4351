//! Errors for names that mean nothing, each with the nearest name that does.

use worldscript_bytecode::{Declared, StateId, nearest};
use worldscript_grammar::ast::{Path, Word};
use worldscript_grammar::{Keyword, Message, Span, message};
use worldscript_stdlib::{BuiltinState, Colour, Gauge, Level, Projection, Term, Vocabulary};

use crate::compiler::Compiler;
use crate::diagnostics::{Fault, list, unknown, whole_state};

impl Compiler<'_> {
    /// For a name that should be one of `known`.
    pub fn unknown_among<'n>(&self, span: Span, kind: Message, known: impl Iterator<Item = &'n str> + Clone) -> Fault {
        let names = list(known.clone());
        let advice = match names.is_empty() {
            true => message!("the program has none; declare it first", "程序中一个也没有，请先声明"),
            false => message!("write one of {names}", "请写其中之一：{names}"),
        };
        let name = span.text(self.source);
        unknown(span, kind, name, advice).suggesting(nearest(name, known))
    }

    /// For a name that should be one of a list of built-in ones.
    pub fn unknown_word<V: Vocabulary>(&self, span: Span, kind: Message) -> Fault {
        let [chinese, english] = [0, 1].map(|language| {
            V::WORDS.iter().map(|word| format!("`{}`", word.spellings()[language])).collect::<Vec<_>>().join(", ")
        });
        let name = span.text(self.source);
        unknown(span, kind, name, message!("write one of {english}", "请写其中之一：{chinese}"))
            .suggesting(nearest(name, spellings::<V>()))
    }

    pub fn unknown_state(&self, name: Word) -> Fault {
        let declared = self.image.states.iter().map(|state| self.image.text(state.name));
        let built_in = spellings::<BuiltinState>().chain(Term::Input.spellings());
        self.unknown_among(name.span, message!("state", "状态场"), declared.chain(built_in))
    }

    pub fn unknown_member(&self, state: StateId, span: Span) -> Fault {
        let fields = self.members(state).map(|field| self.image.text(self.image.field(field).name));
        let state = self.state_name(state);
        let known = fields.chain(gauges_of(state));
        self.unknown_among(span, message!("field of `{state}`", "字段（状态场 `{state}`）"), known)
    }

    pub fn unknown_event(&self, span: Span) -> Fault {
        self.unknown_among(span, message!("event", "事件"), self.spelled(&self.image.events))
    }

    pub fn unknown_rule(&self, name: Word) -> Fault {
        let advice = message!("name a rule with `When[name] …`", "请用 `When[名称] …` 给规则命名");
        let text = name.text(self.source);
        unknown(name.span, message!("rule", "规则"), text, advice).suggesting(nearest(text, self.rule_names()))
    }

    pub fn unknown_name(&self, path: Path) -> Fault {
        let mut words = path.words(self.source);
        let (Some(first), Some(second)) = (words.next(), words.next()) else { return self.unknown_bare(path) };
        let owner = first.text(self.source);
        let is_trend = |word: &Word| Term::Trend.is(word.text(self.source));
        if let Some(after_trend) = path.words(self.source).skip(1).skip_while(|word| !is_trend(word)).nth(1) {
            let rest = Span::new(after_trend.span.start, path.span.end);
            return self.unknown_word::<Projection>(rest, message!("projection of a trend", "趋势投影"));
        }
        let rest = Span::new(second.span.start, path.span.end);
        match self.find_state(owner) {
            Some(state) => self.unknown_member(state, rest),
            None if Keyword::Emerge.is(owner) => self.unknown_event(rest),
            None if BuiltinState::from_name(owner).is_some() => {
                self.unknown_among(rest, message!("field of `{owner}`", "字段（状态场 `{owner}`）"), gauges_of(owner))
            }
            None => self.unknown_state(first),
        }
    }

    fn unknown_bare(&self, path: Path) -> Fault {
        let name = path.text(self.source);
        if let Some(state) = self.find_state(name) {
            return whole_state(path.span, name, list(self.members(state).map(|field| self.field_name(field))));
        }
        let fields = self.image.fields.iter().map(|field| field.name);
        let declared = fields.chain(self.image.parameters.iter().map(|parameter| parameter.name));
        let known = (declared.map(|text| self.image.text(text)).chain(self.spelled(&self.image.events)))
            .chain(spellings::<Gauge>().chain(spellings::<Level>()).chain(spellings::<Colour>()))
            .chain(Term::Always.spellings());
        let advice = message!(
            "declare it with `State` or `Param`, or read it from outside as `input.{name}`",
            "请用 `State` 或 `参数` 声明它，或写成 `外部输入.{name}` 从外部读取",
        );
        unknown(path.span, message!("field, parameter or event", "字段、参数或事件"), name, advice)
            .suggesting(nearest(name, known))
    }

    pub fn spelled<'s>(&'s self, declared: &'s [Declared]) -> impl Iterator<Item = &'s str> + Clone {
        declared.iter().map(|declared| self.image.text(declared.name))
    }

    pub fn rule_names(&self) -> impl Iterator<Item = &str> {
        self.image.rule_names.iter().filter_map(|name| name.text()).map(|text| self.image.text(text))
    }
}

fn spellings<'n, V: Vocabulary>() -> impl Iterator<Item = &'n str> + Clone {
    V::WORDS.iter().flat_map(|word| -> [&'n str; 2] { word.spellings() })
}

fn gauges_of<'n>(state: &str) -> impl Iterator<Item = &'n str> + Clone + use<'n> {
    let state = BuiltinState::from_name(state);
    let gauges = Gauge::ALL.into_iter().filter(move |gauge| Some(gauge.state()) == state);
    gauges.flat_map(|gauge| -> [&'n str; 2] { gauge.spellings() })
}
