//! One id from a beginning to its end.

use super::*;

fn warm(ids: &[&str], temperature: f64) -> Value {
    ids.iter().map(|id| json!({"id": id, "temperature": temperature})).collect()
}

#[test]
fn an_incident_keeps_its_id_and_says_why_it_ended() {
    let project = Project::new();
    let server = project.fleet("--tick manual");
    server.report(warm(&["A", "B", "C", "D"], 9.0));
    project.out("incidents ack 4 --note coming");
    server.send("DELETE /v1/instances/fridge/A", "");
    drop(server);

    let server = project.fleet("--tick manual");
    let standing = server.incidents();
    assert_eq!((each(&standing, "id"), each(&standing, "instance")), (json!([2, 3, 4]), json!(["B", "C", "D"])));
    assert_eq!(
        (&standing[2]["acknowledged"]["note"], &standing[2]["payload"]),
        (&json!("coming"), &json!({"temperature": 9.0}))
    );
    server.send("PUT /v1/program", FLEET.replace("×0~300", "×0~400"));
    server.report(warm(&["D"], 3.0));
    server.patch(json!({"too_warm.enabled": 0}));
    server.send("POST /v1/tick", "");
    server.patch(json!({"too_warm.enabled": null}));
    server.report(warm(&["C"], 3.0));
    server.send("PUT /v1/program", FLEET.replace("too_warm", "hot"));

    let ends = server.events(r#"stage == "ended""#);
    assert_eq!(
        (each(&ends, "incident"), each(&ends, "instance")),
        (json!([1, 4, 2, 3, 5]), json!(["A", "D", "B", "C", "B"]))
    );
    assert_eq!(each(&ends, "reason"), json!(["retired", "recovered", "rule_disabled", "rule_disabled", "reloaded"]));
    assert!(ends.iter().all(|end| {
        ((micros(&end["until"]) - micros(&end["since"])) as f64 / 1e6 - end["seconds"].as_f64().unwrap()).abs() < 0.002
    }));
    assert_eq!(project.out("incidents"), "No incident stands.\n");
    server.refused("POST /v1/incidents/4/acknowledge", "", (404, "no_such_incident"));
}

#[test]
fn a_retired_instance_ends_its_alarm_and_leaves_the_others_theirs() {
    let project = Project::new();
    project.write("pumps.ws", "State pump ×0~9 [heat[0,100]]\nWhen heat > 50: deviation[hot] level=high\n");
    let server = project.serve("pumps.ws --tick manual");
    server.report(json!([{"id": "A", "heat": 90}, {"id": "B", "heat": 10}, {"id": "C", "heat": 90}]));
    server.send("POST /v1/tick", r#"{"count": 30}"#);
    assert_eq!(each(&server.incidents(), "instance"), json!(["A", "C"]));
    server.send("DELETE /v1/instances/pump/A", "");
    server.report(json!({"id": "C", "heat": 10}));
    server.send("POST /v1/tick", r#"{"count": 30}"#);
    let ends = server.events(r#"kind == "alarm_end" and name == "hot""#);
    assert_eq!((each(&ends, "instance"), each(&ends, "reason")), (json!(["A", "C"]), json!(["retired", "recovered"])));
}

#[test]
fn a_world_that_starts_from_a_snapshot_has_incidents_for_what_stands() {
    let project = Project::new();
    let server = project.fleet("--tick manual");
    server.report(warm(&["A"], 9.0));
    project.write("saved.wss", server.bytes("/v1/snapshot"));
    assert_eq!(
        each(&project.fleet("--tick manual --resume saved.wss --data other").incidents(), "instance"),
        json!(["A"])
    );
}

#[test]
fn a_replay_shows_what_another_program_would_have_raised() {
    let project = Project::new();
    let server = project.fleet("--tick manual");
    for [a, b] in [[3.0, 6.0], [4.5, 3.0], [4.5, 9.0], [3.0, 9.0], [3.0, 3.0]] {
        server.report(json!([{"id": "A", "temperature": a}, {"id": "B", "temperature": b}]));
    }
    project.write("new.ws", FLEET.replace("When temperature > limit", "When[sustain=2] temperature > limit - 1"));
    let lines = [
        "-  too_warm  B  Tick 1 – Tick 2",
        "+  too_warm  A  Tick 3 – Tick 4",
        "~  too_warm  B  Tick 3 – Tick 5  →  Tick 4 – Tick 5",
    ];
    assert_eq!(
        project.out("replay fleet.ws --program new.ws --diff"),
        lines.join("\n") + "\n1 added, 1 lost, 1 changed, 0 the same.\n"
    );
    let same = crate::json(&project.out("replay fleet.ws --program fleet.ws --diff --format json"));
    assert_eq!(same, json!({"added": [], "lost": [], "changed": [], "same": 2}));
}

#[test]
fn a_filter_looks_past_a_page_of_others() {
    let project = Project::new();
    project.write("herd.ws", "State cow ×1500 [x = 1]\nWhen x > 0.5: emerge fed");
    let server = project.serve("herd.ws --tick manual");
    server.send("POST /v1/tick", "");
    let page = server.get("/v1/incidents?limit=2&where=instance in [1200, 1202]");
    assert_eq!(each(page["incidents"].as_array().unwrap(), "instance"), json!([1200, 1201]));
    let rest = server.get(&format!("/v1/incidents?limit=2&where=instance in [1200, 1202]&after={}", page["next"]));
    assert_eq!((&rest["incidents"][0]["instance"], &rest["more"]), (&json!(1202), &json!(false)));
}
