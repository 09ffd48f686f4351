//! What a world keeps when its program changes, through a reload and through a snapshot alike.

use std::sync::Arc;

use worldscript::vm::{Census, ChangeKind};
use worldscript::{Difference, ErrorKind, Limits, Program, Readings, Result, Snapshot, World, WorldOptions};

use crate::{assert_mentions, world, world_with};

fn program(source: &str) -> Arc<Program> {
    world(source).program().clone()
}

fn run(world: &mut World, ticks: usize) {
    (0..ticks).for_each(|_| world.step());
}

/// Reloads, and checks that resuming a snapshot in the new program comes to the same.
fn change_with(world: &mut World, source: &str, options: WorldOptions, allow_drop: bool) -> Result<Difference> {
    let snapshot = Snapshot::from_bytes(&world.snapshot(), &Limits::default())?;
    let resumed = World::restore(program(source), options.clone(), &snapshot, allow_drop);
    let mut reload = world.capture().prepare_reload(program(source), options)?;
    let difference = world.reload(&mut reload, allow_drop);
    assert_eq!(difference.as_ref().err(), resumed.as_ref().err());
    if let Ok((resumed, _)) = resumed {
        assert_eq!(difference.as_ref(), Ok(reload.difference()));
        assert!(resumed.snapshot() == world.snapshot());
    }
    difference
}

fn change(world: &mut World, source: &str, allow_drop: bool) -> Result<Vec<(ChangeKind, String)>> {
    let difference = change_with(world, source, WorldOptions::default(), allow_drop)?;
    Ok(difference.changes.into_iter().map(|change| (change.kind, change.name)).collect())
}

fn parameter(world: &World, key: &str) -> f64 {
    world.vm().patches().value(world.program(), world.program().slot(key).unwrap())
}

#[test]
fn values_goals_and_readings_keep_their_names_and_their_own_scales() {
    let mut world = world("State 房间 [温度[0,40]=10, 湿度[0,100]=90, 光=0]\n");
    world.feed(&[("温度", 10.0)]).unwrap();
    world.step();
    world.feed(&[("温度", 39.0)]).unwrap();
    world.step();
    world.feed(&[("光", 0.7)]).unwrap();
    let (warmed, new) = (world.read("温度").unwrap(), "State 新\nState 房间 [光=0, 湿度[0,50]=0, 温度[-100,100]]\n");
    let changes = change(&mut world, new, false).unwrap();
    assert!(changes.contains(&(ChangeKind::FieldAdded, "新".into())));
    assert!(changes.contains(&(ChangeKind::FieldRescaled, "房间.温度".into())));
    assert_eq!(["温度", "湿度"].map(|name| world.read(name).unwrap()), [warmed, 50.0]);
    world.step();
    assert_eq!((world.tick(), ["温度", "光"].map(|name| world.read(name).unwrap())), (3, [39.0, 0.7]));
}

#[test]
fn a_half_saved_source_is_refused_with_the_list_and_changes_nothing() {
    let mut world = world("State a\nState b\nWhen[推] a > 0.1: 延迟→ a + 0.1 (延迟=5Tick)\n");
    world.patch(&[("推.阈值", 0.3)]).unwrap();
    world.step();
    let before = world.snapshot();
    let error = change(&mut world, "State a\n", false).unwrap_err();
    assert_eq!(error.kind, ErrorKind::Loss);
    assert_mentions(
        &error,
        &["field `b` is dropped", "`推.阈值=0.3` is dropped", "that `推` has queued", "--allow-drop"],
    );
    assert_mentions(error.message.chinese, &["字段 `b` 被丢弃"]);
    assert!(world.snapshot() == before);
}

