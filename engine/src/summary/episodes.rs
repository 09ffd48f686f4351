//! Each time that one event or deviation stood for one instance, from its first Tick to its end.

use foldhash::HashMap;
use serde::Serialize;
use worldscript_bytecode::Scope;
use worldscript_vm::Departure;

use crate::{Instance, World};

/// For one name, and for all together.
const MOST: usize = 10_000;
pub(super) const MOST_IN_ALL: usize = 50_000;

/// A Tick, and the time that the input gave it.
type Moment = (u64, String);

#[derive(Clone, Debug, Serialize)]
pub(super) struct Episode {
    instance: Option<Instance>,
    began: Moment,
    /// The first Tick on which it no longer stood.
    ended: Option<Moment>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Episodes {
    pub all: Vec<Episode>,
    /// Whether later ones found no room.
    pub is_cut: bool,
    /// Those that stand, each with its position and the last Tick on which it is known to.
    open: HashMap<(Scope, u32), (usize, u64)>,
    /// Those whose instances have left since the last Tick.
    departed: Vec<usize>,
}

impl Episodes {
    /// Notes that it stands for this instance through Tick `until`. `room` is what all names have left.
    pub fn note(&mut self, world: &World, time: &str, (scope, row): (Scope, u32), until: u64, room: &mut usize) {
        if let Some((_, last)) = self.open.get_mut(&(scope, row)) {
            *last = until;
        } else if until >= world.tick() {
            self.is_cut |= self.all.len() == MOST || *room == 0;
            if !self.is_cut {
                *room -= 1;
                self.open.insert((scope, row), (self.all.len(), until));
                let (instance, began) = (Instance::in_scope(world.vm(), scope, row), (world.tick(), time.to_owned()));
                self.all.push(Episode { instance, began, ended: None });
            }
        }
    }

    pub fn end_tick(&mut self, tick: u64, time: &str) {
        let ended = self.open.extract_if(|_, &mut (_, last)| last < tick).map(|(_, (at, _))| at);
        for at in ended.chain(self.departed.drain(..)) {
            self.all[at].ended = Some((tick, time.to_owned()));
        }
    }

    pub fn retire(&mut self, Departure { state, row, last }: Departure) {
        self.departed.extend(self.open.remove(&(Some(state), row)).map(|(at, _)| at));
        if let Some(moved) = self.open.remove(&(Some(state), last)) {
            self.open.insert((Some(state), row), moved);
        }
    }
}
