//! The dashboard: its files, which `server/dashboard/app` holds, and the paged, read-only routes behind its lists.

mod fields;
mod files;
mod grid;
mod rules;
mod search;

use std::sync::Arc;

use axum::extract::State;
use axum::routing::get;
use axum::{Extension, Json, Router};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use worldscript::Alarm;

pub use self::files::files;
use crate::fault::Fault;
use crate::routes::{Access, Query, page_size};
use crate::server::{Outcome, Server};

pub fn routes() -> Router<Server> {
    Router::new()
        .route("/v1/access", get(access))
        .route("/v1/rules", get(rules::list).layer(Extension(Arc::new(search::Search::default()))))
        .route("/v1/rule", get(rules::one))
        .route("/v1/fields", get(fields::list))
        .route("/v1/grid", get(grid::picture))
        .route("/v1/alarms", get(alarms))
}

/// The part of a list that was asked for. It is read between two Ticks, so it has to be small.
#[derive(Clone, Copy)]
struct Window {
    offset: usize,
    limit: usize,
}

/// Where a page stands in its list.
#[derive(Serialize)]
struct Paging {
    total: usize,
    next: usize,
    more: bool,
}

impl Window {
    fn new(offset: usize, limit: Option<usize>) -> Result<Self, Fault> {
        Ok(Self { offset, limit: page_size(limit, 100, 1000)? })
    }

    fn cut<T>(self, list: impl Iterator<Item = T>) -> (Vec<T>, Paging) {
        let mut total = 0;
        let mut list = list.inspect(|_| total += 1).fuse();
        let page: Vec<_> = list.by_ref().skip(self.offset).take(self.limit).collect();
        list.for_each(drop);
        let next = self.offset.saturating_add(page.len());
        (page, Paging { total, next, more: next < total })
    }
}

async fn access(Extension(access): Extension<Access>) -> Json<Value> {
    Json(json!({"read_only": access == Access::ReadOnly}))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct AlarmListing {
    #[serde(default)]
    offset: usize,
    limit: Option<usize>,
}

#[derive(Serialize)]
struct Alarms {
    tick: u64,
    alarms: Vec<Alarm>,
    #[serde(flatten)]
    paging: Paging,
}

async fn alarms(State(server): State<Server>, Query(listing): Query<AlarmListing>) -> Outcome<Alarms> {
    let window = Window::new(listing.offset, listing.limit)?;
    let answer = server.ask(move |served| {
        let world = served.world.vm();
        let (page, paging) = window.cut(world.alarms());
        let alarms = page.into_iter().map(|(deviation, instance, rule)| Alarm::new(world, deviation, instance, rule));
        Alarms { tick: world.tick(), alarms: alarms.collect(), paging }
    });
    answer.await
}
