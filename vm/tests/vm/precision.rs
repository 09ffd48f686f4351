//! Worlds of 32 and of 64 bits.

use worldscript_bytecode::Limits;
use worldscript_vm::{Options, Snapshot, World};

use crate::{program, run, value, world};

fn meter(bits: u32) -> String {
    format!(
        "Settings [precision = {bits}]
State meter [energy[0,1e8] = 18000000 (merge=sum, Δmax=1), load = 0.1, mean = smooth(load, 4)]
When[use] always: raise energy 0.25
When always: raise load 0.01
"
    )
}

#[test]
fn small_steps_add_up_on_a_large_value_only_in_64_bits() {
    let totals = [32, 64].map(|bits| {
        let mut world = world(&meter(bits));
        run(&mut world, 9);
        value(&world, "energy")
    });
    assert_eq!(totals, [18_000_000.0, 18_000_002.0]);
}

#[test]
fn a_snapshot_keeps_every_bit_of_values_and_patches() {
    let mut first = world(&meter(64));
    first.patch(&[(first.program().slot("use.amount").unwrap(), 0.123_456_789_012)]).unwrap();
    run(&mut first, 3);
    let snapshot = Snapshot::from_bytes(&first.capture().snapshot().to_bytes(), &Limits::default()).unwrap();
    let (mut second, changes) = World::restore(first.program().clone(), Options::default(), &snapshot, false).unwrap();
    assert_eq!(changes, []);
    [&mut first, &mut second].into_iter().for_each(|world| run(world, 3));
    assert!(first.capture().snapshot().to_bytes() == second.capture().snapshot().to_bytes());
}

#[test]
fn a_world_goes_on_in_the_other_precision_with_its_windows() {
    for (from, to) in [(32, 64), (64, 32)] {
        let mut old = world(&meter(from));
        run(&mut old, 6);
        let (mut new, _) =
            World::restore(program(&meter(to)), Options::default(), &old.capture().snapshot(), false).unwrap();
        [&mut old, &mut new].into_iter().for_each(World::step);
        for field in ["load", "mean"] {
            assert!((value(&old, field) - value(&new, field)).abs() < 1e-6, "{field}");
        }
    }
}
