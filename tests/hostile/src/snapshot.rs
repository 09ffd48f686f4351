//! A snapshot with a good checksum and any content is refused, or runs in its own program and in others. What is saved
//! after that can be read again.

use std::sync::{Arc, LazyLock};

use worldscript::vm::Census;
use worldscript::{Program, Snapshot, World, WorldOptions};

use crate::FuzzTarget;
use crate::exercise::{ORCHARD, compile, limits, run, world_options};

pub const TARGET: FuzzTarget = FuzzTarget { name: "snapshot", check, seeds };

fn programs() -> &'static [Arc<Program>] {
    static PROGRAMS: LazyLock<[Arc<Program>; 3]> = LazyLock::new(|| {
        let small = ORCHARD.replace("×40", "×5").replace("实况, 50", "实况, 4");
        let changed = small.replace("×5", "×7").replace("8个Tick", "5个Tick").replace("2~4", "3").replace("50]", "60]");
        [&small, &changed, include_str!("../../../examples/thermostat.ws")]
            .map(|source| compile(source).expect("valid"))
    });
    &*PROGRAMS
}

/// Worlds with patches, readings not yet taken, an instance table and trials under way.
fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for (program, is_listed) in programs().iter().zip([false, true, false]) {
        let trees = program.find_state("果树").filter(|_| is_listed).map(|state| Census {
            state,
            count: 4,
            ids: Some(["甲", "乙", "丙", "丁"].map(String::from).into()),
            parents: Some(vec![3, 0, 3, 1]),
            initial: Vec::new(),
        });
        let options = WorldOptions { census: Vec::from_iter(trees), ..world_options() };
        let mut world = World::new(program.clone(), options).expect("it is within the limits");
        for (ticks, slot) in [0, 3, 9, 10, 40].into_iter().zip(world.parameters().step_by(7).collect::<Vec<_>>()) {
            run(&mut world, ticks);
            _ = world.patch(&[(slot.key, slot.value)]);
            _ = world.feed(&[("雨量", 1.0)]);
            seeds.push(world.snapshot());
        }
    }
    seeds
}

fn check(bytes: &[u8]) -> bool {
    let mut bytes = bytes.to_vec();
    Snapshot::ENVELOPE.stamp(&mut bytes);
    let Ok(snapshot) = Snapshot::from_bytes(&bytes, &limits()) else { return false };
    for program in programs() {
        let Ok((mut world, _)) = World::restore(program.clone(), world_options(), &snapshot, true) else { continue };
        run(&mut world, 6);
        Snapshot::from_bytes(&world.snapshot(), &limits()).expect("a world's own snapshot is sound");
    }
    true
}
