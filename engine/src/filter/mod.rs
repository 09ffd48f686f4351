//! Filters: conditions from people who are not trusted, over JSON records.
//!
//! ```
//! use serde_json::json;
//! use worldscript::Limits;
//! use worldscript::filter::{Budget, Filter, Schema};
//!
//! let filter = Filter::parse(r#"kind == "event" and strength >= 0.8"#, Some(Schema::events()), &Limits::default())?;
//! let mut budget = Budget::new(100);
//! assert!(filter.keeps(&json!({"kind": "event", "strength": 0.9}), &mut budget)?);
//! assert!(!filter.keeps(&json!({"kind": "alarm"}), &mut budget)?);
//! # Ok::<(), worldscript::Error>(())
//! ```
//!
//! The text is parsed as any WorldScript condition, and then narrowed to a tree of `and`, `or`, `not` and comparisons
//! of a field with a constant. That tree can express nothing else, so there is nothing to forbid while it runs.

mod error;
mod narrow;
mod record;
mod schema;
mod select;
mod tree;

use std::fmt;

use serde_json::Value;
use worldscript_bytecode::Limits;
use worldscript_grammar::message;

pub use self::error::FilterError;
pub use self::schema::Schema;
pub use self::select::{Selection, select};
use self::tree::Node;
use crate::{Error, ErrorKind, Result};

/// A condition that keeps a record or does not. `Display` shows its tree, with every operator's operands in brackets.
#[derive(Clone, Debug)]
pub struct Filter {
    text: String,
    root: Node,
}

impl Filter {
    /// With no schema, any field may be compared with any constant.
    pub fn parse(text: &str, schema: Option<&Schema>, limits: &Limits) -> Result<Self, FilterError> {
        let limits = schema.map_or(*limits, |schema| schema.tighten(limits));
        let root = narrow::parse(text, schema, &limits).map_err(|diagnostic| FilterError::new(text, *diagnostic))?;
        Ok(Self { text: text.to_owned(), root })
    }

    /// The only error is that the budget ran out, and then nothing of the batch may be passed on as an answer.
    pub fn keeps(&self, record: &Value, budget: &mut Budget) -> Result<bool> {
        self.root.holds(record, budget)
    }

    /// The verdict on every record that differs from this one only under the `varying` keys, if that is one verdict.
    pub(crate) fn decides(&self, record: &Value, varying: &[&str]) -> Option<bool> {
        self.root.decides(record, &|field| varying.iter().any(|key| field.is_under(key)))
    }

    /// The same for every record that has these fields, and any others.
    pub(crate) fn decides_from(&self, known: &Value) -> Option<bool> {
        self.root.decides(known, &|field| field.find(known).is_none())
    }
}

impl fmt::Display for Filter {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.root.fmt(formatter)
    }
}

/// The visits to nodes of a filter that one batch of records may make.
#[derive(Clone, Debug)]
pub struct Budget {
    allowed: u64,
    spent: u64,
}

impl Budget {
    pub fn new(visits: u64) -> Self {
        Self { allowed: visits, spent: 0 }
    }

    pub fn spent(&self) -> u64 {
        self.spent
    }

    fn visit(&mut self) -> Result<()> {
        if self.spent < self.allowed {
            self.spent += 1;
            return Ok(());
        }
        let allowed = self.allowed;
        let fault = message!(
            "E0710: the filter used up its budget of {allowed} visits (`filter_visits`), so there is no answer",
            "E0710：筛选用完了 {allowed} 次节点访问的预算（`filter_visits`），因此没有结果"
        );
        Err(Error::new(ErrorKind::Budget, fault))
    }
}
