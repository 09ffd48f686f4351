//! The fuzz targets on seeded mutations of their first inputs.

use std::panic::catch_unwind;

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use worldscript::{Snapshot, World};
use worldscript_hostile::exercise::{compile, limits, run, world_options};
use worldscript_hostile::{FuzzTarget, filter, image, patch, snapshot, source};

const ROUNDS: usize = 600;
const EXTREMES: [&[u8]; 8] =
    [b"0", b"-", b"e29", b"e-40", b"4294967295", &f32::MAX.to_le_bytes(), &f32::NAN.to_le_bytes(), &[0xFC, 0xFF, 0xFF]];

fn mutate(bytes: &mut Vec<u8>, donor: &[u8], random: &mut ChaCha8Rng) {
    let at = random.random_range(0..bytes.len());
    let end = bytes.len().min(at + random.random_range(0..5));
    match random.random_range(0..7) {
        0 => _ = bytes.drain(at + 1..end.max(at + 1)),
        1 => _ = bytes.splice(at..end, EXTREMES.choose(random).unwrap().to_vec()),
        2 => _ = bytes.splice(at..at, donor[random.random_range(0..donor.len())..].iter().copied().take(12)),
        3 => bytes[at] = *donor.choose(random).unwrap(),
        4 => bytes[at] = random.random(),
        _ => bytes[at] = bytes[at].wrapping_add_signed(if random.random() { 1 } else { -1 }),
    }
}

fn survives(target: FuzzTarget) {
    let (seeds, mut random, mut accepted) = ((target.seeds)(), ChaCha8Rng::seed_from_u64(5), 0);
    for _ in 0..ROUNDS {
        let mut bytes = seeds.choose(&mut random).unwrap().clone();
        for _ in 0..random.random_range(1..=2) {
            mutate(&mut bytes, seeds.choose(&mut random).unwrap(), &mut random);
        }
        let outcome = catch_unwind(|| (target.check)(&bytes));
        accepted += usize::from(outcome.unwrap_or_else(|_| panic!("the input was b\"{}\"", bytes.escape_ascii())));
    }
    // Mutations that all end the same way would test one path.
    assert!((ROUNDS / 20..ROUNDS - ROUNDS / 20).contains(&accepted), "{accepted} were accepted");
}

#[test]
fn sources() {
    survives(source::TARGET);
}

#[test]
fn images() {
    survives(image::TARGET);
}

#[test]
fn snapshots() {
    survives(snapshot::TARGET);
}

#[test]
fn patches() {
    survives(patch::TARGET);
}

#[test]
fn filters() {
    survives(filter::TARGET);
}

#[test]
fn a_patch_that_rounds_to_its_bound_is_accepted_and_the_next_float_is_not() {
    let accepts = |value: &str| (patch::TARGET.check)(format!("tick-seconds = {value}").as_bytes());
    assert_eq!(["1000000000.00000001", "1000000000.0000002"].map(accepts), [true, false]);
}

/// A Track squares what its window holds, so a forged number can be finite and still overflow.
#[test]
fn a_huge_number_anywhere_in_a_snapshot_leaves_the_next_one_sound() {
    let source =
        "State s [x, y = 平滑(x, 3)]\nTrack x 持续4个Tick:\n  拟合 线\nWhen x < 0.9: 延迟→ 提升 x 0.1 (延迟=2Tick)\n";
    let program = compile(source).unwrap();
    let mut world = World::new(program.clone(), world_options()).unwrap();
    run(&mut world, 6);
    let (sound, mut restored) = (world.snapshot(), 0);
    for at in 0..sound.len() - 4 {
        let mut forged = sound.clone();
        forged[at..at + 4].copy_from_slice(&1e30f32.to_le_bytes());
        Snapshot::ENVELOPE.stamp(&mut forged);
        let Ok(snapshot) = Snapshot::from_bytes(&forged, &limits()) else { continue };
        let Ok((mut world, _)) = World::restore(program.clone(), world_options(), &snapshot, true) else { continue };
        restored += 1;
        for _ in 0..4 {
            run(&mut world, 1);
            assert!(Snapshot::from_bytes(&world.snapshot(), &limits()).is_ok(), "forged at byte {at}");
        }
    }
    assert!(restored > 100);
}

/// No key could name it, so its patches would not outlast a snapshot.
#[test]
fn a_name_that_a_key_would_split_or_trim_is_refused() {
    let sound = compile("State x = 0\nWhen[abcd] x > 0.5: emerge e\n").unwrap().to_bytes();
    let at = sound.windows(4).position(|bytes| bytes == b"abcd").unwrap();
    for name in ["abce", "abc ", " abc", "a\u{3000}", "a．", "a【", "a］"] {
        let mut forged = sound.clone();
        forged[at..at + 4].copy_from_slice(name.as_bytes());
        assert_eq!((image::TARGET.check)(&forged), name == "abce", "{name}");
    }
}
