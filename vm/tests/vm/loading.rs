//! What a world takes, and why one is refused.

use worldscript_bytecode::Limits;
use worldscript_vm::{LoadError, Options, World, measure};

use crate::{program, world};

const CARS: &str = "State car ×1000 [speed, calm = smooth(speed, 50)]\nWhen speed < 0.6: raise speed 0.01\n";

#[test]
fn a_world_takes_what_was_measured_and_is_refused_with_less() {
    let footprint = measure(&program(CARS), &Options::default()).unwrap();
    assert_eq!(world(CARS).footprint(), footprint);
    let limits = Limits { memory: footprint.bytes - 1, ..Limits::default() };
    assert!(matches!(World::new(program(CARS), Options { limits, ..Options::default() }), Err(LoadError::Limit(_))));
}

#[test]
fn windows_take_twice_the_memory_in_64_bits() {
    let bytes = |bits| world(&format!("Settings [precision = {bits}]\n{CARS}")).footprint().bytes as f64;
    assert!((1.9..2.1).contains(&(bytes(64) / bytes(32))));
}
