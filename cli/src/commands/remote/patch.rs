//! `ws patch`.

use clap::Args;
use serde_json::{Map, Value, json};
use worldscript::bytecode::Precision;
use worldscript::{Grid, Result, label, message, parse_value};

use super::{Change, verdict};
use crate::Status;
use crate::console::Console;
use crate::options::assignment;

#[derive(Args)]
pub struct Patch {
    /// They land together before the next Tick; `ws params` lists the keys
    #[arg(value_name = "KEY=VALUE", value_parser = assignment, required_unless_present_any = ["revert", "reset"])]
    set: Vec<(String, String)>,
    /// Let a key follow the source again; repeatable
    #[arg(long, value_name = "KEY")]
    reset: Vec<String>,
    /// Undo the patch that made this version
    #[arg(long, value_name = "VERSION", conflicts_with_all = ["set", "reset"])]
    revert: Option<u64>,
    /// Revert even if a number has changed again since
    #[arg(long, requires = "revert")]
    force: bool,
    /// Refuse unless the server is still at this version
    #[arg(long, value_name = "VERSION")]
    base_version: Option<u64>,
    /// Only show what would change
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    change: Change,
}

impl Patch {
    pub fn execute(self, console: &Console) -> Result<Status> {
        let mut body = json!({"base_version": self.base_version, "dry_run": self.dry_run, "note": self.change.note});
        let path = if let Some(version) = self.revert {
            body["force"] = self.force.into();
            format!("/v1/patches/{version}/revert")
        } else {
            let set = self.set.iter().map(|(key, value)| Ok((key.clone(), parse_value(key, value)?.into())));
            let reset = self.reset.iter().map(|key| Ok((key.clone(), Value::Null)));
            body["set"] = reset.chain(set).collect::<Result<Map<_, _>>>()?.into();
            "/v1/patches".to_owned()
        };
        let answer: Value = self.change.remote.connect()?.post(&path, &body)?;
        self.change.remote.show(console, &answer, || {
            let mut grid = Grid::new(message!("Key|from|to", "键|原值|新值").get(console.language), 1..3);
            for change in answer["changes"].as_array().into_iter().flatten() {
                let [from, to] = ["from", "to"]
                    .map(|side| Precision::Double.tidy(change[side].as_f64().unwrap_or_default()).to_string());
                grid.push([label(change["key"].as_str().unwrap_or_default(), console.language).into_owned(), from, to]);
            }
            format!("{grid}{}", verdict(&answer, console.language))
        })
    }
}
