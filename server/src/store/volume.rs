//! The room on the disk that holds the data folder, and the reserve that lets a server act when there is none.

use std::fs::{self, File};
use std::path::PathBuf;

use super::Folder;

const MARGIN: u64 = 256 << 20;
const RESERVE: u64 = 16 << 20;

pub struct Volume {
    folder: PathBuf,
    reserve: PathBuf,
    /// One that does not tell its size has no end.
    pub size: u64,
}

impl Volume {
    pub fn of(folder: &Folder) -> Self {
        let size = fs4::total_space(folder.path()).ok().filter(|&size| size > 0).unwrap_or(u64::MAX);
        Self { folder: folder.path().to_owned(), reserve: folder.file("reserve"), size }
    }

    pub fn free(&self) -> u64 {
        fs4::available_space(&self.folder).ok().filter(|_| self.size < u64::MAX).unwrap_or(u64::MAX)
    }

    /// What history leaves free. No queue and no commit comes near it.
    pub fn margin(&self) -> u64 {
        self.margin_beside(0)
    }

    /// The same with room for the next snapshots of a large world.
    pub fn margin_beside(&self, snapshot: u64) -> u64 {
        (MARGIN + 2 * snapshot).min(self.size / 4)
    }

    /// How many entries may be written at once, each twice over, and leave room.
    pub fn most_entries(&self) -> u64 {
        self.size / 4 / 2048
    }

    /// Sets room aside for a snapshot and some commits, if there is that much to spare.
    pub fn fill_reserve(&self, snapshot: u64) {
        let size = (RESERVE + snapshot).min(self.size / 8);
        let held = self.reserve.metadata().map_or(0, |file| file.len());
        if held + RESERVE.min(size) / 2 < size && self.free() >= size - held + self.margin() / 2 {
            let file = File::options().write(true).create(true).truncate(false).open(&self.reserve);
            // A file system that cannot do this has no reserve.
            let _ = file.and_then(|file| fs4::FileExt::allocate(&file, size));
        }
    }

    pub fn release_reserve(&self) {
        let _ = fs::remove_file(&self.reserve);
    }
}
