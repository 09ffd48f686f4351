//! The event stream as JSON Lines.

use super::Sink;
use crate::{Event, Result, World};

pub struct EventLog(Sink);

impl EventLog {
    pub fn new(sink: Sink) -> Self {
        Self(sink)
    }

    /// Writes the last Tick's events, with its time unless that is empty.
    pub fn write(&mut self, world: &World, time: &str) -> Result<()> {
        let mut written = Ok(());
        world.for_each_event(|event| {
            if written.is_ok() {
                let time = (!time.is_empty()).then(|| time.to_owned());
                written = self.0.push_json(&Event { time, ..event }).and_then(|()| self.0.end_line());
            }
        });
        written
    }

    pub fn flush(&mut self) -> Result<()> {
        self.0.flush()
    }
}
