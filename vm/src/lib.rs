//! Runs a verified image, Tick by Tick.
//!
//! Loading first analyses the image for who modifies, raises and records what. It then lowers each rule, field, Track
//! and deviation to jobs for the lane machine, in the order of the Tick's phases. What cannot be said lane by lane
//! (readings, automatic deviations, stability) is done before and after each run of the machine. A patch lowers the few
//! jobs that it touches again and stores their numbers, so a patched world is a compiled one by construction.

mod activity;
mod analysis;
mod census;
mod ensemble;
mod error;
mod evolve;
mod executable;
pub mod explain;
mod flag;
mod health;
mod host;
mod initial;
mod key;
mod lower;
mod membership;
mod network;
mod notices;
mod profile;
mod readings;
mod sampler;
mod simulation;
mod snapshot;
mod tape;
mod turnover;
mod values;
mod world;

pub use activity::Activity;
pub use census::{Census, LONGEST_ID, is_fit_id};
pub use ensemble::{Ensemble, Variant};
pub use error::{FeedError, LoadError};
pub use evolve::{Evidence, EvolutionEntry, Outcome, Reason, Shift};
pub use executable::measure;
pub use membership::Departure;
pub use network::EdgeList;
pub use notices::{Datum, DeviationName, DeviationRecord, Notice};
pub use profile::{Phase, Profile, Profiler};
pub use sampler::Sampler;
pub use snapshot::{Capture, CarryError, Change, ChangeKind, Reload, Snapshot, context_finder};
pub use tape::Tape;
pub use values::{Location, Values};
pub use world::{Options, Subject, World};
pub use worldscript_lanes::{Footprint, NO_PARENT, Vectors};
