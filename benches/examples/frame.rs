//! The Rust library's side of `benches/frames.py`: the same run over the same columns, with no Python.
//!
//! Usage: frame PROGRAM COLUMN.f64…   Prints the run's seconds, and the sum of its last column.

use std::error::Error;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;
use std::{env, fs};

use worldscript::{Column, CompileOptions, Frame, FrameWriter, Job, Run, Source, Watch, World, WorldOptions};

fn main() -> Result<(), Box<dyn Error>> {
    let mut paths = env::args_os().skip(1).map(PathBuf::from);
    let program = worldscript::load(&paths.next().ok_or("no program")?, &CompileOptions::default())?.program;
    let mut columns = Vec::new();
    for path in paths {
        let numbers = fs::read(&path)?.as_chunks().0.iter().copied().map(f64::from_ne_bytes).collect();
        columns.push((path.file_stem().unwrap_or_default().display().to_string(), Column::Numbers(numbers)));
    }
    let frame = Arc::new(Frame::new(columns)?);

    let started = Instant::now();
    let mut run = Run::new(World::new(program, WorldOptions::default())?);
    Job::default().assign(&mut run, Some(Source::frame("frame", frame.clone())))?;
    run.frame = Some(FrameWriter::new(Watch::new(&run.world, &[""; 0])?, false));
    run.complete()?;
    let table = run.frame.take().ok_or("no table")?.finish(&run.world);
    let seconds = started.elapsed().as_secs_f64();

    let Some((_, Column::Numbers(last))) = table.into_columns().pop() else { return Err("no values".into()) };
    println!("{seconds} {}", last.iter().sum::<f64>());
    Ok(())
}
