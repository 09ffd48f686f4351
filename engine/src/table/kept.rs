//! A table held in memory, so that it can be read many times.

use std::io::{Cursor, Read};
use std::sync::Arc;

use super::{Frame, Source, unreadable};
use crate::Result;

/// A [`Source`] that any number of runs, on any threads, can read from its start.
#[derive(Clone)]
pub struct KeptSource {
    name: String,
    bytes: Arc<[u8]>,
    frame: Option<Arc<Frame>>,
}

impl Source {
    /// Reads it to its end.
    pub fn keep(mut self) -> Result<KeptSource> {
        let mut bytes = Vec::new();
        self.bytes.read_to_end(&mut bytes).map_err(|error| unreadable(error).at(&self.name))?;
        Ok(KeptSource { name: self.name, bytes: bytes.into(), frame: self.frame })
    }
}

impl KeptSource {
    pub fn open(&self) -> Source {
        let Self { name, bytes, frame } = self.clone();
        Source { name, bytes: Box::new(Cursor::new(bytes)), frame, live: false }
    }
}
