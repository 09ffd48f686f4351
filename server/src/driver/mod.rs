//! The Tick thread. It owns the world, and hands all that it does to the writer.

mod alarms;
mod changes;
mod clock;
mod overload;
mod readings;
mod silence;
mod snapshots;

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use worldscript::stdlib::Setting;
use worldscript::{Capture, Edge, Edges, Event, Happening, Result, message};

pub use self::alarms::Alarm;
use self::alarms::Alarms;
pub use self::changes::{Applied, Edit, Prepared};
pub use self::clock::Clock;
use self::overload::{Overload, entry_limit};
pub use self::readings::{Delivery, Receipt};
use self::silence::Sensors;
use self::snapshots::Schedule;
use crate::fault::Fault;
use crate::journal::{Entry, Producer, Transaction};
use crate::record::{Author, ENGINE, Record, Trigger};
use crate::served::Served;
use crate::server::{Answer, Reply, Server, Stop};
use crate::store::{Database, Note, Stream};

pub type Job = Box<dyn FnOnce(&mut Driver) + Send>;

/// Between two looks at sensors' silence and at the age of the last snapshot.
const CHORES: Duration = Duration::from_millis(100);
/// The most bytes a second that are copied so that Ticks can be explained.
const COPIED_PER_SECOND: f64 = 64e6;

pub struct Driver {
    server: Server,
    served: Served,
    edges: Edges,
    pub clock: Clock,
    /// Whether Ticks may run.
    pub is_running: bool,
    /// Ticks that were asked for, each lot with who waits for it.
    owed: VecDeque<(u64, Reply<u64>)>,
    /// From which the last Tick can be explained.
    pub before_last_tick: Option<Arc<Capture>>,
    pending_readings: usize,
    last_intent: u64,
    alarms: Alarms,
    sensors: Sensors,
    schedule: Schedule,
    overload: Overload,
    transaction: Transaction,
    writer: Producer,
}

impl Driver {
    pub fn new(server: Server, served: Served, database: &Database, writer: Producer) -> Result<Self> {
        Ok(Self {
            edges: Edges::new(&served.world, server.config.every_tick).thinning_above(entry_limit(&server)),
            clock: Clock::default(),
            is_running: false,
            owed: VecDeque::new(),
            before_last_tick: None,
            pending_readings: 0,
            last_intent: 0,
            alarms: Alarms::load(database)?,
            sensors: Sensors::load(database)?,
            schedule: Schedule::after(&served.metadata),
            overload: Overload::default(),
            transaction: Transaction::default(),
            writer,
            server,
            served,
        })
    }

    pub fn served(&self) -> &Served {
        &self.served
    }

    pub fn run(mut self, jobs: &Receiver<Job>) {
        let mut chores_due = Instant::now();
        loop {
            let wake = self.next_tick().map_or(chores_due, |due| due.min(chores_due));
            if let Ok(job) = jobs.recv_timeout(wake.saturating_duration_since(Instant::now())) {
                // Jobs get a share of the time even when Ticks are late, and no more than that when one is due.
                let until = Instant::now() + self.clock.share_for_jobs();
                job(&mut self);
                while !self.transaction.is_last
                    && Instant::now() < until
                    && let Ok(job) = jobs.try_recv()
                {
                    job(&mut self);
                }
            }
            let now = Instant::now();
            if let Some(due) = self.next_tick().filter(|&due| due <= now) {
                self.tick(due);
            }
            if now >= chores_due {
                chores_due = now + CHORES;
                self.look_for_silence(now);
                if self.is_window_over(now) && !self.server.config.manual {
                    self.close_window();
                }
            }
            self.snapshot_if_due(now);
            let is_last = self.transaction.is_last;
            let has_waited = !self.transaction.is_empty() && self.writer.send(std::mem::take(&mut self.transaction));
            if is_last {
                return;
            }
            if has_waited && !self.server.config.manual {
                self.note_wait_for_disk();
            }
        }
    }

    fn next_tick(&mut self) -> Option<Instant> {
        if !self.is_running {
            None
        } else if self.server.config.manual {
            self.owed.front().map(|_| self.clock.last_due())
        } else {
            Some(self.clock.next_due(self.served.world.vm().setting(Setting::TickSeconds)))
        }
    }

