//! The data folder: who may use it, damage, a full disk, retention and replay.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::*;
use crate::TANK;

/// All but the reserve, and SQLite's index of its log, which every reader builds anew.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let files = walkdir::WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().into_path());
    let files =
        files.filter(|path| path.is_file() && !path.ends_with("store.sqlite-shm") && !path.ends_with("reserve"));
    files.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

#[test]
fn a_folder_takes_one_server_and_a_bad_program_leaves_none() {
    let project = Project::new();
    let server = project.tank();
    project.ws("serve tank.ws --listen 0").exits(1).says("another server is using tank.ws.data");
    assert_eq!(server.level(3.0)["tick"], 1);
    project.write("bad.ws", "When 无 > 1: 涌现 事");
    project.ws("serve bad.ws --listen 0").exits(1).says("无");
    assert!(!project.0.path().join("bad.ws.data").exists());
}

#[test]
fn damaged_data_is_reported_and_left_as_it_is() {
    let project = Project::new();
    let server = project.tank();
    server.level(16.0);
    server.stop();
    let server = project.tank();
    (0..5).for_each(|level| drop(server.level(level.into())));
    drop(server);
    let folder = project.0.path().join("tank.ws.data");
    let whole = contents(&folder);

    type Harm = fn(&[u8]) -> Option<Vec<u8>>;
    let flip: Harm =
        |bytes| Some(bytes.iter().enumerate().map(|(at, byte)| byte ^ u8::from(at == bytes.len() / 2)).collect());
    let harms: [Harm; 4] =
        [|bytes| Some(vec![7; bytes.len()]), |bytes| Some(bytes[..bytes.len() / 2].into()), |_| Some(vec![]), |_| None];
    for name in ["store.sqlite", "store.sqlite-wal", "tick-1-3.wss", ".wsb"] {
        let (path, bytes) = whole.iter().find(|(path, _)| path.to_str().unwrap().ends_with(name)).unwrap();
        // The middle of the store itself may be unused.
        for (number, harm) in harms.into_iter().chain((name != "store.sqlite").then_some(flip)).enumerate() {
            whole.iter().for_each(|(path, bytes)| fs::write(path, bytes).unwrap());
            harm(bytes).map_or_else(|| fs::remove_file(path), |bytes| fs::write(path, bytes)).unwrap();
            let before = contents(&folder);
            let mut child = project.command("serve tank.ws --listen 0").spawn().unwrap();
            let started = BufReader::new(child.stdout.take().unwrap()).lines().next().is_some();
            assert!(!started || child.kill().is_err(), "it started in spite of harm {number} to {name}");
            crate::Outcome::from(child.wait_with_output().unwrap()).exits(1).says("is damaged");
            let mut after = contents(&folder);
            after.retain(|path, bytes| before.contains_key(path) || !bytes.is_empty());
            assert!(after == before, "harm {number} to {name} was followed by a write");
        }
    }
    whole.iter().for_each(|(path, bytes)| fs::write(path, bytes).unwrap());
    assert_eq!(project.tank().get("/v1/state"), json!({"tick": 6, "values": {"水箱.水位": 4.0}}));
}

