//! How a program is compiled or loaded.

use std::path::Path;
use std::sync::Arc;

use clap::Args;
use worldscript::{CompileOptions, Program, Result};

use super::Limiting;
use crate::console::Console;

#[derive(Args)]
#[command(next_help_heading = "Compiling")]
pub struct Compiling {
    /// Treat every warning as an error
    #[arg(long)]
    strict: bool,
    /// Allow evolution to switch rules on and off (新增规则, 淘汰)
    #[arg(long)]
    allow_rule_evolution: bool,
    #[command(flatten)]
    pub limiting: Limiting,
}

impl Compiling {
    pub fn options(&self, console: &Console) -> Result<CompileOptions> {
        let limits = self.limiting.limits()?;
        let Self { strict, allow_rule_evolution, .. } = *self;
        Ok(CompileOptions { strict, allow_rule_evolution, verbose: false, colored: console.colored, limits })
    }

    /// Loads a source or an image, and shows its warnings.
    pub fn load(&self, path: &Path, console: &Console) -> Result<Arc<Program>> {
        let loaded = worldscript::load(path, &self.options(console)?)?;
        console.aside(loaded.warnings.get(console.language));
        Ok(loaded.program)
    }
}
