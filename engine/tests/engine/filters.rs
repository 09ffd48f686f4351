//! The filter language, on the example tasks and on the event stream.

use serde_json::{Value, json};
use worldscript::filter::{Budget, Filter, Schema, select};
use worldscript::{ErrorKind, EventLog, Limit, Limits, Result, Source};

const TASKS: &str = include_str!("../../../examples/filters/tasks.jsonl");
const EXAMPLE: &str = r#"status == "done" or priority >= 4 and tag == "ruby""#;

fn task_schema() -> Schema {
    Schema::from_json(include_str!("../../../examples/filters/tasks.schema.json")).unwrap()
}

fn parse(text: &str) -> Filter {
    Filter::parse(text, None, &Limits::default()).unwrap()
}

fn selected(text: &str, schema: Option<&Schema>, records: &str, print: Option<&str>, visits: u64) -> Result<String> {
    let filter = Filter::parse(text, schema, &Limits::default())?;
    let selection = select(&filter, schema, Source::bytes("records", records), print, &mut Budget::new(visits))?;
    let mut out = Vec::new();
    selection.write_to(&mut out).unwrap();
    Ok(String::from_utf8(out).unwrap())
}

/// The same with the schema and without.
#[track_caller]
fn ids(text: &str) -> String {
    let [with, without] =
        [Some(&task_schema()), None].map(|schema| selected(text, schema, TASKS, Some("id"), u64::MAX).unwrap());
    assert_eq!(with, without);
    with.split_whitespace().collect()
}

fn keeps(text: &str, record: &Value) -> bool {
    parse(text).keeps(record, &mut Budget::new(u64::MAX)).unwrap()
}

fn refusal(text: &str) -> Option<(&'static str, u32)> {
    let error = Filter::parse(text, Some(&task_schema()), &Limits::default()).err()?;
    Some((error.diagnostic.code, error.position.column))
}

