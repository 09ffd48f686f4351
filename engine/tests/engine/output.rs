//! Tables of values and the event stream.

use worldscript::{EventLog, InputOptions, Run, Schedule, TableFormat};

use crate::{Captured, ROOM, assert_mentions, feed_room, rows, run_on, warnings, world, written};

fn timed() -> InputOptions {
    InputOptions { time: vec!["t".into()], ..InputOptions::default() }
}

#[test]
fn values_print_without_rounding_noise() {
    let mut run = Run::new(world("State 计 [和=0, 窄[1000,1001]=1000.1]\nWhen 总是: 提升 和 0.1\n"));
    run.ticks = Some(8);
    assert!(rows(run, &[]).unwrap().0.ends_with("7,0.6,1000.1 8,0.7,1000.1"));
}

#[test]
fn a_reading_prints_as_it_was_written_on_any_scale() {
    let spread: Vec<String> = (0..5_000_000).step_by(997).map(|steps| (f64::from(steps) / 1e3).to_string()).collect();
    let spread = spread.join(" ");
    for (scale, readings) in [
        ("[0,5000]", spread.as_str()),
        ("[-1,1]", "-1 -0.25 -0.000001 0 0.000012 0.1 0.999999 1"),
        ("[-50,5000]", "-50 -0.001 10 100.001 1350.25 5000"),
        ("[0,0.00001]", "0.0000012 0.00001"),
        ("[0,100000000]", "0 1200 41000000.125 99999900"),
    ] {
        let table = format!("x\n{}\n", readings.replace(' ', "\n"));
        let run = run_on(world(&format!("State 外部输入 [x{scale}]\n")), table, InputOptions::default()).unwrap();
        let expected: Vec<String> = (1..).zip(readings.split(' ')).map(|(tick, x)| format!("{tick},{x}")).collect();
        assert_eq!(rows(run, &[]).unwrap().0, expected.join(" "));
    }
}

#[test]
fn columns_come_as_declared_or_as_watched() {
    let header = |watch: &[&str]| {
        let mut run = Run::new(world("State z [b, a]\nState 油门 = 0.3\nState 车 ×2 [速]\n"));
        run.ticks = Some(1);
        written(run, watch, TableFormat::Csv).unwrap().0
    };
    assert_eq!(header(&[]), "tick,z.b,z.a,油门\n1,0.5,0.5,0.3\n");
    assert_eq!(header(&["A", "车[1].速", "时间.当前Tick"]), "tick,A,车[1].速,时间.当前Tick\n1,0.5,,1\n");
}

#[test]
fn text_from_the_input_never_becomes_a_formula() {
    let (found, _) = feed_room("t,温度\n=SUM(A1),1\n\"@a,\"\"b\",2\n-5,3\n", timed()).unwrap();
    assert_eq!(found, "1,'=SUM(A1),1,0 2,\"'@a,\"\"b\",2,0 3,-5,3,0");
}

#[test]
fn json_lines_have_an_object_for_each_tick() {
    let run = run_on(world(ROOM), "t,温度\n\"a\"\"b\",13.6\n", timed()).unwrap();
    let (text, _) = written(run, &[], TableFormat::JsonLines).unwrap();
    assert_eq!(text, "{\"tick\":1,\"time\":\"a\\\"b\",\"房间.温度\":13.6,\"房间.湿度\":0}\n");
}

#[test]
fn the_event_stream_has_events_and_patches_with_their_times() {
    let source = format!("{ROOM}When[热] 温度 > 30: 涌现 高温(温度, 说明=\"开窗\")\n");
    let (mut run, log) = (run_on(world(&source), "t,温度\n早,35.1\n午,35.1\n", timed()).unwrap(), Captured::default());
    let patches = "{\"tick\": 9, \"set\": {\"热.enabled\": true}}\n{\"tick\": 2, \"set\": {\"热.常数[1]\": 40}}";
    run.patches = Schedule::parse(patches, run.world.program()).unwrap();
    run.events = Some(EventLog::new(log.sink()));
    assert_mentions(warnings(&run.complete().unwrap()), &["before the patch for Tick 9"]);
    assert_eq!(
        log.text(),
        r#"{"tick":1,"time":"早","kind":"event","name":"高温","rule":"热","strength":1.0,"onset":true,"instance":null,"payload":{"温度":35.1,"说明":"开窗"}}
{"tick":2,"time":"午","kind":"patch","set":{"热.常数[1]":40.0}}
"#
    );
}