    fn tick(&mut self, due: Instant) {
        let began = Instant::now();
        self.keep_for_explaining();
        self.record(Record::Tick).expect("a Tick cannot fail");
        self.pending_readings = 0;
        self.edges.observe(&self.served.world, |edge| {
            if let Edge::Happened(Event { what: Happening::Evolution(_), .. }) = edge {
                self.transaction.entries.push(Entry::new(Stream::Audit, None, &edge));
            }
            self.transaction.entries.push(Entry::new(Stream::Events, None, &edge));
        });
        self.watch_for_thinning();
        // Ticks on request have no rate, and their stream must not depend on the clock.
        if self.server.config.manual {
            self.close_window();
        }
        let work = self.clock.count(began, (!self.server.config.manual).then_some(due));
        self.server.metrics.tick_seconds.observe(work.as_secs_f64());
        self.schedule.work += work;
        self.watch_for_collapse();

        if let Some((left, reply)) = self.owed.pop_front() {
            match left {
                1 => self.answer(reply, Ok(self.served.world.tick())),
                _ => self.owed.push_front((left - 1, reply)),
            }
        }
    }

    /// Only where the copy costs little beside the time that the Tick stays the last.
    fn keep_for_explaining(&mut self) {
        let world = &self.served.world;
        let seconds = match self.owed.front() {
            Some((left, _)) => f64::from(*left == 1),
            None => world.vm().setting(Setting::TickSeconds).min(1.0),
        };
        if world.vm().footprint().bytes as f64 >= seconds * COPIED_PER_SECOND {
            self.before_last_tick = None;
        } else if let Some(capture) = self.before_last_tick.as_mut().and_then(Arc::get_mut) {
            world.recapture(capture);
        } else {
            self.before_last_tick = Some(world.capture().into());
        }
    }

    fn watch_for_collapse(&mut self) {
        if !self.served.world.collapsed() {
            return self.end_alarm(Alarm::Collapse, None);
        }
        if !self.has_alarm(Alarm::Collapse) {
            let cause = message!(
                "stability has stayed under the collapse threshold for 50 Ticks",
                "稳定性指数已连续 50 个 Tick 低于崩溃阈值"
            );
            self.raise_alarm(Alarm::Collapse, None, &cause);
            self.freeze(true, &Author::named("collapse"));
            self.snapshot_with_journal(Trigger::Collapse);
            if self.server.config.stop_on_collapse {
                self.halt();
                self.server.stop(Stop::Collapse);
            }
        }
    }

    /// The one way in which the world changes.
    pub fn record(&mut self, record: Record) -> Result<()> {
        self.served.apply(&record)?;
        self.transaction.records.push((self.served.metadata.sequence, record));
        Ok(())
    }

    /// Sends the outcome once all that has happened so far is synced.
    pub fn answer<T: Send + 'static>(&mut self, reply: Reply<T>, outcome: Result<T, Fault>) {
        let send = move |durable| drop(reply.send(outcome.map(|value| Answer { value, durable })));
        self.transaction.then.push(Box::new(send));
    }

    fn announce(&mut self, stream: Stream, kind: &str, mut entry: Value) {
        (entry["kind"], entry["tick"]) = (kind.into(), self.served.world.tick().into());
        self.transaction.entries.push(Entry::new(stream, entry["version"].as_u64(), &entry));
    }

    /// Stores a text under a key of a list, or with `None` removes it.
    pub fn note(&mut self, list: &str, key: String, value: Option<String>) {
        self.transaction.notes.push(Note { list: list.to_owned(), key, value });
    }

    fn audit(&mut self, kind: &str, Author { by, address, note }: &Author, mut entry: Value) {
        (entry["by"], entry["address"], entry["note"]) = (json!(by), json!(address), json!(note));
        self.announce(Stream::Audit, kind, entry);
    }

    /// The first job of every start.
    pub fn begin(&mut self) {
        let is_new_engine = self.served.metadata.engine != ENGINE;
        self.record(Record::Start(ENGINE.to_owned())).expect("it only notes the version");
        self.audit("start", &Author::named("server"), json!({"engine": ENGINE}));
        if is_new_engine {
            self.snapshot_with_journal(Trigger::Start);
        }
    }

    /// Answers with the Tick that these end on. There must be at least one.
    pub fn advance(&mut self, ticks: u64, reply: Reply<u64>) {
        if self.is_running {
            self.owed.push_back((ticks, reply));
        }
    }

    /// Needs no room on the disk: it must work in an emergency.
    pub fn freeze(&mut self, frozen: bool, author: &Author) {
        let from = self.served.metadata.frozen;
        if from != frozen {
            self.record(Record::Freeze(frozen)).expect("it only sets a flag");
            self.audit("freeze", author, json!({"from": from, "to": frozen}));
        }
    }

    pub fn note_delivery(&mut self, sink: String, id: u64) {
        self.transaction.delivered.push((sink, id));
    }

    /// No more Ticks run, and those who wait for some are told so.
    pub fn halt(&mut self) {
        self.is_running = false;
        self.owed.clear();
    }

    /// The last job.
    pub fn finish(&mut self) {
        self.halt();
        if self.edges.thinned() > 0 {
            self.close_window();
        }
        self.snapshot_with_journal(Trigger::Shutdown);
        self.transaction.is_last = true;
    }
}
