//! `?where=`, over events, deviations and the audit.

use std::sync::LazyLock;

use serde_json::Value;
use worldscript::filter::{Budget, Filter, Schema};
use worldscript::{Error, Limits};

use crate::fault::Fault;

/// A page ends early when a filter has passed over this many entries.
pub const MOST_SCANNED: usize = 100_000;

/// That of `ws run --events`, with what the server adds.
static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    let [mut schema, added] = [Schema::EVENTS, include_str!("filter.json")]
        .map(|text| serde_json::from_str::<Value>(text).expect("built-in schemas are JSON"));
    for (name, rules) in added["fields"].as_object().into_iter().flatten() {
        schema["fields"][name] = rules.clone();
    }
    Schema::from_json(&schema.to_string()).expect("the built-in schema is valid")
});

/// With no condition, it keeps everything.
pub struct RecordFilter {
    filter: Option<Filter>,
    budget: Budget,
    visits: u64,
}

impl RecordFilter {
    pub fn new(condition: Option<&str>, limits: &Limits) -> Result<Self, Fault> {
        let parse = |text| Filter::parse(text, Some(&SCHEMA), limits).map_err(Error::from);
        let filter = condition.filter(|text| !text.trim().is_empty()).map(parse).transpose()?;
        Ok(Self { filter, budget: Budget::new(limits.filter_visits), visits: limits.filter_visits })
    }

    /// For a stream, each of whose batches has a budget of its own.
    pub fn renew(&mut self) {
        self.budget = Budget::new(self.visits);
    }

    pub fn keeps(&mut self, record: impl FnOnce() -> Value) -> Result<bool, Fault> {
        Ok(self.filter.as_ref().map_or(Ok(true), |filter| filter.keeps(&record(), &mut self.budget))?)
    }

    pub fn keeps_text(&mut self, json: &str) -> Result<bool, Fault> {
        self.keeps(|| serde_json::from_str(json).unwrap_or_default())
    }
}
