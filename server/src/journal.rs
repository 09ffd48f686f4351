//! The thread that writes. It commits whatever has arrived since its last sync in one transaction, and only then lets
//! events and answers out.
//!
//! When a commit fails, it goes on letting them out, marked as not durable. The journal then has a gap, so nothing more
//! is written until a snapshot has been: the history goes on from there.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};
use worldscript::{Capture, Edge, Result};

use crate::log;
use crate::record::{Checkpoint, Intent, Metadata, Record, Trigger};
use crate::server::Server;
use crate::store::{Database, Lock, Pruner, Row, Stream};

const PARCELS_AT_ONCE: usize = 2048;
/// Between two looks for something to drop, and between two tries at a disk that was full.
const PAUSE: Duration = Duration::from_secs(1);

/// What is to be stored together or not at all.
#[derive(Default)]
pub struct Transaction {
    pub records: Vec<(u64, Record)>,
    /// Events and entries of the audit.
    pub news: Vec<(Stream, WriterEvent)>,
    pub intents: Vec<(u64, Arc<Intent>)>,
    /// Intents that have landed, or have been refused.
    pub settled: Vec<u64>,
    /// Snapshots to write first, and snapshots that have been written.
    pub captures: Vec<(Capture, Metadata, Trigger)>,
    pub checkpoints: Vec<Checkpoint>,
    /// Sinks, each with the last event that it has had.
    pub delivered: Vec<(String, u64)>,
    /// Called in order after the sync, with whether all up to here is durable.
    pub then: Vec<Box<dyn FnOnce(bool) + Send>>,
    pub is_last: bool,
}

#[derive(Clone, Serialize)]
#[serde(untagged)]
pub enum WriterEvent {
    World(Box<Edge>),
    Server(Value),
}

#[derive(Serialize)]
struct Stamped<'a> {
    id: u64,
    time: &'a str,
    #[serde(flatten)]
    news: &'a WriterEvent,
    #[serde(skip_serializing_if = "Option::is_none")]
    durable: Option<bool>,
}

pub struct JournalWriter {
    server: Server,
    database: Database,
    lock: Lock,
    pruner: Pruner,
    /// Differs from start to start, since ids that were not durable are used again after a crash.
    run: u32,
    /// The last stored id of each stream.
    stored: [u64; 2],
    /// Intents that are to be dropped, and sinks' places, which outlast a failed commit.
    settled: Vec<u64>,
    delivered: BTreeMap<String, u64>,
    /// The snapshots of failed recoveries, which must not take what room is left.
    strays: Vec<PathBuf>,
    chores_due: Instant,
}

impl Transaction {
    pub fn is_empty(&self) -> bool {
        !self.has_writes() && self.then.is_empty() && !self.is_last
    }

    fn has_writes(&self) -> bool {
        let lists = [self.records.len(), self.news.len(), self.intents.len(), self.settled.len(), self.delivered.len()];
        lists.iter().sum::<usize>() + self.captures.len() + self.checkpoints.len() > 0
    }
}

impl JournalWriter {
    pub fn new(server: Server, database: Database, lock: Lock, pruner: Pruner) -> Self {
        Self {
            stored: Stream::ALL.map(|stream| server.feed(stream).latest()),
            server,
            database,
            lock,
            pruner,
            run: u32::from_le_bytes(crate::store::random()),
            settled: Vec::new(),
            delivered: BTreeMap::new(),
            strays: Vec::new(),
            chores_due: Instant::now() + PAUSE,
        }
    }

