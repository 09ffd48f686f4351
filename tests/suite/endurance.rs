//! Months of Ticks, which need an optimised build:
//! `cargo test --profile endurance -p worldscript-tests endurance -- --ignored`.

use crate::vineyard::{SOURCE, advance, vineyard, world_of};

const TEN_MILLION: u64 = 10_000_000;

#[test]
#[ignore = "ten million Ticks"]
fn memory_stays_flat() {
    let mut world = world_of(&SOURCE.replace("    根据历史干旱修正阀门步长\n", ""));
    advance(&mut world, 10_000);
    let allocations = allocation_counter::measure(|| advance(&mut world, TEN_MILLION));
    assert!(allocations.bytes_max < 4096, "{allocations:?}");
    assert!(world.read("系统.演化次数").unwrap() > 100.0);
    assert!(world.snapshot().len() < 8192);
}

/// A search takes memory for each round and each epoch, and has to give it all back.
#[test]
#[ignore = "tens of thousands of rounds"]
fn a_search_keeps_only_its_recent_past() {
    let mut world = vineyard();
    advance(&mut world, 10_000);
    let allocations = allocation_counter::measure(|| advance(&mut world, 500_000));
    assert!(allocations.count_total > 10_000 && allocations.bytes_max < 128 << 10, "{allocations:?}");
    assert!(world.snapshot().len() < 64 << 10);
}

#[test]
#[ignore = "ten million Ticks"]
fn a_fit_does_not_drift() {
    const WINDOW: usize = 50;
    let mut world = world_of("State 外部输入 [x[0, 100]]\nTrack 外部输入.x 持续50个Tick:\n    推演 3个Tick\n");
    let probes = ["速率", "预测值"].map(|part| world.probe(&format!("外部输入.x.趋势.{part}")).unwrap());
    let reading = |tick: u64| 50.0 + 40.0 * (tick as f64 / 97.0).sin() + (tick * 7919 % 101) as f64 / 50.0;
    for tick in 1..=TEN_MILLION {
        world.feed(&[("x", reading(tick))]).unwrap();
        world.step();
        if tick % 99_991 == 0 || tick > TEN_MILLION - 100 {
            let (values, middle) = ((tick + 1 - WINDOW as u64..=tick).map(reading), (WINDOW - 1) as f64 / 2.0);
            let offsets = (0..WINDOW).map(|at| at as f64 - middle);
            let spread: f64 = offsets.clone().map(|offset| offset * offset).sum();
            let slope = values.clone().zip(offsets).map(|(value, offset)| value * offset).sum::<f64>() / spread;
            let prediction = values.sum::<f64>() / WINDOW as f64 + slope * (middle + 3.0);
            for (probe, exact) in probes.iter().zip([slope, prediction.clamp(0.0, 100.0)]) {
                assert!((world.value(probe) - exact).abs() < 2e-4, "{} on Tick {tick}", probe.name);
            }
        }
    }
}

#[test]
#[ignore = "seventeen million Ticks"]
fn the_clock_is_exact_past_the_last_whole_float() {
    let mut world =
        world_of("When 时间.当前Tick == 16777219: 涌现 到点\nWhen[触发=上升沿] 时间.当前Tick > 16777220: 涌现 过点\n");
    let mut emerged = Vec::new();
    while world.tick() < (1 << 24) + 10 {
        world.step();
        emerged.extend((world.vm().fired() > 0).then(|| world.tick()));
    }
    assert_eq!(emerged, [16_777_219, 16_777_221]);
}
