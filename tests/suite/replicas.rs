//! Comparisons and merges that read replicas give the bits of those that gather.

use std::fmt::Write;
use std::time::Duration;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use worldscript_bytecode::FieldId;
use worldscript_tests::generate::Profile;
use worldscript_vm::{Options, Profiler, Vectors, World};

use crate::determinism::{assert_same, cases, program, trace};
use crate::skipping::outcome;
use crate::subject::{compile, one_thread, verify};

const FIELDS: u32 = 300;
const RULES: usize = 3000;

fn gathering() -> Options {
    Options { replicate_from: usize::MAX, ..one_thread() }
}

fn replicating() -> Options {
    Options { replicate_from: 0, ..one_thread() }
}

#[test]
fn random_programs_with_any_vectors_and_threads() {
    let all = cases(Profile::SMALL, 24).chain(cases(Profile::REPETITIVE, 2)).chain(cases(Profile::VARIED, 2));
    for (seed, case) in all {
        let program = program(&case);
        let gathered = trace(&case, &program, gathering());
        let each = Vectors::available().into_iter().map(|vectors| Options { vectors, ..replicating() });
        for options in each.chain([Options { threads: 3, parallel_from: 0, ..replicating() }]) {
            let what = format!("seed {seed}, {:?}, {} threads", options.vectors, options.threads);
            assert_same(&gathered, &trace(&case, &program, options), what);
        }
    }
}

/// Each input has limits in tenths above an offset, sharp and graded, and rules move outputs by what they find.
fn table(rng: &mut ChaCha8Rng, precision: u64, range: &str, offset: f64) -> String {
    let mut source = format!("Settings [precision = {precision}]\n");
    (0..FIELDS).for_each(|field| _ = writeln!(source, "State in{field:03}{range} = {offset}\nState out{field} = 0.5"));
    for rule in 0..RULES {
        let [one, other] = [(); 2].map(|()| {
            let (field, limit) = (rng.random_range(0..FIELDS), offset + f64::from(rng.random_range(0..100)) / 10.0);
            let forms = ["> {}", "< {}", ">= {}", "<= {}", &format!("in [{{}}, {}]", offset + 10.0)];
            format!("in{field:03} {}", forms[rng.random_range(0..5)].replace("{}", &limit.to_string()))
        });
        let (verb, output) = (["raise", "lower"][rule % 2], rng.random_range(0..FIELDS));
        let width = ["", ", reference = 0.3"][usize::from(rule % 7 == 0)];
        _ = writeln!(source, "When[r{rule}{width}] {one} & {other}: {verb} out{output} 0.0{}", rng.random_range(1..10));
    }
    source
}

/// Readings land on limits, so a filter that is out by one bit would show. Every 150 Ticks they run wild for a while,
/// and then rest so that lanes are skipped.
#[test]
fn through_calm_and_storm_and_patches_and_in_a_twin() {
    for (precision, range, offset) in [(32, "[0,10]", 0.0), (32, "[-5000,0]", -4000.0), (64, "[-inf,inf]", 1e9)] {
        let rng = &mut ChaCha8Rng::seed_from_u64(precision);
        let program = verify(compile(&table(rng, precision, range, offset)));
        let inputs = Vec::from_iter((0..FIELDS).map(|field| program.find_field(&format!("in{field:03}")).unwrap()));
        let options = [gathering(), one_thread(), Options { replicate_from: 50, ..one_thread() }, replicating()];
        let mut worlds = options.clone().map(|options| World::new(program.clone(), options).unwrap());
        let mut tenths = Vec::from_iter(inputs.iter().map(|_| rng.random_range(0..=100)));
        let mut profiler = Profiler::new(&worlds[0], || Duration::ZERO);
        for tick in 1..=400 {
            let stride = if tick % 150 > 130 { 100 } else { i32::from(tick % 150 > 25 || tick % 150 < 15) };
            let reading = |(&field, tenths): (&FieldId, &mut i32)| {
                *tenths = (*tenths + rng.random_range(-stride..=stride)).clamp(0, 100);
                (field, offset + f64::from(*tenths) / 10.0)
            };
            let readings = Vec::from_iter(inputs.iter().zip(&mut tenths).map(reading));
            let (rule, limit) = (rng.random_range(0..RULES), offset + f64::from(rng.random_range(0..100)) / 10.0);
            let (key, number) = match tick % 100 {
                99 => ("reference".into(), rng.random_range(0.0..0.05)),
                turn if turn % 3 == 0 => (format!("r{rule}.weight[2]"), rng.random_range(0.1..0.9)),
                turn if turn % 3 == 1 => (format!("r{rule}.reference[2]"), rng.random_range(0.0..0.9)),
                _ => (format!("r{rule}.constant[1]"), limit),
            };
            for (world, options) in worlds.iter_mut().zip(&options) {
                if tick % 70 == 0 {
                    *world = world.duplicate(options);
                }
                readings.iter().for_each(|&(field, value)| world.feed(field, 0, value).unwrap());
                world.patch(&[(program.slot(&key).unwrap(), number)]).unwrap();
                if tick % 45 == 0 { profiler.step(world) } else { world.step() }
            }
            let gathered = outcome(&worlds[0]);
            assert!(
                worlds[1..].iter().all(|it| outcome(it) == gathered),
                "Tick {tick}, on {range} in {precision} bits"
            );
            assert!(worlds[0].fired() > 100, "only {} rules fired", worlds[0].fired());
        }
    }
}

#[test]
fn a_tick_allocates_nothing_once_the_replicas_are_there() {
    let program = verify(compile(&table(&mut ChaCha8Rng::seed_from_u64(1), 32, "[0,10]", 0.0)));
    let inputs = Vec::from_iter((0..FIELDS).map(|field| program.find_field(&format!("in{field:03}")).unwrap()));
    let mut world = World::new(program, Options { replicate_from: 50, ..one_thread() }).unwrap();
    let mut run = |ticks: std::ops::Range<u32>| {
        for tick in ticks {
            inputs.iter().for_each(|&field| world.feed(field, 0, f64::from((tick + field.0) % 100) / 10.0).unwrap());
            world.step();
        }
    };
    run(0..50);
    assert_eq!(allocation_counter::measure(|| run(50..350)).count_total, 0);
}
