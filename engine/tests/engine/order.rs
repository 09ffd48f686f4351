//! Times in any spelling and zone, and rows in any order.

use std::io::Cursor;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use worldscript::{Input, InputOptions, Language, Result, Run, Source, parse_duration};

use crate::{assert_mentions, rows, run_on, world};

const GAUGE: &str = "State x[0,1000000]\n";

fn every(tick: &str, zone: Option<&str>) -> InputOptions {
    let (tick, timezone) = (parse_duration(tick).ok(), zone.map(Into::into));
    InputOptions { time: vec!["time".into()], tick, timezone, ..InputOptions::default() }
}

fn table(times: &[&str]) -> String {
    times.iter().zip(1..).fold("time,x\n".to_owned(), |table, (time, x)| format!("{table}\"{time}\",{x}\n"))
}

fn read(times: &[&str], options: InputOptions) -> Result<String> {
    Ok(rows(run_on(world(GAUGE), table(times), options)?, &[])?.0)
}

#[test]
fn whatever_is_unambiguous_is_read() {
    for times in [
        ["2024031223", "2024031300"],
        ["202403122300", "202403130000"],
        ["20240312230000", "20240313000000"],
        ["12/03/2024 23:00", "13/03/2024"],
        ["3/12/2024 11:00 PM", "3/13/2024 12:00:00 AM"],
        ["12.03.2024 23:00:00", "12.03.2024 24:00"],
        ["12-03-2024 23.00", "13-03-2024 00.00"],
        ["March 12, 2024 11 pm", "Wed, 13 Mar 2024 00:00:00"],
        ["12-MAR-24 23:00", "13-Mar-2024"],
        ["2024/3/12 下午11:00", "2024年3月13日 0时"],
        ["2024-03-12 23:00:00.000", "2024-03-12 24:00:00"],
    ] {
        let expected = "1,2024-03-12 23:00:00,1 2,2024-03-13 00:00:00,2";
        assert_eq!(read(&times, every("1h", None)).unwrap(), expected, "{times:?}");
    }
    for times in [
        ["2024-03-12 23:00:00 +0000 UTC", "2024-03-13 08:00 GMT+8"],
        ["Tue, 12 Mar 2024 23:00:00 GMT", "2024-03-12T19:00:00-05:00"],
    ] {
        let expected = "1,2024-03-12 23:00:00+00:00,1 2,2024-03-13 00:00:00+00:00,2";
        assert_eq!(read(&times, every("1h", None)).unwrap(), expected, "{times:?}");
    }
    for zeros in ["", "000", "000000", "000000000"] {
        let [first, second] = [1_710_284_400, 1_710_288_000].map(|seconds| format!("{seconds}{zeros}"));
        assert_eq!(read(&[&first, &second], every("1h", None)).unwrap(), format!("1,{first},1 2,{second},2"));
    }
}

#[test]
fn what_is_ambiguous_names_its_line_and_the_option() {
    let with = |format: &str| InputOptions { time_format: Some(format.into()), ..every("1d", None) };
    let swappable = ["01/02/2024", "02/02/2024"];
    assert_mentions(read(&swappable, every("1d", None)).unwrap_err(), &["line 2", "day-first or month-first"]);
    assert_eq!(read(&swappable, with("day-first")).unwrap().split(' ').count(), 4);
    assert_mentions(read(&["01/02/24"], with("%d/%m/%Y")).unwrap_err(), &["line 2", "%y"]);
    assert_eq!(read(&["01/02/24"], with("%d/%m/%y")).unwrap(), "1,2024-02-01 00:00:00,1");
    assert_mentions(read(&["2024-01-01 00:00 CST"], every("1h", None)).unwrap_err(), &["line 2", "--timezone"]);
    assert_mentions(read(&["2024-01-01"], every("1h", Some("Berlin"))).unwrap_err(), &["Europe/Berlin"]);
}

