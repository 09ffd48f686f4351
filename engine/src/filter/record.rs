//! Finds a field in a record.

use std::borrow::Cow;
use std::slice;

use serde::Deserialize;
use serde_json::Value;
use worldscript_grammar::{Message, message};
use worldscript_stdlib::fold;

/// A key, or the keys of objects inside one another joined by dots.
#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    folded: String,
}

impl Field {
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), folded: fold(name).into_owned() }
    }

    /// The field that this name also stands for.
    pub fn alias(&self) -> Option<&'static str> {
        (self.folded == "tag").then_some("tags")
    }

    /// Whether it is this key, or lies inside it.
    pub fn is_under(&self, key: &str) -> bool {
        self.folded.strip_prefix(key).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    }

    /// Past a list of objects, it is the list of what they hold.
    pub fn find<'r>(&self, record: &'r Value) -> Option<Cow<'r, Value>> {
        let exact = record.get(&self.name).map(Cow::Borrowed);
        exact.or_else(|| descend(record, &self.folded)).or_else(|| descend(record, self.alias()?))
    }
}

/// A list's items, or else the one value.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(slice::from_ref(value), Vec::as_slice)
}

/// A key may hold dots of its own, as `环境.温度` does, so the keys decide where the path is split.
fn descend<'r>(value: &'r Value, path: &str) -> Option<Cow<'r, Value>> {
    if let Value::Array(list) = value {
        let found: Vec<_> = list.iter().filter_map(|item| descend(item, path)).collect();
        return (!found.is_empty()).then(|| Cow::Owned(found.iter().flat_map(|it| items(it)).cloned().collect()));
    }
    value.as_object()?.iter().find_map(|(key, inner)| match path.strip_prefix(&*fold(key))? {
        "" => Some(Cow::Borrowed(inner)),
        rest => descend(inner, rest.strip_prefix('.')?),
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Number,
    Integer,
    #[serde(alias = "string")]
    Text,
    Boolean,
    /// Its own fields may be of any kind.
    Object,
    Any,
}

impl Kind {
    /// Null and lists have none.
    pub fn of(value: &Value) -> Option<Self> {
        match value {
            Value::Number(_) => Some(Self::Number),
            Value::String(_) => Some(Self::Text),
            Value::Bool(_) => Some(Self::Boolean),
            Value::Object(_) => Some(Self::Object),
            Value::Null | Value::Array(_) => None,
        }
    }

    pub fn noun(self) -> Message {
        match self {
            Self::Number => message!("a number", "数字"),
            Self::Integer => message!("a whole number", "整数"),
            Self::Text => message!("text", "文本"),
            Self::Boolean => message!("true or false", "真假值"),
            Self::Object => message!("an object", "对象"),
            Self::Any => message!("any value", "任意值"),
        }
    }
}
