//! The SQLite store. Only this module and `notes` speak SQL.

use std::fs;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, OpenFlags, OptionalExtension, Params, params};
use serde::de::DeserializeOwned;
use worldscript::bytecode::{FileError, Sealed};
use worldscript::{Error, ErrorKind, Limits, Result, message};

use super::folder::{DRAFT, sync_folder, write_durably};
use super::{Folder, Volume, damaged, notes};
use crate::record::{Checkpoint, ENVELOPE, Intent, Record};

const FORMAT: i64 = 2;
const PAGE: u64 = 4096;

pub struct Database {
    connection: Connection,
    path: PathBuf,
}

/// The two lists of what has happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Events,
    Audit,
}

/// An entry of a [`Stream`].
#[derive(Clone, Debug)]
pub struct Row {
    pub id: u64,
    pub run: u32,
    pub time: i64,
    /// The version that it made.
    pub version: Option<u64>,
    pub json: String,
}

impl Stream {
    pub const ALL: [Self; 2] = [Self::Events, Self::Audit];

    fn table(self) -> &'static str {
        match self {
            Self::Events => "events",
            Self::Audit => "audit",
        }
    }
}

impl Database {
    /// The store appears whole or not at all.
    pub fn create(folder: &Folder, first: &Checkpoint) -> Result<()> {
        let database = Self::connect(&empty_draft(folder)?, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        database.script("PRAGMA journal_mode = OFF; PRAGMA auto_vacuum = INCREMENTAL")?;
        database.script(include_str!("schema.sql"))?;
        database.touch()?;
        database.add_checkpoint(first)?;
        database.publish(folder)
    }

    /// Writes a compact copy of one moment, which is no store of its folder until it is [published](Self::publish).
    pub fn copy_to(&self, folder: &Folder) -> Result<Self> {
        let draft = empty_draft(folder)?;
        let name = draft.as_os_str().as_encoded_bytes();
        self.connection.execute("VACUUM INTO CAST(? AS TEXT)", [name]).map_err(|error| failure(&draft, &error))?;
        Self::connect(&draft, OpenFlags::SQLITE_OPEN_READ_WRITE)
    }

    pub fn publish(self, folder: &Folder) -> Result<()> {
        self.script("PRAGMA journal_mode = WAL")?;
        let (Self { connection, path: draft }, path) = (self, folder.store());
        drop(connection);
        let publish = || {
            fs::File::options().write(true).open(&draft)?.sync_all()?;
            fs::rename(&draft, &path)?;
            sync_folder(folder.path())
        };
        publish().map_err(|error| Error::writing(path.display(), &error))
    }

    /// Each commit is synced before it returns, and before any reader sees it.
    pub fn writer(folder: &Folder, volume: &Volume) -> Result<Self> {
        let database = Self::connect(&folder.store(), OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        let log_bytes = (volume.margin() / 2).min(16 << 20);
        database.script("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")?;
        database.script(&format!("PRAGMA journal_size_limit = {log_bytes}"))?;
        database.script(&format!("PRAGMA wal_autocheckpoint = {}", (log_bytes / 4).div_ceil(PAGE)))?;
        Ok(database)
    }

    /// Changes no data, whatever it finds.
    pub fn reader(folder: &Folder) -> Result<Self> {
        let path = folder.store();
        // SQLite would take an empty file for a new store, and delete its write-ahead log.
        if fs::metadata(&path).map_err(|error| Error::reading(path.display(), &error))?.len() == 0 {
            return Err(damaged(&path, "it is empty"));
        }
        let database = Self::connect(&path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        match database.format()? {
            1..=FORMAT => Ok(database),
            found => {
                let path = path.display();
                let fault = message!(
                    "{path} has format version {found}, and this release reads up to version {FORMAT}",
                    "{path} 的格式版本是 {found}，而本程序最高只能读取版本 {FORMAT}"
                );
                Err(Error::new(ErrorKind::File, fault))
            }
        }
    }

    fn connect(path: &Path, access: OpenFlags) -> Result<Self> {
        let connection = Connection::open_with_flags(path, access | OpenFlags::SQLITE_OPEN_NO_MUTEX);
        Ok(Self { connection: connection.map_err(|error| failure(path, &error))?, path: path.to_owned() })
    }

    pub fn damaged(&self, cause: impl std::fmt::Display) -> Error {
        damaged(&self.path, cause)
    }

    pub(super) fn format(&self) -> Result<i64> {
        Ok(self.value("PRAGMA user_version", [])?.unwrap_or(0))
    }

    /// The smallest possible commit, which also brings an old store to this format.
    pub fn touch(&self) -> Result<()> {
        self.transaction(|| self.script(&format!("{}; PRAGMA user_version = {FORMAT}", notes::SCHEMA)))
    }

    /// Must come before the first write of a start.
    pub fn upgrade(&self) -> Result<()> {
        if self.format()? < FORMAT { self.touch() } else { Ok(()) }
    }

    /// The bytes of the file that hold nothing.
    pub fn unused(&self) -> Result<u64> {
        Ok(self.value("PRAGMA freelist_count", [])?.unwrap_or(0) * PAGE)
    }

    /// Gives some unused bytes back to the disk, and says whether there are more. A store of version 1 must be written
    /// anew for that, in the `room` that there is.
    pub fn shrink(&self, room: u64) -> Result<bool> {
        let unused = self.unused()?;
        if unused == 0 {
            return Ok(false);
        }
        if self.value("PRAGMA auto_vacuum", [])? != Some(0) {
            let pages = (room / 4 / PAGE).clamp(16, 1024);
            // The statement frees one page for each step.
            self.query(&format!("PRAGMA incremental_vacuum({pages})"), [], |_| Ok(()))?;
            // Only a checkpoint cuts the file.
            self.script("PRAGMA wal_checkpoint(PASSIVE)")?;
            return Ok(unused > pages * PAGE);
        }
        let used = self.value("PRAGMA page_count", [])?.unwrap_or(0) * PAGE - unused;
        if used < unused.min(room / 2) {
            self.script("PRAGMA auto_vacuum = INCREMENTAL; VACUUM")?;
            self.fold_log();
        }
        Ok(false)
    }

    /// Leaves the whole store in its one file, unless a reader or the disk is in the way.
    pub fn fold_log(&self) {
        let _ = self.script("PRAGMA busy_timeout = 100; PRAGMA wal_checkpoint(TRUNCATE)");
    }

    pub fn check(&self) -> Result<()> {
        match self.value::<String>("PRAGMA quick_check(1)", [])? {
            Some(verdict) if verdict != "ok" => Err(self.damaged(verdict.replace('\n', " "))),
            _ => Ok(()),
        }
    }

    pub fn transaction<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let transaction = self.connection.unchecked_transaction().map_err(|error| self.failure(&error))?;
        let outcome = work()?;
        transaction.commit().map(|()| outcome).map_err(|error| self.failure(&error))
    }

    pub fn add_record(&self, sequence: u64, record: &Record) -> Result<()> {
        self.run("REPLACE INTO journal VALUES (?, ?)", params![sequence, ENVELOPE.seal(record)]).map(drop)
    }

    /// The next few records, each with its number.
    pub fn records_after(&self, sequence: u64) -> Result<Vec<(u64, Record)>> {
        self.sealed("SELECT * FROM journal WHERE sequence > ? ORDER BY sequence LIMIT 64", [sequence])
    }

    pub fn last_record(&self) -> Result<u64> {
        Ok(self.value("SELECT ifnull(max(sequence), 0) FROM journal", [])?.unwrap_or(0))
    }

    /// Says whether there are more to drop.
    pub fn drop_records(&self, through: u64, most: u64) -> Result<bool> {
        let sql = "DELETE FROM journal WHERE sequence <= min(?, (SELECT min(sequence) FROM journal) + ? - 1)";
        self.run(sql, [through, most])?;
        Ok(self.value::<u64>("SELECT sequence FROM journal WHERE sequence <= ? LIMIT 1", [through])?.is_some())
    }

    pub fn add_checkpoint(&self, checkpoint: &Checkpoint) -> Result<()> {
        let row = params![checkpoint.metadata.sequence, ENVELOPE.seal(checkpoint)];
        self.run("REPLACE INTO checkpoints VALUES (?, ?)", row).map(drop)
    }

    /// The oldest first.
    pub fn checkpoints(&self) -> Result<Vec<Checkpoint>> {
        let rows = self.sealed("SELECT * FROM checkpoints ORDER BY sequence", [])?;
        Ok(rows.into_iter().map(|(_, checkpoint)| checkpoint).collect())
    }

    pub fn lists(&self, checkpoint: &Checkpoint) -> Result<bool> {
        Ok(self.value::<u64>("SELECT 1 FROM checkpoints WHERE sequence = ?", [checkpoint.metadata.sequence])?.is_some())
    }

    pub fn drop_checkpoint(&self, checkpoint: &Checkpoint) -> Result<()> {
        self.run("DELETE FROM checkpoints WHERE sequence = ?", [checkpoint.metadata.sequence]).map(drop)
    }

    pub fn add_intent(&self, id: u64, intent: &Intent) -> Result<()> {
        self.run("REPLACE INTO intents VALUES (?, ?)", params![id, ENVELOPE.seal(intent)]).map(drop)
    }

    pub fn intents(&self) -> Result<Vec<(u64, Intent)>> {
        self.decoded("SELECT * FROM intents ORDER BY id", [], Intent::decode)
    }

    pub fn drop_intent(&self, id: u64) -> Result<()> {
        self.run("DELETE FROM intents WHERE id = ?", [id]).map(drop)
    }

    pub fn add_row(&self, stream: Stream, row: &Row) -> Result<()> {
        let sql = format!("REPLACE INTO {} VALUES (?, ?, ?, ?, ?)", stream.table());
        self.run(&sql, params![row.id, row.run, row.time, row.version, row.json]).map(drop)
    }

    /// The oldest of the rows whose ids lie strictly between these, or else the newest, the newest first.
    pub fn rows(&self, stream: Stream, between: [u64; 2], newest: bool, most: usize) -> Result<Vec<Row>> {
        let (table, order) = (stream.table(), if newest { "DESC" } else { "ASC" });
        let sql = format!("SELECT * FROM {table} WHERE id > ? AND id < ? ORDER BY id {order} LIMIT ?");
        self.query(&sql, [between[0], between[1], most as u64], |row| {
            Ok(Row { id: row.get(0)?, run: row.get(1)?, time: row.get(2)?, version: row.get(3)?, json: row.get(4)? })
        })
    }

    /// The last id, and the bytes of all rows.
    pub fn extent(&self, stream: Stream) -> Result<(u64, u64)> {
        let sql = format!("SELECT ifnull(max(id), 0), ifnull(sum(octet_length(json)), 0) FROM {}", stream.table());
        Ok(self.query(&sql, [], |row| Ok((row.get(0)?, row.get(1)?)))?.pop().unwrap_or_default())
    }

    pub fn drop_rows(&self, stream: Stream, through: u64) -> Result<()> {
        self.run(&format!("DELETE FROM {} WHERE id <= ?", stream.table()), [through]).map(drop)
    }

    pub fn audit_of(&self, version: u64) -> Result<Option<String>> {
        self.value("SELECT json FROM audit WHERE version = ? ORDER BY id DESC LIMIT 1", [version.min(i64::MAX as u64)])
    }

    /// Every sink that there has been, with the last event that it had.
    pub fn delivered(&self) -> Result<Vec<(String, u64)>> {
        self.query("SELECT * FROM sinks", [], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    pub fn set_delivered(&self, sink: &str, id: u64) -> Result<()> {
        self.run("REPLACE INTO sinks VALUES (?, ?)", params![sink, id]).map(drop)
    }

    fn sealed<T: DeserializeOwned>(&self, sql: &str, parameters: impl Params) -> Result<Vec<(u64, T)>> {
        self.decoded(sql, parameters, |sealed| sealed.decode())
    }

    fn decoded<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        decode: fn(Sealed) -> Result<T, FileError>,
    ) -> Result<Vec<(u64, T)>> {
        let rows = self.query(sql, parameters, |row| Ok((row.get(0)?, row.get::<_, Vec<u8>>(1)?)))?;
        let open = |(number, body): (u64, Vec<u8>)| match ENVELOPE.open(&body, &Limits::default()).and_then(decode) {
            Ok(content) => Ok((number, content)),
            Err(error) => Err(self.damaged(format_args!("at number {number}, {error}"))),
        };
        rows.into_iter().map(open).collect()
    }

    pub(super) fn query<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl FnMut(&rusqlite::Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let rows =
            self.connection.prepare_cached(sql).and_then(|mut query| query.query_map(parameters, read)?.collect());
        rows.map_err(|error| self.failure(&error))
    }

    fn value<T: rusqlite::types::FromSql>(&self, sql: &str, parameters: impl Params) -> Result<Option<T>> {
        self.connection.query_row(sql, parameters, |row| row.get(0)).optional().map_err(|error| self.failure(&error))
    }

    pub(super) fn run(&self, sql: &str, parameters: impl Params) -> Result<usize> {
        let changed = self.connection.prepare_cached(sql).and_then(|mut statement| statement.execute(parameters));
        changed.map_err(|error| self.failure(&error))
    }

    fn script(&self, sql: &str) -> Result<()> {
        self.connection.execute_batch(sql).map_err(|error| self.failure(&error))
    }

    fn failure(&self, error: &rusqlite::Error) -> Error {
        failure(&self.path, error)
    }
}

/// SQLite would make a file that others can read.
fn empty_draft(folder: &Folder) -> Result<PathBuf> {
    let draft = folder.file(&format!("{DRAFT}store"));
    write_durably(&draft, &[]).map(|()| draft)
}

fn failure(path: &Path, error: &rusqlite::Error) -> Error {
    use rusqlite::ErrorCode::{DatabaseCorrupt, NotADatabase};
    if let Some(DatabaseCorrupt | NotADatabase) = error.sqlite_error_code() {
        return damaged(path, error);
    }
    let path = path.display();
    Error::new(ErrorKind::File, message!("cannot use {path}: {error}", "无法使用 {path}：{error}"))
}
