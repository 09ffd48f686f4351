//! Readings, patches and Ticks.

use worldscript_vm::{FeedError, Options, World};

use crate::{program, run, value, world};

const TANKS: &str = "State tank ×3 [level = 0.5 (Δmax=1), room = 1 - level]\nWhen[full] level > 0.8: emerge spill\n";

#[test]
fn a_reading_shows_on_the_next_tick_and_only_where_it_may_go() {
    let mut world = world(TANKS);
    let [level, room] = ["level", "room"].map(|name| world.program().find_field(name).unwrap());
    assert_eq!(world.feed(room, 0, 0.1), Err(FeedError::Derived("tank.room".into())));
    assert!(matches!(world.feed(level, 3, 0.1), Err(FeedError::NoSuchInstance { count: 3, .. })));
    world.feed(level, 0, 1.0).unwrap();
    assert_eq!(value(&world, "level"), 0.5);
    world.step();
    assert_eq!((value(&world, "level"), world.fired()), (1.0, 1));
    assert!(world.fed().eq([(level, 0)]));
}

#[test]
fn a_patch_applies_whole_or_not_at_all() {
    let mut world = world(TANKS);
    let [limit, threshold] = ["full.constant", "full.threshold"].map(|key| world.program().slot(key).unwrap());
    assert!(world.patch(&[(limit, 0.2), (threshold, 7.0)]).is_err());
    world.step();
    assert_eq!(world.fired(), 0);
    world.patch(&[(limit, 0.2)]).unwrap();
    world.step();
    assert_eq!(world.fired(), 3);
    world.repatch(&[limit], &[]).unwrap();
    world.step();
    assert_eq!(world.fired(), 0);
}

#[test]
fn all_instances_read_the_same_past_of_a_named_one() {
    let program = program("State car ×9000 [x = previous(car[0].x) * 0.5 + 0.1]\n");
    for threads in [1, 3] {
        let mut world =
            World::new(program.clone(), Options { threads, parallel_from: 0, ..Options::default() }).unwrap();
        run(&mut world, 4);
        let column = world.column(program.find_field("x").unwrap());
        assert!((0..column.len()).all(|car| column.get(car) == column.get(0)));
    }
}

/// With so many fields the merges run in whole strips, which are quicker as long as every amount has a sign.
#[test]
fn an_amount_patched_to_0_opposes_nothing() {
    let field = |nth| {
        let amount = 0.1 + f64::from(nth) / 1000.0;
        format!(
            "State x{nth} = 0.2\nWhen always: raise x{nth} {amount}\nWhen[r{nth}] always: lower x{nth} 0.0{}\n",
            1 + nth % 9
        )
    };
    let mut world = world(&String::from_iter((0..100).map(field)));
    world.patch(&[(world.program().slot("r0.amount").unwrap(), 0.0)]).unwrap();
    (0..2).for_each(|_| world.step());
    assert!((value(&world, "x0") - 0.25).abs() < 1e-6);
    assert!((value(&world, "x1") - (0.2 + (0.101 - 0.02) / 4.0)).abs() < 1e-6);
}
