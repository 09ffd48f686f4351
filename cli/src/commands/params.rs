//! `ws params`.

use std::path::{Path, PathBuf};

use clap::Args;
use serde::Deserialize;
use worldscript::stdlib::LARGEST;
use worldscript::stdlib::fold;
use worldscript::{Grid, Parameter, Patch, Result, key_contains, label, message, parameters};

use super::remote::connect;
use crate::Status;
use crate::console::{Console, OutputFormat};
use crate::options::{Compiling, Settings};

#[derive(Args)]
pub struct Params {
    /// A .ws source or a .wsb image
    #[arg(required_unless_present = "server")]
    program: Option<PathBuf>,
    /// List only the keys that contain this text
    #[arg(default_value = "", hide_default_value = true)]
    filter: String,
    /// Ask a running server, by its address, program or data folder; PROGRAM is then left out
    #[arg(long, value_name = "URL", conflicts_with_all = ["config", "set"])]
    server: Option<String>,
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    compiling: Compiling,
}

impl Params {
    pub fn execute(self, console: &Console) -> Result<Status> {
        let listed = match (&self.server, &self.program) {
            (None, Some(program)) => self.of_program(program, console)?,
            _ => self.of_server()?,
        };
        match self.format {
            OutputFormat::Json => console.print_json(&listed)?,
            OutputFormat::Text => {
                let mut grid =
                    Grid::new(message!("Key|value|bounds|unpatched", "键|值|范围|原值").get(console.language), 1..2);
                for Parameter { key, value, original, low, high } in listed {
                    let original = if original == value { String::new() } else { original.to_string() };
                    grid.push([
                        label(&key, console.language).into_owned(),
                        value.to_string(),
                        format!("[{}, {}]", bound(low), bound(high)),
                        original,
                    ]);
                }
                console.print(grid)?;
            }
        }
        Ok(Status::Done)
    }

    fn of_program(&self, path: &Path, console: &Console) -> Result<Vec<Parameter>> {
        let program = self.settings.load(path, &self.compiling, console)?;
        let patches: Vec<Patch> = self.settings.patches(&self.compiling)?.into_iter().map(|(_, patch)| patch).collect();
        let filter = fold(&self.filter);
        Ok(parameters(&program, &patches)?.filter(|parameter| key_contains(&parameter.key, &filter)).collect())
    }

    fn of_server(&self) -> Result<Vec<Parameter>> {
        #[derive(Deserialize)]
        struct Page {
            params: Vec<Parameter>,
            more: bool,
        }
        let first = self.program.as_ref().filter(|first| self.filter.is_empty() && !first.is_file());
        let filter = first.map_or((&self.filter).into(), |filter| filter.to_string_lossy());
        let (client, mut listed) = (connect(self.server.as_deref())?, Vec::new());
        loop {
            let query = [("filter", &*filter), ("offset", &listed.len().to_string()), ("limit", "100000")];
            let Page { mut params, more } = client.get("/v1/params", &query)?;
            listed.append(&mut params);
            if !more {
                return Ok(listed);
            }
        }
    }
}

fn bound(number: f64) -> String {
    match number.abs() {
        size if size >= LARGEST => if number < 0.0 { "-∞" } else { "∞" }.to_owned(),
        0.0 | 1e-4..1e9 => number.to_string(),
        _ => format!("{number:e}"),
    }
}
