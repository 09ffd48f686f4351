//! When snapshots are taken. The Tick thread only copies the world; others encode and write it.

use std::thread;
use std::time::{Duration, Instant};

use serde_json::json;

use super::Driver;
use crate::log;
use crate::record::{Metadata, Trigger};
use crate::store::Encoded;

/// The most journal, and the most work, that a restart should have to go through again.
const MOST_WEIGHT: u64 = 64 << 20;
const MOST_WORK: Duration = Duration::from_secs(30);

/// What has happened since the last snapshot.
pub struct Schedule {
    time: Instant,
    weight: u64,
    pub work: Duration,
    is_writing: bool,
}

impl Schedule {
    pub fn after(metadata: &Metadata) -> Self {
        Self { time: Instant::now(), weight: metadata.weight, work: Duration::ZERO, is_writing: false }
    }
}

impl Driver {
    /// A snapshot that is committed with the records around it, so their answers wait for it.
    pub fn snapshot_with_journal(&mut self, occasion: Trigger) {
        self.transaction.captures.push((self.served.world.capture(), self.served.metadata.clone(), occasion));
    }

    /// A snapshot for which nothing waits.
    pub(super) fn snapshot_if_due(&mut self, now: Instant) {
        let (config, schedule) = (&self.server.config, &self.schedule);
        let weight = self.served.metadata.weight - schedule.weight;
        let is_due = now - schedule.time >= config.snapshot_every
            || weight >= MOST_WEIGHT.min(config.retention.bytes / 16).min(self.server.volume.size / 32)
            || schedule.work >= MOST_WORK;
        if !is_due || weight == 0 || schedule.is_writing || !self.is_running || !self.server.is_durable() {
            return;
        }
        self.schedule = Schedule { is_writing: true, ..Schedule::after(&self.served.metadata) };
        let (server, capture, metadata) =
            (self.server.clone(), self.served.world.capture(), self.served.metadata.clone());
        thread::spawn(move || {
            let saved = server.folder.save_snapshot(&Encoded::new(capture, metadata, Trigger::Period));
            let saved = saved.inspect_err(|error| log::warn("snapshot_failed", json!({"cause": error.to_string()})));
            server.tell(|driver| {
                driver.transaction.checkpoints.extend(saved);
                driver.schedule.is_writing = false;
            });
        });
    }
}
