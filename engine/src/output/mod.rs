//! Writes what a world does: a table of values, and the event stream.

mod background;
mod events;
mod frame;
mod parquet;
mod prefilter;
mod rows;
mod table;
mod text;
mod watch;

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

pub use self::events::EventLog;
pub use self::frame::FrameWriter;
pub use self::rows::TableFormat;
pub use self::table::TableWriter;
pub use self::watch::Watch;
pub(crate) use self::watch::Watched;
use crate::{Error, Result};

/// How much is gathered before it is written.
const BATCH: usize = 64 << 10;

/// Where output goes, and what messages call it. Only whole lines are ever written.
pub struct Sink {
    name: String,
    writer: Box<dyn Write + Send>,
    is_file: bool,
    pending: Vec<u8>,
}

impl Sink {
    pub fn file(path: &Path) -> Result<Self> {
        let file = File::create(path).map_err(|error| Error::writing(path.display(), &error))?;
        let is_file = file.metadata().is_ok_and(|metadata| metadata.is_file());
        Ok(Self { is_file, ..Self::stream(&path.display().to_string(), file) })
    }

    pub fn stream(name: &str, writer: impl Write + Send + 'static) -> Self {
        Self { name: name.to_owned(), writer: Box::new(writer), is_file: false, pending: Vec::new() }
    }

    fn end_line(&mut self) -> Result<()> {
        self.pending.push(b'\n');
        if self.pending.len() >= BATCH { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        let written: io::Result<()> = self.writer.write_all(&self.pending).and_then(|()| self.writer.flush());
        self.pending.clear();
        written.map_err(|error| Error::writing(&self.name, &error))
    }

    fn push_json(&mut self, value: &(impl serde::Serialize + ?Sized)) -> Result<()> {
        serde_json::to_writer(&mut self.pending, value).map_err(|error| Error::writing(&self.name, &error.into()))
    }
}
