//! Worlds as the engine drives them. What the language means is tested in `tests/`.

mod loading;
mod precision;
mod stepping;

use std::sync::Arc;

use worldscript_bytecode::{Limits, Program};
use worldscript_vm::{Options, World};

fn program(source: &str) -> Arc<Program> {
    let compilation = worldscript_compiler::compile(source, &Default::default());
    let image = compilation.image.unwrap_or_else(|| panic!("{:?}", compilation.diagnostics));
    Arc::new(Program::verify(image, &Limits::default()).unwrap())
}

fn world(source: &str) -> World {
    World::new(program(source), Options::default()).unwrap()
}

fn run(world: &mut World, ticks: usize) {
    (0..ticks).for_each(|_| world.step());
}

/// That of the first instance.
fn value(world: &World, field: &str) -> f64 {
    world.column(world.program().find_field(field).unwrap()).get(0)
}
