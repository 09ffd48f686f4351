//! The shadow, the watch, alarms and the queue.

use serde_json::json;
use worldscript::vm::{Outcome::*, Reason};
use worldscript::{CompileOptions, Evidence, Script, World, WorldOptions};

use super::{Lab, RISING};
use crate::{assert_mentions, world};

/// [`RISING`], with a deviation for as long as the line is over a reading.
fn harmful_over_reading() -> Lab {
    let mut lab = Lab::new(&format!("{RISING}When 线 > 外部输入.上限: 偏差[越界]\n"));
    lab.feed("上限", 1.0);
    lab
}

/// [`RISING`], with a deviation that the line has no part in.
fn troubled_by_reading(level: &str) -> Lab {
    Lab::new(&format!("{RISING}When 外部输入.故障 > 0.5: 偏差[故障] 等级={level}\n"))
}

#[test]
fn a_harmless_change_is_proposed_adopted_and_kept() {
    let mut world = world(RISING);
    let mut log = Vec::new();
    for _ in 0..19 {
        world.step();
        log.extend(world.events());
    }
    let changes = json!([{"key": "线", "old": 0.5, "new": 0.55}]);
    let rates = |ticks: u32| json!([{"rates": {"ticks": ticks, "with": 0.0, "without": 0.0}}]);
    let expected = json!([
        {"tick": 10, "kind": "evolution", "name": "线", "outcome": "proposed", "trial": 1, "changes": changes,
            "evidence": [{"period": {"ticks": 10, "rate": 0.0}}]},
        {"tick": 11, "kind": "evolution", "name": "线", "outcome": "adopted", "trial": 1, "changes": changes,
            "from": 12, "evidence": rates(1)},
        {"tick": 16, "kind": "evolution", "name": "线", "outcome": "kept", "trial": 1, "changes": changes,
            "evidence": rates(5)},
    ]);
    assert_eq!(json!(log), expected);
    assert_eq!(world.read("系统.演化次数").unwrap(), 1.0);
}

#[test]
fn a_harmful_change_is_refused_in_the_shadow_and_leaves_no_trace() {
    let mut lab = harmful_over_reading();
    lab.feed("上限", 0.5).until(25);
    assert_eq!(lab.reasons(Refused), [(11, Reason::HigherRate), (21, Reason::HigherRate)]);
    assert_eq!(lab.log[1].1.evidence, [Evidence::Rates { ticks: 1, with: 0.125, without: 0.0 }]);
    assert_eq!(["线", "系统.偏差总数", "系统.演化次数"].map(|name| lab.read(name)), [0.5, 0.0, 0.0]);
}

#[test]
fn a_longer_shadow_sees_later_harm() {
    let mut lab = harmful_over_reading();
    lab.patch("演化影子期", 4.0).until(12).feed("上限", 0.5).until(19);
    assert_eq!(lab.ticks(Refused), [14]);
}

#[test]
fn a_change_that_does_harm_later_is_rolled_back_and_banned_for_50_ticks() {
    let mut lab = harmful_over_reading();
    assert_eq!(lab.until(12).read("线"), 0.55);
    assert_eq!(lab.feed("上限", 0.5).until(16).read("线"), 0.5);
    assert_eq!(lab.reasons(RolledBack), [(16, Reason::HigherRate)]);
    lab.feed("上限", 1.0).until(75);
    assert_eq!(lab.ticks(Proposed), [10, 70]);
}

#[test]
fn a_ban_holds_one_direction_for_exactly_50_ticks() {
    let source = "参数 线 = 0.5 [0, 1]\nWhen 线 > 外部输入.上限: 偏差[越界]\nEvolve 线 持续迭代:
    当 外部输入.升 > 0.5: 修正 线 +0.05
    当 外部输入.升 < 0.5: 修正 线 -0.01\n";
    let mut lab = Lab::new(source);
    lab.feed("上限", 1.0).feed("升", 1.0).until(2).feed("上限", 0.5).until(10);
    lab.feed("升", 0.0).until(11).feed("升", 1.0).until(57);
    assert_eq!((lab.ticks(RolledBack), lab.ticks(Proposed)), (vec![7], vec![1, 11, 57]));
}

#[test]
fn the_weather_is_not_blamed_on_a_change() {
    let mut lab = troubled_by_reading("高");
    lab.until(11).feed("故障", 1.0).until(19);
    assert_eq!((lab.ticks(Kept), lab.read("线")), (vec![16], 0.55));
}

#[test]
fn slight_harm_after_adoption_is_tolerated() {
    let noisy = "When 总是: 偏差[甲] 等级=高\nWhen 总是: 偏差[乙] 等级=高\nWhen 线 > 外部输入.上限: 偏差[越界]\n";
    let mut lab = Lab::new(&format!("{}{noisy}", RISING.replace("每10个Tick迭代", "持续迭代")));
    lab.feed("上限", 1.0).until(2).feed("上限", 0.5).until(7);
    let Evidence::Rates { with, without, .. } = lab.entries(Kept).next().unwrap().1.evidence[0] else { panic!() };
    assert!(with > without + 0.01 && with < without * 1.2, "{with} against {without}");
}

#[test]
fn an_alarm_rolls_back_once_and_pauses_evolution_while_it_stands() {
    let mut lab = troubled_by_reading("中");
    assert_eq!(lab.until(12).feed("故障", 1.0).until(26).read("线"), 0.6);
    assert_eq!(lab.until(90).read("线"), 0.55);
    assert_eq!([lab.reasons(Paused), lab.reasons(RolledBack)], [[(27, Reason::Alarm)]; 2]);
    assert_eq!(lab.entries(RolledBack).next().unwrap().1.evidence, [Evidence::Alarm("故障".into())]);

    // A second alarm, with no adoption in between, has nothing left to undo.
    lab.feed("故障", 0.0).until(91).feed("故障", 1.0).patch("εmax", 0.0).until(120);
    assert_eq!((lab.ticks(Resumed), lab.ticks(Paused), lab.ticks(RolledBack)), (vec![91], vec![27, 106], vec![27]));
    assert_eq!(lab.ticks(Proposed), [10, 20]);
}

