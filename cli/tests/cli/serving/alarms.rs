//! Whatever the history shows to begin, it also shows to end.

use super::*;

const FIRE: &str = "State shed ×2 [heat[0,900]=500]\nWhen heat > 100: deviation[fire] level=high\n";

#[test]
fn a_reload_ends_what_it_drops_and_no_more() {
    let project = Project::new();
    let both = format!("{FIRE}When heat > 200: deviation[smoke] level=high\n");
    project.write("shed.ws", both);
    let server = project.serve("shed.ws --tick manual");
    server.send("POST /v1/tick", r#"{"count": 20}"#);
    let begun = "deviation deviation alarm alarm";
    assert_eq!([server.story("fire"), server.story("smoke")], [begun; 2]);

    server.send("PUT /v1/program?allow_drop=true", FIRE);
    server.send("POST /v1/tick", "");
    assert_eq!(
        [server.story("fire"), server.story("smoke")],
        [begun, &format!("{begun} deviation deviation alarm_end alarm_end")]
    );
    assert_eq!(each(&server.events(r#"status == "已消除""#), "instance"), json!([0, 1]));
}

#[test]
fn a_restart_ends_what_no_longer_holds() {
    let project = Project::new();
    let server = project.serve("tank.ws --tick manual --silence 水位=50ms");
    project.write("tank.ws", "When");
    server.signal(Signal::HUP);
    eventually(|| server.story("reload_refused") == "alarm" && server.story("传感器静默") == "deviation");
    drop(server);

    let server = project.serve("tank.ws --tick manual --silence 水位=1h");
    assert_eq!([server.story("reload_refused"), server.story("传感器静默")], ["alarm", "deviation"]);
    drop(server);

    project.write("tank.ws", crate::TANK);
    let server = project.tank();
    assert_eq!(
        [server.story("reload_refused"), server.story("传感器静默")],
        ["alarm alarm_end", "deviation deviation"]
    );
    project.ws("status").exits(0);
}
