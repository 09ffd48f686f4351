//! `cargo bench -p worldscript-benches [FILTER]`. Throughput is in rules, but for patches in slots and for tables in rows.

mod loading;
mod patches;
mod snapshots;
mod tables;
mod ticks;

use std::sync::Arc;
use std::time::Duration;

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion, Throughput, criterion_group, criterion_main};
use worldscript::workload::{Kind, Workload};
use worldscript::{CompileOptions, Program, Script, World, WorldOptions};

const SMALL: u32 = 1_000;
const LARGE: u32 = 100_000;

fn workload(kind: Kind, rules: u32) -> Workload {
    Workload { kind, rules, seed: 1 }
}

fn compile(source: &str) -> Arc<Program> {
    Script::new("bench.ws", source).load(&CompileOptions::default()).unwrap().program
}

fn one_thread() -> WorldOptions {
    WorldOptions { threads: 1, ..WorldOptions::default() }
}

/// A world that has run long enough to fill its windows and queues.
fn running(kind: Kind, rules: u32) -> World {
    let mut world = World::new(compile(&workload(kind, rules).source()), one_thread()).unwrap();
    (0..30).for_each(|_| world.step());
    world
}

fn group<'a>(criterion: &'a mut Criterion, name: &str, elements: u32) -> BenchmarkGroup<'a, WallTime> {
    let mut group = criterion.benchmark_group(name);
    group.throughput(Throughput::Elements(elements.into()));
    group
}

criterion_group! {
    name = suite;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1));
    targets = loading::stages, ticks::kinds, ticks::phases, patches::slots, snapshots::saving, snapshots::explaining,
        tables::inputs, tables::outputs
}
criterion_main!(suite);
