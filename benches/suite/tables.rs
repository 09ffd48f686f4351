//! Each format of input and output, around a program so small that the format is most of the work.

use criterion::{BatchSize, Criterion};
use worldscript::{
    Column, EventLog, Frame, Input, InputOptions, Run, Sink, Source, TableFormat, TableWriter, Watch, World,
};

use crate::{compile, group, one_thread};

const ROWS: u32 = 10_000;
const NAMES: [&str; 3] = ["a", "b", "c"];
const PROGRAM: &str = "State gauges [a, b, c, d]
When[up] d < 0.9: raise d 0.0123
When[down] d > 0.8: set d = 0.1
When always: emerge measured(d)
";

fn reading(row: u32, column: u32) -> f64 {
    f64::from((row * 37 + column * 211) % 1000) / 1000.0
}

fn lines(header: &str, line: impl Fn([f64; 3]) -> String) -> String {
    (0..ROWS).fold(header.to_owned(), |text, row| text + &line([0, 1, 2].map(|column| reading(row, column))) + "\n")
}

fn time(criterion: &mut Criterion, (family, name): (&str, &str), attach: impl Fn(&mut Run)) {
    group(criterion, family, ROWS).bench_function(name, |bencher| {
        let program = compile(PROGRAM);
        let fresh = || Run::new(World::new(program.clone(), one_thread()).unwrap());
        let complete = |mut run: Run| {
            run.ticks = Some(ROWS.into());
            attach(&mut run);
            run.complete().unwrap()
        };
        bencher.iter_batched(fresh, complete, BatchSize::PerIteration);
    });
}

pub fn inputs(criterion: &mut Criterion) {
    let feed =
        |run: &mut Run, source| run.input = Some(Input::open(source, &run.world, InputOptions::default()).unwrap());
    time(criterion, ("input", "none"), |_| {});
    for (format, text) in [
        ("csv", lines("a,b,c\n", |[a, b, c]| format!("{a},{b},{c}"))),
        ("tsv", lines("a\tb\tc\n", |[a, b, c]| format!("{a}\t{b}\t{c}"))),
        ("jsonl", lines("", |[a, b, c]| format!(r#"{{"a":{a},"b":{b},"c":{c}}}"#))),
    ] {
        time(criterion, ("input", format), |run| feed(run, Source::bytes(&format!("in.{format}"), text.clone())));
    }
    let numbers = |column| Column::Numbers((0..ROWS).map(|row| reading(row, column)).collect());
    let frame = Frame::new(NAMES.into_iter().map(String::from).zip((0..).map(numbers)).collect()).unwrap();
    time(criterion, ("input", "frame"), |run| feed(run, Source::frame("frame", frame.clone())));
}

pub fn outputs(criterion: &mut Criterion) {
    let nowhere = || Sink::stream("nowhere", std::io::sink());
    for (name, format) in [("csv", TableFormat::Csv), ("tsv", TableFormat::Tsv), ("jsonl", TableFormat::JsonLines)] {
        time(criterion, ("output", name), |run| {
            let watch = Watch::new(&run.world, &["a", "b", "c", "d"]).unwrap();
            run.table = Some(TableWriter::new(nowhere(), format, &run.world, watch, false).unwrap());
        });
    }
    time(criterion, ("output", "events"), |run| run.events = Some(EventLog::new(nowhere())));
}