    pub fn run(mut self, transactions: &Receiver<Box<Transaction>>) {
        loop {
            match transactions.recv_timeout(self.chores_due.saturating_duration_since(Instant::now())) {
                Ok(first) => {
                    let batch: Vec<_> = [first]
                        .into_iter()
                        .chain(transactions.try_iter())
                        .take(PARCELS_AT_ONCE)
                        .map(|transaction| *transaction)
                        .collect();
                    let is_last = batch.iter().any(|transaction| transaction.is_last);
                    self.keep(batch);
                    if is_last {
                        return self.database.fold_log();
                    }
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
            if Instant::now() >= self.chores_due {
                self.do_chores();
            }
        }
    }

    fn keep(&mut self, mut batch: Vec<Transaction>) {
        for transaction in &mut batch {
            self.settled.extend(&transaction.settled);
            self.delivered.extend(transaction.delivered.iter().cloned());
            let reloads = transaction.records.iter().filter_map(|(_, record)| match record {
                Record::Reload(program) => Some(program),
                _ => None,
            });
            reloads.for_each(|program| self.pruner.program.clone_from(program));
        }
        let was_durable = self.server.is_durable();
        let has_snapshot = batch.iter().any(|transaction| !transaction.captures.is_empty());
        let mut rows = None;
        if was_durable && batch.iter().any(Transaction::has_writes) || has_snapshot {
            let (began, stamped) = (Instant::now(), self.stamp(&batch, true));
            let outcome = self.commit(&batch, &stamped, was_durable);
            self.server.metrics.commit_seconds.observe(began.elapsed().as_secs_f64());
            rows = outcome.is_ok().then_some(stamped);
            self.note(outcome, &batch);
        }
        let is_durable = self.server.is_durable();
        for (stream, rows) in Stream::ALL.into_iter().zip(rows.unwrap_or_else(|| self.stamp(&batch, false))) {
            self.server.feed(stream).publish(rows);
        }
        batch.into_iter().flat_map(|transaction| transaction.then).for_each(|then| then(is_durable));
    }

    fn stamp(&self, batch: &[Transaction], is_durable: bool) -> [Vec<Arc<Row>>; 2] {
        let now = Timestamp::now();
        let time = log::stamp(now);
        Stream::ALL.map(|stream| {
            let news = batch.iter().flat_map(|transaction| &transaction.news).filter(|(own, _)| *own == stream);
            let row = |(id, (_, news)): (u64, &(Stream, WriterEvent))| {
                let stamped = Stamped { id, time: &time, news, durable: (!is_durable).then_some(false) };
                let json = serde_json::to_string(&stamped).expect("news is an object with text keys");
                let version = if let WriterEvent::Server(entry) = news { entry["version"].as_u64() } else { None };
                Arc::new(Row { id, run: self.run, time: now.as_second(), version, json })
            };
            (self.server.feed(stream).latest() + 1..).zip(news).map(row).collect()
        })
    }

    fn commit(&mut self, batch: &[Transaction], rows: &[Vec<Arc<Row>>; 2], was_durable: bool) -> Result<()> {
        let captures = batch.iter().flat_map(|transaction| &transaction.captures);
        let saved =
            captures.map(|(capture, metadata, why)| self.server.folder.save_snapshot(capture, metadata.clone(), *why));
        let written = batch.iter().flat_map(|transaction| transaction.checkpoints.iter().cloned().map(Ok));
        let checkpoints = written.chain(saved).collect::<Result<Vec<_>>>()?;
        let records = || batch.iter().flat_map(|transaction| &transaction.records);
        let rows = Stream::ALL.map(|stream| {
            let unstored = self.server.feed(stream).recent_after(self.stored[stream as usize]);
            [unstored, rows[stream as usize].clone()].concat()
        });

        let database = &self.database;
        database.transaction(|| {
            records().try_for_each(|(sequence, record)| database.add_record(*sequence, record))?;
            checkpoints.iter().try_for_each(|checkpoint| database.add_checkpoint(checkpoint))?;
            for transaction in batch {
                transaction.intents.iter().try_for_each(|(id, intent)| database.add_intent(*id, intent))?;
            }
            self.settled.iter().try_for_each(|&id| database.drop_intent(id))?;
            for (stream, rows) in Stream::ALL.into_iter().zip(&rows) {
                rows.iter().try_for_each(|row| database.add_row(stream, row))?;
            }
            let has_moved = !was_durable || batch.iter().any(|transaction| !transaction.delivered.is_empty());
            self.delivered.iter().filter(|_| has_moved).try_for_each(|(sink, &id)| database.set_delivered(sink, id))
        })?;

        if let Some((sequence, _)) = records().next_back() {
            self.lock.witness(*sequence);
        }
        self.settled.clear();
        self.strays.clear();
        self.pruner.has_news |= !checkpoints.is_empty();
        for (at, rows) in rows.iter().enumerate() {
            self.stored[at] = rows.last().map_or(self.stored[at], |row| row.id);
            self.pruner.bytes[at] += rows.iter().map(|row| row.json.len() as u64).sum::<u64>();
        }
        Ok(())
    }

    fn note(&mut self, outcome: Result<()>, batch: &[Transaction]) {
        let was_durable = self.server.durable.swap(outcome.is_ok(), Ordering::SeqCst);
        match outcome {
            Ok(()) if was_durable => {}
            Ok(()) => {
                log::info("durable_again", json!({}));
                self.server.tell(|driver| driver.end_alarm("not_durable", None));
            }
            Err(error) => {
                // A failed sync may have reached the disk after all, and these are about to be refused.
                self.settled.extend(batch.iter().flat_map(|transaction| &transaction.intents).map(|(id, _)| id));
                let tries = batch
                    .iter()
                    .flat_map(|transaction| &transaction.captures)
                    .filter(|(_, metadata, why)| *why == Trigger::Recovery && metadata.sequence > self.lock.witnessed);
                let folder = &self.server.folder;
                self.strays
                    .extend(tries.map(|(capture, metadata, _)| folder.snapshot(capture.tick(), metadata.sequence)));
                if was_durable {
                    log::error("not_durable", json!({"cause": error.to_string()}));
                    self.server.tell(move |driver| driver.raise_alarm("not_durable", None, &error.message));
                }
            }
        }
    }

    fn do_chores(&mut self) {
        let began = Instant::now();
        self.chores_due = began + PAUSE;
        if !self.server.is_durable() {
            // A commit that succeeds also rules out that a failed one comes back after a crash.
            if self.database.touch().is_ok() {
                self.strays.drain(..).for_each(|path| drop(std::fs::remove_file(path)));
                self.server.tell(|driver| driver.snapshot_with_journal(Trigger::Recovery));
            }
            return;
        }
        let oldest_owed = self.server.feed(Stream::Events).latest().saturating_sub(self.server.config.outbox);
        let wanted = self.delivered.values().min().map_or(u64::MAX, |&id| id.max(oldest_owed));
        match self.pruner.tidy(&self.database, wanted) {
            Ok(true) => self.chores_due = began,
            Ok(false) => {}
            Err(error) => log::warn("retention_failed", json!({"cause": error.to_string()})),
        }
    }
}
