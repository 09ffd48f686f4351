//! The commands other than `run`.

use crate::{Outcome, Project, TANK, json};

#[test]
fn check_reports_in_either_language_or_as_json() {
    let project = Project::new();
    project.ws("check tank.ws --verbose").exits(0).says("no errors").prints("tank.ws:2:").prints("15.06");
    project.write("bad.ws", TANK.replace("] 水位 >", "] 水味 >"));
    project.ws("check bad.ws").exits(1).says("error[").says("bad.ws:2:");
    project.ws("check bad.ws --lang zh").exits(1).says("错误[");
    let findings = json(&project.ws("check tank.ws bad.ws --format json").exits(1).out);
    assert_eq!((&findings[0]["file"], &findings[0]["line"]), (&"bad.ws".into(), &2.into()));
}

#[cfg(target_os = "linux")]
#[test]
fn the_locale_chooses_the_language() {
    let project = Project::new();
    let mut command = project.command("check missing.ws");
    Outcome::from(command.env_clear().env("LANG", "zh_CN.UTF-8").output().unwrap()).says("无法读取 missing.ws");
}

#[test]
fn strict_refuses_a_warning() {
    let project = Project::new();
    project.write("units.ws", "State a [x:米[0,1], y:秒[0,1]]\nWhen x > y: 涌现 e\n");
    project.ws("check units.ws").exits(0).says("warning[");
    for command in ["check", "build", "run --ticks 1"] {
        project.ws(&format!("{command} units.ws --strict")).exits(1);
    }
}

#[test]
fn an_image_is_reproducible_and_runs_like_its_source() {
    let project = Project::new();
    project.out("build tank.ws");
    project.out("build tank.ws -o again.bin");
    assert_eq!(project.bytes("tank.wsb"), project.bytes("again.bin"));
    for command in ["run -i levels.csv", "params", "disasm", "graph"] {
        assert_eq!(project.out(&format!("{command} again.bin")), project.out(&format!("{command} tank.ws")));
    }
}

#[test]
fn params_lists_the_patch_table_after_config_and_set() {
    let project = Project::new();
    project.write("ws.toml", "\u{FEFF}涌现阈值 = 0.5\r\n满.常数[1] = 12\r\n");
    let listed = json(&project.out("params tank.ws 常数 --config ws.toml --set 满.constant[1]=13.6 --format json"));
    assert_eq!(listed, json(r#"[{"key": "满.常数[1]", "value": 13.6, "original": 15.0, "low": 0.0, "high": 20.0}]"#));
    project.ws("params tank.ws").exits(0).prints("满.阈值").prints("εmax");
}

#[test]
fn graph_writes_mermaid_or_dot() {
    let project = Project::new();
    project.ws("graph tank.ws").exits(0).prints("flowchart").prints("将满");
    project.ws("graph tank.ws --format dot").exits(0).prints("digraph");
}

#[test]
fn test_searches_folders_and_names_failures_and_unfired_rules() {
    let project = Project::new();
    project.write("plain.ws", "State x = 0.5\n");
    project.ws("test .").exits(0).prints("1 passed, 0 failed");
    project.ws("test plain.ws").exits(1).prints("no `//! expect` lines");
    project.write("wrong.ws", TANK.replace("= 16", "= 14"));
    project
        .ws("test .")
        .exits(1)
        .prints("wrong.ws:4: on Tick 1")
        .prints("no case fired 满")
        .prints("1 passed, 1 failed");
}

#[test]
fn bench_feeds_its_input_for_exactly_so_many_ticks() {
    let project = Project::new();
    let bench =
        |ticks| json(&project.out(&format!("bench tank.ws --ticks {ticks} --input levels.csv --threads 2 --json")));
    assert_eq!([1, 2].map(|ticks| bench(ticks)["fired_last_tick"].clone()), [0, 1]);
    assert!(["load_ms", "tick_ns_median", "tick_ns_p99"].iter().all(|key| bench(5)[key].is_number()));
    project.ws("bench tank.ws").exits(0).prints("Tick, median");
}