/// No file can be written beyond this size, or with `None` any.
#[cfg(target_os = "linux")]
fn limit_files(server: &Served, bytes: Option<u64>) {
    use rustix::process::{Resource, Rlimit, getrlimit, prlimit};
    let maximum = getrlimit(Resource::Fsize).maximum;
    prlimit(Some(Pid::from_child(&server.child)), Resource::Fsize, Rlimit { current: bytes.or(maximum), maximum })
        .unwrap();
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_refuses_changes_and_lets_the_world_go_on() {
    let project = Project::new();
    let server = project.tank();
    server.level(3.0);
    limit_files(&server, Some(0));
    server.refused("POST /v1/patches", r#"{"set": {"满.常数": 19}}"#, (507, "not_durable"));
    server.refused("PUT /v1/program", TANK.replace("> 15", "> 19"), (507, "not_durable"));
    assert_eq!(server.level(16.0), json!({"tick": 2, "durable": false}));
    let shown = server.events("durable == false");
    assert_eq!(each(&shown, "name"), json!(["not_durable", "将满"]));

    limit_files(&server, None);
    eventually(|| !server.has_alarm("not_durable"));
    assert_eq!(server.patch(json!({"满.阈值": 0.9}))["version"], 1);
    assert_eq!(server.level(17.0), json!({"tick": 3}));
    let before = server.bytes("/v1/snapshot");
    drop(server);

    let server = project.tank();
    assert!(server.bytes("/v1/snapshot") == before);
    assert_eq!(
        (each(&server.events("id <= 2"), "name"), server.parameter("满.常数")),
        (each(&shown, "name"), json!(15.0))
    );
    let replayed = project.ws("replay tank.ws").exits(0).says("Ticks 2 to 2 are not retained");
    assert_eq!(replayed.out, "tick,水箱.水位\n1,3\n3,17\n");
}

/// The disk fills after each few pages of the write-ahead log, so also between a patch's intent and its landing.
#[cfg(target_os = "linux")]
#[test]
fn a_patch_that_meets_a_full_disk_is_either_kept_or_refused() {
    let project = Project::new();
    let (mut kept, mut outcomes) = (15.0, Vec::new());
    for pages in 0..8 {
        let server = project.tank();
        assert_eq!(server.parameter("满.常数"), kept);
        limit_files(&server, Some(project.bytes("tank.ws.data/store.sqlite-wal").len() as u64 + pages * 4200));
        let (status, _) = server.try_send("POST /v1/patches", json!({"set": {"满.常数": pages}}).to_string()).unwrap();
        kept = if status == 200 { pages as f64 } else { kept };
        assert_eq!(server.parameter("满.常数"), kept);
        outcomes.push((status, server.get("/v1/status")["durable"] == true));
    }
    outcomes.dedup();
    assert_eq!(outcomes, [(507, false), (200, false), (200, true)]);
}

#[test]
fn history_stays_within_its_bounds() {
    let project = Project::new();
    let server = project.serve("tank.ws --tick manual --every-tick --retain-size 64KiB");
    server.level(16.0);
    let back = server.send("PUT /v1/program", TANK)["back"]["snapshot"].clone();
    for _ in 0..30 {
        server.send("POST /v1/tick", r#"{"count": 110}"#);
    }
    eventually(|| project.ws("replay tank.ws --from 100 --to 200").err.contains("not retained"));
    eventually(|| fs::read_dir(project.0.path().join("tank.ws.data/snapshots")).unwrap().count() < 12);
    project.ws("replay tank.ws --from 3300").exits(0).says("Ticks 3300 to 3301");
    assert!(!project.bytes(back.as_str().unwrap()).is_empty());

    let latest = server.get("/v1/status")["events"].clone();
    drop(server);
    let server = project.tank();
    assert_eq!((&server.get("/v1/state")["tick"], &server.get("/v1/status")["events"]), (&json!(3301), &latest));
    eventually(|| (50..150).contains(&server.events("").len()));
}

#[test]
fn a_replay_shows_what_was_shown_across_reloads() {
    let project = Project::new();
    project.write("tank.ws", format!("State 阀 = 0.25\n{TANK}"));
    let server = project.tank();
    server.level(13.6);
    server.level(16.0);
    server.patch(json!({"满.常数": 17}));
    server.send("PUT /v1/program?allow_drop=true", TANK);
    server.level(16.5);
    let snapshot = server.bytes("/v1/snapshot");
    server.level(18.0);

    assert_eq!(project.out("replay tank.ws"), "tick,阀,水箱.水位\n1,0.25,13.6\n2,0.25,16\n3,,16.5\n4,,18\n");
    let events: Vec<_> = project.out("replay tank.ws.data --from 2 --events -").lines().map(crate::json).collect();
    assert_eq!((each(&events, "tick"), each(&events, "kind")), (json!([2, 3, 4]), json!(["event", "patch", "event"])));
    project.out("replay tank.ws --to 3 --save three.wss");
    assert!(project.bytes("three.wss") == snapshot);
    project.ws("replay tank.ws --from 9").exits(1).says("not retained");
    project.ws("replay levels.csv").exits(1).says("holds no server's data");
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs setpriv"]
fn the_parent_of_a_folder_need_not_be_readable() {
    use std::os::unix::fs::DirBuilderExt;
    let project = Project::new();
    // Its owner is to this what others are to one of mode 711, once root has given up its powers.
    fs::DirBuilder::new().mode(0o311).create(project.0.path().join("closed")).unwrap();
    for tick in 1..=2 {
        let mut command = Command::new("setpriv");
        command
            .args(rustix::process::geteuid().is_root().then_some("--bounding-set=-all"))
            .arg(env!("CARGO_BIN_EXE_ws"));
        command.args("serve tank.ws --tick manual --data closed/data --listen 0 --lang en".split(' '));
        command.current_dir(project.0.path()).stdout(std::process::Stdio::piped());
        assert_eq!(project.launch(project.logged(command)).level(3.0)["tick"], tick);
    }
    fs::remove_dir_all(project.0.path().join("closed/data")).unwrap();
    fs::remove_dir(project.0.path().join("closed")).unwrap();
}
