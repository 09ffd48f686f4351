//! Evolve blocks, watched through their log.

mod experience;
mod helping;
mod lifetime;
mod limits;
mod operator;
mod scenarios;
mod search;
mod trials;

use worldscript::vm::{Outcome, Reason};
use worldscript::{Evolution, Happening, World};

use crate::world;

/// A line that rises by 0.05 every 10 Ticks, with nothing to stop it.
const RISING: &str = "参数 线 = 0.5 [0, 1]\nEvolve 线 每10个Tick迭代:\n    修正 线 +0.05\n";

/// A world, and its evolution log so far.
struct Lab {
    world: World,
    log: Vec<(u64, Evolution)>,
}

impl From<World> for Lab {
    fn from(world: World) -> Self {
        Self { world, log: Vec::new() }
    }
}

impl Lab {
    fn new(source: &str) -> Self {
        world(source).into()
    }

    fn until(&mut self, tick: u64) -> &mut Self {
        while self.world.tick() < tick {
            self.world.step();
            self.world.for_each_event(|event| {
                if let Happening::Evolution(entry) = event.what {
                    self.log.push((event.tick, entry));
                }
            });
        }
        self
    }

    fn feed(&mut self, name: &str, value: f64) -> &mut Self {
        self.world.feed(&[(name, value)]).unwrap();
        self
    }

    fn patch(&mut self, key: &str, value: f64) -> &mut Self {
        self.world.patch(&[(key, value)]).unwrap();
        self
    }

    fn read(&self, name: &str) -> f64 {
        self.world.read(name).unwrap()
    }

    fn slot(&self, key: &str) -> f64 {
        let program = self.world.program();
        self.world.vm().patches().value(program, program.slot(key).unwrap())
    }

    fn entries(&self, outcome: Outcome) -> impl Iterator<Item = &(u64, Evolution)> {
        self.log.iter().filter(move |(_, entry)| entry.outcome == outcome)
    }

    fn ticks(&self, outcome: Outcome) -> Vec<u64> {
        self.entries(outcome).map(|(tick, _)| *tick).collect()
    }

    fn reasons(&self, outcome: Outcome) -> Vec<(u64, Reason)> {
        self.entries(outcome).map(|(tick, entry)| (*tick, entry.reason.unwrap())).collect()
    }

    /// The new value of each entry's first number.
    fn values(&self, outcome: Outcome) -> Vec<f64> {
        self.entries(outcome).map(|(_, entry)| entry.changes[0].new).collect()
    }
}
