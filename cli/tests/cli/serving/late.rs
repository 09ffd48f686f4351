//! The clock, and readings that come after their Ticks.

use super::*;

const TIMED: &str = "Settings [tick = 100ms]
State fridge ×0~9 [temperature[-40,60]]
When[sustain=300ms] temperature > 5: emerge too_warm(temperature)
";
const TICK: i64 = 100_000;

/// A reading for each Tick from this start on.
fn series(id: &str, start: i64, temperatures: &[i32]) -> Value {
    let record = |(value, nth): (&i32, i64)| json!({"id": id, "temperature": value, "time": (start + nth * TICK + TICK / 2) / 1000});
    temperatures.iter().zip(0..).map(record).collect()
}

/// Of those that have ended: the instance, and the Ticks from the start to its beginning and its end.
fn incidents(server: &Served, start: i64) -> Value {
    let tick = |time: &Value| (micros(time) - start) / TICK;
    let ends = server.events(r#"name == "too_warm" and stage == "ended""#);
    ends.iter()
        .map(|end| {
            json!([end["instance"], tick(&end["since"]), tick(&end["until"]), end["reason"], end["late"] == true])
        })
        .collect()
}

#[test]
fn a_backlog_from_a_gateway_is_reported_and_does_not_replace_the_present() {
    let project = Project::new();
    project.write("timed.ws", TIMED);
    let (server, start) = (project.serve("timed.ws"), (now() - 600 * TICK) / TICK * TICK);
    server.send("POST /v1/inputs", json!({"id": "A", "temperature": 2, "time": now() / 1000}).to_string());
    server.send("POST /v1/inputs", series("A", start, &[3, 9, 9, 3, 9, 9, 9, 9, 3, 8, 8, 8]).to_string());
    eventually(|| incidents(&server, start).get(1).is_some());
    assert_eq!(
        incidents(&server, start),
        json!([["A", 6, 8, "recovered", true], ["A", 11, 12, "backlog_ended", true]])
    );
    assert_eq!(server.get("/v1/instances/fridge/A")["temperature"], 2.0);
}

#[test]
fn a_device_whose_clock_is_slow_is_read_like_any_other() {
    let project = Project::new();
    project.write("timed.ws", TIMED);
    let server = project.serve("timed.ws");
    for temperature in [9, 9, 9, 9, 3] {
        let record = json!({"id": "A", "temperature": temperature, "time": (now() - 3000 * TICK) / 1000});
        let tick = server.send("POST /v1/inputs", record.to_string())["tick"].as_u64();
        eventually(|| server.get("/v1/status")["tick"].as_u64() >= tick);
    }
    assert_eq!(server.stop(), Some(0));
    assert_eq!(each(&project.serve("timed.ws").events(r#"stage == "began""#), "late"), json!([null]));
}

#[test]
fn the_ticks_of_a_downtime_are_made_up_from_its_backlog() {
    let project = Project::new();
    project.write("timed.ws", TIMED);
    let server = project.serve("timed.ws");
    let tick =
        server.send("POST /v1/inputs", json!({"id": "A", "temperature": 2, "time": now() / 1000}).to_string())["tick"]
            .as_u64();
    eventually(|| server.get("/v1/status")["tick"].as_u64() >= tick);
    drop(server);
    let start = (now() / TICK + 1) * TICK;
    thread::sleep(Duration::from_millis(900));

    let server = project.serve("timed.ws");
    server.send("POST /v1/inputs", series("A", start, &[3, 9, 9, 9, 9, 3, 3]).to_string());
    assert_eq!(incidents(&server, start), json!([["A", 3, 5, "recovered", false]]));
    let [from, to] =
        [2, 4].map(|nth| worldscript::stdlib::Stamp { micros: start + nth * TICK, offset: None }.civil().unwrap());
    let replayed = project.out(&format!("replay timed.ws --from {from}Z --to {to}Z --watch emerge.too_warm[A]"));
    assert_eq!(Vec::from_iter(replayed.lines().skip(1).map(|row| row.rsplit(',').next().unwrap())), ["0", "1", "1"]);
}

#[test]
fn the_calendar_is_that_of_the_machine_and_replays_anywhere() {
    let project = Project::new();
    project.write("clock.ws", "State now [hour = time.hour]\n");
    let mut command = project.serving("clock.ws --tick 20ms");
    command.env("TZ", "Asia/Kolkata");
    let server = project.launch(command);
    eventually(|| server.get("/v1/status")["tick"] != 0);
    let state = server.get("/v1/state");
    let (hour, expected) = (state["values"]["now.hour"].as_f64().unwrap(), now() as f64 / 3.6e9 + 5.5);
    assert!((expected - hour + 12.0).rem_euclid(24.0) - 12.0 < 0.1, "{hour}");
    assert_eq!(server.get("/v1/audit")["entries"][0]["timezone"], "Asia/Kolkata");
    assert_eq!(
        project.out(&format!("replay clock.ws --from {0} --to {0}", state["tick"])),
        format!("tick,now.hour\n{},{hour}\n", state["tick"])
    );
}

#[test]
fn the_tick_of_a_program_with_durations_changes_at_a_start_and_not_by_a_patch() {
    let project = Project::new();
    project.write("timed.ws", TIMED);
    let server = project.serve("timed.ws");
    assert!(server.refused("POST /v1/patches", r#"{"set": {"tick": 1}}"#, (400, "bad_patch")).contains("reload"));
    assert_eq!(server.parameter("too_warm.sustain"), 3.0);
    drop(server);
    for (options, ticks) in [("--tick 50ms", 6.0), ("--tick 50ms", 6.0), ("", 3.0)] {
        assert_eq!(project.serve(format!("timed.ws {options}").trim()).parameter("too_warm.sustain"), ticks);
    }
}
