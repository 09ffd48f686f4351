//! The operator's log: one JSON object a line, on standard error. Tokens and whole webhook addresses never go in it.

use std::io::{self, Write};

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

#[derive(Serialize)]
struct Line<'a> {
    time: String,
    level: &'a str,
    event: &'a str,
    #[serde(flatten)]
    details: Value,
}

pub fn info(event: &str, details: Value) {
    write("info", event, details);
}

pub fn warn(event: &str, details: Value) {
    write("warn", event, details);
}

pub fn error(event: &str, details: Value) {
    write("error", event, details);
}

/// Whether to log the nth of something that may go on for ever: the first few, and then ever fewer.
pub fn is_sampled(count: u64) -> bool {
    count <= 16 || count.is_power_of_two()
}

fn write(level: &str, event: &str, details: Value) {
    if let Ok(line) = serde_json::to_string(&Line { time: stamp(Timestamp::now()), level, event, details }) {
        // The log may be on the disk that is full, which is no reason to stop.
        let _ = io::stderr().write_all((line + "\n").as_bytes());
    }
}

/// Of one width, so that comparing two as text compares them as times.
pub fn stamp(time: Timestamp) -> String {
    format!("{time:.3}")
}