#[test]
fn an_automatic_alarm_rolls_back_too() {
    let mut lab =
        Lab::new(&format!("{RISING}微域 State 车 ×2 [速 = 0.5]\n中域 State 路 [速]\nLink 车.速 聚合→ 路.速\n"));
    for tick in 13..=30 {
        lab.until(tick - 1).feed("路.速", 1.0);
    }
    assert_eq!((lab.reasons(RolledBack), lab.read("线")), (vec![(27, Reason::Alarm)], 0.55));
}

#[test]
fn conservative_mode_abandons_a_candidate() {
    let mut lab = troubled_by_reading("最高");
    lab.until(10).feed("故障", 1.0).until(11).feed("故障", 0.0).until(25);
    assert_eq!(lab.reasons(Abandoned), [(11, Reason::Conservative)]);
    assert_eq!((lab.ticks(Resumed), lab.ticks(Adopted)), (vec![16], vec![21]));
}

#[test]
fn a_watch_goes_on_through_the_pause_that_its_change_caused() {
    let mut lab = Lab::new(&format!("{RISING}When 线 > 外部输入.上限: 偏差[越界] 等级=最高\n"));
    lab.until(12).feed("上限", 0.5).until(19);
    assert_eq!((lab.ticks(Paused), lab.ticks(RolledBack), lab.read("线")), (vec![13], vec![16], 0.5));
}

#[test]
fn blocks_take_turns_by_waiting_and_then_by_name() {
    let block = |name: &str, period| {
        format!("参数 {name} = 0 [0, 1]\nEvolve {name} 每{period}个Tick迭代:\n    修正 {name} +0.01\n")
    };
    let mut lab = Lab::new(&[block("c", 2), block("b", 4), block("a", 4)].concat());
    let turns: Vec<_> =
        lab.until(26).entries(Proposed).map(|(tick, it)| (*tick, it.name.as_deref().unwrap())).collect();
    assert_eq!(turns, [(2, "c"), (8, "a"), (14, "b"), (20, "c"), (26, "a")]);
}

#[test]
fn a_block_falls_due_when_its_condition_holds_for_any_instance() {
    let mut lab =
        Lab::new("State 车 ×3 [速 = 0]\n参数 线 = 0.5\nEvolve 线 当 车.速 > 0.9 时迭代:\n    修正 线 ×0.98\n");
    lab.until(20).feed("车[2].速", 1.0).until(22);
    assert_eq!((lab.ticks(Proposed), lab.read("线")), (vec![21], 0.49));
    assert_eq!(lab.log[0].1.evidence[0], Evidence::Condition("车.速 > 0.9".into()));
}

#[test]
fn three_reversals_in_a_row_record_an_oscillation() {
    let mut lab = Lab::new(
        "参数 线 = 0.5\nEvolve 线 每10个Tick迭代:\n    当 线 < 0.53: 修正 线 +0.05\n    当 线 > 0.53: 修正 线 -0.05\n",
    );
    assert_eq!(lab.until(41).values(Adopted), [0.55, 0.5, 0.55, 0.5]);
    assert_eq!(lab.read("系统.偏差总数"), 0.0);
    assert_mentions(json!(lab.until(42).world.events()), &["演化震荡"]);
    let eliminated = Evidence::Deviation { name: "演化震荡".into(), instance: None, opened: 42 };
    assert_eq!(lab.until(49).entries(Eliminated).next().unwrap().1.evidence, [eliminated]);
}

#[test]
fn the_log_takes_eliminated_deviations() {
    let mut lab = troubled_by_reading("低");
    lab.until(1).feed("故障", 1.0).until(2).feed("故障", 0.0).until(9);
    let (tick, entry) = &lab.log[0];
    assert_eq!((*tick, entry.outcome), (7, Eliminated));
    assert_eq!(entry.evidence, [Evidence::Deviation { name: "故障".into(), instance: None, opened: 2 }]);
}

#[test]
fn rules_are_added_and_retired_on_trial_and_only_if_allowed() {
    let source = "State 灯 [亮 = 1]\nWhen[旧] 亮 > 0.5: 涌现 旧事
Evolve 旧 每10个Tick迭代:
    淘汰 旧
    新增规则 When[新] 亮 > 0.5: 涌现 新事
Evolve 旧事 每25个Tick迭代:
    新增规则 When[坏] 亮 > 0.5: 偏差[坏事]\n";
    let options = CompileOptions { allow_rule_evolution: true, ..CompileOptions::default() };
    let program = Script::new("test.ws", source).load(&options).unwrap().program;
    assert_mentions(World::new(program.clone(), WorldOptions::default()).err().unwrap(), &["--allow-rule-evolution"]);

    let options = WorldOptions { allow_rule_evolution: true, ..WorldOptions::default() };
    let mut lab = Lab::from(World::new(program, options).unwrap());
    let mut events_on = |tick| ["旧事", "新事"].map(|event| lab.until(tick).read(event));
    assert_eq!([events_on(11), events_on(12)], [[1.0, 0.0], [0.0, 1.0]]);
    lab.until(40);
    assert_eq!((lab.ticks(Adopted), lab.ticks(Refused), lab.slot("坏.启用")), (vec![11], vec![26], 0.0));
}
