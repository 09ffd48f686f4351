//! The patches of `--config` and `--set`.

use std::path::Path;
use std::sync::Arc;

use clap::Args;
use worldscript::{CompileOptions, Patch, Program, Result, parse_settings, parse_value, precision_in};

use super::{Compiling, assignment};
use crate::console::Console;

#[derive(Args)]
#[command(next_help_heading = "Settings")]
pub struct Settings {
    /// Patch a number before Tick 1, after --config; `ws params` lists the keys
    #[arg(long, value_name = "KEY=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,
}

impl Settings {
    /// With the precision that these ask for.
    pub fn compile_options(&self, compiling: &Compiling, console: &Console) -> Result<CompileOptions> {
        let settings: Patch = self.patches(compiling)?.into_iter().flat_map(|(_, patch)| patch).collect();
        Ok(CompileOptions { precision: precision_in(&settings), ..compiling.options(console)? })
    }

    /// Loads a source or an image, and shows its warnings.
    pub fn load(&self, path: &Path, compiling: &Compiling, console: &Console) -> Result<Arc<Program>> {
        super::compiling::load(path, &self.compile_options(compiling, console)?, console)
    }

    /// In the order in which they apply, each with where it comes from.
    pub fn patches(&self, compiling: &Compiling) -> Result<Vec<(String, Patch)>> {
        let mut patches = Vec::from_iter(compiling.limit_args.read_config(parse_settings)?);
        let set = self.set.iter().map(|(key, value)| Ok((key.clone(), parse_value(key, value)?)));
        patches.push(("--set".to_owned(), set.collect::<Result<_>>()?));
        Ok(patches)
    }
}
