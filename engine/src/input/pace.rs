//! Decides which Tick each row belongs to.

use foldhash::HashSet;
use worldscript_grammar::message;

use super::clock::{Clock, DAY, Stamp};
use super::sort::Rank;
use crate::table::{Reason, SkipLog};
use crate::{Error, Result};

/// The most Ticks between two rows. More is far likelier to be a mistyped year than a pause.
pub const LONGEST_GAP: u64 = 10_000_000;

/// What a row says about when it is.
pub(super) struct RowTime<Series> {
    pub line: u64,
    pub stamp: Option<Stamp>,
    pub has_time: bool,
    /// Whether its time is written as that of the row before.
    pub repeats_time: bool,
    /// In long form, its `tick` cell if it has one, and what tells its instance and tag from the others.
    pub number: Option<Option<i64>>,
    pub series: Option<Series>,
}

#[derive(Clone, Copy)]
pub(super) struct Place {
    /// From 1.
    pub tick: u64,
    /// Whether no later row can join the Tick.
    pub closes: bool,
    pub stamp: Option<Stamp>,
}

/// The length of a Tick in microseconds, when rows are placed by time.
#[derive(Clone, Copy)]
pub(super) struct Period(pub i64);

impl Period {
    /// Days are those of the calendar, which may have 23 or 25 hours.
    fn is_in_days(self) -> bool {
        self.0 % DAY == 0
    }

    fn position(self, stamp: Stamp) -> i64 {
        if self.is_in_days() { stamp.local() } else { stamp.micros }
    }
}

pub(super) fn rank(period: Option<Period>, stamp: Stamp) -> Rank {
    [if period.is_some_and(Period::is_in_days) { stamp.local().div_euclid(DAY) } else { 0 }, stamp.micros]
}

#[derive(Default)]
pub(super) struct Pace {
    pub period: Option<Period>,
    /// The position at which Tick 1 starts, and the offset of the first row.
    origin: Option<(i64, Option<i32>)>,
    previous: Option<Stamp>,
    first_number: Option<i64>,
    latest: u64,
    open: bool,
    /// The series that the open Tick has had.
    series: HashSet<u64>,
}

impl Pace {
    pub fn new(period: Option<Period>) -> Self {
        Self { period, ..Self::default() }
    }

    /// `None` if the row does not say when it is.
    #[inline]
    pub fn place(&mut self, row: RowTime<impl FnOnce() -> u64>, log: &mut SkipLog) -> Result<Option<Place>> {
        let (line, stamp, is_long) = (row.line, row.stamp, row.series.is_some());
        let previous = if stamp.is_some() { std::mem::replace(&mut self.previous, stamp) } else { None };
        let wanted = match (self.period, row.number, row.series) {
            (Some(_), ..) if stamp.is_some() && stamp == previous => Some(self.latest as i64),
            (Some(period), ..) => stamp.map(|stamp| self.by_time(stamp, period)),
            // Numbers count from 1, or from 0 if the first row's does.
            (None, Some(number), _) => number.map(|it| it - *self.first_number.get_or_insert(it.min(1)) + 1),
            (None, None, None) => Some(self.latest as i64 + 1),
            (None, None, Some(series)) => {
                let is_same_time = if stamp.is_some() { stamp == previous } else { row.repeats_time };
                Some(self.by_order(is_same_time, (!row.has_time).then(series)))
            }
        };
        let Some(wanted) = wanted else {
            log.note(Reason::NoTime, line);
            return Ok(None);
        };
        let Some(gap) =
            u64::try_from(wanted).ok().filter(|&tick| tick > 0).and_then(|tick| tick.checked_sub(self.latest))
        else {
            return Err(Error::input(message!(
                "this row belongs to a Tick that has passed, and a stream cannot be sorted; give the table as a file, or sort it first",
                "此行所属的 Tick 已经过去，而数据流无法排序；请把表格作为文件给出，或先排好序"
            )));
        };
        if gap > LONGEST_GAP {
            return Err(Error::input(message!(
                "this row is {gap} Ticks after the last one, and {LONGEST_GAP} is the most; mend its time or lengthen --tick",
                "此行比上一行晚 {gap} 个 Tick，上限为 {LONGEST_GAP}；请更正时间或加大 --tick"
            )));
        }
        if stamp.zip(previous).is_some_and(|(stamp, previous)| rank(self.period, stamp) < rank(self.period, previous)) {
            log.note(Reason::Backwards, line);
        }
        self.latest += gap;
        self.open = self.period.is_some() || is_long;
        Ok(Some(Place { tick: self.latest, closes: !self.open, stamp }))
    }

    /// When rows are placed by time, the start of a Tick. `offset` is that of the latest row so far.
    pub fn start_of(&self, tick: u64, offset: Option<i32>, clock: &Clock) -> Option<Stamp> {
        let (period, (origin, first_offset)) = self.period.zip(self.origin)?;
        let start = origin + (tick as i64 - 1) * period.0;
        Some(match period.is_in_days() {
            true => clock.when_showing(start, offset),
            false => clock.in_zone(Stamp { micros: start, offset: first_offset }),
        })
    }

    /// Ticks are counted from the first row's midnight.
    fn by_time(&mut self, stamp: Stamp, period: Period) -> i64 {
        let position = period.position(stamp);
        let (origin, _) =
            *self.origin.get_or_insert_with(|| (position - stamp.local().rem_euclid(DAY) % period.0, stamp.offset));
        (position - origin).div_euclid(period.0) + 1
    }

    /// A row of long form joins the open Tick until the time changes or, with no time, its series comes again.
    fn by_order(&mut self, is_same_time: bool, series: Option<u64>) -> i64 {
        let joins = self.open && is_same_time && series.is_none_or(|series| self.series.insert(series));
        if !joins {
            self.series.clear();
            self.series.extend(series);
        }
        self.latest as i64 + i64::from(!joins)
    }
}
