//! `ws select`, and `ws run --where`.

use std::io::Write;

use crate::{Outcome, Project, json};

const TASKS: &str = include_str!("../../../examples/filters/tasks.jsonl");

impl Project {
    fn with_tasks() -> Self {
        let project = Self::new();
        project.write("tasks.jsonl", TASKS);
        project.write("schema.json", include_str!("../../../examples/filters/tasks.schema.json"));
        project
    }

    fn with_condition(&self, before: &str, condition: &str, after: &str) -> Outcome {
        self.command(before).arg(condition).args(after.split(' ')).output().unwrap().into()
    }
}

#[test]
fn select_prints_whole_records_or_one_field() {
    let (project, condition) = (Project::with_tasks(), r#"status == "done" or priority >= 4 and tag == "ruby""#);
    let out = |after| project.with_condition("select", condition, after).exits(0).out;
    assert_eq!(out("tasks.jsonl"), TASKS.split_inclusive('\n').take(2).collect::<String>());
    assert_eq!(out("tasks.jsonl --schema schema.json --print id"), "1\n2\n");

    let mut piped = project.command("select priority==5 --print title").spawn().unwrap();
    piped.stdin.take().unwrap().write_all(TASKS.as_bytes()).unwrap();
    assert_eq!(Outcome::from(piped.wait_with_output().unwrap()).exits(0).out, "整理传感器清单\n");
}

#[test]
fn no_match_and_no_answer_end_differently() {
    let project = Project::with_tasks();
    assert_eq!(project.out("select priority>5 tasks.jsonl"), "");
    assert_eq!(project.out("select priority>0 tasks.jsonl --budget 4"), TASKS);
    assert_eq!(project.ws("select priority>0 tasks.jsonl --budget 3").exits(3).says("E0710").out, "");

    project.write("torn.jsonl", format!("{TASKS}{{\"id\": 5, \"prio"));
    assert_eq!(project.ws("select priority>0 torn.jsonl").exits(1).says("torn.jsonl: line 5").out, "");
    project.ws("select id==1 tasks.jsonl --schema schema.json --lang zh").exits(1).says("没有字段 `id`").says(":1:1");
}

#[test]
fn where_filters_the_event_stream() {
    let project = Project::new();
    let run =
        |condition| project.with_condition("run tank.ws -i levels.csv --where", condition, "--events events.jsonl");
    run(r#"name == "将满" and not onset"#).exits(0);
    let kept = project.text("events.jsonl");
    assert_eq!(json(&kept)["tick"], 3);

    run(r#"kind == "alram""#).exits(1).says("condition:1:9").says(r#""alarm""#);
    assert_eq!(project.text("events.jsonl"), kept);
}
