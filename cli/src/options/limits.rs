//! The options that set limits, and the file that may set them too.

use std::path::PathBuf;
use std::sync::OnceLock;

use clap::Args;
use worldscript::vm::Footprint;
use worldscript::{CompileOptions, Limit, Limits, Program, Result, footprint, parse_limit, parse_limits, read_text};

use super::assignment;

type Adjustment = (Limit, u64);

#[derive(Args)]
#[command(next_help_heading = "Limits")]
pub struct LimitArgs {
    /// A TOML file of settings, other patch keys and [limits]
    #[arg(long, value_name = "ws.toml", help_heading = "Settings")]
    pub config: Option<PathBuf>,
    /// Refuse a program whose Tick could take more work than this; `ws check --verbose` shows it
    #[arg(long, value_name = "N", value_parser = only(Limit::Budget))]
    budget: Option<Adjustment>,
    /// Refuse a program whose world could take more memory than this, such as 512MiB
    #[arg(long, value_name = "BYTES", value_parser = only(Limit::Memory))]
    memory_limit: Option<Adjustment>,
    /// Raise or lower any limit, such as instances=200M
    #[arg(long = "limit", value_name = "NAME=N", value_parser = adjustment)]
    limits: Vec<Adjustment>,
    /// The file may be a pipe, which can be read only once.
    #[arg(skip)]
    config_text: OnceLock<Result<String>>,
}

impl LimitArgs {
    /// The defaults, then the file's, then the options'.
    pub fn limits(&self) -> Result<Limits> {
        let configured = self.read_config(parse_limits)?.into_iter().flat_map(|(_, limits)| limits);
        let given = self.limits.iter().copied().chain(self.budget).chain(self.memory_limit);
        Ok(Limits::default().with(configured.chain(given)))
    }

    /// The name of the `--config` file, if there is one, and what `parse` finds in it.
    pub fn read_config<T>(&self, parse: fn(&str) -> Result<T>) -> Result<Option<(String, T)>> {
        let Some(path) = &self.config else { return Ok(None) };
        let text = self.config_text.get_or_init(|| read_text(path)).as_ref().map_err(Clone::clone)?;
        let found = parse(text).map_err(|error| error.at(path.display()))?;
        Ok(Some((path.display().to_string(), found)))
    }
}

/// For commands that make no world. Planning one takes about as long as compiling, so they do it only when asked.
pub fn wants_footprint(options: &CompileOptions) -> bool {
    let is_set = |&limit: &Limit| options.limits.get(limit) != Limits::default().get(limit);
    options.verbose || [Limit::Budget, Limit::Memory].iter().any(is_set)
}

pub fn footprint_if_wanted(name: &str, program: &Program, options: &CompileOptions) -> Result<Option<Footprint>> {
    wants_footprint(options).then(|| footprint(program, options).map_err(|error| error.at(name))).transpose()
}

pub fn adjustment(text: &str) -> Result<Adjustment, String> {
    let (name, value) = assignment(text)?;
    parse_limit(&name, &value).map_err(|error| error.to_string())
}

pub fn only(limit: Limit) -> impl Fn(&str) -> Result<Adjustment> + Clone {
    move |value| parse_limit(limit.name(), value)
}
