//! The event stream as JSON Lines.

use super::Sink;
use crate::filter::{Budget, Filter};
use crate::{Event, Result, World};

pub struct EventLog {
    sink: Sink,
    filter: Option<Filter>,
}

impl EventLog {
    pub fn new(sink: Sink) -> Self {
        Self { sink, filter: None }
    }

    /// With a filter, only the events that it keeps are written.
    #[must_use]
    pub fn keeping(self, filter: Option<Filter>) -> Self {
        Self { filter, ..self }
    }

    /// Writes the last Tick's events, with its time unless that is empty.
    pub fn write(&mut self, world: &World, time: &str) -> Result<()> {
        let mut written = Ok(());
        world.for_each_event(|event| {
            if written.is_ok() {
                let time = (!time.is_empty()).then(|| time.to_owned());
                written = self.write_event(&Event { time, ..event });
            }
        });
        written
    }

    fn write_event(&mut self, event: &Event) -> Result<()> {
        // A stream has no end for a budget to cover, and the size of the filter bounds the visits for one event.
        if let Some(filter) = &self.filter
            && !filter.keeps(&serde_json::json!(event), &mut Budget::new(u64::MAX))?
        {
            return Ok(());
        }
        self.sink.push_json(event)?;
        self.sink.end_line()
    }

    pub fn flush(&mut self) -> Result<()> {
        self.sink.flush()
    }
}
