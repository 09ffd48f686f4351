//! Counts of Ticks that a source gives as durations.
//!
//! Code and declarations always hold whole Ticks, so that nothing else need know of durations. Beside them an image
//! lists which of those counts stand for a duration, and a world that loads it counts them again for its own Tick.

use serde::{Deserialize, Serialize};
use worldscript_stdlib::Duration;

use crate::{
    Action, FloatVec, Header, Image, Limits, Modification, Num, Reg, Schedule, Search, ShapeBuf, Timing, Track, TrackId,
};

/// A count of Ticks in a rule or formula.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum InRow {
    /// How far an instruction looks back or ahead.
    Code(Reg),
    Sustain,
    Cooldown,
    /// The two ends of the delay of an action, counted through its own and then those of `否则`.
    Shortest(u32),
    Longest(u32),
}

/// One in a Track or Evolve block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum InBlock {
    Window(TrackId),
    Horizon(TrackId),
    /// By the position of the Evolve block.
    Period(u32),
    /// The window of a search, by the positions of its block and of itself.
    Past(u32, u32),
}

/// A duration that comes to more Ticks than its place allows.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("`{duration}` is {ticks} Ticks of {tick}, and {most} is the most there; lengthen the Tick, or raise the limit")]
pub struct TooLong {
    pub duration: Duration,
    pub tick: Duration,
    pub ticks: u64,
    pub most: u32,
}

impl TooLong {
    pub fn chinese(&self) -> String {
        let Self { duration, tick, ticks, most } = self;
        format!("`{duration}` 相当于 {ticks} 个长 {tick} 的 Tick，而此处上限为 {most}；请加大 Tick 长度或提高上限")
    }
}

impl Header {
    /// `持续` and `冷却` are kept as floats, which are exact up to here in either precision.
    pub const LONGEST_RUN: u32 = 1 << 24;

    /// Where a row has a count, if it is one that can be patched.
    pub(crate) fn number_of(&self, place: InRow) -> Option<Num> {
        match place {
            InRow::Sustain => self.attributes.sustain,
            InRow::Cooldown => self.attributes.cooldown,
            InRow::Code(_) | InRow::Shortest(_) | InRow::Longest(_) => None,
        }
    }
}

impl ShapeBuf {
    /// A count that the shape holds itself.
    pub(crate) fn count_mut(&mut self, place: InRow) -> Option<&mut u32> {
        let Header { actions, otherwise, .. } = &mut self.header;
        let delay = |nth: u32| match actions.iter_mut().chain(otherwise).nth(nth as usize)? {
            Action::Modify(Modification { timing: Timing::Delayed { shortest, longest, .. }, .. })
            | Action::Emerge { timing: Timing::Delayed { shortest, longest, .. }, .. } => Some((shortest, longest)),
            _ => None,
        };
        match place {
            InRow::Code(reg) => self.code.get_mut(reg.index())?.op.ticks_mut(),
            InRow::Shortest(nth) => delay(nth).map(|ends| ends.0),
            InRow::Longest(nth) => delay(nth).map(|ends| ends.1),
            InRow::Sustain | InRow::Cooldown => None,
        }
    }
}

/// Rounds durations up to Ticks, and remembers the first that had to be cut short.
struct Counter {
    tick: f64,
    excess: Option<TooLong>,
}

impl Counter {
    fn count(&mut self, duration: Duration, least: u32, most: u32) -> u32 {
        let ticks = duration.ticks(self.tick);
        if ticks > most.into() {
            self.excess.get_or_insert(TooLong { duration, tick: Duration::from_seconds(self.tick), ticks, most });
        }
        (ticks.min(most.into()) as u32).max(least)
    }
}

impl Image {
    pub fn has_durations(&self) -> bool {
        !self.durations.is_empty() || self.shapes.headers().iter().any(|header| !header.durations.is_empty())
    }

    /// Counts every duration in Ticks of so many seconds. After an error, those that were too long are at their limits.
    pub fn count_durations(&mut self, tick: f64, limits: &Limits) -> Result<(), TooLong> {
        let mut counter = Counter { tick, excess: None };
        self.count_in_blocks(&mut counter, limits);
        self.count_in_shapes(&mut counter, limits);
        self.count_in_rules(&mut counter);
        counter.excess.map_or(Ok(()), Err)
    }

    fn count_in_blocks(&mut self, counter: &mut Counter, limits: &Limits) {
        for &(place, duration) in &self.durations {
            let mut count = |least, most| counter.count(duration, least, most);
            match place {
                InBlock::Window(id) => self.tracks[id.index()].window = count(Track::SHORTEST_WINDOW, limits.window),
                InBlock::Horizon(id) => self.tracks[id.index()].horizon = count(1, limits.window),
                InBlock::Period(nth) => self.evolutions[nth as usize].schedule = Schedule::Every(count(1, u32::MAX)),
                InBlock::Past(nth, line) => {
                    self.evolutions[nth as usize].searches[line as usize].window =
                        Some(count(Search::SHORTEST_WINDOW, limits.window));
                }
            }
        }
    }

    fn count_in_shapes(&mut self, counter: &mut Counter, limits: &Limits) {
        let shapes = self.shapes.iter().map(|shape| {
            let mut counted = shape.to_buf();
            for &(place, duration) in &shape.durations {
                let most = if let InRow::Code(_) = place { limits.window } else { limits.delay };
                counted.count_mut(place).into_iter().for_each(|ticks| *ticks = counter.count(duration, 1, most));
            }
            counted
        });
        self.shapes = shapes.collect();
    }

    fn count_in_rules(&mut self, counter: &mut Counter) {
        let mut numbers = FloatVec::with_capacity(self.precision, self.rules.numbers.len());
        for row in self.rules.rows(&self.shapes) {
            let mut own = Vec::from_iter(row.numbers.iter());
            for &(place, duration) in &row.shape.durations {
                let Some(at) = row.shape.number_of(place) else { continue };
                own[at.index()] = counter.count(duration, (place == InRow::Sustain).into(), Header::LONGEST_RUN).into();
            }
            numbers.extend(own);
        }
        self.rules.numbers = numbers;
    }
}
