//! Lists of texts by key: what a server must remember across a restart, apart from its world.

use rusqlite::params;
use worldscript::Result;

use super::Database;

pub(super) const SCHEMA: &str =
    "CREATE TABLE IF NOT EXISTS notes (list TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (list, key)) STRICT";

/// A change to one entry.
pub struct Note {
    pub list: String,
    pub key: String,
    /// `None` removes it.
    pub value: Option<String>,
}

impl Database {
    pub fn set_note(&self, list: &str, key: &str, value: Option<&str>) -> Result<()> {
        match value {
            Some(value) => self.run("REPLACE INTO notes VALUES (?, ?, ?)", [list, key, value]).map(drop),
            None => self.run("DELETE FROM notes WHERE list = ? AND key = ?", [list, key]).map(drop),
        }
    }

    /// In the order of their keys.
    pub fn notes(&self, list: &str) -> Result<Vec<(String, String)>> {
        self.notes_from(list, "", u32::MAX as usize)
    }

    pub fn notes_from(&self, list: &str, first: &str, most: usize) -> Result<Vec<(String, String)>> {
        if self.format()? == 1 {
            return Ok(Vec::new());
        }
        let sql = "SELECT key, value FROM notes WHERE list = ? AND key >= ? ORDER BY key LIMIT ?";
        self.query(sql, params![list, first, most as u64], |row| Ok((row.get(0)?, row.get(1)?)))
    }
}
