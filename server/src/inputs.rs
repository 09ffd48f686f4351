//! Readings as they arrive over HTTP and MQTT.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{self, Deserializer, MapAccess, SeqAccess};
use serde_json::Value;
use worldscript::stdlib::Term;
use worldscript::{Directory, Error, ErrorKind, Result, message, parse_value};

use crate::driver::{Delivery, Driver, Receipt};
use crate::fault::Fault;
use crate::record::Batch;
use crate::server::{Outcome, Server};

/// An object of names and values, or a list of such objects. Of two values for one name, the later counts.
#[derive(Default)]
pub struct Inputs<'a> {
    pub values: Vec<(Cow<'a, str>, Value)>,
    /// As [`Delivery::is_stale`].
    pub is_stale: bool,
}

impl Server {
    /// Each set of inputs is taken whole or refused whole.
    pub async fn take_inputs(&self, sets: &[Inputs<'_>]) -> Outcome<Vec<Result<Receipt, Fault>>> {
        let resolve = |directory: &Directory| Ok(sets.iter().map(|set| set.resolve(directory)).collect());
        self.act_by_name(resolve, Driver::take_deliveries).await
    }
}

impl Inputs<'_> {
    pub fn resolve(&self, directory: &Directory) -> Result<Delivery> {
        let (mut batch, mut scenario) = (Batch::new(directory.program().precision), None);
        for (name, value) in &self.values {
            if let Value::String(text) = value
                && Term::from_name(name) == Some(Term::Scenario)
                && directory.program().find_field(name).is_none()
            {
                scenario = Some(text.clone());
                continue;
            }
            let (field, instance) = directory.fixed_inlet(name)?;
            if !value.is_null() {
                batch.push(
                    field,
                    instance,
                    number(name, value).map_err(|error| Error { kind: ErrorKind::Input, ..error })?,
                );
            }
        }
        Ok(Delivery { batch, scenario, is_stale: self.is_stale })
    }
}

/// A number, `true` or `false`, or a text that holds one.
pub fn number(key: &str, value: &Value) -> Result<f64> {
    match value {
        Value::Bool(truth) => Ok((*truth).into()),
        Value::String(text) => parse_value(key, text),
        other => other.as_f64().map_or_else(|| parse_value(key, &other.to_string()), Ok),
    }
}

pub fn parse_json<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, Fault> {
    let text = str::from_utf8(bytes).map_err(|error| {
        let at = error.valid_up_to();
        Error::new(
            ErrorKind::Input,
            message!("JSON must be UTF-8, and byte {at} is not", "JSON 必须是 UTF-8 编码，而第 {at} 个字节不是"),
        )
    })?;
    serde_json::from_str(text.trim_start_matches('\u{FEFF}')).map_err(Fault::malformed)
}

impl<'a> Deserialize<'a> for Inputs<'a> {
    fn deserialize<Input: Deserializer<'a>>(input: Input) -> Result<Self, Input::Error> {
        input.deserialize_any(Inputs::default())
    }
}

#[derive(Deserialize)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a> de::Visitor<'a> for Inputs<'a> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(r#"readings such as {"FIELD": 21.5}, or a list of such objects"#)
    }

    fn visit_map<Map: MapAccess<'a>>(mut self, mut map: Map) -> Result<Self, Map::Error> {
        while let Some((Name(name), value)) = map.next_entry()? {
            self.values.push((name, value));
        }
        Ok(self)
    }

    fn visit_seq<List: SeqAccess<'a>>(mut self, mut list: List) -> Result<Self, List::Error> {
        while let Some(Inputs { mut values, .. }) = list.next_element()? {
            self.values.append(&mut values);
        }
        Ok(self)
    }
}
