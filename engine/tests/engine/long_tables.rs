//! Tables long enough to be read and written on other threads.

use std::io::{self, Cursor, Write};

use worldscript::{Input, InputOptions, Run, Sink, Source, TableFormat, TableWriter, Watch};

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
