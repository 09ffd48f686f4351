//! What a sink has not had yet: the stored events after the last one that it confirmed.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use serde_json::json;
use tokio::task::block_in_place;
use tokio::time::{Instant, sleep};
use worldscript::{Result, message};

use crate::log;
use crate::server::Server;
use crate::store::{Row, Stream};

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
const AT_ONCE: usize = 64;

pub struct Progress {
    pub name: String,
    pub is_up: AtomicBool,
    pub delivered: AtomicU64,
    pub dropped: AtomicU64,
}

pub struct Outbox {
    server: Server,
    progress: Arc<Progress>,
    pause: Duration,
    has_overflowed: bool,
}

impl Outbox {
    /// A sink that is new gets what happens from now on.
    pub fn open(server: &Server, name: String) -> Result<Self> {
        let latest = server.feed(Stream::Events).latest();
        let delivered = server.reader.lock().unwrap().delivered(&name)?.map_or(latest, |id| id.min(latest));
        let progress = Arc::new(Progress { name, is_up: true.into(), delivered: 0.into(), dropped: 0.into() });
        server.metrics.sinks.lock().unwrap().push(progress.clone());
        let outbox = Self { server: server.clone(), progress, pause: FIRST_PAUSE, has_overflowed: false };
        outbox.move_to(delivered);
        Ok(outbox)
    }

    /// Waits for events, and gives the oldest few.
    pub async fn next(&mut self) -> Result<Vec<Arc<Row>>> {
        loop {
            self.server.feed(Stream::Events).wait_past(self.delivered()).await;
            self.trim();
            let (feed, delivered) = (self.server.feed(Stream::Events), self.delivered());
            let latest = feed.latest();
            let rows = block_in_place(|| feed.rows([delivered, u64::MAX], false, AT_ONCE))?;
            // A long time with a full disk leaves a gap.
            self.drop_through(rows.first().map_or(latest, |row| row.id - 1));
            if !rows.is_empty() {
                return Ok(rows);
            }
        }
    }

    pub fn confirm(&mut self, id: u64) {
        self.move_to(id);
        self.note_success();
        if self.has_overflowed && id == self.server.feed(Stream::Events).latest() {
            self.has_overflowed = false;
            let sink = Some(self.progress.name.clone());
            self.server.tell(|driver| driver.end_alarm("outbox_overflow", sink));
        }
    }

    pub fn note_success(&mut self) {
        self.pause = FIRST_PAUSE;
        if !self.progress.is_up.swap(true, Relaxed) {
            log::info("sink_up", json!({"sink": self.progress.name}));
        }
    }

    /// Waits before the next try, twice as long as the last time.
    pub async fn back_off(&mut self, cause: String) {
        if self.progress.is_up.swap(false, Relaxed) {
            log::warn("sink_down", json!({"sink": self.progress.name, "cause": cause}));
        }
        let until = Instant::now() + self.pause;
        self.pause = (self.pause * 2).min(LONGEST_PAUSE);
        while Instant::now() < until {
            self.trim();
            sleep(FIRST_PAUSE).await;
        }
    }

    fn delivered(&self) -> u64 {
        self.progress.delivered.load(Relaxed)
    }

    fn move_to(&self, id: u64) {
        let name = self.progress.name.clone();
        self.server.tell(move |driver| driver.note_delivery(name, id));
        self.progress.delivered.store(id, Relaxed);
    }

    fn trim(&mut self) {
        self.drop_through(self.server.feed(Stream::Events).latest().saturating_sub(self.server.config.outbox));
    }

    fn drop_through(&mut self, id: u64) {
        if id <= self.delivered() {
            return;
        }
        self.progress.dropped.fetch_add(id - self.delivered(), Relaxed);
        self.move_to(id);
        if !std::mem::replace(&mut self.has_overflowed, true) {
            let sink = self.progress.name.clone();
            log::error("outbox_overflow", json!({"sink": sink}));
            let cause = message!(
                "{sink} has fallen too far behind, and its oldest events are being dropped",
                "{sink} 落后太多，最早的事件正被丢弃"
            );
            self.server.tell(move |driver| driver.raise_alarm("outbox_overflow", Some(sink), &cause));
        }
    }
}
