//! A data folder that an earlier release left behind, in the middle of its journal.

use std::fs;
use std::path::Path;

use crate::{Project, json};

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        match entry.path().is_dir() {
            true => copy(&entry.path(), &to.join(entry.file_name())),
            false => _ = fs::copy(entry.path(), to.join(entry.file_name())).unwrap(),
        }
    }
}

#[test]
fn a_data_folder_of_version_1_opens_whole_and_takes_more() {
    let (project, stored) = (Project::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/stored"));
    project.write("vineyard.ws", fs::read(stored.join("vineyard.ws")).unwrap());
    copy(&stored.join("version-1/server"), &project.0.path().join("data"));
    let then = json(&fs::read_to_string(stored.join("version-1/server.json")).unwrap());
    let names: Vec<_> = then["state"]["values"].as_object().unwrap().keys().cloned().collect();
    let state = format!("/v1/state?fields={}", names.join(","));

    let server = project.serve("vineyard.ws --tick manual --data data");
    assert_eq!(server.get(&state), then["state"]);
    assert_eq!(server.parameter("旱线"), 0.45);
    assert_eq!(server.get("/v1/events?limit=10000")["events"].as_array().unwrap().len(), then["events"]);

    server.send("POST /v1/inputs", r#"{"气温": 31.7}"#);
    server.send("POST /v1/tick", r#"{"count": 3}"#);
    server.patch(serde_json::json!({"旱线": 0.5}));
    let later = server.get(&state);
    drop(server);
    assert_eq!(project.serve("vineyard.ws --tick manual --data data").get(&state), later);
    assert_eq!(project.out("replay data").lines().count(), 1 + 73);
}

#[test]
fn a_source_that_replaces_an_image_of_version_1_reports_what_changes() {
    let (project, stored) = (Project::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/stored"));
    project.write("old.wsb", fs::read(stored.join("version-1/vineyard.wsb")).unwrap());
    let server = project.serve("old.wsb --tick manual");
    let answer = server.send("PUT /v1/program?dry_run=true", fs::read_to_string(stored.join("vineyard.ws")).unwrap());
    assert!(answer.to_string().contains("sharpened"), "{answer}");
}
