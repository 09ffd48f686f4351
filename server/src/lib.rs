//! Runs a WorldScript program in real time behind HTTP, and loses nothing that it has acknowledged or shown.
//!
//! ```text
//! routes, MQTT ── jobs ──▶ driver ── transactions ──▶ writer ── sync ──▶ answers, feeds ──▶ sinks
//!    (tokio)             (Tick thread)         (SQLite thread)
//! ```
//!
//! - Only the *driver* touches the world. It runs Ticks, and between them the jobs that others send it. It does no I/O.
//! - What a job or a Tick did goes to the *writer* as records, together with its answer and its events. Those leave
//!   only after the sync, and in order, so nobody sees a state that a crash could take back.
//! - A patch or a reload is stored as an *intent* before it lands, so one that cannot be stored is never applied.
//! - The queue from the driver to the writer is bounded in bytes, and a storm is thinned before its entries are made.
//! - A restart is a [`Replay`] from the latest snapshot, through the same code that applied the records at first.

mod backlog;
mod backup;
mod catch_up;
mod client;
mod config;
mod dashboard;
mod driver;
mod episodes;
mod fault;
mod feed;
mod history;
mod inputs;
mod instances;
mod journal;
mod listener;
mod log;
mod metrics;
mod precondition;
mod record;
mod recovery;
mod reload;
mod replay;
mod routes;
mod serve;
mod served;
mod server;
mod signals;
mod sinks;
mod status;
mod store;
mod time;
mod trial;

pub use self::backup::{Backup, back_up};
pub use self::client::Client;
pub use self::config::{Bounds, Config, Mqtt, Retention, Secrets, Silence, data_folder};
pub use self::episodes::{Episode, Episodes, Moment, Subject};
pub use self::replay::{Replay, Step};
pub use self::serve::{Ready, memory_to_serve, serve};
pub use self::server::Stop;
pub use self::sinks::{Pattern, SinkConfig};
pub use self::status::{Quantiles, SinkStatus, Status, Waiting};
pub use self::time::{When, local_time, spell_seconds};
