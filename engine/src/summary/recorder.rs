//! Watches a world Tick by Tick to make its [`History`].

use foldhash::{HashMap, HashSet};
use worldscript_bytecode::{EventId, Field, Program, Readable, Slew, Slot, StateId, TextId};
use worldscript_stdlib::{Automatic, SpecialForm, Status};
use worldscript_vm::{Departure, DeviationName, DeviationRecord, Notice};

use super::episodes::MOST_IN_ALL;
use super::heat_map::HeatMap;
use super::history::{History, POINTS, POINTS_IN_DETAIL, Point, Series, Timeline, TimelineKind};
use crate::event::{deviation_name, deviation_scope};
use crate::names::{as_declared, unit_of};
use crate::number::significant;
use crate::output::Watched;
use crate::{Schedule, Watch, World};

/// The most fields, and the most parameters, that are recorded unless they are asked for by name.
const MOST_SERIES: usize = 24;
const MOST_HEAT_MAPS: usize = 6;
const MOST_TIMELINES: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Subject {
    Event(EventId),
    Mark(TextId),
    Deviation(DeviationName),
    Alarm(DeviationName),
}

pub struct Recorder {
    history: History,
    fields: Vec<Watched>,
    /// The open populations, whose counts come before the fields.
    counted: Vec<StateId>,
    has_detail: bool,
    /// How many more episodes may be listed.
    room: usize,
    slots: Vec<Slot>,
    timelines: HashMap<Subject, usize>,
    /// Those of automatic deviations, which are looked at on every Tick.
    automatic: [Option<usize>; Automatic::ALL.len()],
    /// By timeline: the instances for which it stands. The stream tells only when that changes.
    standing: HashMap<usize, HashSet<u32>>,
    ticks: u64,
}

impl Recorder {
    /// Records the watched values, or else the first fields, and the slots that `patches` or evolution may change.
    pub fn new(world: &World, watch: Option<&Watch>, patches: &Schedule) -> Self {
        let program = world.program();
        let first = as_declared(program).take(MOST_SERIES);
        let first = first.map(|field| Watched::field(program, program.field_name(field).to_string(), field));
        let fields: Vec<Watched> = watch.map_or_else(|| first.collect(), |watch| watch.columns.clone());

        let patched = patches.iter().flat_map(|(_, patch)| patch).filter_map(|(key, _)| program.find_slot(key));
        let changed = program.evolutions.iter().flat_map(|block| &block.changes).flat_map(|change| &change.slots);
        let evolving = changed.chain(program.evolutions.iter().flat_map(|block| &block.slots)).copied();
        let mut seen = HashSet::default();
        let slots: Vec<Slot> = patched.chain(evolving).filter(|&slot| seen.insert(slot)).take(MOST_SERIES).collect();

        let of_field = |Watched { probe, each, .. }: &Watched| {
            let unit = unit_of(program, probe.readable).map(str::to_owned);
            Series {
                name: probe.name.clone(),
                unit,
                averaged: each.is_some(),
                digits: digits_of(program, probe.readable, each.is_some()),
                ..Series::default()
            }
        };
        let open =
            (0..program.states.len() as u32).map(StateId).filter(|&state| program.ceiling(Some(state)).is_some());
        let counted = Vec::from_iter(open.take(MOST_SERIES).filter(|_| watch.is_none()));
        let of_count = |&state: &StateId| {
            let name = format!("{}({})", program.spelling().of(SpecialForm::Count), program.state_name(state));
            Series { name, digits: 9, ..Series::default() }
        };
        let history = History {
            fields: counted.iter().map(of_count).chain(fields.iter().map(of_field)).collect(),
            parameters: slots
                .iter()
                .map(|&slot| Series { name: program.spelled_key(slot), digits: 4, ..Series::default() })
                .collect(),
            fields_left_out: if watch.is_some() { 0 } else { program.fields.len() - fields.len() },
            first_tick: world.tick() + 1,
            stride: 1,
            ..History::default()
        };
        let (timelines, automatic, standing) = Default::default();
        let mut recorder = Self {
            history,
            fields,
            counted,
            has_detail: false,
            room: MOST_IN_ALL,
            slots,
            timelines,
            automatic,
            standing,
            ticks: 0,
        };
        // That an event never emerged is news too.
        for event in (0..program.events.len().min(MOST_SERIES) as u32).map(EventId) {
            recorder.timeline(world, Subject::Event(event));
        }
        recorder
    }

    /// Also records what only a report shows: episodes, the spread of populations, and grids as heat maps.
    pub fn in_detail(mut self, world: &World) -> Self {
        let maps = self.fields.iter().filter_map(|watched| HeatMap::new(world, &watched.probe.name, watched.each?));
        (self.history.heat_maps, self.has_detail) = (maps.take(MOST_HEAT_MAPS).collect(), true);
        self
    }

