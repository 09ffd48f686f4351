//! `ws backup`.

use std::path::PathBuf;

use clap::Args;
use indicatif::HumanBytes;
use worldscript::{Result, message};
use worldscript_server::{Backup, back_up, data_folder};

use crate::Status;
use crate::console::Console;

#[derive(Args)]
#[command(after_help = "To restore it, serve the program with --data COPY. It holds the server's tokens.")]
pub struct BackupCommand {
    /// A server's data folder, or the program that it lies beside; the server may be running
    #[arg(value_name = "DIR")]
    data: PathBuf,
    /// A new folder for the copy
    copy: PathBuf,
}

impl BackupCommand {
    pub fn execute(self, console: &Console) -> Result<Status> {
        let Backup { first_tick, bytes } = back_up(&data_folder(&self.data), &self.copy)?;
        let (copy, size) = (self.copy.display(), HumanBytes(bytes));
        console.aside_line(&message!(
            "Wrote {copy} ({size}), with the history from Tick {first_tick}.",
            "已写入 {copy}（{size}），含从 Tick {first_tick} 起的历史。"
        ));
        Ok(Status::Done)
    }
}