#[test]
fn not_binds_tighter_than_and_and_and_than_or() {
    for (text, tree, kept) in [
        (EXAMPLE, r#"(status == "done" or (priority >= 4 and tag == "ruby"))"#, "12"),
        (
            r#"(status == "done" or priority >= 4) and tag == "ruby""#,
            r#"((status == "done" or priority >= 4) and tag == "ruby")"#,
            "2",
        ),
        (r#"not tag == "ruby" and priority > 2"#, r#"((not tag == "ruby") and priority > 2)"#, "3"),
        (r#"not (tag == "ruby" and priority > 2)"#, r#"(not (tag == "ruby" and priority > 2))"#, "134"),
        ("priority not in [2, 4]", "(not (priority >= 2 and priority <= 4))", "34"),
        ("4 < priority", "priority > 4", "3"),
    ] {
        assert_eq!((&*parse(text).to_string(), &*ids(text)), (tree, kept));
    }
}

#[test]
fn comparisons_are_crisp() {
    assert_eq!(
        ["==", "<", "<=", ">", ">="].map(|sign| ids(&format!("priority {sign} 4"))),
        ["2", "14", "124", "3", "23"]
    );
    assert!(keeps("x > 0.5", &json!({"x": 0.500001})) && !keeps("x >= 0.5", &json!({"x": 0.499999})));
    assert!(!keeps("a and b and c", &json!({"a": true, "b": true, "c": false})));
    let id = json!({"id": 9_007_199_254_740_993_u64});
    assert!(keeps("id == 9007199254740993", &id) && !keeps("id == 9007199254740992", &id));
    assert!(keeps("x == 2 and y == -2.0", &json!({"x": 2.0, "y": -2})));
}

#[test]
fn comments_decimals_and_chinese_are_allowed() {
    assert_eq!(ids("priority >= 4.5 // urgent"), "3");
    assert_eq!(ids("priority /* five */ ==\n 005"), "3");
    assert_eq!(ids("Status＝＝“done” 或 非（tag == \"ruby\"） 且 tag == \"文档\""), "13");
}

#[test]
fn what_the_task_schema_does_not_allow_is_refused_at_its_place() {
    for (text, code, column) in [
        ("", "E0101", 1),
        ("priority >=", "E0101", 12),
        ("priority >= 1 and", "E0101", 18),
        ("(priority >= 1", "E0112", 15),
        ("priority >= 1 garbage", "E0101", 15),
        ("priority >= 1; exit", "E0102", 14),
        ("priority = 1", "E0101", 10),
        (r#"tag =~ "r.*""#, "E0101", 5),
        (r#"tag == "a\"b""#, "E0101", 12),
        ("tag == \"\u{FFFD}\"", "E0705", 8),
        (r#"system("echo")"#, "E0701", 1),
        (r#"tags.include("ruby")"#, "E0701", 1),
        ("priority + 1 > 2", "E0701", 1),
        ("priority > 40%", "E0701", 12),
        ("1 < 2", "E0701", 5),
        ("status == done", "E0701", 11),
        ("priority > 1 or id == 1", "E0702", 17),
        (r#"priority == "high""#, "E0703", 13),
        ("status == 1", "E0703", 11),
        ("status", "E0703", 1),
        (r#"status > "done""#, "E0704", 1),
        (r#"status != "done""#, "E0704", 1),
        (r#"tag != "ruby""#, "E0704", 1),
        ("priority != 3", "E0704", 1),
        (r#"status == "lost""#, "E0705", 11),
        ("status == null", "E0705", 11),
        ("priority >= 0", "E0705", 13),
        ("priority <= 999", "E0705", 13),
        (r#"tag == "a\n""#, "E0705", 8),
        (r#"tag == "Ruby""#, "E0705", 8),
        (r#"tag == """#, "E0705", 8),
    ] {
        assert_eq!(refusal(text), Some((code, column)), "{text}");
    }
}

#[test]
fn bytes_tokens_depth_and_length_are_limited_on_both_sides() {
    type OfSize<'a> = &'a dyn Fn(usize) -> String;
    let sizes: [(OfSize, usize, &str); 5] = [
        (&|bytes| format!("{:bytes$}", "priority > 1"), 1024, "E0706"),
        (&|nots| format!("{}priority > 1{}", "not ".repeat(nots), " or priority > 1".repeat(31)), 1, "E0706"),
        (&|depth| format!("{}priority > 1{}", "(".repeat(depth), ")".repeat(depth)), 12, "E0706"),
        (&|depth| format!("{}priority > 1", "not ".repeat(depth)), 12, "E0706"),
        (&|length| format!("tag == \"{}\"", "字".repeat(length)), 32, "E0705"),
    ];
    for (text, most, code) in sizes {
        assert_eq!([most, most + 1].map(|size| refusal(&text(size)).map(|(code, _)| code)), [None, Some(code)]);
    }
}

#[test]
fn the_deepest_filter_that_any_limit_allows_fits_on_the_stack() {
    let limits = Limits::default().with(Limit::OF_FILTERS.map(|limit| (limit, u64::MAX)));
    let nested = |depth| format!("{}c{}", "a or b and not (".repeat(depth), ")".repeat(depth));
    let filter = Filter::parse(&nested(64), None, &limits).unwrap();
    assert!(filter.keeps(&json!({"b": true, "c": true}), &mut Budget::new(u64::MAX)).unwrap());
    for text in [nested(65), "not ".repeat(100_000) + "a", "(".repeat(100_000)] {
        assert!(Filter::parse(&text, None, &limits).is_err());
    }
}

#[test]
fn short_circuit_saves_visits_and_the_budget_covers_the_batch() {
    let (text, first) = (r#"priority >= 1 or tag == "ruby""#, TASKS.lines().next().unwrap());
    let outcome = |text, records, visits| {
        selected(text, Some(&task_schema()), records, Some("id"), visits).map_err(|error| error.kind)
    };
    assert_eq!(outcome(text, first, 2).unwrap(), "1\n");
    assert_eq!(outcome(text, first, 1), Err(ErrorKind::Budget));
    assert_eq!(outcome(text, TASKS, 8).unwrap(), "1\n2\n3\n4\n");
    assert_eq!(outcome(text, TASKS, 7), Err(ErrorKind::Budget));
    assert_eq!(outcome(r#"priority >= 5 or tag == "ruby""#, first, 2), Err(ErrorKind::Budget));
    assert_eq!(outcome(r#"priority >= 5 and tag == "ruby""#, first, 2).unwrap(), "");
}

#[test]
fn a_record_that_breaks_the_schema_spoils_the_batch() {
    let task = |key: &str, value: Value| {
        let mut task = json!({"priority": 1, "status": "todo", "tags": []});
        task[key] = value;
        selected("priority > 1", Some(&task_schema()), &format!("{TASKS}{task}"), None, u64::MAX)
    };
    assert!(task("tags", json!(vec!["a"; 32])).is_ok());
    for (key, value) in [
        ("priority", json!(6)),
        ("priority", json!(1.5)),
        ("priority", json!("1")),
        ("priority", json!([1])),
        ("status", json!("lost")),
        ("status", Value::Null),
        ("tags", json!("ruby")),
        ("tags", json!([1])),
        ("tags", json!(vec!["a"; 33])),
        ("tags", json!(["a".repeat(33)])),
    ] {
        let error = task(key, value).unwrap_err().to_string();
        assert!(error.starts_with(&format!("records: line 5: `{key}` must be")), "{error}");
    }
}

#[test]
fn with_no_schema_the_records_show_unknown_fields_and_wrong_types() {
    for (text, print, records, said) in [
        ("priority >= 1 or prioirty > 2", None, TASKS, "condition:1:18"),
        ("prioirty > 2", None, TASKS, "did you mean `priority`?"),
        ("priority >= 1 or status == 1", None, TASKS, "on line 1, `status` is text, not a number"),
        ("a > 1", None, "{\"a\": 2}\n\n{\"a\": \"3\"}", "on line 3, `a` is text"),
        (r#"a > "x""#, None, "", "`>` does not apply to text"),
        ("priority > 1", Some("titel"), TASKS, "did you mean `title`?"),
        ("a > 1", None, "{\"a\": 2}\n{\"a\": ", "line 2: this is not a JSON object"),
        ("a > 1", None, "{\"a\": NaN}", "expected value at `NaN}`"),
        ("a > 1", None, "[{\"a\": 2}]", "one JSON array"),
        ("a > 1", None, &"{\"a\":".repeat(100_000), "recursion limit"),
    ] {
        let error = selected(text, None, records, print, u64::MAX).unwrap_err().to_string();
        assert!(error.contains(said), "{error}");
    }
}

#[test]
fn fields_may_be_nested_dotted_or_missing() {
    let record = json!({"环境.温度": 21, "单车[3].车速": 5, "set": {"加热.阈值": 0.7}, "ID": 1, "none": null});
    assert!(keeps("环境.温度 == 21 and 单车[3].车速 == 5 and set.加热.阈值 > 0.6 and id == 1", &record));
    let listed = json!({"changes": [{"key": "a", "new": 1}, {"key": "b"}]});
    assert!(keeps(
        r#"changes.key == "b" and changes.key != "c" and changes.new == 1 and changes.old == null"#,
        &listed
    ));
    assert!(keeps("none == null and absent == null and absent != 1 and not (absent < 1 or absent >= 1)", &record));
}

#[test]
fn records_come_out_as_they_went_in() {
    let records = "\u{FEFF} {\"b\":1.50,  \"a\":\"x\\ny\"} \r\n\r\n{\"b\":0}\r\n{\"b\":2,\"a\":\"\\u4e2d\"}\n{\"b\":3}";
    let out = |print| selected("b > 0", None, records, print, u64::MAX).unwrap();
    assert_eq!(out(None), " {\"b\":1.50,  \"a\":\"x\\ny\"} \n{\"b\":2,\"a\":\"\\u4e2d\"}\n{\"b\":3}\n");
    assert_eq!(out(Some("a")), "\"x\\ny\"\n中\n\n");
}

#[test]
fn a_faulty_schema_is_refused() {
    for (text, said) in [
        (r#"{"version": 2, "fields": {}}"#, "version 2"),
        (r#"{"version": 1, "fields": {"a": {"type": "number", "maximum": 1}}}"#, "unknown field `maximum`"),
        (r#"{"version": 1, "fields": {"a": {"type": "number", "operators": ["="]}}}"#, "`=` is not one of"),
        (r#"{"version": 1, "fields": {}, "limits": {"memory": 1}}"#, "`memory` is not one of"),
    ] {
        let error = Schema::from_json(text).unwrap_err().to_string();
        assert!(error.contains(said), "{error}");
    }
    let generous = Schema::from_json(r#"{"version": 1, "fields": {}, "limits": {"filter_depth": 60}}"#).unwrap();
    assert_eq!(generous.tighten(&Limits::default()), Limits::default());
}

#[test]
fn the_event_schema_knows_every_key_of_the_stream() {
    let mut world = crate::world(
        "State s [x = 0.9, y]\nWhen[r] x > 0.5:\n emerge e(x)\n mark \"m\"\n y + 0.1\n deviation[d] level=medium, radius=1\n\
         State t = 0.9\nWhen[q] t > 0.5: emerge f\nEvolve q every 2 ticks: adjust threshold +0.01\n",
    );
    world.patch(&[("r.threshold", 0.5)]).unwrap();
    for _ in 0..20 {
        world.step();
        for record in world.events().iter().map(|event| json!(event)) {
            Schema::events().check_record(&record).unwrap();
            for key in record.as_object().unwrap().keys() {
                Filter::parse(&format!("{key} == null"), Some(Schema::events()), &Limits::default()).unwrap();
            }
        }
    }
}

#[test]
fn a_log_keeps_what_its_filter_would_of_all_events() {
    let source = r#"State pump ×5 [heat[0,99] = 10 * mod(time.tick, 9) * random()]
When[hot] heat > 30:
    emerge warm(heat)
    emerge noted
    mark "hot"
    deviation[worn] level=highest
When[later] heat > 50: delay→ emerge burnt (delay=2 ticks)"#;
    let logged = |filter: Option<Filter>| {
        let (mut world, captured) = (crate::world(source), crate::Captured::default());
        let mut log = EventLog::new(captured.sink()).keeping(filter);
        for _ in 0..40 {
            world.step();
            log.write(&world, "noon").unwrap();
        }
        log.flush().unwrap();
        Vec::from_iter(captured.text().lines().map(|line| serde_json::from_str::<Value>(line).unwrap()))
    };
    let all = logged(None);
    for text in [
        r#"kind == "mark""#,
        r#"KIND != "event" and not rule == "later""#,
        r#"name == "noted" or name == "burnt""#,
        r#"onset and name == "warm" or status == "已消除""#,
        r#"payload.heat > 60 or instance == 2 and time == "noon""#,
        "level == null and not onset and tick > 20",
    ] {
        let kept = all.iter().filter(|event| parse(text).keeps(event, &mut Budget::new(99)).unwrap());
        let kept = Vec::from_iter(kept.cloned());
        assert!(!kept.is_empty() && kept.len() < all.len(), "{text}");
        assert_eq!(logged(Some(parse(text))), kept, "{text}");
    }
}
