//! Sensors and ids over HTTP.

use serde_json::json;

use crate::Project;

#[test]
fn a_reading_reaches_the_instance_with_that_id_and_the_others_wait() {
    let project = Project::new();
    project.write("cold.ws", "State fridge ×1 [t[-40,40] (readings=max)]\nWhen[warm] t > 5: emerge too_warm\n");
    project.write("fleet.csv", "id\n1\n2\n3\n");
    let line = "cold.ws --instances fridge=fleet.csv --tick manual";
    let server = project.serve(line);
    server.send("POST /v1/inputs", r#"[{"fridge[1].t": 9.25}, {"fridge[1].t": 2}]"#);
    server.send("POST /v1/tick", r#"{"count": 1}"#);
    let (state, values) =
        ("/v1/state?fields=fridge[1].t,fridge[2].t", json!({"fridge[1].t": 9.25, "fridge[2].t": null}));
    assert_eq!(server.get(state)["values"], values);
    assert_eq!(server.get("/v1/events")["events"][0]["instance"], "1");

    drop(server);
    assert_eq!(project.serve(line).get(state)["values"], values);
}
