//! The same image, seed, readings and patches give the same bits, however they are run.

use std::collections::BTreeSet;
use std::sync::Arc;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use worldscript_bytecode::{Image, Limits, Program};
use worldscript_stdlib::{Precision, Setting};
use worldscript_tests::generate::{self, Case, Inputs, Profile};
use worldscript_tests::patch::{Key, Patch};
use worldscript_tests::print;
use worldscript_tests::reference::Line;
use worldscript_vm::{Options, Vectors, World};

use crate::skipping::{alarms, outcome};
use crate::subject::{Run, compile, one_thread, verify};

type Trace = Vec<(Vec<u64>, BTreeSet<Line>, Vec<String>)>;

/// About half are in each precision, and at least one.
pub fn cases(profile: Profile, count: u64) -> impl Iterator<Item = (u64, Case)> {
    Precision::ALL.into_iter().zip([500, 700]).flat_map(move |(precision, first)| {
        let profile = move |seed| Profile { precision, random_delays: true, evolves: seed % 2 == 1, ..profile };
        (first..first + count.div_ceil(2)).map(move |seed| (seed, generate::case(profile(seed), seed)))
    })
}

fn small_cases() -> impl Iterator<Item = (u64, Case)> {
    cases(Profile::SMALL, 32).chain(cases(Profile::MODELS, 10)).chain(cases(Profile::TURNOVER, 10))
}

/// Each spans several batches of lanes, so that there is work to share out.
fn large_cases() -> impl Iterator<Item = (u64, Case)> {
    let quiet = Profile { ticks: 40, ..Profile::QUIET };

    cases(Profile::REPETITIVE, 1)
        .chain(cases(Profile::VARIED, 1))
        .chain(cases(Profile::TILED, 6))
        .chain(cases(Profile::LARGE_MODELS, 4))
        .chain(cases(Profile::LARGE_TURNOVER, 4))
        .chain(cases(quiet, 1))
}

pub fn program(case: &Case) -> Arc<Program> {
    verify(compile(&print::source(&case.program)))
}

pub fn observe(run: &mut Run, ticks: &[Inputs]) -> Trace {
    let tick = |inputs| {
        run.step(inputs);
        (run.bits(), run.lines(), run.evolution_log())
    };
    ticks.iter().map(tick).collect()
}

pub fn trace(case: &Case, program: &Arc<Program>, options: Options) -> Trace {
    observe(&mut Run::new(&case.program, program, options), &case.ticks)
}

#[track_caller]
pub fn assert_same(a: &Trace, b: &Trace, what: String) {
    assert_eq!(a.len(), b.len());
    if let Some(index) = a.iter().zip(b).position(|(a, b)| a != b) {
        panic!("{what}: Tick {} differs", index + 1);
    }
}

#[test]
fn the_cases_really_evolve() {
    let adopts = |(_, case): &(u64, Case)| {
        trace(case, &program(case), one_thread()).iter().flat_map(|tick| &tick.2).any(|entry| entry.contains("Adopted"))
    };
    assert!(small_cases().filter(adopts).count() >= 10);
}

#[test]
fn any_number_of_threads() {
    for (seed, case) in large_cases().chain(cases(Profile::SMALL, 5)) {
        let program = program(&case);
        let alone = trace(&case, &program, one_thread());
        for threads in [2, 7] {
            let shared = trace(&case, &program, Options { threads, parallel_from: 0, ..Options::default() });
            assert_same(&alone, &shared, format!("seed {seed}, {threads} threads"));
        }
    }
}

/// Its units fill many sections, whose jobs hand each other variables that have no number until they are played.
#[test]
fn a_large_program_is_planned_alike_on_any_number_of_threads() {
    let program = verify(compile(&alarms(&mut ChaCha8Rng::seed_from_u64(2))));
    let run = |threads| {
        let mut world = World::new(program.clone(), Options { threads, ..Options::default() }).unwrap();
        for zone in (0..3000).step_by(250) {
            world.feed(program.find_field(&format!("z{zone}.x")).unwrap(), 0, 1.0).unwrap();
            world.patch(&[(program.slot(&format!("a{zone}.threshold")).unwrap(), 0.4)]).unwrap();
            world.step();
        }
        assert!(world.fired() > 0);
        (world.footprint(), outcome(&world))
    };
    let alone = run(1);
    assert!([2, 5].into_iter().all(|threads| run(threads) == alone));
}

#[test]
fn every_vector_width() {
    let populous = Profile { instances: 300, ..Profile::POPULOUS };
    for (seed, case) in small_cases().chain(cases(Profile::REPETITIVE, 1)).chain(cases(populous, 3)) {
        let program = program(&case);
        let widest = trace(&case, &program, one_thread());
        for vectors in Vectors::available() {
            let other = trace(&case, &program, Options { vectors, ..one_thread() });
            assert_same(&widest, &other, format!("seed {seed}, {vectors:?}"));
        }
    }
}

#[test]
fn declarations_in_any_order() {
    for (seed, case) in small_cases().chain(cases(Profile::VARIED, 1)) {
        let mut declarations = print::declarations(&case.program);
        declarations.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
        let shuffled = trace(&case, &verify(compile(&declarations.concat())), one_thread());
        assert_same(&trace(&case, &program(&case), one_thread()), &shuffled, format!("seed {seed}"));
    }
}

#[test]
fn source_or_stored_image() {
    for (seed, case) in small_cases().chain(cases(Profile::VARIED, 1)) {
        let bytes = compile(&print::source(&case.program)).to_bytes();
        let stored = trace(&case, &verify(Image::from_bytes(&bytes, &Limits::default()).unwrap()), one_thread());
        assert_same(&trace(&case, &program(&case), one_thread()), &stored, format!("seed {seed}"));
    }
}

/// Patches before the first Tick give the bits of a source that says those numbers.
#[track_caller]
fn assert_patched_as_compiled(seed: u64, mut case: Case, last: &[Patch]) {
    let all = case.ticks.iter_mut().flat_map(|inputs| std::mem::take(&mut inputs.patches));
    let patches: Vec<_> = all.chain(last.iter().copied()).filter(|patch| patch.key.has_syntax(&case.program)).collect();
    case.ticks.truncate(Profile::SMALL.ticks);
    let mut rewritten = case.clone();
    patches.iter().for_each(|patch| patch.apply(&mut rewritten.program));
    case.ticks[0].patches = patches;
    let compiled = trace(&rewritten, &program(&rewritten), one_thread());
    assert_same(&trace(&case, &program(&case), one_thread()), &compiled, format!("seed {seed}"));
}

#[test]
fn patched_or_compiled_with_that_number() {
    small_cases().for_each(|(seed, case)| assert_patched_as_compiled(seed, case, &[]));
}

/// Some rules of a batch are patched, and the rest share numbers that follow the settings.
#[test]
fn patched_or_compiled_with_those_settings() {
    use Setting::*;
    let settings = [(Threshold, 0.45), (Reference, 0.11), (DeltaMax, 0.12), (Sensitivity, 0.9)]
        .map(|(setting, value)| Patch { key: Key::Setting(setting), value });
    let alike = Profile { fields: 150, rules: 500, ticks: 100, patches: 1.0, ..Profile::REPETITIVE };
    let plain = Profile { restless: 0.0, active: 1.0, ..alike };
    for (seed, case) in cases(alike, 2).chain(cases(plain, 2)).chain(small_cases()) {
        assert_patched_as_compiled(seed, case, &settings);
    }
}
