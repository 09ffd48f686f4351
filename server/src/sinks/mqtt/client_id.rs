//! The id by which a broker knows a data folder. A copy needs another, or the two would throw each other out.

use std::fs::{self, Metadata};

use worldscript::{Error, Result};

use crate::record::digest;
use crate::store::{Folder, write_durably};

/// The same at every start, and within the 23 letters that every broker takes.
pub fn of(folder: &Folder) -> Result<String> {
    let (mut identity, path) = (folder.secret("mqtt-session", "", None)?, folder.file("mqtt-session"));
    let stamp = stamp(&path.metadata().map_err(|error| Error::reading(path.display(), &error))?);
    match fs::read_to_string(folder.file("mqtt-owner")) {
        Ok(owner) if owner == stamp => {}
        Ok(_) => identity += &stamp,
        Err(_) => write_durably(&folder.file("mqtt-owner"), stamp.as_bytes())?,
    }
    Ok(format!("ws{}", &digest(identity.as_bytes())[..20]))
}

/// What a file keeps when it is renamed, and a copy of it lacks.
fn stamp(file: &Metadata) -> String {
    #[cfg(unix)]
    let inode = std::os::unix::fs::MetadataExt::ino(file);
    #[cfg(not(unix))]
    let inode = 0;
    let created = file.created().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
    format!("{inode} {}\n", created.unwrap_or_default().as_nanos())
}
