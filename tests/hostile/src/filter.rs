//! A condition, and records on the lines after it: an error, or an answer that agrees with the condition's negation
//! and that one visit less of budget would have withheld.

use std::sync::LazyLock;

use worldscript::filter::{Budget, Filter, Schema, select};
use worldscript::{ErrorKind, Limits, Source};

use crate::FuzzTarget;

pub const TARGET: FuzzTarget = FuzzTarget { name: "filter", check, seeds };

const RECORDS: &str = r#"{"priority": 4, "status": "todo", "tags": ["ruby", "文档"], "kind": "event", "onset": true}
{"priority": 1, "status": "done", "tags": [], "payload": {"环境.温度": -2.5e1}, "instance": null}
"#;

fn seeds() -> Vec<Vec<u8>> {
    let conditions = [
        r#"status == "done" or priority >= 4 and tag == "ruby""#,
        "not (priority in [2, 4.5] & onset) // why",
        "kind ≠ “alarm” 且 payload.环境.温度 < -1 或 instance == null",
        "3 <= priority /* or */ and onset != false",
    ];
    conditions.map(|condition| format!("{condition}\n{RECORDS}").into_bytes()).into()
}

fn check(bytes: &[u8]) -> bool {
    static TASKS: LazyLock<Schema> = LazyLock::new(|| {
        Schema::from_json(include_str!("../../../examples/filters/tasks.schema.json")).expect("the example is valid")
    });
    let (condition, records) = bytes.split_at(bytes.iter().position(|&byte| byte == b'\n').unwrap_or(bytes.len()));
    let condition = String::from_utf8_lossy(condition);
    let schemas = [None, Some(&*TASKS), Some(Schema::events())];
    schemas.map(|schema| check_under(schema, &condition, records).is_some()).contains(&true)
}

fn check_under(schema: Option<&Schema>, condition: &str, records: &[u8]) -> Option<()> {
    let parse = |text: &str| Filter::parse(text, schema, &Limits::default()).ok();
    let run = |filter: &Filter, budget: &mut Budget| {
        let selection = select(filter, schema, Source::bytes("records", records), None, budget);
        selection.map(|selection| (selection.kept, selection.records)).map_err(|error| error.kind)
    };
    let (filter, mut budget) = (parse(condition)?, Budget::new(u64::MAX));
    let (kept, all) = run(&filter, &mut budget).ok()?;
    if let Some(less) = budget.spent().checked_sub(1) {
        assert_eq!(run(&filter, &mut Budget::new(less)), Err(ErrorKind::Budget));
    }
    if let Some(negation) = parse(&format!("not ({condition}\n)")) {
        assert_eq!(run(&negation, &mut Budget::new(u64::MAX)), Ok((all - kept, all)));
    }
    Some(())
}
