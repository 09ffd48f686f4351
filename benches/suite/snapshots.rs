//! Saving, restoring and explaining, which all start from a copy of a world.

use std::cell::LazyCell;

use criterion::Criterion;
use worldscript::bytecode::RuleId;
use worldscript::workload::Kind;
use worldscript::{Limits, Snapshot, World};

use crate::{LARGE, SMALL, group, one_thread, running, workload};

pub fn saving(criterion: &mut Criterion) {
    for (kind, rules) in [(Kind::Flat, SMALL), (Kind::Flat, LARGE), (Kind::Delays, LARGE), (Kind::Population, LARGE)] {
        let world = LazyCell::new(|| running(kind, rules));
        let mut group = group(criterion, &format!("snapshot/{}", workload(kind, rules).name()), rules);
        group.bench_function("capture", |bencher| {
            let mut capture = world.capture();
            bencher.iter(|| world.recapture(&mut capture));
        });
        group.bench_function("encode", |bencher| {
            let capture = world.capture();
            bencher.iter(|| capture.to_bytes());
        });
        group.bench_function("restore", |bencher| {
            let bytes = world.snapshot();
            bencher.iter(|| {
                let snapshot = Snapshot::from_bytes(&bytes, &Limits::default()).unwrap();
                World::restore(world.program().clone(), one_thread(), &snapshot, false).unwrap()
            });
        });
    }
}

pub fn explaining(criterion: &mut Criterion) {
    for rules in [SMALL, LARGE] {
        let world = LazyCell::new(|| running(Kind::Flat, rules));
        let mut group = group(criterion, &format!("explain/{rules}"), rules);
        group.bench_function("rule", |bencher| {
            let name = world.program().rule_name(RuleId(0)).to_string();
            bencher.iter(|| world.explain(&name).unwrap());
        });
        group.bench_function("field", |bencher| {
            let world = &*world;
            bencher.iter(|| world.explain("s0.f0").unwrap());
        });
    }
}
