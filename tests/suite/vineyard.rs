//! One program with every feature, saved at every Tick of its life and in the first release.

use std::path::Path;
use std::sync::Arc;

use worldscript::{Limits, Program, Script, Snapshot, World, WorldOptions};

const SOURCE: &str = include_str!("../stored/vineyard.ws");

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

fn advance(world: &mut World, ticks: u64) {
    for _ in 0..ticks {
        feed(world);
        world.step();
    }
}

fn resume(program: &Arc<Program>, bytes: &[u8]) -> World {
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
    for outcome in ["proposed", "adopted", "refused", "kept"] {
        assert!(log.contains(outcome), "no trial was {outcome}");
    }
}

const SAVED_AT: u64 = 110;

fn shown(mut world: World) -> String {
    advance(&mut world, 40);
    let names = ["旱情", "配额", "蒸发", "渴", "藤[4].挂果", "地块[1].阀门", "旱情.趋势.速率", "系统.稳定性指数"];
    let patched = world.parameters().filter(|it| it.value != it.original).map(|it| (it.key, it.value));
    let values = names.into_iter().map(|name| (name.to_owned(), world.read(name).unwrap())).chain(patched);
    values.map(|(name, value)| format!("{name} {value:.4}\n")).collect()
}

/// The stored files stand for those that users have. If this fails, read the old format; do not write them again.
#[test]
fn files_of_version_1_still_open_and_mean_the_same() {
    let path = |name| Path::new(env!("CARGO_MANIFEST_DIR")).join("stored/version-1").join(name);
    let read = |name| std::fs::read(path(name)).unwrap();
    let stored = Arc::new(Program::from_bytes(&read("vineyard.wsb"), &Limits::default()).unwrap());
    let expected = String::from_utf8(read("after-40-ticks.txt")).unwrap();
    for program in [&stored, vineyard().program()] {
        assert_eq!(shown(resume(program, &read("vineyard.wss"))), expected);
    }
}

#[test]
#[ignore = "writes the files of a new format version; see docs/snapshots.md"]
fn store_this_version() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("version-{}", Snapshot::ENVELOPE.version));
    let (mut world, write) = (vineyard(), |name, bytes: &[u8]| std::fs::write(folder.join(name), bytes).unwrap());
    world.patch(&[("灌溉.权重[1]", 0.8), ("降雨.常数[1]", 0.6), ("渴.系数[1]", 0.6), ("旱线", 0.45)]).unwrap();
    advance(&mut world, SAVED_AT);
    std::fs::create_dir_all(&folder).unwrap();
    write("vineyard.wsb", &world.program().to_bytes());
    write("vineyard.wss", &world.snapshot());
    write("after-40-ticks.txt", shown(world).as_bytes());
}