    /// Call it after each Tick.
    pub fn observe(&mut self, world: &World, time: &str) {
        if self.ticks == self.history.stride * if self.has_detail { POINTS_IN_DETAIL } else { POINTS } {
            self.history.halve();
        }
        if self.ticks.is_multiple_of(self.history.stride) {
            self.history.times.push((time.to_owned(), world.vm().time().filter(|_| !time.is_empty())));
        }
        if !time.is_empty() {
            self.history.first_time.get_or_insert_with(|| time.to_owned());
            time.clone_into(self.history.last_time.get_or_insert_default());
        }
        self.ticks += 1;
        self.observe_values(world);
        self.observe_stream(world, time);
        if self.has_detail {
            self.observe_detail(world);
        }
    }

    /// Adds what was measured, on the Tick that it has just observed, of the watched value at this position.
    pub(crate) fn observe_measured(&mut self, nth: usize, value: f64) {
        let History { fields, times, .. } = &mut self.history;
        if let Some(Series { measured, .. }) = fields.get_mut(nth) {
            measured.resize(times.len(), Point::EMPTY);
            measured[times.len() - 1] = measured[times.len() - 1].merge(Point::of(value));
        }
    }

    /// Call it before an instance leaves.
    pub fn retire(&mut self, world: &World, departure @ Departure { state, row, last }: Departure) {
        if self.has_detail {
            self.history.timelines.iter_mut().for_each(|timeline| timeline.episodes.retire(departure));
        }
        let deviations = world.program().deviations.iter().zip(0u32..).filter(|(it, _)| it.scope == Some(state));
        let names = deviations.map(|(_, id)| DeviationName::Declared(id.into()));
        for subject in names.flat_map(|name| [Subject::Deviation(name), Subject::Alarm(name)]) {
            if let Some(rows) = self.timelines.get(&subject).and_then(|at| self.standing.get_mut(at)) {
                rows.remove(&row);
                rows.take(&last).into_iter().for_each(|_| _ = rows.insert(row));
            }
        }
    }

    fn observe_values(&mut self, world: &World) {
        let History { fields, parameters, times, .. } = &mut self.history;
        let slot_value = |&slot| world.vm().patches().value(world.program(), slot);
        let counts = self.counted.iter().map(|&state| world.count(Some(state)).into());
        let values = counts.chain(self.fields.iter().map(|it| it.mean(world))).chain(self.slots.iter().map(slot_value));
        for (series, value) in fields.iter_mut().chain(parameters).zip(values) {
            series.first = if self.ticks == 1 || series.first.is_nan() { value } else { series.first };
            series.last = value;
            series.points.resize(times.len(), Point::EMPTY);
            if !value.is_nan() {
                series.points[times.len() - 1] = series.points[times.len() - 1].merge(Point::of(value));
            }
        }
    }

    fn observe_detail(&mut self, world: &World) {
        let History { fields, times, heat_maps, .. } = &mut self.history;
        heat_maps.iter_mut().for_each(|map| map.observe(world));
        for (series, watched) in fields[self.counted.len()..].iter_mut().zip(&self.fields) {
            let (Some(field), mean) = (watched.each, series.last) else { continue };
            let (mut all, mut squares) = (Point::EMPTY, Point::EMPTY);
            for value in world.vm().column(field).iter().filter(|value| !value.is_nan()) {
                (all, squares) = (all.merge(Point::of(value)), squares.merge(Point::of((value - mean).powi(2))));
            }
            let [below, above] = [-1.0, 1.0].map(|sign| mean + sign * squares.mean().sqrt());
            let usual = Point::of(below.max(all.min)).merge(Point::of(above.min(all.max)));
            for (points, point) in series.spread.iter_mut().zip([all, usual]) {
                points.resize(times.len(), Point::EMPTY);
                points.last_mut().filter(|_| !mean.is_nan()).into_iter().for_each(|last| *last = last.merge(point));
            }
        }
    }

