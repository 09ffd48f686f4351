//! What an operator changes, and the audit records: patches, reverts, reloads and the freezing of evolution.

use std::collections::BTreeMap;

use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokio::task::block_in_place;
use worldscript::{Error, Message, ProgramFile, message};

use super::extract::{JsonBody, Query, read_body};
use crate::driver::{Applied, Driver, Edit};
use crate::fault::Fault;
use crate::inputs::number;
use crate::precondition::{CHANGED_SINCE, Precondition};
use crate::record::{Author, Change, Edits, Intent};
use crate::reload::Terms;
use crate::server::{Outcome, Server};

/// A patch lands between two Ticks, so it has to be small.
const MOST_KEYS: usize = 10_000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PatchBody {
    set: Map<String, Value>,
    #[serde(default)]
    expect: BTreeMap<String, Precondition>,
    base_version: Option<u64>,
    #[serde(default)]
    dry_run: bool,
    note: Option<String>,
}

/// What may be said in the query, or for a revert in the body too.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Options {
    base_version: Option<u64>,
    #[serde(default)]
    dry_run: bool,
    #[serde(default)]
    allow_drop: bool,
    #[serde(default)]
    force: bool,
    note: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Freeze {
    frozen: bool,
    note: Option<String>,
}

pub async fn patch(
    State(server): State<Server>,
    author: Author,
    Query(options): Query<Options>,
    JsonBody(body): JsonBody<PatchBody>,
) -> Outcome<Applied> {
    if !(1..=MOST_KEYS).contains(&body.set.len()) || body.expect.len() > MOST_KEYS {
        return Err(Fault::malformed(format_args!("`set` needs from 1 to {MOST_KEYS} keys, and `expect` no more")));
    }
    let edit = |(key, value): (String, Value)| {
        let value = (!value.is_null()).then(|| number(&key, &value)).transpose()?;
        Ok((key, value))
    };
    let edits = body.set.into_iter().map(edit).collect::<Result<Edits, Error>>()?;
    // Suggesting a key takes too long for the Tick thread.
    let directory = server.directory();
    edits.iter().try_for_each(|(key, _)| directory.program().slot(key).map(drop)).map_err(Error::from)?;
    let (by, base_version) = (author.noting(body.note.or(options.note)), body.base_version.or(options.base_version));
    let (expected, dry_run) = (Vec::from_iter(body.expect), body.dry_run || options.dry_run);
    let intent = Intent { change: Change::Patch { edits, reverts: None }, by, base_version, expected };
    server.request(move |driver, reply| driver.submit(intent, dry_run, reply)).await
}

pub async fn revert(
    State(server): State<Server>,
    Path(version): Path<String>,
    author: Author,
    Query(query): Query<Options>,
    JsonBody(body): JsonBody<Options>,
) -> Outcome<Applied> {
    let version: u64 = version.parse().map_err(|_| Fault::malformed("a version is a whole number"))?;
    let entry = block_in_place(|| server.reader.lock().unwrap().audit_of(version))?;
    let entry =
        entry.and_then(|entry| serde_json::from_str::<Value>(&entry).ok()).filter(|entry| entry["kind"] == "patch");
    let changes = entry.and_then(|entry| Vec::<Edit>::deserialize(&entry["changes"]).ok()).ok_or_else(|| {
        let fault = message!("the audit holds no patch of version {version}", "审计记录里没有版本为 {version} 的补丁");
        Fault::new(StatusCode::NOT_FOUND, "no_such_patch", fault)
    })?;
    let edits = changes.iter().map(|edit| (edit.key.clone(), edit.was_patched.then_some(edit.from))).collect();
    let (by, base_version) = (author.noting(body.note.or(query.note)), body.base_version.or(query.base_version));
    let (force, dry_run) = (body.force || query.force, body.dry_run || query.dry_run);
    // Force overrides a later value, but never puts a number where its key now means something else.
    let expect = |edit: &Edit| Precondition { context: edit.context.clone(), value: (!force).then_some(edit.to) };
    let expected = changes.iter().map(|edit| (edit.key.clone(), expect(edit))).collect();
    let intent = Intent { change: Change::Patch { edits, reverts: Some(version) }, by, base_version, expected };
    let job = move |driver: &mut Driver, reply| match force || has_effect(driver, &changes) {
        true => driver.submit(intent, dry_run, reply),
        false => {
            let fault = message!(
                "undoing that patch would change nothing: it has been undone, or a reload has taken its numbers over",
                "撤销该补丁不会改变任何东西：它已被撤销，或者它的数字已被重载的源文件接管"
            );
            driver.answer(reply, Err(Fault::new(StatusCode::CONFLICT, "nothing_to_undo", fault)));
        }
    };
    server.request(job).await.map_err(|fault| {
        let Message { english, chinese } = &fault.message;
        let advice =
            message!("{english}; force the revert to undo that as well", "{chinese}；要一并撤销，请强制回滚（force）");
        if fault.code == CHANGED_SINCE { Fault { message: advice, ..fault } } else { fault }
    })
}

/// Whether undoing these would change a number, or let one follow the source again.
fn has_effect(driver: &Driver, changes: &[Edit]) -> bool {
    let (program, table) = (driver.served().world.program(), driver.served().world.vm().patches());
    let is_as_before = |edit: &Edit, slot| table.get(slot) == edit.was_patched.then_some(edit.from);
    changes.iter().any(|edit| program.find_slot(&edit.key).is_none_or(|slot| !is_as_before(edit, slot)))
}

pub async fn reload(
    State(server): State<Server>,
    author: Author,
    Query(options): Query<Options>,
    body: Body,
) -> Outcome<Applied> {
    let Options { base_version, dry_run, allow_drop, note, .. } = options;
    // Taken first, so that only one large body is in memory.
    let turn = server.take_turn().await;
    let bytes = read_body(body, server.config.bounds.program_bytes).await?;
    // With no folder, the source can import nothing.
    let file = block_in_place(|| ProgramFile::from_bytes("program", bytes.into()));
    server.reload(file, Terms { dry_run, allow_drop, base_version }, author.noting(note), turn).await
}

pub async fn freeze(State(server): State<Server>, author: Author, JsonBody(body): JsonBody<Freeze>) -> Outcome<Value> {
    let job = move |driver: &mut Driver| {
        driver.freeze(body.frozen, &author.noting(body.note));
        Ok(json!({"frozen": body.frozen}))
    };
    server.act(job).await
}
