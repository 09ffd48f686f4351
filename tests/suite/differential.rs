//! Random programs on the real toolchain, judged by the reference interpreter.
//!
//! `WS_SEEDS=0..5000 cargo test -p worldscript-tests differential` tries other seeds than the usual ones.

use std::collections::BTreeMap;
use std::ops::Range;

use worldscript_stdlib::Precision;
use worldscript_tests::generate::{self, Case, Profile};
use worldscript_tests::model::{Expr, Place, Role};
use worldscript_tests::print;
use worldscript_tests::reference::{Interpreter, Verdict};

use crate::subject::{Run, compile, keep, one_thread, verify};

/// For how long a decision that went the other way can stay out of sight, in a queue, a timer or a distant goal.
const DOUBT_TICKS: usize = 8;

/// What became of the Ticks of some cases.
#[derive(Debug, Default)]
struct Tally {
    planned: usize,
    agreed: usize,
    /// Those that agreed while a disagreement would have failed the test.
    strict: usize,
    doubts: BTreeMap<&'static str, usize>,
}

fn complaints(verdict: &Verdict, run: &Run) -> Vec<String> {
    let lines = run.lines();
    let numbers = verdict.disagreements.iter();
    let mut all: Vec<_> =
        numbers.map(|(subject, expected, seen)| format!("{subject:?} is {seen}, not {expected:?}")).collect();
    all.extend(verdict.lines.difference(&lines).map(|line| format!("{line:?} is missing")));
    all.extend(lines.difference(&verdict.lines).map(|line| format!("{line:?} is unexpected")));
    all.extend(
        (verdict.collapsed != run.world.collapsed()).then(|| format!("collapsed should be {}", verdict.collapsed)),
    );
    all.truncate(8);
    all
}

/// Fails with the first Tick on which the two disagree beyond doubt, and how.
fn compare(case: &Case, tally: &mut Tally) -> Result<(), (usize, String)> {
    let mut run = Run::new(&case.program, &verify(compile(&print::source(&case.program))), one_thread());
    let mut model = case.program.clone();
    let mut reference = Interpreter::new(&model, &|subject| run.read(subject));
    let mut doubtful_until = 0;
    tally.planned += case.ticks.len();
    for (tick, inputs) in (1..).zip(&case.ticks) {
        run.world.turn_over();
        let disagreements = reference.turn_over(&mut model, &|subject| run.read(subject));
        let mut verdict = Verdict { disagreements, ..Verdict::default() };
        if verdict.disagreements.is_empty() {
            run.step(inputs);
            inputs.patches.iter().for_each(|patch| patch.apply(&mut model));
            verdict = reference.step(&model, &run.readings(inputs), &|subject| run.read(subject));
        }
        if let Some(decision) = verdict.doubt {
            *tally.doubts.entry(decision).or_default() += 1;
            doubtful_until = tick + DOUBT_TICKS;
        }
        let complaints = complaints(&verdict, &run);
        if !complaints.is_empty() {
            return if tick <= doubtful_until { Ok(()) } else { Err((tick, complaints.join("\n"))) };
        }
        tally.agreed += 1;
        tally.strict += usize::from(tick > doubtful_until);
    }
    Ok(())
}

fn story(case: &Case, ticks: usize) -> String {
    let mut text = print::source(&case.program);
    for (tick, inputs) in (1..=ticks).zip(&case.ticks) {
        for patch in &inputs.patches {
            text += &format!("//! patch {tick} {} = {}\n", patch.key.name(&case.program), patch.value);
        }
        for reading in &inputs.readings {
            let name = print::instance_name(&case.program, reading.field, reading.instance);
            text += &format!("//! input {tick} {name} = {}\n", reading.value);
        }
    }
    text
}

