//! `ws select`.

use std::io;
use std::path::{Path, PathBuf};

use clap::Args;
use worldscript::filter::{Budget, Filter, Schema, select};
use worldscript::{Error, Limit, Limits, Result, read_text};

use crate::Status;
use crate::console::STANDARD_OUTPUT;
use crate::files::source;
use crate::options::limits::{adjustment, only};

#[derive(Args)]
pub struct Select {
    /// Such as 'status == "done" or priority >= 4 and tag == "ruby"'
    condition: String,
    /// JSON Lines; - is standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Print only this field of each record, one a line
    #[arg(long, value_name = "FIELD")]
    print: Option<String>,
    /// The fields, operators and values that are allowed, as JSON
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// Give no answer if it takes more than N visits to the condition's nodes, over all records
    #[arg(long, value_name = "N", value_parser = only(Limit::FilterVisits))]
    budget: Option<(Limit, u64)>,
    /// Raise or lower a limit, such as filter_tokens=128
    #[arg(long = "limit", value_name = "NAME=N", value_parser = adjustment)]
    limits: Vec<(Limit, u64)>,
}

impl Select {
    pub fn execute(self) -> Result<Status> {
        let limits = Limits::default().with(self.limits.into_iter().chain(self.budget));
        let schema = self.schema.as_deref().map(read_schema).transpose()?;
        let schema = schema.as_ref();

        let filter = Filter::parse(&self.condition, schema, &limits)?;
        let mut budget = Budget::new(schema.map_or(limits, |schema| schema.tighten(&limits)).filter_visits);
        let selection = select(&filter, schema, source(&self.file)?, self.print.as_deref(), &mut budget)?;
        selection.write_to(&mut io::stdout().lock()).map_err(|error| Error::writing(STANDARD_OUTPUT, &error))?;
        Ok(Status::Done)
    }
}

fn read_schema(path: &Path) -> Result<Schema> {
    Schema::from_json(&read_text(path)?).map_err(|error| error.at(path.display()))
}
