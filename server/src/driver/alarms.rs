//! Alarms about the server itself. They travel in the event stream like those of the world.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use worldscript::Message;

use super::Driver;
use crate::store::Stream;

/// By name and sink, if it is about one.
pub type Alarms = BTreeMap<(&'static str, Option<String>), Value>;

impl Driver {
    pub fn has_alarm(&self, name: &'static str, sink: Option<String>) -> bool {
        self.alarms.contains_key(&(name, sink))
    }

    pub fn alarms(&self) -> impl Iterator<Item = &Value> {
        self.alarms.values()
    }

    /// One that stands is announced again only if its cause has changed.
    pub fn raise_alarm(&mut self, name: &'static str, sink: Option<String>, cause: &Message) {
        let alarm = json!({"name": name, "sink": sink, "message": cause.english, "message_zh": cause.chinese});
        if self.alarms.insert((name, sink), alarm.clone()).as_ref() != Some(&alarm) {
            self.announce(Stream::Events, "alarm", alarm);
        }
    }

    pub fn end_alarm(&mut self, name: &'static str, sink: Option<String>) {
        if self.alarms.remove(&(name, sink.clone())).is_some() {
            self.announce(Stream::Events, "alarm_end", json!({"name": name, "sink": sink}));
        }
    }
}
