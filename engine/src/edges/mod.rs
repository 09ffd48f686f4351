//! The event stream as someone who is notified wants it: when something begins and when it ends.

mod throttle;

use std::sync::Arc;

use foldhash::HashSet;
use serde::Serialize;
use worldscript_bytecode::{EventId, Program, Readable, RuleId, TextId};
use worldscript_stdlib::Status;
use worldscript_vm::{DeviationName, DeviationRecord, Notice};

use self::throttle::{Throttle, Topic};
use crate::{Event, Instance, Reload, World, event};

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
#[expect(clippy::large_enum_variant, reason = "most edges are the large kind, and each is passed on at once")]
pub enum Edge {
    Happened(Event),
    Ended(EventEnd),
}

/// On the first Tick on which an event no longer emerges.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename = "event_end")]
pub struct EventEnd {
    pub tick: u64,
    pub name: String,
    pub instance: Option<Instance>,
}

/// Follows one world from Tick to Tick. Patches are left out: whoever made them knows more about them.
pub struct Edges {
    program: Arc<Program>,
    /// The events that were shown to begin, each with the instance that it belongs to, in the order of their onsets.
    emerging: Vec<(EventId, u32, Option<Instance>)>,
    /// Those of the last Tick, and those of this one.
    marks: [HashSet<(TextId, RuleId, u32)>; 2],
    /// Whether events and marks also pass on the Ticks after their first.
    repeats: bool,
    throttle: Throttle,
    /// The deviations and alarms whose beginnings were left out, each with its instance. So is the rest of them.
    hidden: HashSet<(Topic, u32)>,
}

impl Edges {
    pub fn new(world: &World, repeats: bool) -> Self {
        let program = world.program().clone();
        let events = program.events.iter().zip((0..).map(EventId));
        let all = events.flat_map(|(event, id)| (0..world.count(event.scope)).map(move |instance| (id, instance)));
        let emerging = all.filter(|&(event, owner)| emerges(world, event, owner));
        let emerging = emerging.map(|(event, owner)| tracked(world, event, owner)).collect();
        Self {
            program,
            emerging,
            marks: Default::default(),
            repeats,
            throttle: Throttle::new(u64::MAX),
            hidden: HashSet::default(),
        }
    }

    /// When a [window](Self::start_window) or the one before it has more entries than this, those of the names that have
    /// more than their share are left out.
    #[must_use]
    pub fn thinning_above(self, limit: u64) -> Self {
        Self { throttle: Throttle::new(limit), ..self }
    }

    pub fn start_window(&mut self) {
        self.throttle.start_window();
    }

    /// How many entries this window has left out.
    pub fn thinned(&self) -> u64 {
        self.throttle.thinned()
    }

    /// The same for each name, the most first.
    pub fn thinned_by_name(&self) -> Vec<(&str, u64)> {
        self.throttle.thinned_by_name(&self.program)
    }

    /// Call this after every Tick.
    pub fn observe(&mut self, world: &World, mut take: impl FnMut(Edge)) {
        let (tick, known) = (world.tick(), self.emerging.len());
        self.marks.swap(0, 1);
        self.marks[1].clear();
        self.throttle.start_tick();
        let mut begun = HashSet::default();
        world.vm().notices(|notice| {
            let is_shown = match notice {
                Notice::Event { event, instance, onset, .. } => {
                    let owner = self.program.events[event.index()].scope.map_or(0, |_| instance);
                    let is_shown = (onset || self.repeats) && self.throttle.admits(Topic::Event(event));
                    if is_shown && onset && begun.insert((event, owner)) {
                        self.emerging.push(tracked(world, event, owner));
                    }
                    is_shown
                }
                Notice::Mark { text, rule, instance, .. } => {
                    self.marks[1].insert((text, rule, instance));
                    let is_first = !self.marks[0].contains(&(text, rule, instance));
                    (is_first || self.repeats) && self.throttle.admits(Topic::Mark(text))
                }
                Notice::Deviation(DeviationRecord { name, instance, status, opened, .. }) => match status {
                    Status::Eliminated => self.shows_end(Topic::Deviation(name), instance),
                    _ if opened == tick => self.shows_beginning(Topic::Deviation(name), instance),
                    _ => self.shows_change(Topic::Deviation(name), instance),
                },
                Notice::Alarm { deviation, instance, standing, .. } => match standing {
                    true => self.shows_beginning(Topic::Alarm(deviation), instance),
                    false => self.shows_end(Topic::Alarm(deviation), instance),
                },
                Notice::Evolution(_) => true,
            };
            if is_shown {
                take(Edge::Happened(Event { tick, time: None, what: event::of_notice(world.vm(), notice) }));
            }
        });
        for (event, _, instance) in self.emerging.extract_if(..known, |(event, at, _)| !emerges(world, *event, *at)) {
            if self.throttle.admits_end(Topic::Event(event)) {
                take(Edge::Ended(EventEnd { tick, name: self.program.event_name(event).to_owned(), instance }));
            }
        }
    }