#[test]
fn a_removed_rule_leaves_nothing_for_a_later_one_of_its_name() {
    const WITH: &str = "State a\nWhen[推, 冷却=50] a > 0.1:\n  延迟→ a + 0.1 (延迟=5Tick)\n  偏差[高] 等级=低\n";
    let mut world = world(WITH);
    world.patch(&[("推.常数[1]", 0.2)]).unwrap();
    world.step();
    assert!(change(&mut world, "State a\n", true).unwrap().contains(&(ChangeKind::DeviationClosed, "高".into())));
    assert_eq!(change(&mut world, WITH, false).unwrap(), [(ChangeKind::RuleAdded, "推".into())]);
    assert_eq!((parameter(&world, "推.常数[1]"), world.vm().deviations().count()), (0.1, 0));
    run(&mut world, 5);
    assert_eq!(world.read("a").unwrap(), 0.5);
    world.step();
    assert_eq!(world.read("a").unwrap(), 0.6);
}

#[test]
fn a_patch_stays_unless_the_source_changed_that_number() {
    let source = |a, b| format!("State x\nState y\n参数 线 = {b}\nWhen[r] x > {a} & y > 0.3 & y < 线: x + 0.1\n");
    let mut world = world(&source(0.2, 0.8));
    let patch = [("r.常数[1]", 0.25), ("r.常数[2]", 0.35), ("r.权重[1]", 0.5), ("线", 0.9), ("涌现阈值", 0.5)];
    world.patch(&patch).unwrap();
    let changes = change(&mut world, &source(0.1, 0.7), false).unwrap();
    assert_eq!(changes.iter().filter(|change| change.0 == ChangeKind::PatchReplaced).count(), 2);
    assert_eq!(patch.map(|(key, _)| parameter(&world, key)), [0.1, 0.35, 0.5, 0.7, 0.5]);
}

#[test]
fn a_patch_never_lands_on_another_comparison() {
    let source = |condition| format!("State x\nState y\nWhen[r] {condition}: x + 0.1\n");
    let mut world = world(&source("x > 0.3 & y > 0.3"));
    world.patch(&[("r.常数[1]", 0.4), ("r.权重[1]", 0.9)]).unwrap();
    let error = change(&mut world, &source("y > 0.3 & x > 0.3"), false).unwrap_err();
    assert_mentions(error, &["`r.constant[1]` moves to `r.constant[2]`"]);
    change(&mut world, &source("y > 0.3 & x > 0.3"), true).unwrap();
    assert_eq!(["r.常数[1]", "r.常数[2]", "r.权重[2]"].map(|key| parameter(&world, key)), [0.3, 0.4, 0.9]);
    change(&mut world, &source("y > 0.3 & x < 0.3"), true).unwrap();
    assert_eq!(["r.常数[2]", "r.权重[1]", "r.权重[2]"].map(|key| parameter(&world, key)), [0.3, 0.5, 0.5]);
}

#[test]
fn a_reload_takes_the_world_as_it_is_and_not_as_it_was_captured() {
    let source = "State x = 0\nWhen[r] x < 0.9: x + 0.01\nWhen[s, 冷却=3] x > 0.01: 延迟→ x + 0.05 (延迟=3Tick)\n";
    let (new, mut early, mut late) = (program(&format!("State y\n{source}")), world(source), world(source));
    let mut prepared = early.capture().prepare_reload(new.clone(), WorldOptions::default()).unwrap();
    for world in [&mut early, &mut late] {
        run(world, 4);
        world.patch(&[("r.幅度[1]", 0.02), ("s.冷却", 1.0)]).unwrap();
    }
    early.reload(&mut prepared, false).unwrap();
    late.reload(&mut late.capture().prepare_reload(new, WorldOptions::default()).unwrap(), false).unwrap();
    [&mut early, &mut late].into_iter().for_each(|world| run(world, 6));
    assert!(early.snapshot() == late.snapshot());
    assert_eq!(early.reload(&mut prepared, false).unwrap_err().kind, ErrorKind::Snapshot);
}

