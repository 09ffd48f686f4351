//! `沉淀`, `使用经验` and the library.

use std::fs;

use worldscript::bytecode::Experience;
use worldscript::vm::Outcome::*;
use worldscript::{CompileOptions, ExperienceLibrary, World, WorldOptions, load};

use super::{Lab, RISING};
use crate::assert_mentions;

/// Each entry's name, scenario and score, and its one key and value.
pub fn library(entries: &[(&str, &str, f64, &str, f64)]) -> ExperienceLibrary {
    let entry = |&(name, scenario, score, key, value): &(&str, &str, f64, &str, f64)| {
        let (name, scenario, values) = (name.into(), scenario.into(), vec![(key.into(), value)]);
        Experience { name, scenario, score, values, ..Experience::default() }
    };
    ExperienceLibrary::new(entries.iter().map(entry).collect())
}

#[test]
fn the_better_period_is_kept_with_its_rules_and_values() {
    let source = "State 灯 [亮]\nWhen[开灯] 外部输入.暗 > 0.5:\n    提升 亮 0.1\n    偏差[昏暗]
Evolve 开灯 每10个Tick迭代:\n    修正阈值 +0.05\n    沉淀 照明方案 到经验库\n";
    let mut lab = Lab::new(source);
    assert_eq!(lab.feed("暗", 1.0).until(10).read("经验库.平均效果评分"), 0.875);
    lab.feed("暗", 0.0).until(30).feed("暗", 1.0).until(50);
    assert_eq!(lab.ticks(Stored), [10, 20, 30]);
    let [entry] = &lab.world.experience().entries[..] else { panic!() };
    assert_eq!((&*entry.name, entry.score, entry.verified), ("照明方案", 1.0, 30));
    assert_eq!(entry.values, [("开灯.阈值".into(), 0.7), ("开灯.幅度[1]".into(), 0.1)]);
    assert_mentions(&entry.rules[0], &["暗 > 0.5", "提升", "0.7"]);
}

#[test]
fn an_exported_library_is_imported_by_another_program() {
    let folder = tempfile::tempdir().unwrap();
    let learnt = Lab::new(&format!("{RISING}    沉淀 Best\n")).until(40).world.experience();
    fs::write(folder.path().join("learnt.json"), learnt.to_json()).unwrap();
    let source =
        "导入经验库 \"learnt.json\"\n参数 线 = 0.5\nEvolve 线 每10个Tick迭代:\n    使用经验 \"best\"\n    沉淀 BEST\n";
    fs::write(folder.path().join("a.ws"), source).unwrap();
    let program = load(&folder.path().join("a.ws"), &CompileOptions::default()).unwrap().program;
    let mut lab = Lab::from(World::new(program, WorldOptions::default()).unwrap());
    assert_eq!(lab.read("经验库.条目数"), 1.0);
    assert_eq!(lab.until(100).values(Adopted), [0.55, 0.6, 0.65], "an equal score does not displace it on the way");
    assert_eq!(lab.world.experience().entries[0].uses, 3);
}

#[test]
fn a_rule_asks_once_and_the_values_come_in_steps_through_trials() {
    let source = "参数 线 = 0.5\n参数 别的 = 0.5\nWhen 时间.当前Tick == 3: 使用经验 \"冬\"
When 线 > 外部输入.上限: 偏差[越界]\nEvolve 线 每1000个Tick迭代:\n    沉淀 别名\n";
    let mut entries = library(&[("冬", "", 0.8, "线", 0.62)]);
    entries.entries[0].values.extend([("别的".into(), 0.9), ("εmax".into(), 1.0)]);
    for (limit, adopted) in [(1.0, &[0.55, 0.6, 0.62][..]), (0.56, &[0.55])] {
        let mut lab = Lab::new(source);
        lab.world.import_experience(&entries).unwrap();
        assert_eq!(lab.feed("上限", limit).until(60).values(Adopted), adopted);
        assert_eq!(lab.world.vm().patches().len(), 1, "only the registry can evolve");
    }
}

#[test]
fn rules_read_scores_and_gauges_even_with_no_evolve_block() {
    let mut lab = Lab::new("State 信心 = 使用经验(\"e0\")\nState 无 = 使用经验(\"没有\")\n");
    let names: Vec<String> = (0..12).map(|nth| format!("e{nth}")).collect();
    let entries: Vec<_> = names.iter().map(|name| (&**name, "", 0.2, "线", 0.0)).collect();
    let mut entries = library(&entries);
    entries.entries[..10].iter_mut().for_each(|entry| (entry.score, entry.uses) = (0.8, 1));
    lab.world.import_experience(&entries).unwrap();
    lab.world.import_experience(&library(&[("e0", "", 0.1, "线", 0.0)])).unwrap();
    let names = ["信心", "无", "经验库.条目数", "经验库.平均效果评分", "经验库.高频经验TOP10"];
    assert_eq!(names.map(|name| lab.until(1).read(name)), [0.8, 0.0, 12.0, 0.7, 0.8]);
}

#[test]
fn the_twin_sees_the_same_library_and_counters() {
    let rules = "When 使用经验(\"甲\") < 0.5: 偏差[无分]\nWhen 经验库.条目数 == 0: 偏差[无条目]\nWhen 系统.演化次数 == 1: 偏差[已演化]\n";
    let mut lab = Lab::new(&format!("{RISING}{rules}"));
    lab.until(10).world.import_experience(&library(&[("甲", "", 0.9, "线", 0.0)])).unwrap();
    lab.until(19);
    assert_eq!((lab.ticks(Adopted), lab.ticks(Kept)), (vec![11], vec![16]));
}

#[test]
fn a_bad_entry_refuses_the_whole_import() {
    let mut lab = Lab::new(RISING);
    for bad in [("坏", "", 1.5, "线", 0.5), ("坏", "", 0.5, "线", f64::NAN)] {
        let error = lab.world.import_experience(&library(&[("好", "", 1.0, "线", 0.5), bad])).unwrap_err();
        assert_mentions(error, &["`坏`"]);
    }
    assert!(lab.world.experience().entries.is_empty());
}
