//! The clock, the event stream, silent sensors and collapse.

use super::*;

#[test]
fn an_event_is_shown_when_it_starts_and_ends() {
    let project = Project::new();
    let server = project.tank();
    let stream = server.stream(r#"where=name == "将满""#);
    for level in [16.0, 17.0, 3.0, 18.0] {
        server.level(level);
    }
    let seen: Vec<_> = stream.take(3).collect();
    assert_eq!(each(&seen, "kind"), json!(["event", "event_end", "event"]));
    assert_eq!((each(&seen, "tick"), &seen), (json!([1, 3, 4]), &server.events("")));

    assert_eq!(server.stop(), Some(0));
    let server = project.serve("tank.ws --tick manual --every-tick");
    server.level(19.0);
    server.level(2.0);
    assert_eq!(each(&server.stream("after=2").take(3).collect::<Vec<_>>(), "tick"), json!([4, 5, 6]));
    for (query, ids, next, more) in [
        ("limit=2", json!([1, 2]), 2, true),
        ("after=2&limit=2", json!([3, 4]), 4, true),
        ("after=4", json!([5]), 5, false),
        ("order=newest&limit=3", json!([5, 4, 3]), 3, true),
        ("order=newest&before=3", json!([2, 1]), 1, false),
        ("where=onset == true", json!([1, 3]), 5, false),
    ] {
        let page = server.get(&format!("/v1/events?{query}"));
        assert_eq!(
            json!([each(page["events"].as_array().unwrap(), "id"), page["next"], page["more"]]),
            json!([ids, next, more])
        );
    }
}

#[test]
fn ticks_follow_the_setting_and_lateness_is_counted() {
    let project = Project::new();
    let server = project.serve("tank.ws --tick 1h");
    server.refused("POST /v1/tick", "", (409, "not_manual"));
    assert_eq!(server.get("/v1/state")["tick"], 0);
    server.patch(json!({"tick-seconds": "10ms"}));
    eventually(|| server.get("/v1/state")["tick"].as_u64() > Some(3));

    server.signal(Signal::STOP);
    thread::sleep(Duration::from_millis(1300));
    server.signal(Signal::CONT);
    eventually(|| server.get("/v1/status")["skipped"].as_u64() >= Some(100));
    let metrics = String::from_utf8(server.bytes("/metrics")).unwrap();
    assert!(metrics.contains("\nws_durable 1") && metrics.contains("\nws_tick_seconds_bucket{le="), "{metrics}");
    assert!(metrics.contains("\nws_tick_overruns_total ") && !metrics.contains("\nws_tick_overruns_total 0"));
}

#[test]
fn a_reader_that_reads_nothing_holds_up_nobody_and_misses_nothing() {
    let project = Project::new();
    project.write("many.ws", "State 灯 ×100 [亮=1]\nWhen 亮 > 0.5: 涌现 亮着\n");
    let server = project.serve("many.ws --tick manual --every-tick");
    let stream = server.stream("");
    server.send("POST /v1/tick", r#"{"count": 400}"#);
    assert!(stream.take(40_000).map(|event| event["id"].as_u64().unwrap()).eq(1..=40_000));
}

#[test]
fn a_silent_sensor_is_a_deviation_until_it_sends_again() {
    let project = Project::new();
    project.write("two.ws", "State 水位 = 0\nState 阀 = 0\nState 泵 = 0\n");
    let line = "two.ws --tick manual --silence 200ms --silence 阀=100ms";
    let silent = |server: &Served| {
        each(server.get(r#"/v1/deviations?where=name == "传感器静默""#)["deviations"].as_array().unwrap(), "sources")
    };
    let server = project.serve(line);
    server.level(0.1);
    eventually(|| silent(&server) == json!([["水位"], ["阀"]]));
    drop(server);
    let server = project.serve(line);
    eventually(|| silent(&server) == json!([["水位"], ["阀"]]));
    eventually(|| server.level(0.1).is_object() && silent(&server) == json!([["阀"]]));
    assert_eq!(server.events(r#"status == "已消除""#)[0]["sources"], json!(["水位"]));
    project.ws("serve two.ws --listen 0 --data other --silence 门=1s").exits(1).says("--silence");
}

#[test]
fn a_collapse_is_an_alarm_unless_it_is_to_stop_the_server() {
    let project = Project::new();
    project.write("doom.ws", "State 火 = 1\nWhen 火 > 0.5: 偏差[大火] 等级=最高\n");
    let server = project.serve("doom.ws --tick manual --set 崩溃阈值=0.9");
    assert_eq!(server.send("POST /v1/tick", r#"{"count": 60}"#)["tick"], 60);
    assert!(server.has_alarm("collapse") && server.get("/v1/status")["frozen"] == true);
    assert_eq!(each(&server.events(r#"kind == "alarm""#), "name"), json!(["大火", "collapse"]));
    assert!(!project.bytes("doom.ws.data/snapshots/tick-50-52.wss").is_empty());

    project.ws("serve doom.ws --listen 0 --data other --tick 1ms --set 崩溃阈值=0.9 --stop-on-collapse").exits(3);
    project.ws("replay other").exits(0).says("Ticks 1 to 50");
}
