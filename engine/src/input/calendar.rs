//! Reads a date and time as people and programs write them.

use jiff::civil::{self, Date, DateTime, Time};
use jiff::fmt::strtime::{self, BrokenDownTime};
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

/// Which comes first in a date such as `01/02/2024`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Order {
    DayFirst,
    MonthFirst,
}

/// What a clock showed, and what the text says of its zone.
pub(super) struct Written<'a> {
    pub local: DateTime,
    pub zone: Zone<'a>,
}

pub(super) enum Zone<'a> {
    Unstated,
    Offset(Offset),
    /// Such as `CEST`. It is not known by itself: `CST` is in America and in China.
    Abbreviation(&'a str),
}

const NAMED_MONTHS: [&str; 12] = [
    "%d %B %Y",
    "%d %b %Y",
    "%d-%b-%Y",
    "%d/%b/%Y",
    "%d%b%Y",
    "%B %d, %Y",
    "%b %d, %Y",
    "%B %d %Y",
    "%b %d %Y",
    "%Y-%b-%d",
    "%Y %b %d",
    "%d-%b-%y",
];
const YEAR_FIRST: [&str; 4] = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y年%m月%d日"];
const DAY_FIRST: [&str; 4] = ["%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", "%d. %m. %Y"];
const MONTH_FIRST: [&str; 3] = ["%m/%d/%Y", "%m.%d.%Y", "%m-%d-%Y"];
const TIMES: [&str; 7] = ["%I:%M:%S%.f %p", "%I:%M %p", "%I %p", "%H:%M:%S%.f", "%H:%M", "%H.%M.%S", "%H.%M"];

/// Dates whose day and month could swap are read only with an order.
pub(super) fn read(text: &str, order: Option<Order>) -> Option<Written<'_>> {
    let in_order: &[&str] = match order {
        None => &[],
        Some(Order::DayFirst) => &DAY_FIRST,
        Some(Order::MonthFirst) => &MONTH_FIRST,
    };
    let with = |patterns: &[&str], text| patterns.iter().find_map(|pattern| date_then_time(pattern, text));
    let unambiguous = || iso(text).or_else(|| with(&YEAR_FIRST, text)).or_else(|| numbers_from_the_year(text));
    with(in_order, text).or_else(unambiguous).or_else(|| with(&NAMED_MONTHS, without_weekday(text)))
}

/// With a `strftime` pattern. One with no date gives a time on 1 January 1970.
pub(super) fn read_as<'a>(pattern: &str, text: &str) -> Option<Written<'a>> {
    let parts = strtime::parse(pattern, text).ok()?;
    let has_date = parts.year().is_some() || parts.day().is_some();
    let date = if has_date { date_of(&parts)? } else { civil::date(1970, 1, 1) };
    let zone = parts.offset().map_or(Zone::Unstated, Zone::Offset);
    Some(Written { local: date.to_datetime(parts.to_time().ok()?), zone })
}

/// `%Y` takes any number of digits, but `24` is not the year 24.
fn date_of(parts: &BrokenDownTime) -> Option<Date> {
    parts.to_date().ok().filter(|date| date.year() >= 1000)
}

fn iso(text: &str) -> Option<Written<'_>> {
    let pieces = Pieces::parse(text).ok()?;
    let zone = pieces.to_numeric_offset().map_or(Zone::Unstated, Zone::Offset);
    Some(Written { local: pieces.date().to_datetime(pieces.time().unwrap_or_default()), zone })
}

fn prefix<'a>(pattern: &str, text: &'a str) -> Option<(BrokenDownTime, &'a str)> {
    let (parts, length) = BrokenDownTime::parse_prefix(pattern, text).ok()?;
    Some((parts, text.get(length..)?))
}

fn without_weekday(text: &str) -> &str {
    let rest = prefix("%A", text).or_else(|| prefix("%a", text));
    rest.map_or(text, |(_, rest)| rest.trim_start_matches([',', ' ']))
}

