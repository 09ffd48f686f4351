//! What `ws run` and `ws replay` write on every Tick.

use std::path::{Path, PathBuf};

use clap::Args;
use worldscript::{Error, ErrorKind, Result, message, split_names};

use crate::files::is_standard_stream;

#[derive(Args)]
pub struct Streams {
    /// A row of values for each Tick, as .csv, .tsv, .jsonl or .parquet; - is CSV on standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// The values to show: any readable names; a population gives a row for each instance
    #[arg(short, long, value_name = "A,B")]
    watch: Vec<String>,
    /// Events, deviations, alarms, evolution and patches as JSON Lines; - is standard output
    #[arg(long, value_name = "FILE")]
    pub events: Option<PathBuf>,
}

impl Streams {
    pub fn watched(&self) -> Vec<String> {
        names_in(&self.watch)
    }

    fn paths(&self) -> impl Iterator<Item = &Path> {
        [&self.output, &self.events].into_iter().flatten().map(PathBuf::as_path)
    }

    pub fn uses_standard_output(&self) -> bool {
        self.paths().any(is_standard_stream)
    }

    /// The files that they go to. It is an error if both go to standard output instead.
    pub fn files(&self) -> Result<Vec<&Path>> {
        let (streams, files): (Vec<_>, _) = self.paths().partition(|path| is_standard_stream(path));
        if streams.len() < 2 {
            return Ok(files);
        }
        let fault = message!(
            "the table and the events cannot both go to standard output; give --output or --events a file",
            "表格和事件不能同时写到标准输出；请给 --output 或 --events 指定一个文件"
        );
        Err(Error::new(ErrorKind::File, fault))
    }
}

/// An option that takes names may be repeated, and may list several.
pub fn names_in(lists: &[String]) -> Vec<String> {
    lists.iter().flat_map(|list| split_names(list)).map(str::to_owned).collect()
}
