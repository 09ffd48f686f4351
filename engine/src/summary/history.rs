//! A run of any length in bounded memory: its Ticks are gathered into points.

use serde::Serialize;
use worldscript_bytecode::{FieldId, Program};
use worldscript_grammar::{Message, message};
use worldscript_stdlib::Stamp;

use super::episodes::Episodes;
use super::heat_map::HeatMap;
use super::verdicts::Verdicts;

/// When there are this many, neighbours merge and each point covers twice the Ticks.
pub(super) const POINTS: u64 = 1024;
/// The same for a report, which can zoom in.
pub(super) const POINTS_IN_DETAIL: u64 = 8192;
/// The most fields that are named for one deviation.
const MOST_FIELDS: usize = 8;

#[derive(Clone, Debug, Default, Serialize)]
pub struct History {
    pub fields: Vec<Series>,
    /// Slots of the patch table that patches or evolution can change in this run.
    pub parameters: Vec<Series>,
    pub timelines: Vec<Timeline>,
    #[serde(skip_serializing_if = "Verdicts::is_empty")]
    pub verdicts: Verdicts,
    /// How many more fields there are than were recorded.
    pub fields_left_out: usize,
    /// Whether more events and deviations appeared than were recorded.
    pub timelines_left_out: bool,
    pub first_tick: u64,
    pub first_time: Option<String>,
    pub last_time: Option<String>,
    /// The Ticks in each point.
    #[serde(skip)]
    pub(super) stride: u64,
    /// The time at which each point starts: as the input gave it, and on the calendar.
    #[serde(skip)]
    pub(super) times: Vec<(String, Option<Stamp>)>,
    #[serde(skip)]
    pub(super) heat_maps: Vec<HeatMap>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Series {
    pub name: String,
    pub unit: Option<String>,
    /// Whether each Tick's value is the mean over a population.
    pub averaged: bool,
    /// These leave out the Ticks on which it had no value, and are NaN if it never had one.
    pub first: f64,
    pub last: f64,
    pub min: f64,
    pub mean: f64,
    pub max: f64,
    /// How many digits are worth reading.
    #[serde(skip)]
    pub(super) digits: i32,
    #[serde(skip)]
    pub(super) points: Vec<Point>,
    /// For a population in a report, as many again: of its least and greatest instance, and of one standard deviation
    /// either side of its mean.
    #[serde(skip)]
    pub(super) spread: [Vec<Point>; 2],
    /// As many again, of the column that it is matched with.
    #[serde(skip)]
    pub(super) measured: Vec<Point>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Point {
    pub min: f64,
    pub max: f64,
    sum: f64,
    ticks: f64,
}

impl Point {
    pub const EMPTY: Self = Self { min: f64::INFINITY, max: f64::NEG_INFINITY, sum: 0.0, ticks: 0.0 };

    pub fn of(value: f64) -> Self {
        Self { min: value, max: value, sum: value, ticks: 1.0 }
    }

    pub fn merge(self, other: Self) -> Self {
        let (sum, ticks) = (self.sum + other.sum, self.ticks + other.ticks);
        Self { min: self.min.min(other.min), max: self.max.max(other.max), sum, ticks }
    }

    pub fn all(points: &[Self]) -> Self {
        points.iter().copied().fold(Self::EMPTY, Self::merge)
    }

    /// NaN where there was no value.
    pub fn mean(self) -> f64 {
        self.sum / self.ticks
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TimelineKind {
    Event,
    Mark,
    /// While it is being recorded, not while it fades.
    Deviation,
    Alarm,
}

impl TimelineKind {
    pub(super) fn name(self) -> Message {
        match self {
            Self::Event => message!("event", "事件"),
            Self::Mark => message!("mark", "标记"),
            Self::Deviation => message!("deviation", "偏差"),
            Self::Alarm => message!("alarm", "告警"),
        }
    }
}

/// When something was present, for any instance.
#[derive(Clone, Debug, Serialize)]
pub struct Timeline {
    pub kind: TimelineKind,
    pub name: String,
    /// The first few that a deviation has concerned.
    pub fields: Vec<String>,
    pub ticks: u64,
    /// How often it began.
    pub runs: u64,
    pub first_tick: Option<u64>,
    pub last_tick: Option<u64>,
    #[serde(skip)]
    concerned: Vec<FieldId>,
    /// The Ticks of each point on which it was present.
    #[serde(skip)]
    pub(super) points: Vec<u64>,
    #[serde(skip)]
    pub(super) episodes: Episodes,
}

impl Timeline {
    pub(super) fn new(kind: TimelineKind, name: &str) -> Self {
        Self {
            kind,
            name: name.to_owned(),
            fields: Vec::new(),
            concerned: Vec::new(),
            ticks: 0,
            runs: 0,
            first_tick: None,
            last_tick: None,
            points: Vec::new(),
            episodes: Episodes::default(),
        }
    }

    pub(super) fn note_fields(&mut self, program: &Program, sources: impl IntoIterator<Item = (FieldId, u32)>) {
        for (field, _) in sources {
            if self.concerned.len() < MOST_FIELDS && !self.concerned.contains(&field) {
                self.concerned.push(field);
                self.fields.push(program.field_name(field).to_string());
            }
        }
    }

    pub(super) fn note(&mut self, tick: u64, point: usize) {
        if self.last_tick != Some(tick) {
            self.runs += u64::from(self.last_tick != Some(tick - 1));
            self.first_tick.get_or_insert(tick);
            self.last_tick = Some(tick);
            self.ticks += 1;
            self.points.resize(point + 1, 0);
            self.points[point] += 1;
        }
    }
}

impl History {
    pub(super) fn halve(&mut self) {
        self.stride *= 2;
        self.times = self.times.iter().step_by(2).cloned().collect();
        for series in self.fields.iter_mut().chain(&mut self.parameters) {
            for points in series.spread.iter_mut().chain([&mut series.points, &mut series.measured]) {
                *points = points.chunks(2).map(Point::all).collect();
            }
        }
        for timeline in &mut self.timelines {
            timeline.points = timeline.points.chunks(2).map(|pair| pair.iter().sum()).collect();
        }
    }

    /// The share of these points' Ticks on which something was present, in a run of so many Ticks.
    pub(super) fn share(&self, timeline: &Timeline, points: std::ops::Range<usize>, ticks: u64) -> f64 {
        let covered = (points.end as u64 * self.stride).min(ticks) - points.start as u64 * self.stride;
        points.filter_map(|point| timeline.points.get(point)).sum::<u64>() as f64 / covered as f64
    }
}
