//! Tables long enough to be read and written on other threads.

use std::io::{self, Cursor, Write};

use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use worldscript::{Column, Frame, Input, InputOptions, Run, Sink, Source, TableFormat, TableWriter, Watch};

use crate::{Captured, assert_mentions, run_on, world, written};

const ROWS: u64 = 40_000;
const METER: &str = "State meter [load[0,100000], open]\n";

fn table(header: &str, row: impl Fn(u64) -> String) -> String {
    (0..ROWS).fold(format!("{header}\n"), |table, at| table + &row(at) + "\n")
}

fn loads() -> String {
    table("load,open", |at| format!("{at}.5,{}", if at % 7 == 0 { "" } else { "1" }))
}

#[test]
fn a_file_gives_what_a_pipe_does() {
    let stamped = InputOptions { time: vec!["at".into()], ..InputOptions::default() };
    let fleet = table("at,id,speed", |at| format!("{},car-{},{}", 1_700_000_000 + at / 2, at % 3, at % 90));
    for (source, table, options, watch) in
        [(METER, loads(), InputOptions::default(), "meter"), ("State car ×0~5 [speed[0,120]]", fleet, stamped, "car")]
    {
        let mut piped = Run::new(world(source));
        let pipe = Source::stream("in.csv", Cursor::new(table.clone()));
        piped.input = Some(Input::open(pipe, &piped.world, options.clone()).unwrap());
        let [piped, stored] = [piped, run_on(world(source), table, options).unwrap()]
            .map(|run| written(run, &[watch], TableFormat::Csv).unwrap());
        assert!(piped.0 == stored.0 && stored.0.lines().count() as u64 > ROWS);
        assert_eq!(piped.1.inputs, stored.1.inputs);
    }
}

#[test]
fn no_row_is_read_beyond_the_last_tick() {
    let mut run = run_on(world(METER), loads(), InputOptions::default()).unwrap();
    run.ticks = Some(31_000);
    let (text, summary) = written(run, &["load"], TableFormat::Csv).unwrap();
    assert_eq!((text.lines().last(), summary.inputs[0].rows), (Some("31000,30999.5"), 31_000));
}

#[test]
fn the_ticks_before_a_late_error_are_run_and_written() {
    let mut run = run_on(world(METER), loads() + "\"1,1\n2,1\n3,1\n", InputOptions::default()).unwrap();
    let (captured, watch) = (Captured::default(), Watch::new(&run.world, &["load"]).unwrap());
    run.table = Some(TableWriter::new(captured.sink(), TableFormat::Csv, &run.world, watch, false).unwrap());
    assert_mentions(run.complete().unwrap_err(), &["40002", "quote"]);
    assert!(captured.text().lines().skip(1).eq((0..ROWS).map(|at| format!("{},{at}.5", at + 1))));
}

#[test]
fn a_write_that_fails_ends_the_run() {
    struct Full;
    impl Write for Full {
        fn write(&mut self, _: &[u8]) -> io::Result<usize> {
            Err(io::ErrorKind::StorageFull.into())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let mut run = Run::new(world(METER));
    let (sink, watch) = (Sink::stream("out.csv", Full), Watch::new(&run.world, &["meter"]).unwrap());
    run.table = Some(TableWriter::new(sink, TableFormat::Csv, &run.world, watch, false).unwrap());
    assert_mentions(run.complete().unwrap_err(), &["out.csv"]);
}

/// Ids come in order, out of order, twice, or not at all, and some are unknown or missing.
#[test]
fn long_form_from_parquet_is_that_from_text() {
    let (mut random, mut rows) = (ChaCha8Rng::seed_from_u64(7), Vec::new());
    for second in 0..120 {
        let mut ids = Vec::from_iter(0..random.random_range(90..=100));
        match second % 4 {
            0 => ids[50..].shuffle(&mut random),
            1 => ids.insert(random.random_range(0..90), random.random_range(-1..110)),
            _ => {}
        }
        rows.extend(ids.into_iter().map(|id| (second, id, random.random_range(0..3), random.random_range(-1..99))));
    }
    let texts =
        |count, spell: fn(i64) -> String, codes| Column::Texts { words: (0..count).map(spell).collect(), codes };
    let speeds = rows.iter().map(|row| if row.3 < 0 { f64::NAN } else { row.3.into() }).collect();
    let columns = [
        (
            "at",
            texts(120, |at| format!("2025-06-01 08:0{}:{:02}", at / 60, at % 60), rows.iter().map(|it| it.0).collect()),
        ),
        ("id", texts(110, |id| id.to_string(), rows.iter().map(|row| row.1).collect())),
        ("road", Column::Integers(rows.iter().map(|row| row.2).collect())),
        ("speed", Column::Numbers(speeds)),
    ];
    let frame = Frame::new(columns.map(|(name, cells)| (name.to_owned(), cells)).into()).unwrap();
    for (count, tick) in [("100", None), ("0~105", None), ("0~105", Some(std::time::Duration::from_secs(2)))] {
        let source = format!(
            "meso State road ×3 [mean[0,120]]\nmicro State car ×{count} of road [speed[0,120]]\nLink speed aggregate→ mean"
        );
        let [text, parquet] = [TableFormat::Csv, TableFormat::Parquet].map(|format| {
            let (file, options) =
                (Captured::default(), InputOptions { time: vec!["at".into()], tick, ..Default::default() });
            frame.write(file.sink(), format).unwrap();
            let run = run_on(world(&source), &*file.0.lock().unwrap(), options).unwrap();
            let (table, mut summary) = written(run, &["car"], TableFormat::Csv).unwrap();
            let report = summary.inputs.remove(0);
            (table, report.rows, report.columns, Vec::from_iter(report.skipped.iter().map(|skipped| skipped.count)))
        });
        assert!(text == parquet && text.1 == rows.len() as u64, "{count} {tick:?}");
    }
}