#[test]
fn queued_changes_land_when_they_were_due_or_as_late_as_the_new_delay_allows() {
    let source = |delay| format!("State x = 0\nWhen[r] 时间.当前Tick == 1: 延迟→ x + 0.1 (延迟={delay}Tick)\n");
    for (delay, shows_on) in [(20, 9), (6, 9), (3, 6)] {
        let mut world = world(&source(8));
        run(&mut world, 2);
        let changes = change(&mut world, &source(delay), false).unwrap();
        assert_eq!(changes.contains(&(ChangeKind::DelayHastened, "r".into())), delay == 3);
        while world.read("x").unwrap() == 0.0 && world.tick() < 30 {
            world.step();
        }
        assert_eq!((world.tick(), world.read("x").unwrap()), (shows_on, 0.1));
    }
}

#[test]
fn windows_keep_their_values_when_their_length_or_scale_changes() {
    let source = |length, top| {
        format!(
            "State 外部输入 [x[0,{top}]]\nState 均[0,100] = 平滑(x, {length})\nState 前[0,100] = 前值(x, {length})\n\
             Track 外部输入.x 持续{length}个Tick:\n  推演 2个Tick\n"
        )
    };
    let step = |world: &mut World| {
        world.feed(&[("x", (world.tick() * world.tick() % 17) as f64)]).unwrap();
        world.step();
        ["均", "前", "外部输入.x.趋势.速率", "外部输入.x.趋势.加速度", "外部输入.x.趋势.置信度"]
            .map(|name| world.read(name).unwrap())
    };
    // A longer window is right once it has filled, which takes only the values that it lacked.
    for (length, top, lacking) in [(4, 100, 0), (7, 50, 0), (9, 100, 2)] {
        for ticks in 14..24 {
            let (mut changed, mut always) = (world(&source(7, 100)), world(&source(length, top)));
            (0..ticks).for_each(|_| _ = [&mut changed, &mut always].map(step));
            change(&mut changed, &source(length, top), false).unwrap();
            for tick in 0..20 {
                let [found, expected] = [&mut changed, &mut always].map(step);
                let is_close = found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-3);
                assert!(is_close || tick < lacking, "{length} after {ticks}+{tick}: {found:?} {expected:?}");
            }
        }
    }
}

#[test]
fn a_deviation_stays_with_its_rule_when_others_come_and_go() {
    const OWN: &str = "State x\nWhen[乙] 总是: 偏差[热] 等级=中\nWhen[问] 偏差流.查询(\"热\", 中) > 0.5: 涌现 知\n";
    let mut world = world("State x\nWhen[乙] 总是: 偏差[热] 等级=中\n");
    run(&mut world, 14);
    change(&mut world, &format!("{OWN}When[甲] x > 0.9: 偏差[热] 等级=高\n"), false).unwrap();
    let record = world.vm().deviations().next().unwrap();
    assert_eq!((record.rule, record.opened), (world.program().find_rule("乙"), 1));
    world.step();
    assert_mentions(format!("{:?}", world.events()), &["Alarm", "知"]);
}

#[test]
fn instances_are_known_by_their_ids_and_keep_their_parents() {
    const SOURCE: &str = "中域 State 路 ×2 [流]\n微域 State 车 ×9 属于 路 [速 = 0]\n";
    let cars = program(SOURCE).find_state("车").unwrap();
    let listing = |ids: &[&str]| {
        let (count, ids) = (ids.len() as u32, Some(ids.iter().map(|id| id.to_string()).collect()));
        WorldOptions {
            census: vec![Census { state: cars, count, ids, ..Census::default() }],
            ..WorldOptions::default()
        }
    };
    let mut world = world_with(SOURCE, listing(&["甲", "乙", "丙"]));
    world.feed(&[("车[甲].速", 0.1), ("车[丙].速", 0.3)]).unwrap();
    world.apply(&Readings { moves: vec![(cars, 0, 1)], ..Readings::default() }).unwrap();
    world.step();
    assert_eq!(change(&mut world, SOURCE, false).unwrap(), []);
    assert_eq!((world.vm().instance_id(cars, 2), world.vm().parent_of(cars, 0)), (Some("丙"), Some(1)));

    assert_mentions(change_with(&mut world, SOURCE, listing(&["甲", "丙"]), false).unwrap_err(), &["`车` loses 1"]);
    change_with(&mut world, SOURCE, listing(&["丙", "甲", "丁", "乙"]), false).unwrap();
    assert_eq!(world.column("速").unwrap(), [0.3, 0.1, 0.0, 0.0]);
    assert_eq!(world.vm().parent_of(cars, 1), Some(1));
}

