//! The patches of `--config` and `--set`.

use clap::Args;
use worldscript::{Patch, Result, parse_settings, parse_value};

use super::{Compiling, assignment};

#[derive(Args)]
#[command(next_help_heading = "Settings")]
pub struct Settings {
    /// Patch a number before Tick 1, after --config; `ws params` lists the keys
    #[arg(long, value_name = "KEY=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,
}

impl Settings {
    /// In the order in which they apply, each with where it comes from.
    pub fn patches(&self, compiling: &Compiling) -> Result<Vec<(String, Patch)>> {
        let mut patches = Vec::from_iter(compiling.limiting.read_config(parse_settings)?);
        let set = self.set.iter().map(|(key, value)| Ok((key.clone(), parse_value(key, value)?)));
        patches.push(("--set".to_owned(), set.collect::<Result<_>>()?));
        Ok(patches)
    }
}
