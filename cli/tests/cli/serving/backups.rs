//! Readers beside a running server: `ws backup`, and a replay that stalls.

use std::io::Read;

use super::*;

#[test]
fn a_backup_of_a_busy_server_has_its_history_and_serves() {
    let project = Project::new();
    let server = project.serve("tank.ws --tick 1ms --snapshot-every 20ms --retain-size 64KiB");
    server.send("POST /v1/inputs", r#"{"水位": 16}"#);
    server.send("PUT /v1/program", crate::TANK.replace("> 15", "> 14"));
    server.patch(json!({"满.阈值": 0.6}));
    for round in 0..5 {
        let shown = server.get("/v1/state")["tick"].as_u64();
        project.ws(&format!("backup tank.ws copies/{round}")).exits(0).says("with the history from Tick");
        project.ws(&format!("replay copies/{round}")).exits(0);
        let copy = project.serve(&format!("tank.ws --tick manual --data copies/{round}"));
        assert!(copy.get("/v1/state")["tick"].as_u64() >= shown && copy.token == server.token);
        assert_eq!((copy.parameter("满.常数"), copy.parameter("满.阈值")), (json!(14.0), json!(0.6)));
        assert_eq!(copy.events("id <= 3"), server.events("id <= 3"));
    }
    project.ws("backup tank.ws copies/0").exits(1).says("already there");
    project.ws("backup levels.csv elsewhere").exits(1).says("holds no server's data");
    assert_eq!(std::fs::read_dir(project.0.path().join("copies")).unwrap().count(), 5);
}

#[test]
fn a_stalled_replay_holds_nothing_up_and_ends_where_it_began() {
    let project = Project::new();
    project.write("grid.ws", super::storms::meters(500));
    let server = project.serve("grid.ws --tick manual");
    server.send("POST /v1/tick", r#"{"count": 20}"#);
    let mut replay = project.command("replay grid.ws --events -").spawn().unwrap();
    replay.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    // About 20 MB.
    (0..30).for_each(|_| drop(server.send("POST /v1/tick", r#"{"count": 10}"#)));
    assert!(project.bytes("grid.ws.data/store.sqlite-wal").len() < 8 << 20);
    crate::Outcome::from(replay.wait_with_output().unwrap()).exits(0).says("Replayed Ticks 1 to 20.");
}
