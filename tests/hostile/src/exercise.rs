//! What is done with whatever was accepted.

use std::sync::{Arc, LazyLock};

use worldscript::bytecode::FieldId;
use worldscript::{CompileOptions, Limits, Program, Readings, Script, Snapshot, World, WorldOptions};

/// It uses every construct of the language.
pub const ORCHARD: &str = include_str!("../../../compiler/tests/compiler/orchard.ws");

/// Small enough that any world within them runs a Tick at once.
pub fn limits() -> Limits {
    Limits { instances: 2000, memory: 8 << 20, budget: 500_000, ..Limits::default() }
}

pub fn compile_options() -> CompileOptions {
    CompileOptions { allow_rule_evolution: true, limits: limits(), ..CompileOptions::default() }
}

pub fn world_options() -> WorldOptions {
    WorldOptions { threads: 1, allow_rule_evolution: true, limits: limits(), ..WorldOptions::default() }
}

pub fn compile(source: &str) -> Option<Arc<Program>> {
    Some(Script::new("seed.ws", source).load(&compile_options()).ok()?.program)
}

pub fn orchard() -> Arc<Program> {
    static PROGRAM: LazyLock<Arc<Program>> = LazyLock::new(|| compile(ORCHARD).expect("the orchard compiles"));
    PROGRAM.clone()
}

/// Runs a program, if it is within the limits, before and after a patch and a snapshot.
pub fn run_program(program: Arc<Program>) {
    let Ok(mut world) = World::new(program, world_options()) else { return };
    run(&mut world, 12);
    let highest: Vec<_> = world.parameters().take(64).map(|slot| (slot.key, slot.high)).collect();
    highest.chunks(1).step_by(3).for_each(|patch| _ = world.patch(patch));
    run(&mut world, 4);

    let snapshot = Snapshot::from_bytes(&world.snapshot(), &limits()).expect("a world's own snapshot is sound");
    let restored = World::restore(world.program().clone(), world_options(), &snapshot, false);
    run(&mut restored.expect("it fits its own program").0, 2);
}

/// Whatever it is fed, every field waits or stays on its scale.
pub fn run(world: &mut World, ticks: usize) {
    const READINGS: [f64; 7] = [0.0, 1e38, 0.5, f64::NAN, -1e38, 1.0, 30.0];
    let program = world.program().clone();
    let fields = || (0..program.fields.len() as u32).map(FieldId);
    for tick in 0..ticks {
        for field in fields().skip(tick % 3).step_by(3).take(16) {
            let values = vec![(field, 0, READINGS[(tick + field.index()) % READINGS.len()])];
            // A derived field refuses its reading.
            _ = world.apply(&Readings { values, ..Readings::default() });
        }
        world.step();
        world.for_each_event(drop);
    }
    world.vm().deviations().for_each(drop);
    for field in fields() {
        let (scale, values) = (program.scale(field), world.vm().column(field));
        // A step may overshoot by its rounding.
        let slack = 1e-6
            * [scale.low, scale.high]
                .into_iter()
                .filter(|end| end.is_finite())
                .fold(0.0, |size, end| end.abs().max(size));
        let stray = values.iter().find(|&value| value < scale.low - slack || value > scale.high + slack);
        assert_eq!(stray, None, "{} is off {scale:?}", program.field_name(field));
    }
}
