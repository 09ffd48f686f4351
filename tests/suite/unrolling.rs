//! Small populations give the same bits whether they share batches or have their own.

use std::fmt::Write;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use worldscript_bytecode::{FieldId, RuleId};
use worldscript_tests::generate::Profile;
use worldscript_vm::{Options, World, measure};

use crate::determinism::{assert_same, cases, program, trace};
use crate::subject::{compile, one_thread, verify};

const LINES: usize = 150;

#[test]
fn random_programs() {
    let unrolled = Options { unroll_from: 0, ..one_thread() };
    let profiles = [Profile::SMALL, Profile::MODELS, Profile { instances: 60, ..Profile::POPULOUS }];
    let mut differing = 0;
    for (seed, case) in profiles.into_iter().flat_map(|it| cases(it, 100)) {
        let program = program(&case);
        let footprints = [one_thread(), unrolled.clone()].map(|options| measure(&program, &options).unwrap());
        if footprints[0] != footprints[1] {
            let traces = [one_thread(), unrolled.clone()].map(|options| trace(&case, &program, options));
            assert_same(&traces[0], &traces[1], format!("seed {seed}"));
            differing += 1;
        }
    }
    assert!(differing >= 30, "only {differing} programs had a population to unroll");
}

/// Random programs have too few populations for one to lie beside another in a batch.
fn plant(rng: &mut ChaCha8Rng, precision: u32) -> String {
    let mut source = format!("Settings [precision = {precision}]\nState demand = 0.2\n");
    for line in 0..LINES {
        let (count, limit) = (rng.random_range(1..=if line % 10 == 0 { 70 } else { 12 }), rng.random_range(60..80));
        let (m, named) = (format!("m{line}"), rng.random_range(0..count));
        _ = writeln!(
            source,
            "macro State line{line} [load, worst]
State {m} ×{count} of line{line} [t = [0.1,0.9], wear[0,9], usual = smooth({m}.t, 3)]
Link {m}.t aggregate→ line{line}.load
Link {m}.wear aggregate→ line{line}.worst (mode=max)
When[hot{line}] {m}.t > 0.{limit} & demand < 0.9:
    lower {m}.t 0.2
    emerge hot{line}
When[worn{line}] {m}.wear > 7: deviation[worn{line}]
When[late{line}] {m}.usual < 0.4: delay→ {m}.t + 0.1 (delay=1~4 ticks)
When[one{line}] {m}[{named}].t < 0.5: raise {m}[{named}].t 0.05
When[ask{line}] {m}.t < 0.3 and chance(0.5): raise demand 0.001"
        );
    }
    source
}

#[test]
fn a_plant_of_many_lines() {
    for precision in [32, 64] {
        let rng = &mut ChaCha8Rng::seed_from_u64(precision.into());
        let program = verify(compile(&plant(rng, precision)));
        let mut worlds = [Options { unroll_from: usize::MAX, ..one_thread() }, one_thread()]
            .map(|options| World::new(program.clone(), options).unwrap());
        assert!(worlds[1].footprint().work < worlds[0].footprint().work);
        for tick in 1..=40 {
            let line = rng.random_range(0..LINES);
            let (wear, reading) = (program.find_field(&format!("m{line}.wear")).unwrap(), rng.random_range(4.0..9.0));
            let patch = [(program.slot(&format!("hot{line}.constant[1]")).unwrap(), 0.3)];
            let outcomes = worlds.each_mut().map(|world| {
                world.feed(wear, tick % world.count(program.scope(wear)), reading).unwrap();
                world.patch(&patch).unwrap();
                world.step();
                let mut notices = Vec::new();
                world.some_notices(|rule| 1 + rule.index() % 4, |notice| notices.push(format!("{notice:?}")));
                let values = (0..program.fields.len() as u32).flat_map(|field| world.column(FieldId(field)).iter());
                let fired = (0..program.rule_count()).map(|rule| world.activity(RuleId(rule)).fired);
                (Vec::from_iter(values.map(f64::to_bits)), notices, Vec::from_iter(fired))
            });
            assert!(outcomes[0] == outcomes[1] && !outcomes[0].1.is_empty(), "Tick {tick} differs");
        }
        let [apart, shared] = worlds.each_mut().map(|world| world.capture().snapshot().to_bytes());
        assert!(apart == shared);
    }
}
