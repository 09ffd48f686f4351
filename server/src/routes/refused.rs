//! The events that sinks have refused.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::task::block_in_place;
use worldscript::message;

use super::extract::{JsonBody, Query, page_size};
use crate::fault::Fault;
use crate::server::{Answer, Outcome, Server};
use crate::sinks::Progress;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Page {
    sink: Option<String>,
    after: Option<u64>,
    limit: Option<usize>,
}

/// With neither, all.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Choice {
    sink: Option<String>,
    id: Option<u64>,
}

#[derive(Serialize)]
pub struct Listing {
    refused: Vec<Listed>,
    next: u64,
    more: bool,
}

#[derive(Serialize)]
struct Listed {
    id: u64,
    sink: String,
    reason: String,
    event: Option<Box<RawValue>>,
}

pub async fn list(State(server): State<Server>, Query(page): Query<Page>) -> Outcome<Listing> {
    let (limit, after, mut refused) = (page_size(page.limit, 100, 10_000)?, page.after.unwrap_or(0), Vec::new());
    let durable = settle(&server).await?;
    for sink in sinks(&server, page.sink.as_deref())? {
        for it in block_in_place(|| sink.refused.stored(&server, after.saturating_add(1), limit + 1))? {
            let event = RawValue::from_string(it.event).ok();
            refused.push(Listed { id: it.id, sink: sink.name.clone(), reason: it.reason, event });
        }
    }
    refused.sort_by_key(|listed| listed.id);
    // A page ends after all the sinks that have refused its last event.
    let next = refused.get(limit - 1).or(refused.last()).map_or(after, |last| last.id);
    let more = refused.last().is_some_and(|last| last.id > next);
    refused.retain(|listed| listed.id <= next);
    Ok(Answer { value: Listing { refused, next, more }, durable })
}

pub async fn resend(State(server): State<Server>, JsonBody(choice): JsonBody<Choice>) -> Outcome<Value> {
    let durable = settle(&server).await?;
    let count: usize = sinks(&server, choice.sink.as_deref())?.iter().map(|sink| sink.refused.resend(choice.id)).sum();
    Ok(Answer { value: json!({"count": count}), durable })
}

pub async fn discard(State(server): State<Server>, JsonBody(choice): JsonBody<Choice>) -> Outcome<Value> {
    let sinks = sinks(&server, choice.sink.as_deref())?;
    let count: usize = sinks.iter().map(|sink| sink.refused.remove(&server, choice.id)).sum();
    Ok(Answer { value: json!({"count": count}), durable: settle(&server).await? })
}

/// Waits until what has been set aside or removed so far is in the store, and says whether it is.
async fn settle(server: &Server) -> Result<bool, Fault> {
    Ok(server.ask(|_| ()).await?.durable)
}

fn sinks(server: &Server, name: Option<&str>) -> Result<Vec<Arc<Progress>>, Fault> {
    let mut sinks = server.metrics.sinks.lock().unwrap().clone();
    sinks.retain(|sink| name.is_none_or(|name| sink.name == name));
    match name {
        Some(name) if sinks.is_empty() => {
            let fault = message!(
                "there is no sink `{name}`; `ws status` lists them",
                "没有名为 `{name}` 的接收方；`ws status` 可列出全部"
            );
            Err(Fault::new(StatusCode::NOT_FOUND, "no_such_sink", fault))
        }
        _ => Ok(sinks),
    }
}
