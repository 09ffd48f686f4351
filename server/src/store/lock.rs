//! The file that keeps a second server out, and that witnesses how far the journal went.
//!
//! SQLite takes a damaged write-ahead log for one that a crash cut short, and drops the rest in silence. The witness is
//! written after each commit, so a journal that ends before it has lost something.

use std::fs::{File, TryLockError};
use std::io::{Read, Seek, Write};

use worldscript::{Error, ErrorKind, Result, message};

use super::Folder;

pub struct Lock {
    file: File,
    /// The last record that is known to have been committed.
    pub witnessed: u64,
}

impl Lock {
    pub fn take(folder: &Folder) -> Result<Self> {
        let path = folder.file("lock");
        let failure = |error| Error::writing(path.display(), &error);
        let mut file =
            File::options().read(true).write(true).create(true).truncate(false).open(&path).map_err(failure)?;
        file.try_lock().map_err(|error| match error {
            TryLockError::Error(error) => failure(error),
            TryLockError::WouldBlock => {
                let folder = folder.path().display();
                let fault = message!(
                    "another server is using {folder}; stop it, or give this one its own --data",
                    "另一个服务器正在使用 {folder}；请先停止它，或用 --data 指定别的文件夹"
                );
                Error::new(ErrorKind::File, fault)
            }
        })?;
        let mut text = String::new();
        // It is never synced, so a power loss may leave anything in it.
        let witnessed = file.read_to_string(&mut text).ok().and_then(|_| text.trim().parse().ok()).unwrap_or(0);
        Ok(Self { file, witnessed })
    }

    pub fn witness(&mut self, sequence: u64) {
        if std::mem::replace(&mut self.witnessed, sequence) != sequence {
            let _ = self.file.rewind().and_then(|()| self.file.write_all(format!("{sequence:020}\n").as_bytes()));
        }
    }
}
