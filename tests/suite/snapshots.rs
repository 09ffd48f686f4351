//! Saving, reloading and tracing change no bit of what random programs go on to do.

use worldscript_bytecode::{FieldId, Limits, RuleId};
use worldscript_tests::generate::Profile;
use worldscript_vm::{Options, Snapshot, Subject, World};

use crate::determinism::{assert_same, cases, observe, program, trace};
use crate::subject::{Run, one_thread};

fn options() -> Options {
    Options { seed: 7, ..one_thread() }
}

/// Interrupts each case after every few Ticks, from before the first on.
fn assert_unbroken(what: &str, keeps_trials: bool, interrupt: impl Fn(&mut World)) {
    let populous = Profile { instances: 40, ..Profile::POPULOUS };
    let large = cases(Profile::REPETITIVE, 1).chain(cases(Profile::VARIED, 1));
    let models = cases(Profile::MODELS, 10).chain(cases(Profile::TURNOVER, 10));
    for (seed, mut case) in cases(Profile::SMALL, 28).chain(models).chain(cases(populous, 3)).chain(large) {
        case.program.evolves &= keeps_trials;
        let (program, mut broken) = (program(&case), Vec::new());
        let mut run = Run::new(&case.program, &program, options());
        for stretch in case.ticks.chunks(if case.program.rules.len() > 100 { 17 } else { 1 + seed as usize % 7 }) {
            interrupt(&mut run.world);
            broken.extend(observe(&mut run, stretch));
        }
        assert_same(&trace(&case, &program, options()), &broken, format!("seed {seed}, {what}"));
    }
}

#[test]
fn saved_and_resumed() {
    assert_unbroken("resumed", true, |world| {
        let snapshot = Snapshot::from_bytes(&world.capture().snapshot().to_bytes(), &Limits::default()).unwrap();
        let (resumed, changes) = World::restore(world.program().clone(), one_thread(), &snapshot, false).unwrap();
        assert_eq!(changes, []);
        *world = resumed;
    });
}

#[test]
fn reloaded_with_the_same_program() {
    assert_unbroken("reloaded", false, |world| {
        let (mut reload, _) = world.capture().prepare_reload(world.program().clone(), one_thread()).unwrap();
        assert_eq!(world.reload(&mut reload, false), Ok(Vec::new()));
    });
}

#[test]
fn traced_or_not() {
    for (seed, case) in cases(Profile::SMALL, 40).chain(cases(Profile::MODELS, 10)).chain(cases(Profile::VARIED, 1)) {
        let program = program(&case);
        let rules = (0..program.rule_count().min(200)).map(|rule| Subject::Rule(RuleId(rule)));
        let fields = (0..program.fields.len().min(200) as u32).map(|field| Subject::Field(FieldId(field)));
        let traced = Options { traced: rules.chain(fields).collect(), ..options() };
        assert_same(&trace(&case, &program, options()), &trace(&case, &program, traced), format!("seed {seed}"));
    }
}
