//! The thread that writes. It commits whatever has arrived since its last sync in one transaction, and only then lets
//! events and answers out.
//!
//! When a commit fails, it goes on letting them out, marked as not durable. The journal then has a gap, so nothing more
//! is written until a snapshot has been: the history goes on from there.

mod transaction;

use std::collections::BTreeMap;
use std::mem;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::json;
use worldscript::{Result, message};

pub use self::transaction::{Consumer, Entry, Producer, Transaction, queue};
use crate::driver::Alarm;
use crate::log;
use crate::record::{Record, Trigger};
use crate::server::Server;
use crate::store::{Database, Encoded, Lock, Note, Pruner, Row, Stream};

/// Between two looks for something to drop, and between two tries at a disk that was full.
const PAUSE: Duration = Duration::from_secs(1);
const FIRST_PRUNING: Duration = Duration::from_secs(60);

pub struct JournalWriter {
    server: Server,
    database: Database,
    lock: Lock,
    pruner: Pruner,
    /// Differs from start to start, since ids that were not durable are used again after a crash.
    run: u32,
    /// The last stored id of each stream.
    stored: [u64; 2],
    /// Intents that are to be dropped, sinks' places and notes, which all outlast a failed commit.
    settled: Vec<u64>,
    delivered: BTreeMap<String, u64>,
    notes: BTreeMap<(String, String), Option<String>>,
    /// The snapshots of failed recoveries, which must not take what room is left.
    strays: Vec<PathBuf>,
    chores_due: Instant,
    /// What commits have taken since the last chores.
    bytes_written: u64,
    time_writing: Duration,
    is_disk_low: bool,
    is_upgraded: bool,
}

