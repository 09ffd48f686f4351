//! Settles how a table writes its times, and whether they are in order, from as many of them as can be seen in advance.

use jiff::tz::TimeZone;
use worldscript_grammar::message;

use super::calendar::Order;
use super::clock::{Clock, SECOND, Stamp, Style};
use super::sort::Rank;
use crate::quoting::excerpt;
use crate::table::Value;
use crate::{Error, Result};

/// A count of seconds that starts later than this could as well be Excel's days, or milliseconds.
const LATEST_START: i64 = 1000 * SECOND;

pub(super) struct Survey {
    zone: Option<TimeZone>,
    candidates: Vec<Candidate>,
    /// The line and the text of the first time, or of what looks like one.
    first: Option<(u64, String)>,
    pub times_seen: u64,
}

/// A way to read the times, which none so far has ruled out.
struct Candidate {
    clock: Clock,
    order: OrderCheck,
    earliest: i64,
    read: Option<Stamp>,
}

/// Whether ranks have only ever risen.
#[derive(Clone, Copy, Default)]
pub(super) struct OrderCheck {
    last: Option<Rank>,
    pub is_broken: bool,
}

impl OrderCheck {
    pub fn observe(&mut self, rank: Rank) {
        self.is_broken |= self.last.replace(rank) > Some(rank);
    }
}

impl Survey {
    pub fn new(style: Option<Style>, zone: Option<TimeZone>) -> Self {
        let mut survey = Self { zone, candidates: Vec::new(), first: None, times_seen: 0 };
        survey.propose(style);
        survey
    }

    fn propose(&mut self, styles: impl IntoIterator<Item = Style>) {
        let clocks = styles.into_iter().map(|style| Clock::new(style, self.zone.clone()));
        let candidate = |clock| Candidate { clock, order: OrderCheck::default(), earliest: i64::MAX, read: None };
        self.candidates = clocks.map(candidate).collect();
    }

    pub fn is_in_repeated_hour(&self) -> bool {
        self.candidates.iter().any(|candidate| candidate.clock.is_in_repeated_hour())
    }

    pub fn observe(
        &mut self,
        time: Value,
        line: u64,
        series: impl Fn() -> u64,
        rank: impl Fn(Stamp) -> Rank,
    ) -> Result<()> {
        if self.candidates.is_empty() {
            self.propose(Style::candidates(time));
        }
        for candidate in &mut self.candidates {
            candidate.read = candidate.clock.read(time, &series)?;
            if let Some(stamp) = candidate.read {
                candidate.order.observe(rank(stamp));
                candidate.earliest = candidate.earliest.min(stamp.micros);
            }
        }
        // What none of them can read is a damaged cell, and rules nothing out.
        let is_read = self.candidates.iter().any(|candidate| candidate.read.is_some());
        self.candidates.retain(|candidate| !is_read || candidate.read.is_some());
        if self.times_seen == 0 {
            let text = time.to_string();
            if is_read || self.first.is_none() && text.contains(|letter: char| letter.is_ascii_digit()) {
                self.first = Some((line, text));
            }
        }
        self.times_seen += u64::from(is_read);
        Ok(())
    }

    /// A clock for the table from its start, and whether its rows need sorting. `None` if nothing has looked like a time.
    /// With `is_whole`, every time has been observed.
    pub fn conclude(&self, is_whole: bool) -> Result<Option<(Clock, bool)>> {
        let Some((line, first)) = &self.first else { return Ok(None) };
        let is_possible =
            |it: &&Candidate| it.earliest < if it.clock.style == Style::Elapsed { LATEST_START } else { i64::MAX };
        let (left, first) = (Vec::from_iter(self.candidates.iter().filter(is_possible)), excerpt(first));
        let fault = match left[..] {
            [] => message!(
                "cannot tell what time `{first}` is; pass --time-format with a pattern such as '%d/%m/%Y %H:%M' (%y for a year of two digits), or with seconds, milliseconds or excel",
                "无法确定 `{first}` 表示的时间；请用 --time-format 给出格式，如 '%d/%m/%Y %H:%M'（两位数的年份用 %y），或 seconds、milliseconds、excel"
            ),
            // Dates with dots have the day first wherever they are used.
            [one, _]
                if one.clock.style == Style::Calendar(Some(Order::DayFirst))
                    && !first.split(' ').next().is_some_and(|date| date.contains('.')) =>
            {
                message!(
                    "nothing in the table shows whether the day or the month comes first in `{first}`; pass --time-format day-first or month-first",
                    "表中看不出 `{first}` 是日在前还是月在前；请加 --time-format day-first 或 month-first"
                )
            }
            [one, _, ..] if one.clock.style == Style::Compact && !is_whole => message!(
                "`{first}` could be a date or a count since 1970; pass --time-format with a pattern such as %Y%m%d%H, or with seconds",
                "`{first}` 可能是日期，也可能是自 1970 年起的计数；请用 --time-format 给出格式，如 %Y%m%d%H，或 seconds"
            ),
            [best, ..] => {
                return Ok(Some((Clock::new(best.clock.style.clone(), self.zone.clone()), best.order.is_broken)));
            }
        };
        Err(Error::input(fault).on_line(*line))
    }
}
