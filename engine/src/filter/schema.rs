//! The fields, operators and values that conditions and records are allowed.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;
use worldscript_bytecode::{Limit, Limits};
use worldscript_grammar::{Message, message};
use worldscript_stdlib::fold;

use super::error::{self, Checked};
use super::record::{Field, Kind, items};
use super::tree::{COMPARATORS, Test, symbol};
use crate::quoting::{excerpt, listed};
use crate::{Error, Result};

const VERSION: u32 = 1;

#[derive(Clone, Debug)]
pub struct Schema {
    fields: Vec<(Field, Rules)>,
    limits: Vec<(Limit, u64)>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SchemaFile {
    version: u32,
    fields: BTreeMap<String, Rules>,
    #[serde(default)]
    limits: BTreeMap<String, u64>,
}

/// Of a list, all but `required` and `max_items` are about each item.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Rules {
    #[serde(rename = "type")]
    kind: Kind,
    #[serde(default)]
    list: bool,
    #[serde(default)]
    required: bool,
    operators: Option<Vec<String>>,
    values: Option<Vec<Value>>,
    min: Option<f64>,
    max: Option<f64>,
    max_length: Option<usize>,
    max_items: Option<usize>,
    #[serde(default)]
    slug: bool,
}

impl Schema {
    pub fn from_json(text: &str) -> Result<Self> {
        let SchemaFile { version, fields, limits } = serde_json::from_str(text)
            .map_err(|error| Error::input(message!("this is not a schema: {error}", "这不是有效的模式：{error}")))?;
        if version != VERSION {
            return Err(Error::input(message!(
                "the schema is of version {version}, and this release reads {VERSION}",
                "模式的版本是 {version}，本程序只能读取版本 {VERSION}"
            )));
        }
        let symbols = COMPARATORS.map(|(_, symbol)| symbol);
        let mut operators = fields.values().flat_map(|rules| rules.operators.iter().flatten());
        if let Some(stray) = operators.find(|operator| !symbols.contains(&operator.as_str())) {
            return Err(not_among(stray, symbols));
        }
        let limit = |(name, value): (String, u64)| match Limit::from_name(&name) {
            Some(limit) if Limit::OF_FILTERS.contains(&limit) => Ok((limit, value)),
            _ => Err(not_among(&name, Limit::OF_FILTERS.map(Limit::name))),
        };
        Ok(Self {
            limits: limits.into_iter().map(limit).collect::<Result<_>>()?,
            fields: fields.into_iter().map(|(name, rules)| (Field::new(&name), rules)).collect(),
        })
    }

    /// The text of [`events`](Self::events), for those who add fields to the stream.
    pub const EVENTS: &str = include_str!("events.json");

    /// That of the event stream, as [`Event`](crate::Event) serialises.
    pub fn events() -> &'static Self {
        static EVENTS: LazyLock<Schema> =
            LazyLock::new(|| Schema::from_json(Schema::EVENTS).expect("the built-in schema is valid"));
        &EVENTS
    }

    /// A schema can lower a limit, but never raise it.
    pub fn tighten(&self, limits: &Limits) -> Limits {
        limits.with(self.limits.iter().map(|&(limit, value)| (limit, value.min(limits.get(limit)))))
    }

    /// Checks a comparison, and gives its field the schema's spelling.
    pub(super) fn admit(&self, test: &mut Test) -> Checked {
        let typed = fold(&test.field.name).into_owned();
        let named = |name: &str| self.fields.iter().find(|(field, _)| fold(&field.name) == name);
        let Some((field, rules)) = named(&typed).or_else(|| named(test.field.alias()?)) else {
            let mut owners = typed.match_indices('.').filter_map(|(dot, _)| named(&typed[..dot]));
            if owners.any(|(_, rules)| matches!(rules.kind, Kind::Object | Kind::Any)) {
                return Ok(());
            }
            let known = self.fields.iter().map(|(field, _)| field.name.as_str());
            return Err(error::unknown_field(test.field_span, &test.field.name, known));
        };
        test.field = field.clone();

        let (name, symbol) = (&excerpt(&field.name), symbol(test.comparator));
        if let Some(allowed) = rules.operators.as_ref().filter(|allowed| !allowed.iter().any(|own| own == symbol)) {
            let span = test.field_span.to(test.constant_span);
            return Err(error::wrong_operator(span, symbol, &message!("`{name}`", " `{name}`"), &listed(allowed)));
        }
        let wanted = match Kind::of(&test.constant) {
            None => rules.required.then(|| rules.kind.noun()),
            Some(kind) if rules.compares_with(kind) => rules.objection(&test.constant),
            Some(kind) => return Err(error::wrong_kind(test.constant_span, name, rules.kind, kind, None)),
        };
        wanted.map_or(Ok(()), |wanted| Err(error::wrong_value(test.constant_span, name, &wanted)))
    }

    /// Fields that the schema does not name may hold anything.
    pub fn check_record(&self, record: &Value) -> Result<()> {
        self.fields.iter().try_for_each(|(field, rules)| {
            let Some(Message { english, chinese }) = rules.objection_to_field(field.find(record).as_deref()) else {
                return Ok(());
            };
            let name = excerpt(&field.name);
            Err(Error::input(message!("`{name}` must be {english}", "`{name}` 必须是{chinese}")))
        })
    }
}

