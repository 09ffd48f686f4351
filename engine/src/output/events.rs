//! The event stream as JSON Lines.

use super::Sink;
use super::prefilter::Prefilter;
use crate::filter::{Budget, Filter};
use crate::{Event, Result, World};

pub struct EventLog {
    sink: Sink,
    prefilter: Option<Prefilter>,
}

impl EventLog {
    pub fn new(sink: Sink) -> Self {
        Self { sink, prefilter: None }
    }

    /// With a filter, only the events that it keeps are written.
    #[must_use]
    pub fn keeping(self, filter: Option<Filter>) -> Self {
        Self { prefilter: filter.map(Prefilter::new), ..self }
    }

    /// Writes the last Tick's events, with its time unless that is empty.
    pub fn write(&mut self, world: &World, time: &str) -> Result<()> {
        let (Self { sink, prefilter }, mut written) = (self, Ok(()));
        prefilter.iter_mut().for_each(|prefilter| prefilter.follow(world.program()));
        let prefilter = prefilter.as_ref();
        let mut write = |event: Event, filter: Option<&Filter>| {
            let event = Event { time: (!time.is_empty()).then(|| time.to_owned()), ..event };
            written = std::mem::replace(&mut written, Ok(())).and_then(|()| write_event(sink, &event, filter));
        };
        world.patch_events().for_each(|event| write(event, prefilter.map(Prefilter::filter)));
        let most = |rule| if prefilter.is_none_or(|prefilter| prefilter.may_keep(rule)) { usize::MAX } else { 0 };
        world.vm().some_notices(most, |notice| {
            match prefilter.map_or(Some(true), |prefilter| prefilter.decides(&notice)) {
                Some(false) => {}
                verdict => {
                    write(world.event_of(notice), prefilter.map(Prefilter::filter).filter(|_| verdict.is_none()))
                }
            }
        });
        written
    }

    pub fn flush(&mut self) -> Result<()> {
        self.sink.flush()
    }
}

fn write_event(sink: &mut Sink, event: &Event, filter: Option<&Filter>) -> Result<()> {
    // A stream has no end for a budget to cover, and the size of the filter bounds the visits for one event.
    if let Some(filter) = filter
        && !filter.keeps(&serde_json::json!(event), &mut Budget::new(u64::MAX))?
    {
        return Ok(());
    }
    sink.push_json(event)?;
    sink.end_line()
}
