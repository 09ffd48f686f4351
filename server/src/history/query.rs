//! Chooses the frames that answer a question, and thins them to its points.

use serde::{Serialize, Serializer};
use worldscript::bytecode::FieldId;
use worldscript::stdlib::SECOND;
use worldscript::{Probe, Program, Result};

use super::TIERS;
use super::frame::{Cell, Span};
use super::store::{Address, Store, Stored};
use crate::time::{When, utc};

pub struct Question {
    pub series: Vec<Series>,
    pub range: [Option<When>; 2],
    pub points: u64,
    /// The frame that is not yet stored, with a cell for each series.
    pub(super) open: Option<(Span, Vec<Cell>)>,
}

/// A field, of one instance or of all together.
pub struct Series {
    pub field: FieldId,
    pub(super) id: Option<String>,
    probe: Probe,
    address: Address,
}

#[derive(Serialize)]
pub struct Past {
    /// The first Tick of each point, and when that started.
    ticks: Vec<u64>,
    times: Vec<String>,
    /// When the last point ended.
    end: Option<String>,
    gaps: Vec<Gap>,
    #[serde(serialize_with = "as_map")]
    values: Vec<(String, Values)>,
}

/// Ticks that were not kept, or time that passed with no Ticks.
#[derive(Serialize)]
struct Gap {
    /// The position of the point before it.
    after: usize,
    from: String,
}

/// NaN where there was no value.
#[derive(Default, Serialize)]
struct Values {
    min: Vec<f64>,
    mean: Vec<f64>,
    max: Vec<f64>,
}

fn as_map<Output: Serializer>(values: &[(String, Values)], output: Output) -> Result<Output::Ok, Output::Error> {
    output.collect_map(values.iter().map(|(name, values)| (name, values)))
}

impl Series {
    pub fn new(program: &Program, name: &str, field: FieldId, id: Option<&str>) -> Self {
        let mut probe = Probe::of_field(program, field);
        name.clone_into(&mut probe.name);
        Self { field, id: id.map(str::to_owned), probe, address: Address::of(program, field, id) }
    }
}

impl Question {
    pub fn new(series: Vec<Series>, range: [Option<When>; 2], points: u64) -> Self {
        Self { series, range, points, open: None }
    }

    pub(super) fn answer(self, store: &mut Store) -> Result<Past> {
        let [from, to] = self.ticks(store);
        let (frames, open) =
            (self.frames(store, [from, to]), self.open.as_ref().filter(|open| overlaps(open.0, [from, to])));
        let spans = Vec::from_iter(frames.iter().map(|frame| frame.span).chain(open.map(|open| open.0)));
        let whole = spans.first().zip(spans.last()).map(|(first, last)| first.to(*last));
        let point = |&nth: &usize| {
            whole.map(|whole| {
                u128::from(spans[nth].ticks[0] - whole.ticks[0]) * u128::from(self.points) / u128::from(whole.length())
            })
        };
        let all = Vec::from_iter(0..spans.len());
        let points = || all.chunk_by(|one, other| point(one) == point(other));

        let mut values = Vec::new();
        for (at, Series { probe, address, .. }) in self.series.iter().enumerate() {
            let mut own = Values::default();
            for parts in points() {
                let mut cell = Cell::EMPTY;
                for &nth in parts {
                    let stored = frames.get(nth).map(|frame| store.cell(frame.id, address)).transpose()?;
                    cell = cell.join(stored.or(open.map(|open| open.1[at])).unwrap_or(Cell::EMPTY));
                }
                let shown = |value| if cell.count > 0.0 { probe.round(value) } else { f64::NAN };
                own.min.push(shown(cell.least));
                own.mean.push(shown((cell.sum / cell.count).max(cell.least).min(cell.greatest)));
                own.max.push(shown(cell.greatest));
            }
            values.push((probe.name.clone(), own));
        }
        let firsts = || points().map(|parts| spans[parts[0]]);
        Ok(Past {
            ticks: firsts().map(|it| it.ticks[0]).collect(),
            times: firsts().map(|it| utc(it.times[0])).collect(),
            end: whole.map(|whole| utc(whole.times[1])),
            gaps: gaps(&Vec::from_iter(
                points().map(|parts| (spans[parts[0]], parts.iter().map(|&nth| spans[nth].length()).sum())),
            )),
            values,
        })
    }

