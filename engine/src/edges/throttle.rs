//! Decides which entries of a storm are left out. A name that floods is silenced, so that the others are still heard.

use foldhash::HashMap;
use worldscript_bytecode::{EventId, Program, TextId};
use worldscript_vm::DeviationName;

use crate::event::deviation_name;

/// What an entry is about.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Topic {
    Event(EventId),
    Mark(TextId),
    Deviation(DeviationName),
    Alarm(DeviationName),
}

pub(super) struct Throttle {
    /// The entries that a window may hold before it is a storm.
    limit: u64,
    total: Count,
    topics: HashMap<Topic, Count>,
    /// The ends that this Tick has had.
    ends: u64,
}

/// The entries that were due in this window and in the last, and those of this one that were left out.
#[derive(Clone, Copy, Default)]
struct Count {
    now: u64,
    before: u64,
    thinned: u64,
}

impl Throttle {
    pub fn new(limit: u64) -> Self {
        Self { limit, total: Count::default(), topics: HashMap::default(), ends: 0 }
    }

    #[inline]
    pub fn admits(&mut self, topic: Topic) -> bool {
        let (topics, total) = (self.topics.len() as u64, &mut self.total);
        let own = self.topics.entry(topic).or_default();
        let has_room = total.now - total.thinned < self.limit.saturating_mul(2);
        (own.now, total.now) = (own.now + 1, total.now + 1);
        let is_calm = total.now.max(total.before) <= self.limit;
        let is_modest = (own.now + own.before - 1).saturating_mul(topics) < self.limit;
        is_calm || is_modest && has_room || self.refuse(topic)
    }

    /// The end of what was shown to begin. They are no more than their beginnings, but may all come at once.
    pub fn admits_end(&mut self, topic: Topic) -> bool {
        self.ends += 1;
        self.ends <= self.limit.saturating_mul(2) || self.pass_over(topic)
    }

    /// Counts an entry that is left out in any case, and says no.
    pub fn pass_over(&mut self, topic: Topic) -> bool {
        self.topics.entry(topic).or_default().now += 1;
        self.total.now += 1;
        self.refuse(topic)
    }

    fn refuse(&mut self, topic: Topic) -> bool {
        self.topics.entry(topic).or_default().thinned += 1;
        self.total.thinned += 1;
        false
    }

    pub fn start_tick(&mut self) {
        self.ends = 0;
    }

    pub fn start_window(&mut self) {
        let age = |count: &mut Count| *count = Count { before: count.now, ..Count::default() };
        age(&mut self.total);
        self.topics.values_mut().for_each(age);
        self.topics.retain(|_, count| count.before > 0);
    }

    /// Their ids are void after a reload.
    pub fn forget_topics(&mut self) {
        self.topics.clear();
    }

    pub fn thinned(&self) -> u64 {
        self.total.thinned
    }

    /// The most first.
    pub fn thinned_by_name<'a>(&self, program: &'a Program) -> Vec<(&'a str, u64)> {
        let mut sums = HashMap::<&str, u64>::default();
        for (&topic, count) in self.topics.iter().filter(|(_, count)| count.thinned > 0) {
            let name = match topic {
                Topic::Event(event) => program.event_name(event),
                Topic::Mark(text) => program.text(text),
                Topic::Deviation(name) | Topic::Alarm(name) => deviation_name(program, name),
            };
            *sums.entry(name).or_default() += count.thinned;
        }
        let mut sums = Vec::from_iter(sums);
        sums.sort_unstable_by_key(|&(name, count)| (std::cmp::Reverse(count), name));
        sums
    }
}