/// One commit.
struct Batch {
    transactions: Vec<Transaction>,
    snapshots: Vec<Encoded>,
    rows: [Vec<Row>; 2],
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
            notes: BTreeMap::new(),
            strays: Vec::new(),
            chores_due: Instant::now() + PAUSE,
            bytes_written: 0,
            time_writing: Duration::ZERO,
            is_disk_low: false,
            is_upgraded: false,
        }
    }

    pub fn run(mut self, queue: &Consumer) {
        // What little room there is must go to deleting, and not to the first events.
        if self.server.volume.free() < self.server.volume.margin() {
            self.database.fold_log();
            self.prune(Instant::now() + FIRST_PRUNING);
        }
        self.server.volume.fill_reserve(0);
        loop {
            match queue.receive(self.chores_due.saturating_duration_since(Instant::now())) {
                Ok((transactions, bytes)) => {
                    let is_last = transactions.iter().any(|transaction| transaction.is_last);
                    self.keep(transactions);
                    queue.release(bytes);
                    self.bytes_written += bytes;
                    if is_last {
                        return self.database.fold_log();
                    }
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
            let is_filling = self.server.is_durable() && self.bytes_written > self.server.volume.margin() / 8;
            if is_filling || Instant::now() >= self.chores_due {
                self.do_chores();
            }
        }
    }

    fn keep(&mut self, transactions: Vec<Transaction>) {
        let (began, was_durable) = (Instant::now(), self.server.is_durable());
        let has_writes = transactions.iter().any(Transaction::has_writes);
        let mut batch = self.gather(transactions);
        if was_durable && has_writes || !batch.snapshots.is_empty() {
            let mut outcome = self.commit(&batch, was_durable);
            if outcome.is_err() && self.pruner.make_room(&self.database) {
                outcome = self.commit(&batch, was_durable);
            }
            self.server.metrics.commit_seconds.observe(began.elapsed().as_secs_f64());
            self.time_writing += began.elapsed();
            self.note(outcome, &batch);
        }
        let is_durable = self.server.is_durable();
        for row in batch.rows.iter_mut().flatten().filter(|_| !is_durable) {
            row.json.insert_str(row.json.len() - 1, r#","durable":false"#);
        }
        Stream::ALL.into_iter().zip(batch.rows).for_each(|(stream, rows)| self.server.feed(stream).publish(rows));
        batch.transactions.into_iter().flat_map(|transaction| transaction.then).for_each(|then| then(is_durable));
    }

    /// Gives entries their ids and their time, and takes over what must outlast a failure.
    fn gather(&mut self, mut transactions: Vec<Transaction>) -> Batch {
        let (now, latest) = (Timestamp::now(), Stream::ALL.map(|stream| self.server.feed(stream).latest()));
        let (time, mut snapshots, mut rows) = (log::stamp(now), Vec::new(), [Vec::new(), Vec::new()]);
        for transaction in &mut transactions {
            self.settled.extend(&transaction.settled);
            self.delivered.extend(transaction.delivered.iter().cloned());
            self.notes.extend(transaction.notes.drain(..).map(|Note { list, key, value }| ((list, key), value)));
            for (_, record) in &transaction.records {
                if let Record::Reload(program) = record {
                    self.pruner.program.clone_from(program);
                }
            }
            let captures = transaction.captures.drain(..);
            snapshots.extend(captures.map(|(capture, metadata, why)| Encoded::new(capture, metadata, why)));
            for Entry { stream, version, json } in mem::take(&mut transaction.entries) {
                let id = latest[stream as usize] + rows[stream as usize].len() as u64 + 1;
                let json = [r#"{"id":"#, &id.to_string(), r#","time":""#, &time, r#"","#, &json[1..]].concat();
                rows[stream as usize].push(Row { id, run: self.run, time: now.as_second(), version, json });
            }
        }
        Batch { transactions, snapshots, rows }
    }

    fn commit(&mut self, Batch { transactions, snapshots, rows }: &Batch, was_durable: bool) -> Result<()> {
        let saved = snapshots.iter().map(|snapshot| self.server.folder.save_snapshot(snapshot));
        let written = transactions.iter().flat_map(|transaction| transaction.checkpoints.iter().cloned().map(Ok));
        let checkpoints = written.chain(saved).collect::<Result<Vec<_>>>()?;
        let records = || transactions.iter().flat_map(|transaction| &transaction.records);
        let mut unstored =
            Stream::ALL.map(|stream| self.server.feed(stream).recent_after(self.stored[stream as usize]));
        // The events of an outage must not keep the snapshot that ends it from fitting.
        let mut room = if was_durable { u64::MAX } else { self.server.volume.free() / 4 };
        for rows in unstored.iter_mut().rev() {
            let fits = |row: &&Arc<Row>| room.checked_sub(row.json.len() as u64).map(|left| room = left).is_some();
            let kept = rows.iter().rev().take_while(fits).count();
            rows.drain(..rows.len() - kept.max(1).min(rows.len()));
        }
        let rows = |stream: Stream| unstored[stream as usize].iter().map(|row| &**row).chain(&rows[stream as usize]);

        let database = &self.database;
        if !self.is_upgraded {
            database.upgrade()?;
            self.is_upgraded = true;
        }
        database.transaction(|| {
            records().try_for_each(|(sequence, record)| database.add_record(*sequence, record))?;
            checkpoints.iter().try_for_each(|checkpoint| database.add_checkpoint(checkpoint))?;
            for transaction in transactions {
                transaction.intents.iter().try_for_each(|(id, intent)| database.add_intent(*id, intent))?;
            }
            self.settled.iter().try_for_each(|&id| database.drop_intent(id))?;
            for stream in Stream::ALL {
                rows(stream).try_for_each(|row| database.add_row(stream, row))?;
            }
            self.notes.iter().try_for_each(|((list, key), value)| database.set_note(list, key, value.as_deref()))?;
            let has_moved = !was_durable || transactions.iter().any(|transaction| !transaction.delivered.is_empty());
            self.delivered.iter().filter(|_| has_moved).try_for_each(|(sink, &id)| database.set_delivered(sink, id))
        })?;

        if let Some((sequence, _)) = records().next_back() {
            self.lock.witness(*sequence);
        }
        self.settled.clear();
        self.notes.clear();
        self.strays.clear();
        self.pruner.has_news |= !checkpoints.is_empty();
        for (at, stream) in Stream::ALL.into_iter().enumerate() {
            self.stored[at] = rows(stream).next_back().map_or(self.stored[at], |row| row.id);
            self.pruner.bytes[at] += rows(stream).map(|row| row.json.len() as u64).sum::<u64>();
        }
        Ok(())
    }

    fn note(&mut self, outcome: Result<()>, Batch { transactions, snapshots, .. }: &Batch) {
        let was_durable = self.server.durable.swap(outcome.is_ok(), Ordering::SeqCst);
        match outcome {
            Ok(()) if was_durable => {}
            Ok(()) => {
                log::info("durable_again", json!({}));
                self.server.end_alarm(Alarm::NotDurable, None);
            }
            Err(error) => {
                // A failed sync may have reached the disk after all, and these are about to be refused.
                self.settled.extend(transactions.iter().flat_map(|transaction| &transaction.intents).map(|(id, _)| id));
                let is_stray =
                    |it: &&Encoded| it.occasion == Trigger::Recovery && it.metadata.sequence > self.lock.witnessed;
                let path = |snapshot: &Encoded| self.server.folder.snapshot(snapshot.tick, snapshot.metadata.sequence);
                self.strays.extend(snapshots.iter().filter(is_stray).map(path));
                if was_durable {
                    self.server.raise_alarm(Alarm::NotDurable, None, error.message);
                }
            }
        }
    }

    fn do_chores(&mut self) {
        let (began, share) = (Instant::now(), 2 * mem::take(&mut self.time_writing));
        (self.chores_due, self.bytes_written) = (began + PAUSE, 0);
        if self.server.is_durable() {
            self.prune(began + share.min(PAUSE));
        } else {
            self.pruner.make_room(&self.database);
            // A commit that succeeds also rules out that a failed one comes back after a crash.
            if self.database.touch().is_ok() {
                self.strays.drain(..).for_each(|path| drop(std::fs::remove_file(path)));
                self.server.tell(|driver| driver.snapshot_with_journal(Trigger::Recovery));
            }
        }
        match (mem::replace(&mut self.is_disk_low, self.pruner.is_short_of_room()), self.is_disk_low) {
            (false, true) => {
                let cause = message!(
                    "the disk is nearly full, so less history is kept; free some room, or lower --retain-size",
                    "磁盘快满了，因此保留的历史变少；请腾出空间，或调低 --retain-size"
                );
                self.server.raise_alarm(Alarm::DiskLow, None, cause);
            }
            (true, false) => self.server.end_alarm(Alarm::DiskLow, None),
            _ => {}
        }
    }

    /// It gets more time than the commits took, so that it keeps up with them.
    fn prune(&mut self, until: Instant) {
        let oldest_owed = self.server.feed(Stream::Events).latest().saturating_sub(self.server.config.outbox);
        let wanted = self.delivered.values().min().map_or(u64::MAX, |&id| id.max(oldest_owed));
        loop {
            match self.pruner.tidy(&self.database, wanted) {
                Ok(true) if Instant::now() < until => {}
                Ok(true) => return self.chores_due = until,
                Ok(false) => return,
                Err(error) => {
                    log::warn("retention_failed", json!({"cause": error.to_string()}));
                    self.pruner.make_room(&self.database);
                    return;
                }
            }
        }
    }
}
