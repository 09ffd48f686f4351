//! The data folder: an SQLite store, and beside it snapshots, images and secrets.

mod database;
mod folder;
mod lock;
mod notes;
mod retention;
mod volume;

use std::fmt::Display;
use std::path::Path;

use worldscript::{Error, ErrorKind, message};

pub use self::database::{Database, Row, Stream};
pub use self::folder::{DRAFT, Encoded, Folder, random, sync_parent, write_durably};
pub use self::lock::Lock;
pub use self::notes::Note;
pub use self::retention::Pruner;
pub use self::volume::Volume;

/// Whoever returns this has written nothing.
pub fn damaged(path: &Path, cause: impl Display) -> Error {
    let path = path.display();
    let fault = message!(
        "{path} is damaged: {cause}. Nothing in it was changed. Restore it from a backup, or start a new world with another --data",
        "{path} 已损坏：{cause}。其中的内容未被改动。请从备份恢复，或用另一个 --data 开始新的世界"
    );
    Error::new(ErrorKind::File, fault)
}