#[test]
fn a_zone_settles_the_repeated_hour_and_the_missing_one() {
    let zoned = |tick| every(tick, Some("America/New_York"));
    let xs = |rows: String| {
        Vec::from_iter(rows.split(' ').filter_map(|row| row.split_once("00,")).map(|it| it.1.to_owned())).concat()
    };
    let mut autumn = ["00:30", "01:00", "01:30", "01:00", "01:30", "02:00"].map(|time| format!("2024-11-03 {time}"));
    let found = read(&autumn.each_ref().map(String::as_str), zoned("30m")).unwrap();
    assert_mentions(&found, &["01:30:00-04:00,3 4,2024-11-03 01:00:00-05:00,4"]);
    assert_eq!(xs(found), "123456");
    autumn.reverse();
    assert_eq!(xs(read(&autumn.each_ref().map(String::as_str), zoned("30m")).unwrap()), "654321");
    assert_eq!(xs(read(&["2024-11-03 01:00 EST", "2024-11-03 01:00 EDT"], zoned("1h")).unwrap()), "21");

    assert_eq!(xs(read(&["2024-03-10 01:00", "2024-03-10 03:00"], zoned("1h")).unwrap()), "12");
    assert_mentions(read(&["2024-03-10 01:00", "2024-03-10 02:00"], zoned("1h")).unwrap_err(), &["line 3", "skipped"]);
    let days = read(&["2024-03-10T04:30Z", "2024-03-11T03:30Z", "2024-03-11T04:30Z"], zoned("1d")).unwrap();
    assert_eq!(days, "1,2024-03-09 00:00:00-05:00,1 2,2024-03-10 00:00:00-05:00,2 3,2024-03-11 00:00:00-04:00,3");
}

#[test]
fn each_series_goes_round_the_repeated_hour() {
    let hours = [1, 2, 2, 3].into_iter().zip(1..);
    let row = |id, (hour, x)| format!("2025-10-26 0{hour}:00,{id},{x}\n");
    let by_time: String = hours.clone().flat_map(|at| [0, 1].map(|id| row(id, at))).collect();
    let by_id: String = [0, 1].into_iter().flat_map(|id| hours.clone().map(move |at| row(id, at))).collect();
    for body in [by_time, by_id] {
        let options = every("1h", Some("Europe/Berlin"));
        let run = run_on(world("State p ×2 [x[0,9]]\n"), format!("time,id,x\n{body}"), options).unwrap();
        assert_mentions(rows(run, &["p[0].x", "p[1].x"]).unwrap().0, &["02:00:00+02:00,2,2", "02:00:00+01:00,3,3"]);
    }
}

#[test]
fn rows_in_any_order_give_the_same_run() {
    let mut lines = Vec::from_iter((0..3000).map(|row| format!("{},{},{row}\n", 1_700_000_000 + row * 7, row % 5)));
    for tick in ["1m", "none"] {
        let run = |lines: &[String]| {
            let table = format!("time,id,x\n{}", lines.concat());
            rows(run_on(world("State p ×5 [x[0,9999]]\n"), table, every(tick, None)).unwrap(), &["x"]).unwrap()
        };
        lines.sort();
        let (ordered, summary) = run(&lines);
        assert!(!summary.inputs[0].sorted);
        lines.shuffle(&mut ChaCha8Rng::seed_from_u64(1));
        let (shuffled, summary) = run(&lines);
        assert!(shuffled == ordered && summary.inputs[0].sorted && summary.warnings().is_empty());
    }
    let numbered = run_on(world("State p ×2 [x[0,9]]\n"), "tick,id,x\n2,0,3\n1,0,1\n1,1,2\n", Default::default());
    assert_eq!(rows(numbered.unwrap(), &["x"]).unwrap().0, "1,0,1 1,1,2 2,0,3 2,1,2");
}

#[test]
fn a_stream_that_goes_back_is_an_error_on_that_line() {
    let (mut run, bytes) = (Run::new(world(GAUGE)), Cursor::new(table(&["2025-06-01", "2025-06-03", "2025-06-02"])));
    run.input = Some(Input::open(Source::stream("pipe", bytes), &run.world, every("1d", None)).unwrap());
    assert_mentions(run.complete().unwrap_err(), &["pipe: line 4", "cannot be sorted"]);
}

#[test]
fn the_summary_counts_what_was_replaced_and_the_ticks_with_nothing() {
    let times = ["2025-06-01 08:05", "2025-06-01 08:50", "2025-06-01 08:20", "2025-06-01 11:00"];
    let (found, summary) = rows(run_on(world(GAUGE), table(&times), every("1h", None)).unwrap(), &[]).unwrap();
    assert!(found.starts_with("1,2025-06-01 08:00:00,2 "));
    assert_mentions(summary.to_text(Language::English), &["(2 read, 2 replaced", "2 Ticks had no reading", "sorted"]);
}
