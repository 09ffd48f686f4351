//! The files of a data folder. Each is synced, and so is its name, before anything refers to it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;
use ring::rand::{SystemRandom, generate};
use worldscript::{Capture, Error, ErrorKind, Limits, Program, Result, message, read_text};

use super::damaged;
use crate::record::{Checkpoint, Metadata, Trigger, digest};

#[derive(Clone, Debug)]
pub struct Folder(PathBuf);

/// A snapshot that is ready to be written.
pub struct Encoded {
    content: Vec<u8>,
    pub tick: u64,
    pub metadata: Metadata,
    pub occasion: Trigger,
}

impl Encoded {
    pub fn new(capture: Capture, metadata: Metadata, occasion: Trigger) -> Self {
        Self { tick: capture.tick(), content: capture.into_bytes(), metadata, occasion }
    }
}

impl Folder {
    pub fn at(path: &Path) -> Self {
        Self(path.to_owned())
    }

    pub fn existing(path: &Path) -> Result<Self> {
        Some(Self::at(path)).filter(|folder| folder.store().exists()).ok_or_else(|| {
            let path = path.display();
            Error::new(ErrorKind::File, message!("{path} holds no server's data", "{path} 里没有服务器的数据"))
        })
    }

    /// Makes what is missing, for its owner's eyes only.
    pub fn create(&self) -> Result<()> {
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        let mut create = || {
            builder.recursive(true).create(self.snapshots())?;
            builder.create(self.programs())?;
            sync_parent(&self.0)
        };
        create().map_err(|error| Error::writing(self.0.display(), &error))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    pub fn store(&self) -> PathBuf {
        self.file("store.sqlite")
    }

    pub fn snapshots(&self) -> PathBuf {
        self.file("snapshots")
    }

    pub fn programs(&self) -> PathBuf {
        self.file("programs")
    }

    pub fn snapshot(&self, tick: u64, sequence: u64) -> PathBuf {
        self.snapshots().join(format!("tick-{tick}-{sequence}.wss"))
    }

    pub fn snapshot_of(&self, checkpoint: &Checkpoint) -> PathBuf {
        self.snapshot(checkpoint.tick, checkpoint.metadata.sequence)
    }

    pub fn program(&self, digest: &str) -> PathBuf {
        self.programs().join(format!("{digest}.wsb"))
    }

    pub fn save_snapshot(&self, snapshot: &Encoded) -> Result<Checkpoint> {
        let &Encoded { ref content, tick, ref metadata, occasion } = snapshot;
        write_durably(&self.snapshot(tick, metadata.sequence), content)?;
        let retired = self.program(&metadata.program).metadata().ok().filter(|_| occasion == Trigger::Reload);
        let bytes = content.len() as u64 + retired.map_or(0, |image| image.len());
        Ok(Checkpoint { metadata: metadata.clone(), tick, time: Timestamp::now().as_second(), occasion, bytes })
    }

    /// Gives the digest under which it is stored.
    pub fn save_program(&self, program: &Program) -> Result<String> {
        let image = program.to_bytes();
        let name = digest(&image);
        write_durably(&self.program(&name), &image).map(|()| name)
    }

    pub fn load_program(&self, name: &str, limits: &Limits) -> Result<Arc<Program>> {
        let path = self.program(name);
        let image = fs::read(&path).map_err(|error| damaged(&path, error))?;
        if digest(&image) != name {
            return Err(damaged(&path, "its content does not match its name"));
        }
        Ok(Arc::new(Program::from_bytes(&image, limits).map_err(|error| Error::from(error).at(path.display()))?))
    }

    /// What was given, else what the file holds, else a new secret, which the file then holds.
    pub fn secret(&self, name: &str, prefix: &str, given: Option<&str>) -> Result<String> {
        let path = self.file(name);
        let stored = || path.exists().then(|| read_text(&path)).transpose();
        let found = given.map_or_else(stored, |given| Ok(Some(given.to_owned())))?;
        if let Some(secret) = found.map(|text| text.trim().to_owned()).filter(|secret| !secret.is_empty()) {
            return Ok(secret);
        }
        // Webhook secrets are Base64 by convention. That of hexadecimal digits has only letters and digits.
        let secret = format!("{prefix}{}", STANDARD.encode(hex::encode(random::<18>())));
        write_durably(&path, format!("{secret}\n").as_bytes()).map(|()| secret)
    }
}

pub fn random<const N: usize>() -> [u8; N] {
    generate(&SystemRandom::new()).expect("the system gives random numbers").expose()
}

/// Replaces a file in one step, with one that only its owner can read.
pub fn write_durably(path: &Path, content: &[u8]) -> Result<()> {
    let write = || {
        let folder = path.parent().unwrap_or(Path::new("."));
        let mut draft = tempfile::Builder::new().prefix(DRAFT).tempfile_in(folder)?;
        draft.write_all(content)?;
        draft.as_file().sync_all()?;
        draft.persist(path)?;
        sync_folder(folder)
    };
    write().map_err(|error: io::Error| Error::writing(path.display(), &error))
}

/// How the names of unfinished files begin.
pub const DRAFT: &str = ".draft-";

pub(super) fn sync_folder(path: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(path)?.sync_all() } else { Ok(()) }
}

/// It may be one that can be entered and not read, as with mode 711, and then cannot be synced.
pub fn sync_parent(folder: &Path) -> io::Result<()> {
    match sync_folder(&folder.join("..")) {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Ok(()),
        synced => synced,
    }
}
