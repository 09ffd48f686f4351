//! Runs a verified image, Tick by Tick.
//!
//! Loading *surveys* the image for who modifies, raises and records what, and then *lowers* each rule, field, Track
//! and deviation to jobs for the lane machine, in the order of the Tick's phases. What cannot be said lane by lane
//! (readings, automatic deviations, stability) a *course* does before and after each run of the machine. A patch lowers
//! the few jobs that it touches again and stores their numbers, so a patched world is a compiled one by construction.

mod activity;
mod blueprint;
mod census;
mod chance;
mod course;
mod error;
mod evolve;
pub mod explain;
mod flag;
mod key;
mod ledger;
mod lists;
mod lower;
mod notices;
mod profile;
mod readings;
mod snapshot;
mod survey;
mod world;

pub use activity::Activity;
pub use blueprint::measure;
pub use census::Census;
pub use error::{FeedError, LoadError};
pub use evolve::{Evidence, EvolutionEntry, Outcome, Reason, Shift};
pub use notices::{Datum, DeviationName, DeviationRecord, Notice};
pub use profile::{Phase, Profile, Profiler};
pub use snapshot::{Capture, CarryError, Change, ChangeKind, Reload, Snapshot};
pub use world::{Options, Subject, World};
pub use worldscript_lanes::{Footprint, Vectors};
