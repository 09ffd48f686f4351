//! Where a table comes from.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;

use super::{Frame, unreadable};
use crate::{Error, Result};

/// A table's bytes or columns, and what messages call it.
pub struct Source {
    pub(crate) name: String,
    pub(super) origin: Origin,
}

pub(super) enum Origin {
    Stored(Stored),
    Stream(Box<dyn Read + Send>),
    Frame(Arc<Frame>),
}

/// Bytes that can be read again.
#[derive(Clone)]
pub(super) enum Stored {
    File(Arc<File>),
    Memory(Bytes),
}

pub(super) trait ReadSeek: Read + Seek + Send {}

impl<T: Read + Seek + Send> ReadSeek for T {}

/// A [`Source`] that any number of runs, on any threads, can read from its start.
#[derive(Clone)]
pub struct KeptSource {
    name: String,
    content: std::result::Result<Bytes, Arc<Frame>>,
}

impl Source {
    pub fn file(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(|error| Error::reading(path.display(), &error))?;
        let origin = match file.metadata().is_ok_and(|metadata| metadata.is_file()) {
            true => Origin::Stored(Stored::File(file.into())),
            false => Origin::Stream(Box::new(file)),
        };
        Ok(Self { name: path.display().to_string(), origin })
    }

    /// A pipe or socket. Each row is used as soon as it comes, so rows cannot be put in order.
    pub fn stream(name: &str, bytes: impl Read + Send + 'static) -> Self {
        Self { name: name.to_owned(), origin: Origin::Stream(Box::new(bytes)) }
    }

    pub fn bytes(name: &str, bytes: impl Into<Vec<u8>>) -> Self {
        Self { name: name.to_owned(), origin: Origin::Stored(Stored::Memory(bytes.into().into())) }
    }

    /// What messages call a line is a row of the frame, counted from 1.
    pub fn frame(name: &str, frame: impl Into<Arc<Frame>>) -> Self {
        Self { name: name.to_owned(), origin: Origin::Frame(frame.into()) }
    }

    /// Reads it to its end.
    pub fn keep(self) -> Result<KeptSource> {
        let (name, mut bytes) = (self.name.clone(), Vec::new());
        if let Origin::Frame(frame) = self.origin {
            return Ok(KeptSource { name, content: Err(frame) });
        }
        let read = self.into_reader().and_then(|mut reader| reader.read_to_end(&mut bytes));
        read.map_err(|error| unreadable(error).at(&name))?;
        Ok(KeptSource { name, content: Ok(bytes.into()) })
    }

    /// A frame has no bytes.
    pub(crate) fn into_reader(self) -> io::Result<Box<dyn Read + Send>> {
        Ok(match self.origin {
            Origin::Stored(stored) => stored.reader()?,
            Origin::Stream(stream) => stream,
            Origin::Frame(_) => Box::new(io::empty()),
        })
    }
}

impl Stored {
    /// From the start. Readers of one file share their position, so only the newest may be used.
    pub fn reader(&self) -> io::Result<Box<dyn ReadSeek>> {
        let mut reader: Box<dyn ReadSeek> = match self.clone() {
            Self::File(file) => Box::new(file),
            Self::Memory(bytes) => Box::new(Cursor::new(bytes)),
        };
        reader.rewind().map(|()| reader)
    }
}

impl KeptSource {
    pub fn open(&self) -> Source {
        let origin = self.content.clone().map_or_else(Origin::Frame, |bytes| Origin::Stored(Stored::Memory(bytes)));
        Source { name: self.name.clone(), origin }
    }
}