fn agree(profile: Profile, usual_seeds: impl Iterator<Item = u64>) {
    let asked: Option<Range<u64>> = std::env::var("WS_SEEDS").ok().map(|seeds| {
        let (first, end) = seeds.split_once("..").expect("WS_SEEDS is FIRST..END");
        first.parse().unwrap()..end.parse().unwrap()
    });
    let mut tally = Tally::default();
    for seed in asked.map_or_else(|| usual_seeds.collect(), Vec::from_iter) {
        let mut case = generate::case(Profile { precision: Precision::ALL[seed as usize % 2], ..profile }, seed);
        if let Err((tick, _)) = compare(&case, &mut tally) {
            case.ticks.truncate(tick);
            let case = generate::shrink(case, |case| compare(case, &mut Tally::default()).is_err());
            let (tick, complaints) = compare(&case, &mut tally).unwrap_err();
            let path = keep(&format!("{}-rules-seed-{seed}.ws", profile.rules), &story(&case, tick));
            panic!("{path}, Tick {tick}:\n{complaints}");
        }
    }
    println!("{tally:?}");
    assert!(tally.agreed * 10 >= tally.planned * 9, "too many runs parted at an edge: {tally:?}");
    // In a large world, one doubt anywhere clouds the whole Tick.
    assert!(tally.strict * 4 > tally.planned, "too many Ticks were in doubt: {tally:?}");
}

#[test]
fn tiny_worlds() {
    agree(Profile::TINY, 0..200);
}

#[test]
fn small_worlds() {
    agree(Profile::SMALL, 0..120);
}

#[test]
fn models() {
    agree(Profile::MODELS, 0..80);
}

#[test]
fn models_over_several_tiles() {
    agree(Profile::LARGE_MODELS, 0..4);
}

#[test]
fn births_deaths_and_moves() {
    agree(Profile::TURNOVER, 0..80);
}

#[test]
fn births_deaths_and_moves_over_several_tiles() {
    agree(Profile::LARGE_TURNOVER, 0..4);
}

#[test]
fn long_runs() {
    agree(Profile { ticks: 150, readings: 0.02, ..Profile::SMALL }, 1000..1012);
}

#[test]
fn many_rules_of_a_few_shapes() {
    agree(Profile::REPETITIVE, 0..3);
}

#[test]
fn many_rules_of_many_shapes() {
    agree(Profile::VARIED, 0..4);
}

#[test]
fn many_instances() {
    agree(Profile::POPULOUS, 0..4);
}

#[test]
fn named_instances_over_several_tiles() {
    let reads_own_past_at_a_name = |seed| {
        let program = generate::case(Profile::TILED, seed).program;
        program.fields.iter().enumerate().filter(|&(field, _)| program.count(field) > 2500).any(|(own, field)| {
            let is_own =
                |part: &&Expr| matches!(part, Expr::Past(Place { field, instance: Some(_) }, _) if *field == own);
            matches!(&field.role, Role::Derived { formula, .. } if formula.parts().iter().any(is_own))
        })
    };
    let seeds: Vec<_> = (0..200).filter(|&seed| reads_own_past_at_a_name(seed)).take(3).collect();
    assert_eq!(seeds.len(), 3);
    agree(Profile::TILED, seeds.into_iter().chain(0..3));
}

#[test]
fn quiet_rules() {
    agree(Profile::QUIET, 0..3);
}

#[test]
fn quiet_instances() {
    agree(Profile::QUIET_POPULOUS, 0..3);
}

/// Guards against a judge that accepts anything.
#[test]
fn a_world_that_runs_on_other_numbers_is_caught() {
    let caught = (0..20).filter(|&seed| {
        let (precision, error) = [(Precision::Single, 1e-4), (Precision::Double, 1e-12)][seed as usize % 2];
        let case = generate::case(Profile { precision, ..Profile::SMALL }, seed);
        let mut run = Run::new(&case.program, &verify(compile(&print::source(&case.program))), one_thread());
        let slot = run.world.program().slot("Δmax").unwrap();
        run.world.patch(&[(slot, 0.3 - error)]).unwrap();
        let mut reference = Interpreter::new(&case.program, &|subject| run.read(subject));
        case.ticks.iter().any(|inputs| {
            run.feed(inputs);
            run.world.step();
            !reference.step(&case.program, &inputs.readings, &|subject| run.read(subject)).disagreements.is_empty()
        })
    });
    assert_eq!(caught.count(), 20);
}
