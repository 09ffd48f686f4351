//! Patching one kind of slot in 1% of the rules, and a Tick afterwards.

use criterion::Criterion;
use worldscript::bytecode::RuleId;
use worldscript::workload::Kind;
use worldscript::{Patch, World};

use crate::{LARGE, group, running};

const SLOTS: [(&str, f64); 6] = [
    ("threshold", 0.65),
    ("weight[1]", 0.4),
    ("constant[1]", 0.5),
    ("reference[1]", 0.03),
    ("amount[1]", 0.05),
    ("enabled", 0.0),
];

fn patched(slot: &str, value: f64) -> (World, Patch) {
    let mut world = running(Kind::Flat, LARGE);
    let entry = |rule| (format!("{}.{slot}", world.program().rule_name(RuleId(rule))), value);
    let patch: Patch = (0..LARGE).step_by(100).map(entry).collect();
    world.patch(&patch).unwrap();
    (world, patch)
}

pub fn slots(criterion: &mut Criterion) {
    for (slot, value) in SLOTS {
        let mut subject = None;
        group(criterion, "patch", LARGE / 100).bench_function(slot, |bencher| {
            let (world, patch) = subject.get_or_insert_with(|| patched(slot, value));
            bencher.iter(|| world.patch(patch).unwrap());
            // The world holds on to patches until a Tick has reported them.
            world.step();
        });
        group(criterion, "patched tick", LARGE).bench_function(slot, |bencher| {
            let (world, _) = subject.get_or_insert_with(|| patched(slot, value));
            bencher.iter(|| world.step());
        });
    }
}
