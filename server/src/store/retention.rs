//! Drops the oldest history, a little at a time, so that no commit waits long.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use worldscript::Result;

use super::folder::DRAFT;
use super::{Database, Folder, Stream};
use crate::config::Retention;
use crate::record::{Checkpoint, Trigger};

const ROWS_AT_ONCE: usize = 4096;
/// A file is written before the store refers to it. One that is still an orphan after this long will stay one.
const GRACE: Duration = Duration::from_secs(600);

pub struct Pruner {
    folder: Folder,
    retention: Retention,
    /// The size of each stream.
    pub bytes: [u64; 2],
    /// The digest of the running image.
    pub program: String,
    /// Whether the checkpoints have changed since they were last looked at.
    pub has_news: bool,
    /// The last record that no retained period needs.
    floor: u64,
    swept: Instant,
}

impl Pruner {
    pub fn new(folder: Folder, retention: Retention, bytes: [u64; 2], program: String) -> Self {
        Self { folder, retention, bytes, program, has_news: true, floor: 0, swept: Instant::now() }
    }

    /// Keeps the events after `wanted`, which a sink is waiting for. Says whether there is more to do.
    pub fn tidy(&mut self, database: &Database, wanted: u64) -> Result<bool> {
        let cutoff = Timestamp::now().as_second().saturating_sub_unsigned(self.retention.age.as_secs());
        let is_sweep_due = self.swept.elapsed() > GRACE / 10;
        if std::mem::take(&mut self.has_news) || is_sweep_due {
            let kept = self.drop_checkpoints(database, cutoff)?;
            if is_sweep_due {
                self.sweep(&kept);
            }
        }
        let has_records = database.drop_records(self.floor, ROWS_AT_ONCE as u64)?;
        let has_events = self.drop_rows(database, Stream::Events, wanted, cutoff)?;
        // The audit is small and wanted late, so only its size bounds it.
        Ok(self.drop_rows(database, Stream::Audit, u64::MAX, i64::MIN)? || has_records || has_events)
    }

    /// The latest always stays, and so does the one from before the latest reload.
    fn drop_checkpoints(&mut self, database: &Database, cutoff: i64) -> Result<Vec<Checkpoint>> {
        let mut older = database.checkpoints()?;
        let Some(latest) = older.pop() else { return Ok(older) };
        let (end, mut files, mut kept) = (latest.metadata.weight, latest.bytes, vec![latest]);
        while let Some((checkpoint, next)) = older.last().zip(kept.last())
            && next.time > cutoff
            && files + checkpoint.bytes + end.saturating_sub(checkpoint.metadata.weight) <= self.retention.bytes / 2
        {
            files += checkpoint.bytes;
            kept.extend(older.pop());
        }
        self.floor = kept.last().map_or(0, |oldest| oldest.metadata.sequence);
        let is_reload = |checkpoint: &Checkpoint| checkpoint.occasion == Trigger::Reload;
        if !kept.iter().any(is_reload) {
            kept.extend(older.iter().rposition(is_reload).map(|at| older.remove(at)));
        }
        database.transaction(|| older.iter().try_for_each(|checkpoint| database.drop_checkpoint(checkpoint)))?;
        for checkpoint in &older {
            // What cannot be removed now is left to a sweep.
            let _ = fs::remove_file(self.folder.snapshot_of(checkpoint));
        }
        Ok(kept)
    }

    fn drop_rows(&mut self, database: &Database, stream: Stream, wanted: u64, cutoff: i64) -> Result<bool> {
        let (mut bytes, allowed) = (self.bytes[stream as usize], self.retention.bytes / 4);
        let oldest = |most| database.rows(stream, [0, wanted.min(i64::MAX as u64 - 1) + 1], false, most);
        if bytes <= allowed && oldest(1)?.first().is_none_or(|row| row.time > cutoff) {
            return Ok(false);
        }
        let (mut rows, mut through) = (oldest(ROWS_AT_ONCE)?, None);
        let has_more = rows.len() == ROWS_AT_ONCE;
        // The last row stays, so that ids go on from it after a restart.
        rows.pop();
        for row in &rows {
            if bytes <= allowed && row.time > cutoff {
                break;
            }
            (bytes, through) = (bytes.saturating_sub(row.json.len() as u64), Some(row.id));
        }
        through.map_or(Ok(()), |through| database.drop_rows(stream, through))?;
        self.bytes[stream as usize] = bytes;
        Ok(has_more && through == rows.last().map(|row| row.id))
    }

    fn sweep(&mut self, kept: &[Checkpoint]) {
        self.swept = Instant::now();
        let folder = &self.folder;
        let files =
            |checkpoint: &Checkpoint| [folder.snapshot_of(checkpoint), folder.program(&checkpoint.metadata.program)];
        let used: HashSet<PathBuf> = kept.iter().flat_map(files).chain([folder.program(&self.program)]).collect();
        let entries = [folder.snapshots(), folder.programs()].into_iter().flat_map(fs::read_dir).flatten().flatten();
        for path in entries.map(|entry| entry.path()).filter(|path| is_orphan(path) && !used.contains(path)) {
            let _ = fs::remove_file(path);
        }
    }
}

/// Only names that the server makes: an operator may keep other files here.
fn is_orphan(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_made_of = |part: Option<&str>, letter: fn(u8) -> bool| part.is_some_and(|part| part.bytes().all(letter));
    let snapshot = name.strip_prefix("tick-").and_then(|rest| rest.strip_suffix(".wss"));
    let is_ours = name.starts_with(DRAFT)
        || is_made_of(snapshot, |letter| letter.is_ascii_digit() || letter == b'-')
        || is_made_of(name.strip_suffix(".wsb").filter(|stem| stem.len() == 64), |letter| letter.is_ascii_hexdigit());
    let age = path.metadata().and_then(|file| file.modified()).ok().and_then(|time| time.elapsed().ok());
    is_ours && age.is_some_and(|age| age > GRACE)
}
