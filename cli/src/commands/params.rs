//! `ws params`.

use std::path::PathBuf;

use clap::Args;
use worldscript::bytecode::HUGE;
use worldscript::stdlib::fold;
use worldscript::{Grid, Parameter, Patch, Result, message, parameters};

use crate::Status;
use crate::console::{Console, OutputFormat};
use crate::options::{Compiling, Settings};

#[derive(Args)]
pub struct Params {
    /// A .ws source or a .wsb image
    program: PathBuf,
    /// List only the keys that contain this text
    #[arg(default_value = "", hide_default_value = true)]
    filter: String,
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    compiling: Compiling,
}

impl Params {
    pub fn execute(self, console: &Console) -> Result<Status> {
        let program = self.compiling.load(&self.program, console)?;
        let patches: Vec<Patch> = self.settings.patches(&self.compiling)?.into_iter().map(|(_, patch)| patch).collect();
        let filter = fold(&self.filter);
        let listed = parameters(&program, &patches)?.filter(|parameter| fold(&parameter.key).contains(&*filter));
        match self.format {
            OutputFormat::Json => console.print_json(&listed.collect::<Vec<_>>())?,
            OutputFormat::Text => {
                let mut grid =
                    Grid::new(message!("Key|value|bounds|unpatched", "键|值|范围|原值").get(console.language), 1..2);
                for Parameter { key, value, original, low, high } in listed {
                    let original = if original == value { String::new() } else { original.to_string() };
                    grid.push([key, value.to_string(), format!("[{}, {}]", bound(low), bound(high)), original]);
                }
                console.print(grid)?;
            }
        }
        Ok(Status::Done)
    }
}

fn bound(number: f64) -> String {
    match number.abs() {
        size if size as f32 >= HUGE => if number < 0.0 { "-∞" } else { "∞" }.to_owned(),
        0.0 | 1e-4..1e9 => number.to_string(),
        _ => format!("{number:e}"),
    }
}
