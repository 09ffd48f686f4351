//! `ws bench`.

use serde_json::Value;
use worldscript::workload::Kind;

use crate::{Project, json};

fn phase(report: &Value, name: &str) -> f64 {
    report["phases"].as_array().unwrap().iter().find(|phase| phase["name"] == name).unwrap()["ns"].as_f64().unwrap()
}

#[test]
fn every_kind_compiles_cleanly_at_any_size_and_keeps_firing() {
    let project = Project::new();
    for (kind, name, _) in Kind::ALL {
        for rules in [1, 9, 400] {
            let report = json(&project.out(&format!("bench --generate {name} --rules {rules} --keep kept --json")));
            project.out(&format!("check --strict kept/{name}-{rules}-0.ws"));
            if rules == 400 {
                assert_eq!(report["evaluations"], 400, "{name}");
                assert_eq!(report["fired_last_tick"].as_u64().unwrap() > 10, kind != Kind::Quiet, "{name}");
            }
        }
    }
}

#[test]
fn the_seed_alone_decides_a_workload() {
    let project = Project::new();
    for (folder, seed) in [("a", 1), ("b", 1), ("b", 2)] {
        project.out(&format!("bench --generate quiet --rules 50 --ticks 7 --seed {seed} --keep {folder}"));
    }
    assert_eq!(project.text("a/quiet-50-1.ws"), project.text("b/quiet-50-1.ws"));
    assert_ne!(project.text("a/quiet-50-1.ws"), project.text("b/quiet-50-2.ws"));
    assert_eq!(project.text("a/quiet-50-1.jsonl").lines().count(), 7);
}

#[test]
fn a_profile_finds_the_phases_that_a_program_has() {
    let project = Project::new();
    let features = [("links", "aggregation"), ("trends", "trends"), ("delays", "delays"), ("deviations", "deviations")];
    for (kind, _) in features {
        let report = json(&project.out(&format!("bench --generate {kind} --rules 400 --profile --json")));
        assert!(phase(&report, "rules") > 0.0 && phase(&report, "merge") > 0.0);
        for (other, name) in features {
            assert_eq!(phase(&report, name) > 0.0, other == kind, "{name} in {kind}");
        }
    }
}

#[test]
fn the_rules_of_a_population_are_ranked_by_their_work() {
    let project = Project::new();
    let rules = "When[轻] a > 0.5: a - 0.1\nWhen[重] a × b > 0.2 & a + b < 0.9 & (b > 0.1 或 a < 0.2): b - a × 0.1\n";
    project.write("herd.ws", format!("State 群 ×1000 [a=[0,1], b=[0,1]]\n{rules}"));
    let report = json(&project.out("bench herd.ws --profile --scaling --threads 3 --json"));
    assert_eq!([0, 1].map(|rank| report["costliest_rules"][rank]["name"].clone()), ["重", "轻"]);
    assert_eq!([0, 1, 2].map(|row| report["scaling"][row]["threads"].clone()), [1, 2, 3]);
    project.ws("bench herd.ws --profile --scaling --lang zh").exits(0).prints("最耗时的规则").prints("加速比");
}

#[test]
fn it_takes_a_file_or_a_kind_but_not_both() {
    let project = Project::new();
    project.ws("bench").exits(2).says("PROGRAM");
    project.ws("bench tank.ws --generate flat").exits(2);
    project.ws("bench tank.ws --rules 5").exits(2);
    project.ws("bench --generate flta").exits(2).says("flat");
    project.ws("bench --generate flat --rules 10000001").exits(1).says("at most 10000000");
}
