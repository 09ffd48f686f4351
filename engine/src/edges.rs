//! The event stream as someone who is notified wants it: when something begins and when it ends.

use std::sync::Arc;

use foldhash::HashSet;
use serde::Serialize;
use worldscript_bytecode::{EventId, Program, Readable, RuleId, TextId};
use worldscript_vm::Notice;

use crate::{Event, Instance, World, event};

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
    /// The events that are emerging, each with the instance that it belongs to, in the order of their onsets.
    emerging: Vec<(EventId, u32, Option<Instance>)>,
    /// Those of the last Tick, and those of this one.
    marks: [HashSet<(TextId, RuleId, u32)>; 2],
    /// Whether events and marks also pass on the Ticks after their first.
    repeats: bool,
}

impl Edges {
    pub fn new(world: &World, repeats: bool) -> Self {
        let program = world.program().clone();
        let events = program.events.iter().zip((0..).map(EventId));
        let all = events.flat_map(|(event, id)| (0..world.count(event.scope)).map(move |instance| (id, instance)));
        let emerging = all.filter(|&(event, owner)| emerges(world, event, owner));
        let emerging = emerging.map(|(event, owner)| tracked(world, event, owner)).collect();
        Self { program, emerging, marks: Default::default(), repeats }
    }

    /// Call this after every Tick.
    pub fn observe(&mut self, world: &World, mut take: impl FnMut(Edge)) {
        let (tick, known) = (world.tick(), self.emerging.len());
        self.marks.swap(0, 1);
        self.marks[1].clear();
        let mut begun = HashSet::default();
        world.vm().notices(|notice| {
            let is_first = match notice {
                Notice::Event { event, instance, onset, .. } => {
                    let owner = self.program.events[event.index()].scope.map_or(0, |_| instance);
                    if onset && begun.insert((event, owner)) {
                        self.emerging.push(tracked(world, event, owner));
                    }
                    onset
                }
                Notice::Mark { text, rule, instance, .. } => {
                    self.marks[1].insert((text, rule, instance));
                    !self.marks[0].contains(&(text, rule, instance))
                }
                _ => true,
            };
            if is_first || self.repeats {
                take(Edge::Happened(Event { tick, time: None, what: event::of_notice(world.vm(), notice) }));
            }
        });
        for (event, _, instance) in self.emerging.extract_if(..known, |(event, at, _)| !emerges(world, *event, *at)) {
            take(Edge::Ended(EventEnd { tick, name: self.program.event_name(event).to_owned(), instance }));
        }
    }

    /// Call this after a reload. Events that the new program does not carry on end with the old one.
    pub fn follow(&mut self, world: &World, mut take: impl FnMut(Edge)) {
        let Self { program, emerging, .. } = std::mem::replace(self, Self::new(world, self.repeats));
        for (event, owner, instance) in emerging {
            let name = program.event_name(event);
            if !self.program.find_event(name).is_some_and(|event| emerges(world, event, owner)) {
                take(Edge::Ended(EventEnd { tick: world.tick(), name: name.to_owned(), instance }));
            }
        }
    }
}

fn emerges(world: &World, event: EventId, owner: u32) -> bool {
    world.vm().read(Readable::Event(event, owner)).is_some_and(|strength| strength > 0.0)
}

fn tracked(world: &World, event: EventId, owner: u32) -> (EventId, u32, Option<Instance>) {
    (event, owner, Instance::in_scope(world.vm(), world.program().events[event.index()].scope, owner))
}
