//! What a path on the command line stands for: a file, a folder of sources, or with `-` a standard stream.

use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;
use worldscript::{Error, Result, Sink, Source};

use crate::console::STANDARD_OUTPUT;
use crate::standard_input::StandardInput;

pub fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn source(path: &Path) -> Result<Source> {
    if is_standard_stream(path) {
        Ok(Source::stream("standard input", StandardInput::new()))
    } else {
        Source::file(path)
    }
}

pub fn sink(path: &Path) -> Result<Sink> {
    if is_standard_stream(path) { Ok(Sink::stream(STANDARD_OUTPUT, io::stdout())) } else { Sink::file(path) }
}

/// A file, or the sources in a folder.
pub fn sources(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let entries = WalkDir::new(path).sort_by_file_name().into_iter().collect::<Result<Vec<_>, _>>();
    let files = entries
        .map_err(|error| Error::reading(path.display(), &error.into()))?
        .into_iter()
        .map(|entry| entry.into_path());
    Ok(files.filter(|file| file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ws"))).collect())
}
