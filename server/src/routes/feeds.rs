//! Events and the audit, in pages and as server-sent events.

use std::sync::Arc;

use axum::Extension;
use axum::extract::State;
use axum::http::{HeaderMap, header};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::block_in_place;
use worldscript::message;

use super::extract::{Query, page_size};
use super::filter::{MOST_SCANNED, RecordFilter};
use crate::fault::Fault;
use crate::server::Server;
use crate::store::{Row, Stream};

/// A page ends early when it has grown this large.
const MOST_BYTES: usize = 16 << 20;
const AT_ONCE: usize = 512;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Page {
    r#where: Option<String>,
    after: Option<u64>,
    before: Option<u64>,
    limit: Option<usize>,
    #[serde(default)]
    order: Order,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Order {
    #[default]
    Oldest,
    Newest,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Subscription {
    r#where: Option<String>,
    after: Option<u64>,
}

pub async fn events(State(server): State<Server>, Query(page): Query<Page>) -> Result<Response, Fault> {
    block_in_place(|| list(&server, Stream::Events, "events", &page))
}

pub async fn audit(State(server): State<Server>, Query(page): Query<Page>) -> Result<Response, Fault> {
    block_in_place(|| list(&server, Stream::Audit, "entries", &page))
}

fn list(server: &Server, stream: Stream, key: &str, page: &Page) -> Result<Response, Fault> {
    let mut filter = RecordFilter::new(page.r#where.as_deref(), &server.config.compile.limits)?;
    let (limit, feed, newest) =
        (page_size(page.limit, 1000, 10_000)?, server.feed(stream), page.order == Order::Newest);
    let mut between = [page.after.unwrap_or(0), page.before.unwrap_or(u64::MAX).min(feed.latest() + 1)];
    let (mut text, mut kept, mut scanned) = (String::new(), 0, 0);
    let more = 'scan: loop {
        let rows = feed.rows(between, newest, AT_ONCE)?;
        if rows.is_empty() {
            break false;
        }
        for row in rows {
            if kept == limit || scanned == MOST_SCANNED || text.len() > MOST_BYTES {
                break 'scan true;
            }
            (between[usize::from(newest)], scanned) = (row.id, scanned + 1);
            if filter.keeps_text(&row.json)? {
                text.extend([if kept == 0 { "" } else { "," }, &row.json]);
                kept += 1;
            }
        }
    };
    let body = format!(r#"{{"{key}":[{text}],"next":{},"more":{more}}}"#, between[usize::from(newest)]);
    Ok(([(header::CONTENT_TYPE, "application/json")], body).into_response())
}

/// A reader has only its place in the feed, so a slow one holds up nobody and misses nothing that is retained.
struct Reader {
    server: Server,
    filter: RecordFilter,
    after: u64,
    _seat: OwnedSemaphorePermit,
}

pub async fn stream(
    State(server): State<Server>,
    Extension(permits): Extension<Arc<Semaphore>>,
    Query(subscription): Query<Subscription>,
    headers: HeaderMap,
) -> Result<Response, Fault> {
    let filter = RecordFilter::new(subscription.r#where.as_deref(), &server.config.compile.limits)?;
    let permit = permits.try_acquire_owned();
    let _seat = permit.map_err(|_| Fault::busy(message!("too many streams are open", "打开的事件流太多")))?;
    let resumed = headers.get("last-event-id").and_then(|id| id.to_str().ok()?.trim().parse().ok());
    let after = resumed.or(subscription.after).unwrap_or(u64::MAX).min(server.feed(Stream::Events).latest());
    let batches = stream::unfold(Reader { server, filter, after, _seat }, async |mut reader| {
        Some((stream::iter(reader.next().await?), reader))
    });
    let events = batches.flatten().map(|row| Event::default().id(row.id.to_string()).data(&row.json));
    // The comment sends the headers on their way through proxies that wait for a body.
    let events = stream::iter([Event::default().comment("open")]).chain(events).map(Ok::<_, std::convert::Infallible>);
    // Without the header, nginx holds events back until its buffer is full.
    Ok(([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::default())).into_response())
}

impl Reader {
    async fn next(&mut self) -> Option<Vec<Arc<Row>>> {
        let feed = self.server.feed(Stream::Events);
        tokio::select! {
            biased;
            () = feed.wait_past(self.after) => {}
            _ = self.server.stopped() => return None,
        }
        block_in_place(|| {
            let latest = feed.latest();
            let rows = feed.rows([self.after, u64::MAX], false, AT_ONCE).ok()?;
            self.after = rows.last().map_or(latest, |row| row.id);
            self.filter.renew();
            let kept = |row: Arc<Row>| self.filter.keeps_text(&row.json).map(|keeps| keeps.then_some(row)).transpose();
            rows.into_iter().filter_map(kept).collect::<Result<_, _>>().ok()
        })
    }
}
