//! Patches, the audit, and the commands that talk to a server.

use super::*;

const CHAIN: &str =
    "State 室 [温=0.9, 湿=0.9, 风=0.9]\nWhen[闷, 权重=(5, 3, 2)] 温 > 0.5 & 湿 > 0.5 & 风 < 0.5: 涌现 闷热\n";

#[test]
fn a_patch_is_checked_versioned_and_audited() {
    let project = Project::new();
    project.write("room.ws", CHAIN);
    let server = project.serve("room.ws --tick manual");
    let post = "POST /v1/patches";
    server.refused(post, r#"{"set": {"闷.阈值": 0.9, "闷.权重[1]": 7}}"#, (400, "bad_patch"));
    let rehearsal = server.send(post, r#"{"set": {"闷.权重[1]": 0.75}, "dry_run": true}"#);
    let change = |key: &str, from: f64, to: f64| json!({"key": key, "from": from, "to": to, "was_patched": false, "context": as_seen(&server, key)["context"]});
    assert_eq!(rehearsal["changes"][0], change("闷.权重[1]", 0.5, 0.75));
    assert_eq!((&rehearsal["version"], rehearsal["changes"].as_array().unwrap().len()), (&json!(0), 3));
    assert_eq!(server.get("/v1/params?patched=true")["params"], json!([]));

    server.send("POST /v1/tick", "");
    let body = r#"{"set": {"闷.阈值": 0.9}, "base_version": 0, "note": "太敏感"}"#;
    assert_eq!(server.send(post, body)["version"], 1);
    server.refused(post, body, (409, "version_conflict"));
    server.send("POST /v1/tick", "");
    assert_eq!(each(&server.events(""), "kind"), json!(["event", "patch", "event_end"]));

    let audit = server.get(r#"/v1/audit?where=by == "甲" and version == 1"#);
    let entry = &audit["entries"][0];
    assert_eq!((&entry["address"], &entry["note"], &entry["tick"]), (&json!("127.0.0.1"), &json!("太敏感"), &json!(1)));
    assert_eq!(entry["changes"], json!([change("闷.阈值", 0.6, 0.9)]));
}

fn as_seen(server: &Served, key: &str) -> Value {
    let listed = server.get("/v1/params")["params"].take();
    let own = listed.as_array().unwrap().iter().find(|it| it["key"] == key).unwrap();
    json!({"context": own["context"], "value": own["value"]})
}

#[test]
fn of_patches_that_expect_one_value_only_one_lands_and_others_merge() {
    let project = Project::new();
    project.write("room.ws", CHAIN);
    let server = project.serve("room.ws --tick manual");
    let body = |key: &str| json!({"set": {key: 0.9}, "expect": {key: as_seen(&server, key)}}).to_string();
    let [threshold, weight] = ["闷.阈值", "闷.权重[1]"].map(body);
    let send = || server.try_send("POST /v1/patches", &threshold).unwrap().0;
    let mut statuses = thread::scope(|scope| [(); 6].map(|()| scope.spawn(send)).map(|thread| thread.join().unwrap()));
    statuses.sort();
    assert_eq!(statuses, [200, 409, 409, 409, 409, 409]);
    assert_eq!(server.send("POST /v1/patches", &weight)["version"], 2);
    server.refused("POST /v1/patches", &weight, (409, "changed_since"));
}

#[test]
fn neither_a_patch_nor_a_forced_revert_lands_in_another_comparison() {
    let source = |condition| format!("State s [heat[0,200] = 1, load[0,200] = 1]\nWhen[r] all({condition}): emerge e");
    let project = Project::new();
    project.write("r.ws", source("heat > 100, load > 110"));
    let server = project.serve("r.ws --tick manual");
    server.patch(json!({"r.constant[1]": 110}));
    let edit = json!({"set": {"r.constant[1]": 120}, "expect": {"r.constant[1]": as_seen(&server, "r.constant[1]")}});
    let reloaded = server.send("PUT /v1/program?allow_drop=true", source("load > 110, heat > 100"));
    assert_eq!(each(reloaded["patches"].as_array().unwrap(), "detail"), json!(["r.constant[2]"]));
    server.refused("POST /v1/patches", edit.to_string(), (409, "key_moved"));
    server.refused("POST /v1/patches/1/revert?force=true", "", (409, "key_moved"));

    server.send("PUT /v1/program", source("heat > 110, load > 110"));
    server.refused("POST /v1/patches/1/revert", "", (409, "nothing_to_undo"));
}

#[test]
fn of_patches_on_one_version_only_one_lands() {
    let project = Project::new();
    let server = project.tank();
    let send = || server.try_send("POST /v1/patches", r#"{"set": {"满.阈值": 0.9}, "base_version": 0}"#).unwrap().0;
    let mut statuses = thread::scope(|scope| [(); 6].map(|()| scope.spawn(send)).map(|thread| thread.join().unwrap()));
    statuses.sort();
    assert_eq!(statuses, [200, 409, 409, 409, 409, 409]);
    drop(server);
    assert_eq!(project.tank().get("/v1/status")["version"], 1);
}

#[test]
fn a_revert_leaves_no_patch_behind_and_respects_later_ones() {
    let project = Project::new();
    project.write("room.ws", CHAIN);
    let server = project.serve("room.ws --tick manual");
    server.patch(json!({"闷.阈值": 0.9, "闷.权重[2]": 0.6}));
    server.patch(json!({"闷.阈值": 0.7}));
    assert!(server.refused("POST /v1/patches/1/revert", "", (409, "changed_since")).contains("闷.阈值"));
    server.send("POST /v1/patches/2/revert", "");
    assert_eq!(server.parameter("闷.阈值"), 0.9);
    assert_eq!(server.send("POST /v1/patches/1/revert", "")["version"], 4);
    assert_eq!(server.get("/v1/params?patched=true")["params"], json!([]));
    server.send("POST /v1/tick", "");
    assert_eq!(server.get("/v1/state?fields=闷热")["values"]["闷热"], 0.8);

    server.patch(json!({"涌现阈值": 0.85}));
    server.send("POST /v1/tick", "");
    assert_eq!(server.get("/v1/state?fields=闷热")["values"]["闷热"], 0.0);
    server.send("POST /v1/patches/2/revert?force=true", "");
    assert_eq!(server.parameter("闷.阈值"), 0.9);
}

#[test]
fn commands_find_the_server_of_their_folder() {
    let project = Project::new();
    project.ws("status --server tank.ws").exits(1).says("no server is running for tank.ws");
    let server = project.tank();
    server.level(16.0);
    project.ws("patch 满.常数=18 --dry-run").exits(0).prints("still at version 0");
    project.ws("patch 满.常数=18 --base-version 0").exits(0).prints("Version 1, after Tick 1");
    project.ws("patch 满.常熟=18 --lang zh").exits(1).says("没有槽位");
    let listed = crate::json(&project.out(&format!("params --server {} 常数 --format json", server.url)));
    assert_eq!(listed, json!([{"key": "满.常数[1]", "value": 18.0, "original": 15.0, "low": 0.0, "high": 20.0}]));

    project.ws("explain 满 --server tank.ws").exits(0).prints("Tick 1").prints("It fires");
    assert!(server.get("/v1/explain?name=满&next=true")["text"].as_str().unwrap().contains("Tick 2"));
    project.ws("patch --revert 1").exits(0).prints("Version 2");
    project.ws("patch --reset 满.常数").exits(0).prints("Version 3");
    project.ws("reload tank.ws").exits(0).prints("Version 4");
    project.ws("freeze").exits(0);
    project.ws("status --server tank.ws.data").exits(0).prints("Tick 1, more on request").prints("frozen");
}

#[test]
fn evolution_is_audited_with_its_evidence_and_can_be_frozen() {
    let project = Project::new();
    project.write(
        "learn.ws",
        "State 温 = 0.9\nWhen[热] 温 > 0.5: 涌现 很热\nEvolve 热 每5个Tick迭代:\n    修正阈值 +0.01\n",
    );
    let server = project.serve("learn.ws --tick manual");
    server.send("POST /v1/tick", r#"{"count": 20}"#);
    let (evolved, audit) = (server.parameter("热.阈值"), server.get(r#"/v1/audit?where=outcome == "adopted""#));
    assert!(evolved.as_f64().unwrap() > 0.6 && !audit["entries"][0]["evidence"].as_array().unwrap().is_empty());

    server.send("POST /v1/evolution", r#"{"frozen": true}"#);
    drop(server);
    let server = project.serve("learn.ws --tick manual");
    server.send("POST /v1/tick", r#"{"count": 40}"#);
    assert_eq!(server.parameter("热.阈值"), evolved);

    // It stays frozen through a program that has nothing to evolve.
    server.send("PUT /v1/program?allow_drop=true", "State 温 = 0.9");
    server.send("PUT /v1/program", project.text("learn.ws"));
    server.send("POST /v1/tick", r#"{"count": 40}"#);
    assert_eq!(server.parameter("热.阈值"), 0.6);
}
