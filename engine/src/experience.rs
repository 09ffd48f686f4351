//! Experience libraries as JSON files.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};
use worldscript_bytecode::Experience;
use worldscript_grammar::message;

use crate::{Error, ErrorKind, Result, read_text};

const VERSION: u32 = 1;

/// `{"version": 1, "entries": [...]}`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ExperienceLibrary {
    version: u32,
    pub entries: Vec<Experience>,
}

impl ExperienceLibrary {
    pub fn new(entries: Vec<Experience>) -> Self {
        Self { version: VERSION, entries }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("names and numbers are JSON") + "\n"
    }

    pub fn from_json(text: &str) -> Result<Self> {
        match serde_json::from_str::<Self>(text) {
            Ok(library) if library.version == VERSION => Ok(library),
            Ok(Self { version, .. }) => Err(Error::input(message!(
                "the library is of version {version}, and this release reads version {VERSION}",
                "经验库的版本是 {version}，而本程序只能读取版本 {VERSION}"
            ))),
            Err(error) => Err(Error::input(message!("not an experience library: {error}", "不是经验库文件：{error}"))),
        }
    }
}

/// `导入经验库`: a program may read nothing outside its own folder, not even through a link.
pub fn import(folder: Option<&Path>, name: &str) -> Result<Vec<Experience>> {
    let outside = || {
        let fault =
            message!("only files under the source's own folder can be imported", "只能导入源文件所在文件夹之内的文件");
        Error::new(ErrorKind::File, fault)
    };
    let folder = fs::canonicalize(folder.ok_or_else(outside)?).map_err(|error| Error::reading(name, &error))?;
    // Refused before looking, so that the message does not tell which files exist elsewhere.
    let goes_down = |part| matches!(part, std::path::Component::Normal(_) | std::path::Component::CurDir);
    if !Path::new(name).components().all(goes_down) {
        return Err(outside());
    }
    let path = fs::canonicalize(folder.join(name)).map_err(|error| Error::reading(name, &error))?;
    if !path.starts_with(&folder) || !path.is_file() {
        return Err(outside());
    }
    Ok(ExperienceLibrary::from_json(&read_text(&path)?)?.entries)
}
