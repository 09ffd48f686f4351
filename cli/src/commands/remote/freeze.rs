//! `ws freeze`.

use clap::Args;
use serde_json::{Value, json};
use worldscript::{Result, message};

use super::Change;
use crate::Status;
use crate::console::Console;

#[derive(Args)]
pub struct Freeze {
    /// Let evolution go on
    #[arg(long)]
    off: bool,
    #[command(flatten)]
    change: Change,
}

impl Freeze {
    pub fn execute(self, console: &Console) -> Result<Status> {
        let answer: Value = self
            .change
            .remote
            .connect()?
            .post("/v1/evolution", &json!({"frozen": !self.off, "note": self.change.note}))?;
        let text = match self.off {
            true => message!("Evolution goes on.\n", "演化已恢复。\n"),
            false => message!("Evolution is frozen.\n", "演化已冻结。\n"),
        };
        self.change.remote.show(console, &answer, || text.get(console.language).to_owned())
    }
}
