//! `适配`.

use worldscript::vm::{Outcome::*, Reason};
use worldscript::{CompileOptions, InputOptions, Script};

use super::experience::library;
use super::{Lab, RISING};
use crate::{assert_mentions, rows, run_on, warnings, world};

fn seasonal() -> String {
    format!("{RISING}    适配 夏/冬/Storm\n    沉淀 方案\n")
}

impl Lab {
    fn enter(&mut self, scenario: &str) -> &mut Self {
        self.world.select_scenario(scenario).unwrap();
        self
    }
}

#[test]
fn each_scenario_keeps_its_own_values_and_experience() {
    let mut lab = Lab::new(&seasonal());
    assert_eq!(lab.until(28).read("线"), 0.6);
    assert_eq!(lab.enter("冬").until(29).read("线"), 0.5);
    assert_eq!(lab.until(38).enter("夏").until(39).read("线"), 0.6);
    assert_eq!(lab.enter("冬").until(40).read("线"), 0.55);
    let entries = lab.world.experience().entries;
    let stored: Vec<_> = entries.iter().map(|entry| (&*entry.scenario, entry.values[0].1)).collect();
    assert_eq!(stored, [("冬", 0.55), ("夏", 0.55)]);
}

#[test]
fn a_change_of_scenario_ends_a_trial_and_the_same_scenario_does_not() {
    let mut lab = Lab::new(&seasonal());
    lab.until(10).enter("夏").until(20).enter("STORM").until(25);
    assert_eq!((lab.ticks(Adopted), lab.reasons(Abandoned)), (vec![11], vec![(21, Reason::Scenario)]));
    assert_eq!(lab.ticks(Switched), [21]);
    assert_mentions(lab.world.select_scenario("秋").unwrap_err(), &["`秋`", "冬/夏"]);
}

#[test]
fn an_operators_patch_holds_in_every_scenario() {
    let mut lab = Lab::new(&seasonal());
    lab.until(17).enter("冬").until(18).patch("线", 0.2).enter("夏").until(19);
    assert_eq!(lab.read("线"), 0.2);
}

#[test]
fn experience_is_that_of_the_current_scenario() {
    let mut lab = Lab::new(&format!("{}State 分 = 使用经验(\"旧\")\n", seasonal()));
    let entries = [("旧", "冬", 0.6, "线", 0.5), ("旧", "夏", 0.5, "线", 0.5), ("旧", "", 0.7, "线", 0.5)];
    lab.world.import_experience(&library(&entries)).unwrap();
    let scores = [("夏", 1), ("冬", 2), ("Storm", 3)].map(|(name, tick)| lab.enter(name).until(tick).read("分"));
    assert_eq!(scores, [0.5, 0.6, 0.7]);
}

#[test]
fn a_column_or_key_selects_the_scenario() {
    let csv = format!("场景\n{}冬\n秋\n 夏 \n", "夏\n".repeat(12));
    let json =
        format!("{}{{\"Scenario\": \"冬\"}}\n{{\"Scenario\": \"秋\"}}\n{{\"Scenario\": \"夏\"}}\n", "{}\n".repeat(12));
    for (table, line) in [(csv, "line 15"), (json, "line 14")] {
        let (rows, summary) =
            rows(run_on(world(&seasonal()), table, InputOptions::default()).unwrap(), &["线"]).unwrap();
        assert!(rows.ends_with("12,0.55 13,0.5 14,0.5 15,0.55"), "{rows}");
        assert_mentions(warnings(&summary), &[line, "no such scenario"]);
    }
}

#[test]
fn a_test_case_selects_the_scenario() {
    let lines =
        "//! input 18 场景 = 冬\n//! expect 18 线 = 0.5\n//! input 19 scenario = \"夏\"\n//! expect 19 线 = 0.55\n";
    let report = Script::new("test.ws", seasonal() + lines).test(&CompileOptions::default()).unwrap();
    assert_eq!((report.expectations, report.failures.len()), (2, 0));
}
