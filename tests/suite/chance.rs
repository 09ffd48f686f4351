//! What a world draws from its seed, checked by its bounds and its spread.

use worldscript_vm::{Options, World};

use crate::subject::{compile, one_thread, verify};

const SOURCE: &str = "
State 信 ×600 [重量[10,30] = [12,16], 已达 = 0 (叠加=求和)]
When[寄出] 时间.当前Tick == 1: 延迟→ 信.已达 + 0.25 (延迟=3~6Tick)
";

fn start(seed: u64) -> World {
    World::new(verify(compile(SOURCE)), Options { seed, ..one_thread() }).unwrap()
}

fn column(world: &World, name: &str) -> Vec<f64> {
    world.column(world.program().find_field(name).unwrap()).iter().collect::<Vec<_>>()
}

/// The Ticks that each letter took to arrive.
fn delays(seed: u64) -> Vec<usize> {
    let mut world = start(seed);
    let mut delays = vec![0; 600];
    for _ in 0..12 {
        world.step();
        for (delay, arrived) in delays.iter_mut().zip(column(&world, "信.已达")) {
            *delay += usize::from(arrived == 0.0);
        }
    }
    assert!(column(&world, "信.已达").iter().all(|&arrived| arrived == 0.25), "each arrives once");
    delays
}

#[test]
fn a_ranged_delay_takes_every_length_between_its_ends_about_equally() {
    let delays = delays(0);
    let counts = [3, 4, 5, 6].map(|length| delays.iter().filter(|&&delay| delay == length).count());
    assert_eq!(counts.iter().sum::<usize>(), delays.len());
    assert!(counts.iter().all(|count| (110..190).contains(count)), "{counts:?}");
}

#[test]
fn initial_values_fill_their_interval() {
    let weights = column(&start(0), "信.重量");
    let counts = [12.0, 13.0, 14.0, 15.0].map(|whole| weights.iter().filter(|weight| weight.floor() == whole).count());
    assert_eq!(counts.iter().sum::<usize>(), weights.len());
    assert!(counts.iter().all(|count| (110..190).contains(count)), "{counts:?}");
}

#[test]
fn the_seed_decides_what_is_drawn() {
    assert_eq!(delays(1), delays(1));
    assert_ne!(delays(1), delays(2));
    assert_ne!(column(&start(1), "信.重量"), column(&start(2), "信.重量"));
}
