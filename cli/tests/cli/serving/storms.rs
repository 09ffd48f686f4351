//! More events than anyone can read or store.

use super::*;

pub fn meters(count: u32) -> String {
    format!(
        "State meter ×{count} [load = [0.2,0.8]]\n\
         State gate = 0\n\
         When[report, cooldown=1] load > 0.1: emerge reading(load)\n\
         When gate > 0.5: deviation[opened]"
    )
}

#[test]
fn a_storm_is_thinned_and_says_so_and_a_replay_has_it_all() {
    let project = Project::new();
    project.write("grid.ws", meters(250));
    let server = project.serve("grid.ws --tick manual --event-rate 10");
    server.send("POST /v1/inputs", r#"{"gate": 1}"#);
    server.send("POST /v1/tick", "");
    assert!(project.ws("status").exits(1).out.contains("leaves out those of `reading` from Tick 1"));
    let thinned = &server.events(r#"kind == "thinned""#)[0];
    assert_eq!((&thinned["from"], &thinned["names"]), (&json!(1), &json!({"reading": 150})));
    assert_eq!(server.story("opened"), "deviation");

    server.patch(json!({"report.constant": 0.95}));
    server.send("POST /v1/tick", r#"{"count": 3}"#);
    let instances = |kind| each(&server.events(&format!(r#"name == "reading" and kind == "{kind}""#)), "instance");
    assert_eq!([instances("event"), instances("event_end")], [(); 2].map(|()| Value::from_iter(0..100)));
    assert_eq!(server.story("events_thinned"), "alarm alarm_end");
    assert_eq!(project.out("replay grid.ws --events -").matches(r#""name":"reading""#).count(), 250);
}

#[test]
fn a_deviation_is_shown_whole_or_not_at_all() {
    let project = Project::new();
    project.write("grid.ws", "State meter ×250 [load[0,9]=5]\nWhen[over] load > 1: deviation[overload] level=high\n");
    let server = project.serve("grid.ws --tick manual --event-rate 10");
    server.send("POST /v1/tick", r#"{"count": 20}"#);
    server.send("PUT /v1/program", project.text("grid.ws") + "State spare = 0\n");
    server.patch(json!({"over.constant": 8}));
    server.send("POST /v1/tick", r#"{"count": 20}"#);
    for condition in [r#"status == "观测中""#, r#"status == "已消除""#, r#"kind == "alarm""#, r#"kind == "alarm_end""#]
    {
        let shown = server.events(&format!(r#"name == "overload" and {condition}"#));
        assert_eq!(each(&shown, "instance"), Value::from_iter(0..100), "{condition}");
    }
}

#[cfg(target_os = "linux")]
mod memory {
    use super::*;

    fn peak(server: &Served) -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", server.child.id())).unwrap();
        let line = status.lines().find(|line| line.starts_with("VmHWM:")).unwrap();
        line.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap() << 10
    }

    /// What `ws check` says that serving the program takes, and that with a reload.
    fn stated(project: &Project) -> [u64; 2] {
        let note = project.out("check grid.ws --verbose");
        let mut words =
            note.split_once("a server about ").unwrap().1.split(' ').filter_map(|it| it.parse::<u64>().ok());
        [(); 2].map(|()| words.next().unwrap() << 20)
    }

    #[test]
    #[ignore = "takes long"]
    fn a_million_deviations_in_one_tick_take_no_more_than_is_stated() {
        let project = Project::new();
        project.write("grid.ws", "State meter ×1000000 [load[0,9]=5]\nWhen load > 1: deviation[overload]\n");
        let server = project.serve("grid.ws --tick manual");
        server.send("POST /v1/tick", "");
        assert_eq!(server.get("/v1/status")["thinned"], 900_000);
        assert!(peak(&server) < stated(&project)[0].min(400 << 20), "{}", peak(&server));
    }

    #[test]
    #[ignore = "takes long"]
    fn a_fleet_that_falls_silent_is_announced_in_little_memory() {
        let project = Project::new();
        project.write("grid.ws", "State meter ×100000 [load[0,9]]\n");
        let server = project.serve("grid.ws --tick manual --silence 1s");
        for first in (0..100_000).step_by(10_000) {
            let readings = (first..first + 10_000).map(|row| (format!("meter[{row}].load"), json!(1)));
            server.send("POST /v1/inputs", Value::from_iter(readings).to_string());
        }
        eventually(|| server.get("/v1/status")["events"] == 100_000);
        assert!(peak(&server) < 120 << 20, "{}", peak(&server));
    }

    #[test]
    #[ignore = "takes long"]
    fn a_large_world_starts_restarts_and_reloads_in_what_is_stated() {
        let project = Project::new();
        project.write("grid.ws", "State meter ×4000000 [a[0,9]=5, b[0,9]=5, c[0,9]=5, d[0,9]=5]\n");
        let [serving, reloading] = stated(&project);
        for _ in 0..2 {
            let server = project.serve("grid.ws --tick manual");
            assert!((serving / 2..serving).contains(&peak(&server)), "{} of {serving}", peak(&server));
            server.send("PUT /v1/program", project.text("grid.ws"));
            assert!((reloading / 2..reloading).contains(&peak(&server)), "{} of {reloading}", peak(&server));
        }
    }
}
