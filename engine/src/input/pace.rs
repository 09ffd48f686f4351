//! Decides which Tick each row belongs to.

use foldhash::HashSet;
use worldscript_grammar::message;

use super::InputOptions;
use super::clock::{Stamp, Style};
use crate::quoting::excerpt;
use crate::table::{Reason, SkipLog};
use crate::{Error, Result};

/// The most Ticks between two rows. More is far likelier to be a mistyped year than a pause.
pub const LONGEST_GAP: u64 = 10_000_000;

/// What a row says about when it is.
pub struct RowTime<'a> {
    pub line: u64,
    pub time: &'a str,
    /// In long form, the row's instance and its `tick` cell.
    pub member: Option<u32>,
    pub tick: Option<&'a str>,
}

#[derive(Clone, Copy)]
pub struct Place {
    /// From 1.
    pub tick: u64,
    /// Whether no later row can join the Tick.
    pub closes: bool,
}

#[derive(Default)]
pub struct Pace {
    /// The length of a Tick in microseconds, when rows are placed by time.
    period: Option<i64>,
    style: Option<Style>,
    origin: Option<Stamp>,
    previous: Option<i64>,
    first_number: Option<i64>,
    latest: u64,
    open: bool,
    /// The time and the instances of the open Tick's rows.
    time: String,
    members: HashSet<u32>,
}

impl Pace {
    pub fn new(options: &InputOptions) -> Self {
        let period = options.tick.map(|tick| i64::try_from(tick.as_micros()).unwrap_or(i64::MAX).max(1));
        Self { period, style: options.time_format.as_deref().map(Style::named), ..Self::default() }
    }

    pub fn is_by_time(&self) -> bool {
        self.period.is_some()
    }

    /// `None` if the row fits no Tick that is still to come.
    pub fn place(&mut self, marks: &RowTime, log: &mut SkipLog) -> Result<Option<Place>> {
        let stamp = self.read_time(marks.time);
        let backwards = stamp.is_some_and(|stamp| self.previous.replace(stamp.micros) > Some(stamp.micros));
        let wanted = match (self.period, marks.member, marks.tick) {
            (Some(period), ..) => self.by_time(stamp, period, marks.time)?,
            (None, Some(_), Some(number)) => self.by_number(number),
            (None, member, _) => Some(self.by_order(member, marks.time)),
        };
        let Some(wanted) = wanted else {
            log.note(Reason::NoTime, marks.line);
            return Ok(None);
        };
        let tick = u64::try_from(wanted).ok().filter(|&tick| tick >= self.latest + u64::from(!self.open));
        if backwards || tick.is_none() {
            log.note(Reason::Backwards, marks.line);
        }
        let Some(tick) = tick else { return Ok(None) };
        let gap = tick - self.latest;
        if gap > LONGEST_GAP {
            return Err(Error::input(message!(
                "this row is {gap} Ticks after the last one, and {LONGEST_GAP} is the most; mend its time or lengthen --tick",
                "此行比上一行晚 {gap} 个 Tick，上限为 {LONGEST_GAP}；请更正时间或加大 --tick"
            )));
        }
        self.latest = tick;
        self.open = self.is_by_time() || marks.member.is_some();
        Ok(Some(Place { tick, closes: !self.open }))
    }

    /// Replaces the time of a Tick's last row by the Tick's own start, when rows are placed by time.
    pub fn write_time(&self, tick: u64, time: &mut String) {
        if let (Some(period), Some(origin), Some(style)) = (self.period, self.origin, &self.style) {
            time.clear();
            style.write(origin.plus((tick as i64 - 1) * period), time);
        }
    }

    fn read_time(&mut self, time: &str) -> Option<Stamp> {
        if time.is_empty() {
            return None;
        }
        if self.style.is_none() {
            self.style = Style::of(time);
        }
        self.style.as_ref()?.read(time)
    }

    fn by_time(&mut self, stamp: Option<Stamp>, period: i64, time: &str) -> Result<Option<i64>> {
        if stamp.is_none() && self.origin.is_none() && time.contains(|letter: char| letter.is_ascii_digit()) {
            let time = excerpt(time);
            return Err(Error::input(message!(
                "cannot tell what time `{time}` is; pass --time-format with a pattern such as '%d/%m/%Y %H:%M', or with seconds, milliseconds or excel",
                "无法确定 `{time}` 表示的时间；请用 --time-format 给出格式，如 '%d/%m/%Y %H:%M'，或 seconds、milliseconds、excel"
            )));
        }
        Ok(stamp
            .map(|stamp| (stamp.micros - self.origin.get_or_insert(stamp.floor(period)).micros).div_euclid(period) + 1))
    }

    /// Numbers count from 1, or from 0 if the first row's does.
    fn by_number(&mut self, number: &str) -> Option<i64> {
        let number = number.parse::<f64>().ok().filter(|number| number.fract() == 0.0 && number.abs() < 1e15)? as i64;
        Some(number - *self.first_number.get_or_insert(number.min(1)) + 1)
    }

    /// A row of long form joins the open Tick until the time changes or, with no time, an instance comes again.
    fn by_order(&mut self, member: Option<u32>, time: &str) -> i64 {
        let Some(member) = member else { return self.latest as i64 + 1 };
        let joins = self.open && self.time == time && (!time.is_empty() || self.members.insert(member));
        if !joins {
            time.clone_into(&mut self.time);
            self.members.clear();
            self.members.insert(member);
        }
        self.latest as i64 + i64::from(!joins)
    }
}