fn not_among<const N: usize>(word: &str, allowed: [&str; N]) -> Error {
    let (word, allowed) = (excerpt(word), listed(allowed));
    Error::input(message!("`{word}` is not one of {allowed}", "`{word}` 不是 {allowed} 之一"))
}

impl Rules {
    fn compares_with(&self, kind: Kind) -> bool {
        self.kind == kind || self.kind == Kind::Any || (self.kind, kind) == (Kind::Integer, Kind::Number)
    }

    /// What a record's field must be, if it is not.
    fn objection_to_field(&self, value: Option<&Value>) -> Option<Message> {
        let Some(value) = value.filter(|value| !value.is_null()) else {
            return self.required.then(|| message!("present", "存在的"));
        };
        if self.list != value.is_array() && self.kind != Kind::Any {
            return Some(if self.list { message!("a list", "列表") } else { self.kind.noun() });
        }
        if let Some(most) = self.max_items.filter(|&most| items(value).len() > most) {
            return Some(message!("a list of at most {most} items", "最多 {most} 项的列表"));
        }
        items(value).iter().find_map(|item| {
            let fits = match self.kind {
                Kind::Any => true,
                Kind::Integer => item.as_f64().is_some_and(|number| number.fract() == 0.0),
                kind => Kind::of(item) == Some(kind),
            };
            if fits { self.objection(item) } else { Some(self.kind.noun()) }
        })
    }

    /// What a value of the right kind must be, if it is not.
    fn objection(&self, value: &Value) -> Option<Message> {
        let is_same = |own: &Value| own == value || own.is_number() && own.as_f64() == value.as_f64();
        if let Some(values) = self.values.as_ref().filter(|values| !values.iter().any(is_same)) {
            let values = listed(values);
            return Some(message!("one of {values}", " {values} 之一"));
        }
        if let Some(number) = value.as_f64() {
            let low = self.min.filter(|&min| number < min).map(|min| message!("at least {min}", "不小于 {min} 的数"));
            let high = self.max.filter(|&max| number > max).map(|max| message!("at most {max}", "不大于 {max} 的数"));
            return low.or(high);
        }
        let text = value.as_str()?;
        if let Some(most) = self.max_length.filter(|&most| text.chars().nth(most).is_some()) {
            return Some(message!("at most {most} characters long", "最多 {most} 个字符的文本"));
        }
        (self.slug && !is_slug(text)).then(|| {
            message!(
                "a letter followed by letters, digits, `_` or `-`, with no capitals",
                "以文字开头、只含文字、数字、`_` 或 `-` 且没有大写字母的文本"
            )
        })
    }
}

fn is_slug(text: &str) -> bool {
    let fits = |letter: char| matches!(letter, '_' | '-') || letter.is_alphanumeric() && !letter.is_uppercase();
    text.starts_with(char::is_alphabetic) && text.chars().all(fits)
}
