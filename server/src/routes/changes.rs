//! What an operator changes, and the audit records: patches, reverts, reloads and the freezing of evolution.

use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokio::task::block_in_place;
use worldscript::{Error, ProgramFile, message};

use super::extract::{JsonBody, Query, read_body};
use crate::driver::{Applied, Driver, Edit};
use crate::fault::Fault;
use crate::inputs::number;
use crate::record::{Author, Change, Edits, Intent};
use crate::reload::Terms;
use crate::server::{Outcome, Server};

/// A patch lands between two Ticks, so it has to be small.
const MOST_KEYS: usize = 10_000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PatchBody {
    set: Map<String, Value>,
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
    if !(1..=MOST_KEYS).contains(&body.set.len()) {
        return Err(Fault::malformed(format_args!("`set` needs from 1 to {MOST_KEYS} keys")));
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
    let (intent, dry_run) =
        (Intent { change: Change::Patch { edits, reverts: None }, by, base_version }, body.dry_run || options.dry_run);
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
    let intent = Intent { change: Change::Patch { edits, reverts: Some(version) }, by, base_version };
    let (force, dry_run) = (body.force || query.force, body.dry_run || query.dry_run);
    let job = move |driver: &mut Driver, reply| match check_unchanged(driver, &changes) {
        Err(fault) if !force => driver.answer(reply, Err(fault)),
        _ => driver.submit(intent, dry_run, reply),
    };
    server.request(job).await
}

/// A revert must not undo, unasked, what someone has done since.
fn check_unchanged(driver: &Driver, changes: &[Edit]) -> Result<(), Fault> {
    let (program, table) = (driver.served().world.program(), driver.served().world.vm().patches());
    let now = |edit: &Edit| program.find_slot(&edit.key).map(|slot| table.value(program, slot));
    let moved = changes.iter().find_map(|edit| {
        Some((edit, now(edit).filter(|&now| program.precision.round(now) != program.precision.round(edit.to))?))
    });
    let Some((Edit { key, to, .. }, now)) = moved else { return Ok(()) };
    let fault = message!(
        "that patch set `{key}` to {to}, and it has since become {now}; force the revert to undo that as well",
        "该补丁把 `{key}` 设为 {to}，之后它又变成了 {now}；要一并撤销，请强制回滚（force）"
    );
    Err(Fault::new(StatusCode::CONFLICT, "changed_since", fault))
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
