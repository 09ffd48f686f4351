//! The patch table, in pages.

use axum::extract::State;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::task::block_in_place;
use worldscript::key_contains;
use worldscript::stdlib::fold;

use super::extract::{Query, page_size};
use crate::precondition::describe;
use crate::server::{Outcome, Server};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Listing {
    /// Only keys that contain this.
    #[serde(default)]
    filter: String,
    #[serde(default)]
    patched: bool,
    #[serde(default)]
    offset: usize,
    limit: Option<usize>,
}

pub async fn list(State(server): State<Server>, Query(listing): Query<Listing>) -> Outcome<Value> {
    let (offset, limit, filter) = (listing.offset, page_size(listing.limit, 10_000, 100_000)?, fold(&listing.filter));
    let answer = server
        .ask(|served| (served.metadata.version, served.world.program().clone(), served.world.vm().patches().clone()));
    Ok(answer.await?.map(|(version, program, table)| {
        block_in_place(|| {
            let slots: Box<dyn Iterator<Item = _>> = match listing.patched {
                true => Box::new(table.iter().map(|(slot, _)| slot)),
                false => Box::new(program.slots()),
            };
            let mut slots = slots
                .filter(|&slot| filter.is_empty() || key_contains(&program.spelled_key(slot), &filter))
                .skip(offset);
            let page = describe(&program, &table, slots.by_ref().take(limit));
            json!({"version": version, "next": offset + page.len(), "more": slots.next().is_some(), "params": page})
        })
    }))
}
