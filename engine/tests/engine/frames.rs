//! Tables in memory give and take what tables of text do.

use worldscript::{Column, Frame, FrameWriter, Job, Run, Source, TableFormat, TableWriter, Watch};

use crate::{Captured, ROOM, world};

/// The output, which must be the same through a frame and written directly, and the warnings.
fn outcome(program: &str, source: Source, watched: &[&str]) -> (String, usize) {
    let (mut run, direct, gathered) = (Run::new(world(program)), Captured::default(), Captured::default());
    let mut job = Job::default();
    job.input.format.missing.push("-200".into());
    job.assign(&mut run, Some(source)).unwrap();
    let watch = Watch::new(&run.world, watched).unwrap();
    run.frame = Some(FrameWriter::new(watch.clone(), false));
    run.table = Some(TableWriter::new(direct.sink(), TableFormat::Csv, &run.world, watch, false).unwrap());
    let warnings = run.complete().unwrap().warnings().len();
    run.frame.unwrap().finish(&run.world).write(gathered.sink(), TableFormat::Csv).unwrap();
    assert_eq!(gathered.text(), direct.text());
    (direct.text(), warnings)
}

fn frame(columns: Vec<(&str, Column)>) -> Source {
    let named = columns.into_iter().map(|(name, column)| (name.to_owned(), column));
    Source::frame("frame", Frame::new(named.collect()).unwrap())
}

#[test]
fn gaps_and_faults_mean_what_they_do_in_text() {
    let heat = Column::Numbers(vec![13.6, f64::NAN, -200.0, f64::INFINITY, 5000.0, -7.25]);
    let damp = Column::Texts { words: vec!["40%".into(), " 是".into()], codes: vec![0, -1, 1, 0, 9, 1] };
    let text = "温度,湿度\n13.6,40%\n,\n-200,是\ninf,40%\n5000,\n-7.25,是\n";
    let expected = outcome(ROOM, Source::bytes("text", text), &[]);
    assert_eq!(outcome(ROOM, frame(vec![("温度", heat), ("湿度", damp)]), &[]), expected);
    assert_eq!(expected.1, 2);
}

#[test]
fn numbers_serve_as_ticks_and_ids_in_long_form() {
    let cars = "State car ×2 [speed[0,100]=0 (Δmax=1)]\n";
    let (ticks, ids) = (Column::Integers(vec![1, 1, 2]), Column::Numbers(vec![0.0, 1.0, 1.0]));
    let source = frame(vec![("tick", ticks), ("id", ids), ("speed", Column::Integers(vec![10, 20, 30]))]);
    assert_eq!(outcome(cars, source, &["speed"]).0, "tick,id,speed\n1,0,10\n1,1,20\n2,0,10\n2,1,30\n");
}

#[test]
fn columns_must_be_of_one_length() {
    let columns = vec![("a".into(), Column::Integers(vec![1])), ("b".into(), Column::Numbers(Vec::new()))];
    assert!(Frame::new(columns).unwrap_err().to_string().contains("`b` has 0 cells"));
}
