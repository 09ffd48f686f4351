//! A world that uses all of Evolve at once: replayed from its log, saved and resumed, and run for long.

use worldscript::vm::{Notice, Outcome::*, Reason};
use worldscript::{CompileOptions, Limits, Script, Snapshot, World, WorldOptions};

use super::{Lab, RISING};
use crate::world;

const MILL: &str = "State 池 [位 = 0.4, 流 = 0.5, 险 = 连续融合(位↑, 流↓)]
State 轮 ×20 [速 = [0.2, 0.8]]
参数 线 = 0.5
When[注] 外部输入.雨 > 0.3 & 位 < 0.7: 延迟→ 位 + 0.08 (延迟=1~3 Tick)
When[排, 阈值=0.5] 位 > 0.2: 降低 位 0.06
When[转] 轮.速 < 位: 提升 轮.速 0.02
否则: 降低 轮.速 0.02
When[量, 阈值=0.01, 参考范围=0.5] 绝对值(位 - 0.45) > 0: 偏差[偏离]
When[涨] 全部(线 > 0.52, 外部输入.雨 > 0.8): 偏差[越界] 等级=高
When[洪] 外部输入.雨 > 0.95: 偏差[洪水] 等级=中
When[忆, 触发=上升沿] 全部(使用经验(\"水线\") > 0.5, 外部输入.雨 < 0.1): 使用经验 \"水线\"
Evolve 注 每12个Tick迭代:
    根据偏离修正步长
    根据偏离修正权重
    适配 旱/涝
    沉淀 注水方案
Evolve 线 每7个Tick迭代:
    当 外部输入.雨 > 0.5: 修正 线 +0.04
    当 外部输入.雨 < 0.5: 修正 线 -0.03
    沉淀 水线
Evolve 险 当 位 > 0.5 时迭代:
    修正系数 +0.01
参数 限 = 0.5
When[超] 限 > 0.51: 偏差[超限]
Evolve 限 每110个Tick迭代: 修正 限 +0.04
";
const TICKS: u64 = 900;

/// The readings and the operator's doings before the next Tick.
fn drive(world: &mut World) {
    let tick = world.tick() + 1;
    let rain = if tick % 400 > 370 { 1.0 } else { (tick * tick / 37 % 19) as f64 / 20.0 };
    world.feed(&[("雨", rain)]).unwrap();
    if tick.is_multiple_of(97) {
        world.patch(&[if tick.is_multiple_of(2) { ("线", 0.5) } else { ("排.阈值", 0.55) }]).unwrap();
    }
}

fn change_season(world: &mut World) {
    world.select_scenario(["旱", "涝"][(world.tick() / 130 % 2) as usize]).unwrap();
}

fn bits(world: &World) -> Vec<u64> {
    let fields = (0..world.program().fields.len() as u32).flat_map(|field| world.vm().column(field.into()).iter());
    fields.map(|value| value.to_bits()).collect()
}

/// The whole run, and the bits of every field after each Tick.
fn original() -> (Lab, Vec<Vec<u64>>) {
    let mut lab = Lab::new(MILL);
    let step = |tick| {
        change_season(&mut lab.world);
        drive(&mut lab.world);
        bits(&lab.until(tick).world)
    };
    let history = (1..=TICKS).map(step).collect();
    (lab, history)
}

#[test]
fn the_mill_meets_every_outcome() {
    let (lab, _) = original();
    for outcome in [
        Proposed, Adopted, Refused, Kept, RolledBack, Abandoned, Unchanged, Stored, Switched, Paused, Resumed,
        Eliminated,
    ] {
        assert!(!lab.ticks(outcome).is_empty(), "{outcome:?}");
    }
}

#[test]
fn the_log_replays_as_patches() {
    let (lab, history) = original();
    let mut patches = lab.log.iter().filter_map(|(_, entry)| entry.as_patch()).peekable();
    let mut replay = world(MILL);
    replay.freeze_evolution(true);
    for (tick, expected) in (1..).zip(history) {
        while let Some((_, patch)) = patches.next_if(|(from, _)| *from == tick) {
            replay.patch(&patch).unwrap();
        }
        drive(&mut replay);
        replay.step();
        assert_eq!(bits(&replay), expected, "Tick {tick}");
    }
}

#[test]
fn once_its_buffers_have_grown_evolution_allocates_only_for_patches_and_searches() {
    let mut lab = Lab::new(&MILL.replace("根据偏离修正步长\n    根据偏离修正权重", "修正系数 +0.001"));
    for tick in 1..=TICKS {
        change_season(&mut lab.world);
        drive(&mut lab.world);
        lab.until(tick);
    }
    let mut steady = 0;
    for _ in 0..TICKS {
        drive(&mut lab.world);
        let allocations = allocation_counter::measure(|| lab.world.step()).count_total;
        let mut is_steady = true;
        lab.world.vm().notices(|notice| {
            is_steady &= !matches!(notice, Notice::Evolution(entry) if !entry.shifts.is_empty());
        });
        steady += u64::from(is_steady);
        assert!(allocations == 0 || !is_steady, "Tick {}", lab.world.tick());
    }
    assert!(steady > TICKS / 2);
}

#[test]
fn memory_stays_flat() {
    let (mut lab, _) = original();
    let kept = allocation_counter::measure(|| {
        for _ in 0..20 * TICKS {
            change_season(&mut lab.world);
            drive(&mut lab.world);
            lab.world.step();
        }
    });
    assert!(kept.bytes_current < 4096, "{kept:?}");
}

fn resume(world: &World, source: &str) -> Lab {
    let snapshot = Snapshot::from_bytes(&world.snapshot(), &Limits::default()).unwrap();
    let program = Script::new("test.ws", source).load(&CompileOptions::default()).unwrap().program;
    World::restore(program, WorldOptions::default(), &snapshot, true).unwrap().0.into()
}

#[test]
fn saving_and_resuming_before_every_tick_changes_no_bit() {
    let ((whole, history), mut lab) = (original(), Lab::new(MILL));
    for (tick, expected) in (1..).zip(history) {
        change_season(&mut lab.world);
        drive(&mut lab.world);
        let snapshot = Snapshot::from_bytes(&lab.world.snapshot(), &Limits::default()).unwrap();
        lab.world = World::restore(lab.world.program().clone(), WorldOptions::default(), &snapshot, false).unwrap().0;
        assert_eq!(bits(&lab.until(tick).world), expected, "Tick {tick}");
    }
    assert_eq!(lab.log, whole.log);
    assert_eq!(lab.world.experience(), whole.world.experience());
}

#[test]
fn a_changed_program_keeps_values_leashes_and_experience() {
    let source = "参数 线 = 0.5\nEvolve 线 每10个Tick迭代:\n    修正 线 +0.05\n    沉淀 水线\n";
    let mut lab = resume(&Lab::new(source).until(38).world, &format!("参数 别的 = 1\nState 灯 [亮]\n{source}"));
    assert_eq!(["线", "经验库.条目数", "系统.演化次数"].map(|name| lab.read(name)), [0.65, 1.0, 3.0]);
    assert_eq!(lab.until(200).read("线"), 0.75);
}

#[test]
fn a_new_value_in_the_source_ends_the_trial_and_is_a_new_start() {
    let source = "参数 线 = 0.5\nEvolve 线 每10个Tick迭代:\n    修正 线 +0.05\n";
    let mut lab = resume(&Lab::new(source).until(20).world, &source.replace("0.5", "0.1"));
    assert_eq!(lab.until(200).reasons(Abandoned), [(21, Reason::Reloaded)]);
    assert_eq!(lab.read("线"), 0.35);
}

#[test]
fn narrower_bounds_drop_a_scenarios_value_that_is_outside_them() {
    let source = format!("{RISING}    适配 夏/冬\n");
    let mut lab = Lab::new(&source);
    lab.until(17).world.select_scenario("冬").unwrap();
    let mut lab = resume(&lab.until(18).world, &source.replace("[0, 1]", "[0, 0.52]"));
    lab.world.select_scenario("夏").unwrap();
    assert_eq!((lab.until(19).read("线"), lab.values(Switched)), (0.5, vec![0.5]));
}
