//! `ws new`.

use std::fs;
use std::path::PathBuf;

use clap::Args;
use worldscript::{Error, ErrorKind, Language, Result, message, write_atomically};

use crate::Status;
use crate::console::Console;

macro_rules! template {
    ($language:literal) => {
        [
            ("main.ws", include_str!(concat!("../../templates/", $language, "/main.ws"))),
            ("readings.csv", include_str!(concat!("../../templates/", $language, "/readings.csv"))),
        ]
    };
}

#[derive(Args)]
pub struct New {
    /// The project's folder, which may exist already. Its files are in the language of --lang
    folder: PathBuf,
}

impl New {
    pub fn execute(self, console: &Console) -> Result<Status> {
        let files = match console.language {
            Language::English => template!("english"),
            Language::Chinese => template!("chinese"),
        };
        let files = files.map(|(name, text)| (self.folder.join(name), text));
        if let Some((path, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
            let path = path.display();
            let fault = message!("{path} exists already; choose another folder", "{path} 已存在；请换一个文件夹");
            return Err(Error::new(ErrorKind::File, fault));
        }
        let folder = self.folder.display();
        fs::create_dir_all(&self.folder).map_err(|error| Error::writing(&folder, &error))?;
        files.iter().try_for_each(|(path, text)| write_atomically(path, text.as_bytes()))?;
        let commands = "    ws test main.ws\n    ws run main.ws --input readings.csv";
        console.print_line(&message!(
            "Created main.ws and readings.csv in {folder}. There, try:\n{commands}",
            "已在 {folder} 中创建 main.ws 和 readings.csv。进入该文件夹后可以试试：\n{commands}"
        ))?;
        Ok(Status::Done)
    }
}
