//! One program with every feature, saved at every Tick of its life.

use std::sync::Arc;

use worldscript::{Limits, Program, Script, Snapshot, World, WorldOptions};

pub const SOURCE: &str = include_str!("../stored/vineyard.ws");

pub fn world_of(source: &str) -> World {
    let program = Script::new("test.ws", source).load(&Default::default()).unwrap().program;
    World::new(program, WorldOptions { seed: 3, threads: 1, ..WorldOptions::default() }).unwrap()
}

pub fn vineyard() -> World {
    world_of(SOURCE)
}

/// The weather of the next Tick, in whole numbers so that it is the same on every machine.
pub fn feed(world: &mut World) {
    let tick = world.tick();
    let wave = |period: u64| (tick % period).abs_diff(period / 2) as f64 / (period / 2) as f64;
    if tick >= 2 {
        world.feed(&[("气温", 45.0 * wave(94)), ("雨量", wave(38).powi(3)), ("实况", wave(50))]).unwrap();
    }
    if tick % 60 == 59 {
        world.select_scenario(["春", "夏"][(tick / 60 % 2) as usize]).unwrap();
    }
}

pub fn advance(world: &mut World, ticks: u64) {
    for _ in 0..ticks {
        feed(world);
        world.step();
    }
}

pub fn resume(program: &Arc<Program>, bytes: &[u8]) -> World {
    let snapshot = Snapshot::from_bytes(bytes, &Limits::default()).unwrap();
    let (world, difference) = World::restore(program.clone(), WorldOptions::default(), &snapshot, false).unwrap();
    assert_eq!(difference.changes, []);
    world
}

#[test]
fn an_evolving_world_is_the_same_when_resumed_before_every_tick() {
    let (mut unbroken, mut broken, mut log) = (vineyard(), vineyard(), String::new());
    for tick in 1..=300 {
        advance(&mut unbroken, 1);
        feed(&mut broken);
        broken = resume(broken.program(), &broken.snapshot());
        broken.step();
        assert_eq!(broken.events(), unbroken.events(), "Tick {tick}");
        assert!(broken.snapshot() == unbroken.snapshot(), "Tick {tick}");
        log += &format!("{:?}", unbroken.events()).to_lowercase();
    }
    for outcome in ["proposed", "adopted", "unchanged", "kept"] {
        assert!(log.contains(outcome), "no trial was {outcome}");
    }
}
