//! Whole Ticks of each kind of workload, and each phase in the kind that is heavy in it.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use criterion::Criterion;
use worldscript::vm::{Phase, Profiler};
use worldscript::workload::Kind;
use worldscript::{Input, InputOptions, Readings, Source, World};

use crate::{LARGE, SMALL, group, running, workload};

/// A running world, and readings that it takes over and over.
struct Fed {
    world: World,
    readings: Vec<Readings>,
}

impl Fed {
    fn new(kind: Kind, rules: u32) -> Self {
        let (world, mut readings) = (running(kind, rules), vec![Readings::default(); 1000]);
        if let Some(lines) = workload(kind, rules).readings(readings.len() as u32) {
            let source = Source::bytes("readings.jsonl", lines);
            let mut input = Input::open(source, &world, InputOptions::default()).unwrap();
            readings.iter_mut().for_each(|readings| assert!(input.next(readings).unwrap()));
        }
        Self { world, readings }
    }

    fn feed(&mut self) -> &mut World {
        self.world.apply(&self.readings[self.world.tick() as usize % self.readings.len()]).unwrap();
        &mut self.world
    }
}

pub fn kinds(criterion: &mut Criterion) {
    for rules in [SMALL, LARGE] {
        let mut group = group(criterion, &format!("tick/{rules}"), rules);
        for (kind, name, _) in Kind::ALL {
            let mut fed = None;
            group.bench_function(name, |bencher| {
                let fed = fed.get_or_insert_with(|| Fed::new(kind, rules));
                bencher.iter(|| fed.feed().step());
            });
        }
    }
}

pub fn phases(criterion: &mut Criterion) {
    static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
    let mut group = group(criterion, "phase", LARGE);
    for (phase, name, _) in Phase::ALL {
        let mut fed = None;
        group.bench_function(name, |bencher| {
            let fed = fed.get_or_insert_with(|| Fed::new(heavy_in(phase), LARGE));
            bencher.iter_custom(|ticks| {
                let mut profiler = Profiler::new(fed.world.vm(), || ORIGIN.elapsed());
                (0..ticks).for_each(|_| fed.feed().step_profiled(&mut profiler));
                Duration::from_secs_f64(profiler.profile(fed.world.vm()).phases[phase as usize] * ticks as f64 / 1e9)
            });
        });
    }
}

fn heavy_in(phase: Phase) -> Kind {
    match phase {
        Phase::Readings => Kind::Quiet,
        Phase::Fields => Kind::Derived,
        Phase::Rules | Phase::Merge | Phase::Stability => Kind::Flat,
        Phase::Aggregation => Kind::Links,
        Phase::Trends => Kind::Trends,
        Phase::Delays => Kind::Delays,
        Phase::Deviations => Kind::Deviations,
        Phase::Events => Kind::Events,
        Phase::Evolution => Kind::Trial,
    }
}
