//! `--save`, `--resume` and `ws explain`.

use crate::{Project, json};

const POND: &str = "State 池 [水位[0,20]=5 (Δmax=0.1), 鱼=[0.2,0.8]]
When[放水, 冷却=1] 水位 > 8: 延迟→ 鱼 - 0.05 (延迟=1~3Tick)
";

fn pond() -> Project {
    let project = Project::new();
    project.write("pond.ws", POND);
    project.write("all.csv", "水位\n6\n19\n18\n3\n17\n16\n");
    project.write("rest.csv", "水位\n3\n17\n16\n");
    project.write("p.jsonl", "{\"tick\":2,\"set\":{\"放水.冷却\":0}}\n{\"tick\":5,\"set\":{\"放水.幅度[1]\":0.1}}\n");
    project
}

#[test]
fn a_resumed_run_goes_on_as_if_it_had_never_stopped() {
    let project = pond();
    let whole = project.out("run pond.ws -i all.csv --patch p.jsonl --seed 5 -o - --save whole.wss");
    let rest: Vec<_> = whole.lines().skip(4).collect();
    for input in ["rest.csv", "all.csv --same-input"] {
        project.out("run pond.ws -i all.csv --patch p.jsonl --seed 5 -n 3 --save s.wss");
        let resumed = project.out(&format!("run pond.ws --resume s.wss --save s.wss --patch p.jsonl -o - -i {input}"));
        assert_eq!(resumed.lines().skip(1).collect::<Vec<_>>(), rest);
        assert!(project.bytes("s.wss") == project.bytes("whole.wss"));
    }
}

#[test]
fn a_changed_program_must_not_lose_anything_unasked() {
    let project = pond();
    project.out("run pond.ws -n 2 --save s.wss");
    project.write("pond.ws", "State 池 [水位[0,20]=9]\n");
    project.ws("run pond.ws --resume s.wss -n 1 -o out.csv").exits(1).says("`池.鱼` is dropped").says("--allow-drop");
    project.ws("run pond.ws --resume s.wss -n 1 -o - --allow-drop").exits(0).prints("3,5").says("`池.鱼` is dropped");
}

#[test]
fn a_bad_snapshot_or_a_clash_of_files_is_refused() {
    let project = pond();
    project.out("run pond.ws -n 2 --save s.wss");
    let mut bytes = project.bytes("s.wss");
    project.write("short.wss", &bytes[..40]);
    bytes[50] ^= 1;
    project.write("bad.wss", bytes);
    for (options, cause) in [
        ("--resume short.wss", "truncated"),
        ("--resume bad.wss", "checksum"),
        ("--resume pond.ws", "not a WorldScript snapshot"),
        ("--resume s.wss --limit snapshot_bytes=100", "snapshot_bytes"),
        ("--resume s.wss --seed 1", "seed 0"),
        ("--resume s.wss --events s.wss", "would overwrite"),
        ("--save pond.ws", "would overwrite"),
        ("--save nowhere/s.wss", "no such file or folder"),
    ] {
        project.ws(&format!("run pond.ws -n 1 {options}")).exits(1).says(cause);
    }
}

#[test]
fn a_protective_stop_leaves_a_snapshot() {
    let project = Project::new();
    project.write("doom.ws", "When 总是: 偏差[危] 等级=最高\n");
    project.ws("run doom.ws --set 崩溃阈值=0.6 -n 99").exits(3).says("doom.tick-50.wss");
    project.ws("explain doom.ws 危 --resume doom.tick-50.wss").exits(0).prints("on Tick 51");
}

#[test]
fn a_tick_is_explained_from_a_source_or_an_image() {
    let project = pond();
    project.out("build pond.ws");
    let text = project.out("explain pond.ws 放水 --tick 3 -i all.csv");
    assert_eq!(text, project.out("explain pond.wsb 放水 --tick 3 -i all.csv"));
    assert!(text.contains("池.水位 = 10") && text.contains("池.水位 > 8") && text.contains("It fires"), "{text}");
    project.ws("explain pond.wsb 水位 --tick 2 -i all.csv --lang zh").exits(0).prints("留下 11");
    let data = json(&project.out("explain pond.wsb 放水 --tick 4 -i all.csv --format json"));
    assert_eq!((&data["kind"], &data["tick"], &data["verdict"]), (&"rule".into(), &4.into(), &"weak".into()));
    project.ws("explain pond.ws 防水").exits(1).says("放水");
    project.ws("explain pond.ws 放水 --tick 0").exits(2);
}
