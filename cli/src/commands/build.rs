//! `ws build`.

use std::path::PathBuf;

use clap::Args;
use worldscript::{Result, Script, check_outputs, message, write_atomically};

use crate::Status;
use crate::console::Console;
use crate::options::Compiling;
use crate::options::limits::footprint_if_wanted;

#[derive(Args)]
pub struct Build {
    /// A .ws source
    file: PathBuf,
    /// The image to write; it is replaced only by a whole new one [default: FILE with .wsb]
    #[arg(short, long, value_name = "OUT.wsb")]
    output: Option<PathBuf>,
    #[command(flatten)]
    compiling: Compiling,
}

impl Build {
    pub fn execute(self, console: &Console) -> Result<Status> {
        let output = self.output.unwrap_or_else(|| self.file.with_extension("wsb"));
        let options = self.compiling.options(console)?;
        let loaded = Script::read(&self.file, &options.limits)?.load(&options)?;
        console.aside(loaded.warnings.get(console.language));
        footprint_if_wanted(&self.file.display().to_string(), &loaded.program, &options)?;
        let bytes = loaded.program.to_bytes();
        check_outputs(&[&self.file], &[&output])?;
        write_atomically(&output, &bytes)?;

        let (name, rules, size) = (output.display(), loaded.program.rule_count(), bytes.len());
        console.aside_line(&message!(
            "Wrote {name} (rules: {rules}, bytes: {size})",
            "已写入 {name}（{rules} 条规则，{size} 字节）"
        ));
        Ok(Status::Done)
    }
}
