//! Reads and writes timestamps.

use std::fmt::Write;
use std::time::Duration;

use jiff::civil::{self, DateTime};
use jiff::fmt::{strtime, temporal::Pieces};
use jiff::tz::Offset;
use jiff::{SpanRelativeTo, Timestamp};
use worldscript_grammar::message;
use worldscript_stdlib::TimeUnit;

use crate::quoting::excerpt;
use crate::{Error, Result};

const SECOND: i64 = 1_000_000;
const DAY: i64 = 86_400 * SECOND;
/// Excel's number for 1970-01-01.
const EXCEL_EPOCH: f64 = 25_569.0;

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

/// A moment, in microseconds since 1970 UTC. One with no offset is taken as it stands.
#[derive(Clone, Copy)]
pub struct Stamp {
    pub micros: i64,
    offset: Option<Offset>,
}

impl Stamp {
    fn new(local: DateTime, offset: Option<Offset>) -> Option<Self> {
        Some(Self { micros: offset.unwrap_or(Offset::UTC).to_timestamp(local).ok()?.as_microsecond(), offset })
    }

    /// The start of the period that this falls in, when periods are counted from its midnight.
    pub fn floor(self, period: i64) -> Self {
        let local = self.micros + i64::from(self.offset.map_or(0, Offset::seconds)) * SECOND;
        self.plus(-(local.rem_euclid(DAY) % period))
    }

    pub fn plus(self, micros: i64) -> Self {
        Self { micros: self.micros + micros, ..self }
    }
}

pub enum Style {
    /// Year first: ISO 8601, `2024/1/31 8:00` or `2024年1月31日`.
    Calendar,
    /// A number of units of this many microseconds.
    Count(i64),
    Excel,
    Pattern(String),
}

impl Style {
    pub fn named(name: &str) -> Self {
        match name {
            "seconds" => Self::Count(SECOND),
            "milliseconds" => Self::Count(1000),
            "excel" => Self::Excel,
            pattern => Self::Pattern(pattern.to_owned()),
        }
    }

    /// The style of a first time, unless it could be read in several ways, like `01/02/2024` or `45000`.
    pub fn of(text: &str) -> Option<Self> {
        match text.parse::<f64>() {
            Ok(0.0..1000.0 | 1e9..1e10) => Some(Self::Count(SECOND)),
            Ok(1e12..1e13) => Some(Self::Count(1000)),
            _ => Self::Calendar.read(text).map(|_| Self::Calendar),
        }
    }

    pub fn read(&self, text: &str) -> Option<Stamp> {
        let counted =
            |micros: f64| (micros.abs() < 2.5e17).then_some(Stamp { micros: micros.round() as i64, offset: None });
        match self {
            Self::Calendar => iso(text).or_else(|| year_first(text)),
            Self::Count(unit) => counted(text.parse::<f64>().ok()? * *unit as f64),
            // A fraction of a day is rarely exact, so it is taken to the second.
            Self::Excel => counted(((text.parse::<f64>().ok()? - EXCEL_EPOCH) * 86_400.0).round() * SECOND as f64),
            Self::Pattern(pattern) => {
                let parts = strtime::parse(pattern, text).ok()?;
                let has_date = parts.year().is_some() || parts.day().is_some();
                let date = if has_date { parts.to_date().ok()? } else { civil::date(1970, 1, 1) };
                Stamp::new(date.to_datetime(parts.to_time().ok()?), parts.offset())
            }
        }
    }

    pub fn write(&self, stamp: Stamp, out: &mut String) {
        let local =
            Timestamp::from_microsecond(stamp.micros).map(|at| stamp.offset.unwrap_or(Offset::UTC).to_datetime(at));
        let _ = match (self, local, stamp.offset.map(Offset::seconds)) {
            (Self::Count(unit), ..) => write!(out, "{}", stamp.micros as f64 / *unit as f64),
            (_, Ok(local), None) => write!(out, "{} {}", local.date(), local.time()),
            (_, Ok(local), Some(offset)) => {
                let (sign, minutes) = (if offset < 0 { '-' } else { '+' }, offset.abs() / 60);
                write!(out, "{} {}{sign}{:02}:{:02}", local.date(), local.time(), minutes / 60, minutes % 60)
            }
            (_, Err(_), _) => Ok(()),
        };
    }
}

fn iso(text: &str) -> Option<Stamp> {
    let pieces = Pieces::parse(text).ok()?;
    Stamp::new(pieces.date().to_datetime(pieces.time().unwrap_or_default()), pieces.to_numeric_offset())
}

fn year_first(text: &str) -> Option<Stamp> {
    const MARKS: [char; 12] = ['/', '-', '.', ':', ' ', '年', '月', '日', '时', '点', '分', '秒'];
    // A fraction of a second would pass for a seventh number.
    let (text, fraction) = match text.rsplit_once('.') {
        Some((whole, digits)) if whole.matches(':').count() == 2 => (whole, format!("0.{digits}").parse().ok()?),
        _ => (text, 0.0),
    };
    let mut numbers = text.split(MARKS).filter(|part| !part.is_empty());
    let year = numbers.next().filter(|year| year.len() == 4)?.parse().ok()?;
    let (month, day) = (numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?);
    let mut next = || numbers.next().map_or(Some(0), |number| number.parse().ok());
    let local = DateTime::new(year, month, day, next()?, next()?, next()?, (fraction * 1e9_f64).round() as i32).ok()?;
    Stamp::new(local, None).filter(|_| numbers.next().is_none())
}
