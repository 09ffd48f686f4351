//! Profiled Ticks.

use std::time::Duration;

use worldscript::vm::Profiler;
use worldscript::workload::{Kind, Workload};

use crate::world;

#[test]
fn profiling_changes_no_result() {
    for (kind, name, _) in Kind::ALL {
        let source = Workload { kind, rules: 200, seed: 1 }.source();
        let (mut plain, mut profiled) = (world(&source), world(&source));
        let mut profiler = Profiler::new(profiled.vm(), Duration::default);
        for tick in 0..30 {
            plain.step();
            if tick % 5 < 2 {
                profiled.step_profiled(&mut profiler)
            } else {
                profiled.step()
            }
            assert_eq!(plain.events(), profiled.events(), "{name}");
        }
        assert!(plain.snapshot() == profiled.snapshot(), "{name}");
    }
}
