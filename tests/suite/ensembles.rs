//! Each copy of an ensemble gives the bits of a world of its own.

use worldscript_stdlib::Gauge;
use worldscript_tests::generate::{Inputs, Profile};
use worldscript_tests::reference::Subject;
use worldscript_vm::{Ensemble, Options, Tape, Variant};

use crate::determinism::{cases, program};
use crate::subject::{Run, one_thread};

#[test]
fn copies_with_their_own_numbers_and_seeds() {
    let small = Profile { instances: 0, rules: 6, models: true, patches: 0.7, ..Profile::SMALL };
    let repetitive = Profile { fields: 60, rules: 200, restless: 0.03, patches: 0.7, ..Profile::REPETITIVE };
    let (mut tried, mut unstable) = (0, 0);
    for (seed, mut case) in cases(small, 80).chain(cases(repetitive, 6)) {
        case.program.evolves = false;
        let (program, count) = (program(&case), [3, 8, 21][seed as usize % 3]);
        let run = |seed| Run::new(&case.program, &program, Options { seed, ..one_thread() });
        let (origin, mut recorder, mut tape) = (run(0), run(0), Tape::default());
        let Some(mut ensemble) = origin.world.ensemble(count) else { continue };
        for inputs in &case.ticks {
            recorder.feed(inputs);
            recorder.world.record(&mut tape);
        }
        let variant = |(seed, inputs): (u64, &Inputs)| {
            let patch =
                inputs.patches.iter().take(1).map(|it| (program.slot(&it.key.name(&case.program)).unwrap(), it.value));
            Variant { seed, patch: patch.collect() }
        };
        let variants = Vec::from_iter((0..count as u64).zip(case.ticks.iter().cycle()).map(variant));
        ensemble.start(&origin.world, &variants).unwrap();
        let mut singles = Vec::from_iter(variants.iter().map(|variant| run(variant.seed)));
        singles.iter_mut().zip(&variants).for_each(|(single, variant)| single.world.patch(&variant.patch).unwrap());

        let mut values = vec![0.0; count];
        for (tick, inputs) in case.ticks.iter().enumerate() {
            ensemble.step(&tape, tick);
            for single in &mut singles {
                single.feed(inputs);
                single.world.step();
            }
            for subject in origin.subjects() {
                let Some(readable) = origin.readable(subject).filter(|&it| Ensemble::shows(it)) else { continue };
                ensemble.read(readable, &mut values);
                let is_same = |(value, single): (&f64, &Run)| value.to_bits() == single.read(subject).to_bits();
                assert!(values.iter().zip(&singles).all(is_same), "seed {seed}, Tick {}, {subject:?}", tick + 1);
            }
            unstable += singles.iter().filter(|single| single.read(Subject::Gauge(Gauge::Stability)) < 1.0).count();
        }
        tried += 1;
    }
    assert!(tried >= 20 && unstable > 1000, "{tried}, {unstable}");
}
