//! Stores a world, and carries one over into a changed program.
//!
//! Both are one job. An [`inventory`] lists what outlasts a Tick in a [`catalogue`], by name and meaning. A [`transfer`] matches
//! the old catalogue with that of the new world, and then [`carry`] copies the numbers: from a [`file`], or in a
//! [`reload`] straight from the running machine. An unchanged program is only the case in which everything matches.

mod capture;
mod carry;
mod catalogue;
mod difference;
mod file;
mod fingerprints;
mod instance_table;
mod inventory;
mod members;
mod past;
mod patches;
mod reload;
mod rings;
mod successor;
mod transfer;
mod v1;

pub use capture::Capture;
pub use difference::{Change, ChangeKind};
pub use file::Snapshot;

pub(crate) use self::instance_table::InstanceTable;
pub use patches::context_finder;
pub use reload::Reload;
pub use successor::CarryError;
