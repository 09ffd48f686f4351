//! Timestamps, and rows placed in Ticks by them.

use worldscript::{InputOptions, Result, Summary, parse_duration};

use crate::{assert_mentions, feed_room, warnings};

fn by_time(table: &str, tick: Option<&str>, format: Option<&str>) -> Result<(String, Summary)> {
    let (tick, time_format) = (tick.map(|tick| parse_duration(tick).unwrap()), format.map(str::to_owned));
    feed_room(
        format!("t,温度\n{table}"),
        InputOptions { time: vec!["T".into()], tick, time_format, ..InputOptions::default() },
    )
}

#[test]
fn times_are_carried_as_written_and_a_step_back_is_reported() {
    let (found, summary) = by_time("2024-01-02,1\n2024-01-01,2\nlater,3\n", None, None).unwrap();
    assert_eq!(found, "1,2024-01-02,1,0 2,2024-01-01,2,0 3,later,3,0");
    assert_mentions(warnings(&summary), &["line 3: time runs backwards"]);
}

#[test]
fn gaps_are_ticks_the_last_row_wins_and_late_rows_find_their_ticks() {
    let table = "2024-01-01 08:10,1\n2024-01-01 08:50,2\n2024-01-01 08:55,\n2024-01-01 10:00,3\n2024-01-01 09:00,4\n";
    let (found, summary) = by_time(table, Some("1h"), None).unwrap();
    assert_eq!(found, "1,2024-01-01 08:00:00,2,0 2,2024-01-01 09:00:00,4,0 3,2024-01-01 10:00:00,3,0");
    assert_eq!(warnings(&summary), "");
}

#[test]
fn usual_spellings_of_a_time_agree() {
    for (time, format) in [
        ("2024-01-31T08:30:00", None),
        ("2024/1/31 8:30", None),
        ("2024/01/31 08:30:00.25", None),
        ("2024年1月31日 8时30分", None),
        ("31/01/2024 08:30", Some("%d/%m/%Y %H:%M")),
        ("45322.354166667", Some("excel")),
    ] {
        assert_eq!(
            by_time(&format!("{time},1\n"), Some("30m"), format).unwrap().0,
            "1,2024-01-31 08:30:00,1,0",
            "{time}"
        );
    }
    assert_eq!(
        by_time("1700000040,1\n1700000100,2\n", Some("1m"), None).unwrap().0,
        "1,1700000040,1,0 2,1700000100,2,0"
    );
}

#[test]
fn offsets_name_instants_and_days_start_at_local_midnight() {
    let (found, _) =
        by_time("2024-01-01T07:00+08:00,1\n2024-01-01T15:59Z,2\n2024-01-01T16:00Z,3\n", Some("1d"), None).unwrap();
    assert_eq!(found, "1,2024-01-01 00:00:00+08:00,2,0 2,2024-01-02 00:00:00+08:00,3,0");
}

#[test]
fn a_time_may_be_spread_over_columns() {
    let (time, tick) = (["y", "m", "d"].map(str::to_owned).into(), Some(parse_duration("1d").unwrap()));
    let (found, _) =
        feed_room("d,m,y,温度\n28,2,2023,1\n1,3,2023,2\n", InputOptions { time, tick, ..InputOptions::default() })
            .unwrap();
    assert_eq!(found, "1,2023-02-28 00:00:00,1,0 2,2023-03-01 00:00:00,2,0");
}

#[test]
fn doubtful_times_are_refused() {
    let refusal = |table| by_time(table, Some("1s"), None).unwrap_err();
    assert_mentions(refusal("01/02/2024,1\n"), &["line 2", "`01/02/2024`", "--time-format"]);
    assert_mentions(refusal("45322,1\n"), &["--time-format"]);
    assert_mentions(refusal("2024-01-01,1\n2204-01-01,2\n"), &["line 3", "Ticks after the last one"]);
    assert_mentions(by_time("9,1\n8,1\n7,1\n6,1\n", None, None).unwrap_err(), &["--tick", "oldest first"]);
    assert!(["0s", "-1h", "1 month", "soon"].iter().all(|text| parse_duration(text).is_err()));
}
