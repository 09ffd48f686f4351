//! Lengths of time, as options give them.

use std::time::Duration;

use jiff::SpanRelativeTo;
use worldscript_grammar::message;
use worldscript_stdlib::TimeUnit;

use crate::quoting::excerpt;
use crate::{Error, Result};

/// Reads a length of time such as `1h`, `5m`, `1d` or `250ms`. A bare number is seconds.
pub fn parse_duration(text: &str) -> Result<Duration> {
    let spelled = || text.parse::<jiff::Span>().ok()?.to_duration(SpanRelativeTo::days_are_24_hours()).ok();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let seconds = if unit.is_empty() { Some(1.0) } else { TimeUnit::from_name(unit).map(TimeUnit::seconds) };
    let counted = number.trim().parse::<f64>().ok().zip(seconds).map(|(number, seconds)| number * seconds);
    let duration = match text.parse().ok().or(counted) {
        Some(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        None => spelled().and_then(|duration| duration.try_into().ok()),
    };
    duration.filter(|duration| duration.as_micros() > 0 && duration.as_secs() <= 1_000_000_000).ok_or_else(|| {
        let text = excerpt(text);
        Error::input(message!(
            "`{text}` is not a length of time; write it like 30s, 5m, 1h or 1d",
            "`{text}` 不是时长；请写成 30s、5m、1h 或 1d"
        ))
    })
}
