//! The incidents that stand, and what operators say of them.

use axum::extract::{Path, State};
use serde::Deserialize;
use serde_json::{Value, json};
use worldscript::parse_duration;

use super::extract::{JsonBody, Query, page_size};
use super::filter::{MOST_SCANNED, RecordFilter};
use crate::driver::Listed;
use crate::fault::Fault;
use crate::record::Author;
use crate::server::{Answer, Outcome, Server};
use crate::time;

/// So many are copied between two Ticks.
const AT_ONCE: usize = 1000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Page {
    r#where: Option<String>,
    #[serde(default)]
    after: u64,
    limit: Option<usize>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Acknowledgement {
    note: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Silence {
    /// A length of time, or seconds. With 0 or `null`, the silence is lifted.
    #[serde(deserialize_with = "Value::deserialize")]
    r#for: Value,
    note: Option<String>,
}

impl Server {
    /// Those whose ids come after this one.
    pub async fn incidents(&self, after: u64, most: usize) -> Outcome<Vec<Listed>> {
        let mut all = Vec::<Listed>::new();
        loop {
            let (after, wanted) = (all.last().map_or(after, |last| last.incident.id), (most - all.len()).min(AT_ONCE));
            let Answer { value, durable } =
                self.act(move |driver| Ok(Vec::from_iter(driver.incidents.after(after).take(wanted)))).await?;
            let is_all = value.len() < wanted;
            all.extend(value);
            if is_all || all.len() == most {
                return Ok(Answer { value: all, durable });
            }
        }
    }
}

pub async fn list(State(server): State<Server>, Query(page): Query<Page>) -> Outcome<Value> {
    let mut filter = RecordFilter::new(page.r#where.as_deref(), &server.config.compile.limits)?;
    let limit = page_size(page.limit, 1000, 10_000)?;
    let (mut next, mut kept, mut scanned) = (page.after, Vec::new(), 0);
    loop {
        let wanted = if page.r#where.is_some() { AT_ONCE } else { limit + 1 };
        let Answer { value: found, durable } = server.incidents(next, wanted).await?;
        let (is_last, mut more) = (found.len() < wanted, false);
        for listed in found {
            more = kept.len() == limit || scanned == MOST_SCANNED;
            if more {
                break;
            }
            (next, scanned) = (listed.incident.id, scanned + 1);
            kept.extend(filter.keeps(|| json!(listed))?.then_some(listed));
        }
        if more || is_last {
            return Ok(Answer { value: json!({"incidents": kept, "next": next, "more": more}), durable });
        }
    }
}

fn number(id: &str) -> Result<u64, Fault> {
    id.parse().map_err(|_| Fault::malformed("the id of an incident is a whole number"))
}

pub async fn acknowledge(
    State(server): State<Server>,
    Path(id): Path<String>,
    author: Author,
    JsonBody(body): JsonBody<Acknowledgement>,
) -> Outcome<Listed> {
    let id = number(&id)?;
    server.act(move |driver| driver.acknowledge(id, &author.noting(body.note))).await
}

pub async fn silence(
    State(server): State<Server>,
    Path(id): Path<String>,
    author: Author,
    JsonBody(body): JsonBody<Silence>,
) -> Outcome<Listed> {
    let (id, length) = (number(&id)?, body.r#for.as_str().map_or_else(|| body.r#for.to_string(), str::to_owned));
    let length = (!matches!(&*length, "0" | "null")).then(|| parse_duration(&length)).transpose()?;
    let until = length.map(|length| time::now().after(length.as_secs_f64()).micros);
    server.act(move |driver| driver.silence(id, until, &author.noting(body.note))).await
}
