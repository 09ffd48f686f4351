//! From a source to a world, stage by stage.

use std::cell::LazyCell;

use bumpalo::Bump;
use criterion::Criterion;
use worldscript::workload::Kind;
use worldscript::{Limits, Program, World};

use crate::{LARGE, SMALL, compile, group, one_thread, workload};

pub fn stages(criterion: &mut Criterion) {
    for (kind, rules) in [(Kind::Flat, SMALL), (Kind::Flat, LARGE), (Kind::Mixed, LARGE)] {
        let (workload, limits) = (workload(kind, rules), Limits::default());
        // Lazy, here and in the other benchmarks, so that those that a filter leaves out cost nothing.
        let source = LazyCell::new(|| workload.source());
        let program = LazyCell::new(|| compile(&source));
        let mut group = group(criterion, &format!("load/{}", workload.name()), rules);
        group.bench_function("parse", |bencher| {
            let source = source.as_str();
            bencher.iter(|| worldscript_grammar::parse(source, &Bump::new(), &limits).diagnostics.len());
        });
        group.bench_function("compile", |bencher| {
            let source = source.as_str();
            bencher.iter(|| compile(source));
        });
        group.bench_function("decode and verify", |bencher| {
            let image = program.to_bytes();
            bencher.iter(|| Program::from_bytes(&image, &limits).unwrap());
        });
        group.bench_function("plan", |bencher| {
            let program = &*program;
            bencher.iter(|| World::new(program.clone(), one_thread()).unwrap());
        });
    }
}