    fn shows_beginning(&mut self, topic: Topic, instance: u32) -> bool {
        let is_shown = self.throttle.admits(topic);
        if is_shown {
            self.hidden.remove(&(topic, instance))
        } else {
            self.hidden.insert((topic, instance))
        };
        is_shown
    }

    fn shows_change(&mut self, topic: Topic, instance: u32) -> bool {
        if self.hidden.contains(&(topic, instance)) {
            self.throttle.pass_over(topic)
        } else {
            self.throttle.admits(topic)
        }
    }

    fn shows_end(&mut self, topic: Topic, instance: u32) -> bool {
        if self.hidden.remove(&(topic, instance)) {
            self.throttle.pass_over(topic)
        } else {
            self.throttle.admits_end(topic)
        }
    }

    /// Ends the events, deviations and alarms that a reload has not carried on. Call it when the reload has landed, and
    /// then [`follow`](Self::follow).
    pub fn end_dropped(&mut self, world: &World, reload: &Reload, mut take: impl FnMut(Edge)) {
        let (tick, old, new) = (world.tick(), reload.retired(), world.program());
        self.throttle.start_tick();
        let goes_on = |event, owner| {
            new.find_event(old.program().event_name(event)).is_some_and(|event| emerges(world, event, owner))
        };
        for (event, _, instance) in self.emerging.extract_if(.., |(event, owner, _)| !goes_on(*event, *owner)) {
            if self.throttle.admits_end(Topic::Event(event)) {
                take(Edge::Ended(EventEnd { tick, name: self.program.event_name(event).to_owned(), instance }));
            }
        }

        let records = world.vm().deviations().map(|record| (Topic::Deviation(record.name), record.instance));
        let alarms = world.vm().alarms().map(|(name, instance, _)| (Topic::Alarm(name), instance));
        let standing: HashSet<_> = records.chain(alarms).collect();
        let mut end = |topic, instance, notice| {
            let goes_on = renamed(topic, old.program(), new).is_some_and(|it| standing.contains(&(it, instance)));
            if !goes_on && self.shows_end(topic, instance) {
                take(Edge::Happened(Event { tick, time: None, what: event::of_notice(old, notice) }));
            }
        };
        for record in old.deviations() {
            let record = DeviationRecord { status: Status::Eliminated, intensity: 0.0, spread: Vec::new(), ..record };
            end(Topic::Deviation(record.name), record.instance, Notice::Deviation(record));
        }
        for (deviation, instance, rule) in old.alarms() {
            end(Topic::Alarm(deviation), instance, Notice::Alarm { deviation, instance, rule, standing: false });
        }
    }

    /// Goes on in the program of a reload. What this window has thinned loses its names.
    pub fn follow(&mut self, world: &World) {
        let (old, new) = (std::mem::replace(&mut self.program, world.program().clone()), world.program());
        self.emerging.retain_mut(|(event, ..)| new.find_event(old.event_name(*event)).map(|id| *event = id).is_some());
        let hidden = self.hidden.iter().filter_map(|&(topic, instance)| Some((renamed(topic, &old, new)?, instance)));
        (self.hidden, self.marks) = (hidden.collect(), Default::default());
        self.throttle.forget_topics();
    }
}

fn renamed(topic: Topic, old: &Program, new: &Program) -> Option<Topic> {
    let find = |name| match name {
        DeviationName::Declared(id) => new.find_deviation(old.deviation_name(id)).map(DeviationName::Declared),
        DeviationName::Automatic(_) => Some(name),
    };
    match topic {
        Topic::Deviation(name) => find(name).map(Topic::Deviation),
        Topic::Alarm(name) => find(name).map(Topic::Alarm),
        Topic::Event(_) | Topic::Mark(_) => None,
    }
}

fn emerges(world: &World, event: EventId, owner: u32) -> bool {
    world.vm().read(Readable::Event(event, owner)).is_some_and(|strength| strength > 0.0)
}

fn tracked(world: &World, event: EventId, owner: u32) -> (EventId, u32, Option<Instance>) {
    (event, owner, Instance::in_scope(world.vm(), world.program().events[event.index()].scope, owner))
}