#[test]
fn a_larger_population_keeps_its_first_rows_and_is_spread_afresh() {
    let source =
        |count| format!("中域 State 路 ×2 [流]\n微域 State 车 ×{count} 属于 路 [速 = 0]\nWhen 总是: 速 + 0.1\n");
    let mut world = world(&source(2));
    run(&mut world, 2);
    change(&mut world, &source(4), false).unwrap();
    let cars = world.program().find_state("车").unwrap();
    assert_eq!(world.column("速").unwrap(), [0.1, 0.1, 0.0, 0.0]);
    assert_eq!([0, 1, 2, 3].map(|car| world.vm().parent_of(cars, car)), [0, 0, 1, 1].map(Some));
}

#[test]
fn evolved_values_stay_and_a_trial_ends() {
    const SOURCE: &str = "State x\nWhen[r] x > 0.9: 涌现 高\nEvolve r 每20个Tick迭代:\n  修正阈值 +0.02\n";
    let mut world = world(SOURCE);
    run(&mut world, 40);
    assert_eq!(parameter(&world, "r.阈值") as f32, 0.62);
    change(&mut world, &format!("State y\n{SOURCE}"), false).unwrap();
    world.step();
    assert_mentions(format!("{:?}", world.events()).to_lowercase(), &["abandoned"]);
    assert_eq!(parameter(&world, "r.阈值") as f32, 0.62);
}

#[test]
fn a_field_that_comes_to_read_a_new_input_waits_for_it() {
    let mut world = world("State a = 0.9\nState b = a × 1\n");
    world.step();
    change(&mut world, "State a = 0.9\nState b = a × 外部输入.k\n", false).unwrap();
    world.step();
    assert!(world.read("b").unwrap().is_nan());
    world.feed(&[("k", 0.1)]).unwrap();
    world.step();
    assert_eq!(world.read("b").unwrap(), 0.09);
}

#[test]
fn every_altered_byte_of_a_snapshot_is_refused_or_runs() {
    const SOURCE: &str = "中域 State 路 ×2 [流]\n微域 State 车 ×3 属于 路 [速]\nState 均 = 平滑(前值(均, 2), 2)\n\
        When[r, 持续=2] 速 > 0.1:\n  延迟→ 速 - 0.1 (延迟=2Tick)\n  偏差[快] 等级=中\nTrack 均 持续3个Tick:\n  推演 2个Tick\n";
    let mut world = world(SOURCE);
    world.patch(&[("r.常数[1]", 0.2)]).unwrap();
    run(&mut world, 4);
    world.feed(&[("车[1].速", 0.3)]).unwrap();
    let (sound, limits) = (world.snapshot(), Limits { instances: 1000, ..Limits::default() });
    let programs = [world.program().clone(), program(&SOURCE.replace('2', "4").replace("3个", "5个"))];
    for (at, byte) in (24..sound.len()).flat_map(|at| [(at, sound[at] ^ 1), (at, 0xFE)]) {
        let mut bytes = sound.clone();
        bytes[at] = byte;
        Snapshot::ENVELOPE.stamp(&mut bytes);
        let (Ok(snapshot), program) = (Snapshot::from_bytes(&bytes, &limits), &programs[at % 2]) else { continue };
        let options = WorldOptions { limits, ..WorldOptions::default() };
        let Ok((mut world, _)) = World::restore(program.clone(), options, &snapshot, true) else { continue };
        run(&mut world, 5);
        world.events();
        assert!(["均", "车[0].速"].iter().all(|name| (0.0..=1.0).contains(&world.read(name).unwrap())), "byte {at}");
        assert!(Snapshot::from_bytes(&world.snapshot(), &limits).is_ok(), "byte {at}");
    }
}