    fn observe_stream(&mut self, world: &World, time: &str) {
        let (tick, point) = (world.tick(), self.history.times.len() - 1);
        let (mut previous, scope_of) = (None, |name| deviation_scope(world.program(), name));
        // Only episodes tell instances apart.
        let most = if self.has_detail { usize::MAX } else { 1 };
        world.vm().some_notices(
            |_| most,
            |notice| {
                let mut sources = Vec::new();
                // The stream tells of an event on each of its Ticks, and of the others whether they stand from now on.
                let (subject, (scope, row), stands) = match notice {
                    Notice::Event { event, scope, instance, .. } => (Subject::Event(event), (scope, instance), None),
                    Notice::Mark { text, scope, instance, .. } => (Subject::Mark(text), (scope, instance), None),
                    Notice::Deviation(DeviationRecord { name, instance, status, sources: own, .. }) => {
                        sources = own;
                        (Subject::Deviation(name), (scope_of(name), instance), Some(status == Status::Observed))
                    }
                    Notice::Evolution(entry) => return self.history.verdicts.count(entry),
                    Notice::Alarm { deviation, instance, standing, .. } => {
                        (Subject::Alarm(deviation), (scope_of(deviation), instance), Some(standing))
                    }
                };
                // A population raises one event many times over.
                let known = previous.filter(|&(before, _)| before == subject && stands.is_none());
                let Some(at) = known.map(|(_, at)| at).or_else(|| self.timeline(world, subject)) else { return };
                previous = Some((subject, at));
                let timeline = &mut self.history.timelines[at];
                if self.has_detail {
                    let until = stands.map_or(tick, |stands| if stands { u64::MAX } else { tick - 1 });
                    timeline.episodes.note(world, time, (scope, row), until, &mut self.room);
                }
                if known.is_some() {
                    return;
                }
                timeline.note_fields(world.program(), sources);
                match stands {
                    None => timeline.note(tick, point),
                    Some(true) => _ = self.standing.entry(at).or_default().insert(row),
                    Some(false) => _ = self.standing.entry(at).or_default().remove(&row),
                }
            },
        );
        if self.has_detail {
            self.history.timelines.iter_mut().for_each(|timeline| timeline.episodes.end_tick(tick, time));
        }
        for (&at, _) in self.standing.iter().filter(|(_, instances)| !instances.is_empty()) {
            self.history.timelines[at].note(tick, point);
        }
        // The stream is silent when a deviation that stands spreads to another field.
        for kind in Automatic::ALL {
            let at = self.automatic[kind as usize].map(|at| &mut self.history.timelines[at]);
            if let Some(timeline) = at.filter(|timeline| timeline.last_tick == Some(tick)) {
                timeline.note_fields(world.program(), world.vm().automatic_sources(kind));
            }
        }
    }

    fn timeline(&mut self, world: &World, subject: Subject) -> Option<usize> {
        if let Some(&at) = self.timelines.get(&subject) {
            return Some(at);
        }
        let (program, at) = (world.program(), self.timelines.len());
        if at == MOST_TIMELINES {
            self.history.timelines_left_out = true;
            return None;
        }
        self.history.timelines.push(match subject {
            Subject::Event(event) => Timeline::new(TimelineKind::Event, program.event_name(event)),
            Subject::Mark(text) => Timeline::new(TimelineKind::Mark, program.text(text)),
            Subject::Deviation(name) => Timeline::new(TimelineKind::Deviation, deviation_name(program, name)),
            Subject::Alarm(name) => Timeline::new(TimelineKind::Alarm, deviation_name(program, name)),
        });
        if let Subject::Deviation(DeviationName::Automatic(kind)) = subject {
            self.automatic[kind as usize] = Some(at);
        }
        self.timelines.insert(subject, at);
        Some(at)
    }

    pub fn finish(mut self) -> History {
        let History { fields, parameters, timelines, .. } = &mut self.history;
        timelines.sort_by_key(|timeline| (timeline.kind, timeline.first_tick.is_none(), timeline.first_tick));
        let (counts, values) = fields.split_at_mut(self.counted.len());
        counts.iter_mut().for_each(|series| sum_up(series, |value| significant(value, 7)));
        for (series, watched) in values.iter_mut().zip(&self.fields) {
            sum_up(series, |value| watched.probe.rounding.round(value));
        }
        parameters.iter_mut().for_each(|series| sum_up(series, |value| significant(value, 7)));
        fields.retain(|series| !series.points.is_empty());
        parameters.retain(|series| !series.points.is_empty());
        self.history
    }
}

/// A reading shows as it was written. What arithmetic has made is cut short, and a degree more so.
fn digits_of(program: &Program, readable: Readable, is_averaged: bool) -> i32 {
    match readable {
        Readable::Field(field, _) if program.scale(field).is_quantity => {
            let Field { role, slew, .. } = *program.field(field);
            if slew == Slew::Instant && !role.is_computed() && !is_averaged { 12 } else { 6 }
        }
        _ => 4,
    }
}

fn sum_up(series: &mut Series, round: impl Fn(f64) -> f64) {
    let all = Some(Point::all(&series.points)).filter(|all| !all.mean().is_nan()).unwrap_or(Point::of(f64::NAN));
    [series.first, series.last, series.min, series.mean, series.max] =
        [series.first, series.last, all.min, all.mean(), all.max].map(round);
}