fn date_then_time<'a>(pattern: &str, text: &'a str) -> Option<Written<'a>> {
    let (parts, rest) = prefix(pattern, text)?;
    let date = date_of(&parts)?;
    let rest = rest.trim_start_matches([' ', 'T', ',', '_', ':', '\u{A0}', '\u{202F}']).trim_start_matches("- ");
    // Meters label the last period of a day so.
    if let Some(rest) = ["24:00:00", "24:00"].into_iter().find_map(|end| rest.strip_prefix(end)) {
        return Some(Written { local: date.tomorrow().ok()?.into(), zone: zone(rest)? });
    }
    let (half, rest) = match (rest.strip_prefix("上午"), rest.strip_prefix("下午")) {
        (Some(rest), _) => (Some(0), rest.trim_start()),
        (_, Some(rest)) => (Some(12), rest.trim_start()),
        _ => (None, rest),
    };
    let timed = |pattern: &&str| {
        let (parts, rest) = prefix(pattern, rest)?;
        let time = parts.to_time().ok()?;
        Some((half.map_or(Ok(time), |half| time.with().hour(time.hour() % 12 + half).build()).ok()?, zone(rest)?))
    };
    let (time, zone) = TIMES.iter().find_map(timed).or_else(|| Some((Time::midnight(), zone(rest)?)))?;
    Some(Written { local: date.to_datetime(time), zone })
}

/// Nothing, `UTC`, `+01:00`, `GMT+8`, `+0100 CET` or `CET`.
fn zone(text: &str) -> Option<Zone<'_>> {
    let text = text.trim();
    let is_name = |name: &str| (3..=5).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_uppercase());
    let signed = ["UTC", "GMT", "Z"].into_iter().find_map(|name| text.strip_prefix(name)).map(str::trim_start);
    match (signed, signed.unwrap_or(text)) {
        (None, "") => Some(Zone::Unstated),
        (None, name) if is_name(name) => Some(Zone::Abbreviation(name)),
        (Some(_), "") => Some(Zone::Offset(Offset::UTC)),
        (_, offset) => {
            let (offset, name) = offset.split_once(' ').map_or((offset, None), |(offset, name)| (offset, Some(name)));
            let parsed = ["%:z", "%z"].into_iter().find_map(|pattern| strtime::parse(pattern, offset).ok()?.offset());
            let hours = || Offset::from_hours(offset.starts_with(['+', '-']).then(|| offset.parse().ok())??).ok();
            parsed.or_else(hours).filter(|_| name.is_none_or(is_name)).map(Zone::Offset)
        }
    }
}

/// Parts that several columns gave, as in `2024 1 31 8`, or `2024年1月31日 8时30分`.
fn numbers_from_the_year(text: &str) -> Option<Written<'_>> {
    const MARKS: [char; 12] = ['/', '-', '.', ':', ' ', '年', '月', '日', '时', '点', '分', '秒'];
    let mut numbers = text.split(MARKS).filter(|part| !part.is_empty());
    let year = numbers.next().filter(|year| year.len() == 4)?.parse().ok()?;
    let date = Date::new(year, numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?).ok()?;
    let mut next = || numbers.next().map_or(Some(0), |number| number.parse().ok());
    let local = match (next()?, next()?, next()?) {
        (24, 0, 0) => date.tomorrow().ok()?.into(),
        (hour, minute, second) => date.to_datetime(Time::new(hour, minute, second, 0).ok()?),
    };
    numbers.next().is_none().then_some(Written { local, zone: Zone::Unstated })
}

/// Digits alone, from `20240131` to `20240131083000`.
pub(super) fn compact(text: &str) -> Option<Written<'_>> {
    let pattern = "%Y%m%d%H%M%S".get(..text.len().checked_sub(2)?).filter(|pattern| pattern.len() >= 6)?;
    let is_likely = |written: &Written| (1800..2200).contains(&written.local.year());
    read_as(pattern, text).filter(|written| text.len().is_multiple_of(2) && is_likely(written))
}
