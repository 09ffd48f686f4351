//! The past of every field, as the least, mean and greatest value of each *frame* of Ticks.
//!
//! The Tick thread adds each Tick to the open frame. A thread of its own stores finished frames, joins every eight into
//! one of the next *tier*, and drops the oldest of whichever tier is largest. So the recent past is fine and the distant
//! past coarse, and a question of any span reads a few thousand cells at most. None of it is synced: the journal is
//! what a restart rests on.

mod frame;
mod query;
mod recorder;
mod store;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, mpsc};

use serde_json::json;
use tokio::sync::oneshot;
use worldscript::Result;
use worldscript::stdlib::SECOND;

use self::frame::{Frame, Span};
pub use self::query::{Past, Question, Series};
pub use self::recorder::Recorder;
use self::store::Store;
pub use self::store::copy;
use crate::log;
use crate::server::Server;

const TIERS: usize = 4;
/// The frames of one tier that make one of the next.
const JOINED: usize = 8;
const MOST_FRAMES: usize = 4096;
/// The most values whose past is kept.
const MOST_VALUES: usize = 1 << 21;
/// The memory of the open frame, and of one that is being stored.
pub const MOST_BYTES: u64 = (2 * MOST_VALUES * size_of::<frame::Cell>()) as u64;

enum Task {
    Store(Box<Frame>),
    Answer(Box<Question>, oneshot::Sender<Result<Past>>),
    /// Some Ticks, and the open frame.
    Date(Vec<u64>, Option<Span>, oneshot::Sender<Vec<Option<i64>>>),
}

/// What both threads know.
struct Shared {
    /// What the stored frames may take, and how far back they go in microseconds.
    budget: u64,
    age: i64,
    /// The size of the frames that wait to be stored, and that of the last one in the store.
    queued: AtomicU64,
    frame_bytes: AtomicU64,
}

pub struct Historian {
    server: Server,
    tick: u64,
    tasks: mpsc::Receiver<Task>,
    shared: Arc<Shared>,
}

/// Whatever is stored of Ticks after this one is of a run that a crash took back.
///
/// It takes the room that an audit of this size leaves in its share, so that nothing else is cut short for it.
pub fn open(server: &Server, tick: u64, audit: u64) -> (Recorder, Historian) {
    let (retention, (sender, tasks)) = (server.config.retention, mpsc::channel());
    let room = (retention.bytes / 4).saturating_sub(audit).clamp(retention.bytes / 64, retention.bytes / 16 * 3);
    let (budget, age) = (room.min(server.volume.size / 64), retention.age.as_secs() as i64 * SECOND);
    let shared = Arc::new(Shared { budget, age, queued: 0.into(), frame_bytes: 0.into() });
    (Recorder::new(sender, shared.clone()), Historian { server: server.clone(), tick, tasks, shared })
}

impl Historian {
    pub fn run(self) {
        let (mut store, mut failures) = (None, 0);
        for task in &self.tasks {
            let opened = store.take().map_or_else(|| Store::open(&self.server.folder, self.tick), Ok);
            match task {
                Task::Store(frame) => {
                    let (size, is_short_of_room) =
                        (frame.bytes(), self.server.volume.free() < self.server.volume.margin() / 2);
                    let stored = opened.and_then(|opened| {
                        let store = store.insert(opened);
                        if is_short_of_room { Ok(()) } else { store.add(*frame, &self.shared) }
                    });
                    self.shared.queued.fetch_sub(size, Relaxed);
                    failures += u64::from(stored.is_err());
                    if let Some(error) = stored.err().filter(|_| log::is_sampled(failures)) {
                        log::warn("history_failed", json!({"cause": error.to_string(), "count": failures}));
                    }
                }
                Task::Date(ticks, open, reply) => {
                    let starts = opened.map(|opened| query::starts(store.insert(opened), open, &ticks));
                    drop(reply.send(starts.unwrap_or_default()));
                }
                Task::Answer(question, reply) => {
                    drop(reply.send(opened.and_then(|opened| question.answer(store.insert(opened)))))
                }
            }
        }
    }
}
