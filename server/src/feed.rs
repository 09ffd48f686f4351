//! Events and the audit, as they are read: the newest from memory, and the rest from the store.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use tokio::sync::watch;
use worldscript::Result;

use crate::store::{Database, Row, Stream};

/// What is held in memory. While the disk is full, there is nothing else.
const RECENT_ROWS: usize = 20_000;
const RECENT_BYTES: usize = 32 << 20;

pub struct Feed {
    stream: Stream,
    recent: Mutex<Recent>,
    reader: Arc<Mutex<Database>>,
    /// The id of the last row that may be shown.
    latest: watch::Sender<u64>,
}

#[derive(Default)]
struct Recent {
    /// With consecutive ids.
    rows: VecDeque<Arc<Row>>,
    bytes: usize,
}

impl Feed {
    pub(crate) fn new(stream: Stream, reader: Arc<Mutex<Database>>, latest: u64) -> Self {
        Self { stream, recent: Mutex::default(), reader, latest: watch::Sender::new(latest) }
    }

    pub fn latest(&self) -> u64 {
        *self.latest.borrow()
    }

    pub async fn wait_past(&self, id: u64) {
        // The sender is alive as long as `self` is.
        let _ = self.latest.subscribe().wait_for(|&latest| latest > id).await;
    }

    pub(crate) fn publish(&self, rows: Vec<Row>) {
        let Some(latest) = rows.last().map(|row| row.id) else { return };
        let mut recent = self.recent.lock().unwrap();
        recent.bytes += rows.iter().map(|row| row.json.len()).sum::<usize>();
        recent.rows.extend(rows.into_iter().map(Arc::new));
        while recent.rows.len() > RECENT_ROWS || recent.bytes > RECENT_BYTES && recent.rows.len() > 1 {
            recent.bytes -= recent.rows.pop_front().map_or(0, |row| row.json.len());
        }
        self.latest.send_replace(latest);
    }

    /// Those of the rows after this id that are still in memory.
    pub(crate) fn recent_after(&self, id: u64) -> Vec<Arc<Row>> {
        let recent = self.recent.lock().unwrap();
        recent.rows.range(recent.rows.partition_point(|row| row.id <= id)..).cloned().collect()
    }

    /// Some of the rows whose ids lie strictly between these: the oldest in order, or the newest from the last back.
    /// Empty only if there are none. It may block.
    pub fn rows(&self, [after, before]: [u64; 2], newest: bool, most: usize) -> Result<Vec<Arc<Row>>> {
        let before = before.min(self.latest() + 1);
        let (held, first) = {
            let recent = &self.recent.lock().unwrap().rows;
            let start = recent.partition_point(|row| row.id <= after);
            let range = recent.range(start..recent.partition_point(|row| row.id < before).max(start)).cloned();
            let held: Vec<_> = if newest { range.rev().take(most).collect() } else { range.take(most).collect() };
            (held, recent.front().map_or(before, |row| row.id.min(before)))
        };
        if after >= first.saturating_sub(1) || newest && !held.is_empty() {
            return Ok(held);
        }
        let stored = self.reader.lock().unwrap().rows(self.stream, [after, first], newest, most)?;
        Ok(if stored.is_empty() { held } else { stored.into_iter().map(Arc::new).collect() })
    }
}