    /// The range in Ticks, within what there is.
    fn ticks(&self, store: &Store) -> [u64; 2] {
        let spans =
            || store.tiers.iter().flatten().map(|frame| frame.span).chain(self.open.as_ref().map(|open| open.0));
        // The Ticks of a frame are taken to be evenly spread over it.
        let within = |span: Span, time: i64| {
            let share = (time - span.times[0]) as f64 / (span.times[1] - span.times[0]).max(1) as f64;
            (span.ticks[0] + (share * span.length() as f64) as u64).min(span.ticks[1])
        };
        let tick = |when, is_end| match when {
            When::Tick(tick) => tick,
            When::Time(time) => {
                match spans().filter(|it| (it.times[0]..it.times[1]).contains(&time)).min_by_key(|it| it.length()) {
                    Some(span) => within(span, time),
                    None if is_end => spans().filter(|it| it.times[1] <= time).map(|it| it.ticks[1]).max().unwrap_or(0),
                    None => spans().filter(|it| it.times[0] >= time).map(|it| it.ticks[0]).min().unwrap_or(u64::MAX),
                }
            }
        };
        let (first, last) =
            (spans().map(|it| it.ticks[0]).min().unwrap_or(0), spans().map(|it| it.ticks[1]).max().unwrap_or(0));
        [
            self.range[0].map_or(first, |from| tick(from, false).max(first)),
            self.range[1].map_or(last, |to| tick(to, true).min(last)),
        ]
    }

    /// Those of the coarsest tier that is fine enough. Finer ones go on where it ends, and coarser ones reach further back.
    fn frames(&self, store: &Store, range @ [from, to]: [u64; 2]) -> Vec<Stored> {
        let step = ((to + 1).saturating_sub(from) / self.points).max(1);
        let of = |tier: usize| store.tiers[tier].iter().copied().filter(move |frame| overlaps(frame.span, range));
        let base = (1..TIERS)
            .rfind(|&tier| of(tier).next_back().is_some_and(|frame| frame.span.length() <= step))
            .unwrap_or(0);
        let mut frames = Vec::<Stored>::new();
        for tier in (0..=base).rev() {
            let last = frames.last().map_or(0, |frame| frame.span.ticks[1]);
            frames.extend(of(tier).filter(|frame| frame.span.ticks[0] > last));
        }
        for tier in base + 1..TIERS {
            let first = frames.first().map_or(u64::MAX, |frame| frame.span.ticks[0]);
            let mut older = Vec::from_iter(of(tier).filter(|frame| first > from && frame.span.ticks[0] < first));
            let last = older.last().map_or(0, |frame| frame.span.ticks[1]);
            older.extend(frames.into_iter().filter(|frame| frame.span.ticks[0] > last));
            frames = older;
        }
        frames
    }
}

fn overlaps(span: Span, [from, to]: [u64; 2]) -> bool {
    from <= to && span.ticks[0] <= to && span.ticks[1] >= from
}

/// Given the first frame of each point, and all the Ticks that it has. A point may hide downtime, and is then slow beside its
/// neighbours.
fn gaps(points: &[(Span, u64)]) -> Vec<Gap> {
    let elapsed = |at: usize| Some(points.get(at + 1)?.0.times[0] - points[at].0.times[0]);
    let pace = |at: usize| Some(elapsed(at)? as f64 / points[at].1 as f64);
    let gap = |at: usize| {
        let (first, ticks) = points[at];
        let own = (first.times[1] - first.times[0]) as f64 / first.length() as f64;
        let around = [at.checked_sub(1).and_then(pace), pace(at + 1)].into_iter().flatten().reduce(f64::max);
        let due = ticks as f64 * around.map_or(own, |around| around.min(own));
        let is_gap = first.ticks[0] + ticks < points[at + 1].0.ticks[0] || elapsed(at)? > (1.5 * due) as i64 + SECOND;
        let from = first.times[0] + elapsed(at)?.min(due as i64).max(0);
        is_gap.then(|| Gap { after: at, from: utc(from) })
    };
    (0..points.len().saturating_sub(1)).filter_map(gap).collect()
}

/// When each of these Ticks started, if it is within what is kept.
pub(super) fn starts(store: &Store, open: Option<Span>, ticks: &[u64]) -> Vec<Option<i64>> {
    let start = |&tick: &u64| {
        let stored = store.tiers.iter().filter_map(|tier| tier.get(tier.partition_point(|it| it.span.ticks[1] < tick)));
        let span = stored.map(|frame| frame.span).chain(open).find(|&span| overlaps(span, [tick; 2]))?;
        let share = (tick - span.ticks[0]) as f64 / span.length() as f64;
        Some(span.times[0] + (share * (span.times[1] - span.times[0]) as f64) as i64)
    };
    ticks.iter().map(start).collect()
}
