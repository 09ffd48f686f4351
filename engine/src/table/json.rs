//! The rows of JSON Lines. A nested object's keys join their parent's with a dot.

use std::borrow::Cow;
use std::fmt;
use std::io::{BufRead, BufReader};

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::{Columns, Reason, Row, SkipLog, Wanted, unreadable};
use crate::Result;
use crate::text::Lines;

const DEEPEST: usize = 4;

/// Past this many columns, only keys that are used are remembered, so that ever-new keys cannot fill the memory.
const UNUSED_KEPT: usize = 4096;

pub fn recognise(start: &str) -> bool {
    start.lines().map(str::trim_start).filter(|line| !line.is_empty()).take(3).any(|line| line.starts_with('{'))
}

pub struct JsonLines {
    reader: BufReader<Lines>,
    text: String,
    line: u64,
}

impl JsonLines {
    pub fn new(lines: Lines) -> Self {
        Self { reader: BufReader::new(lines), text: String::new(), line: 0 }
    }

    pub fn position(&self) -> (&Lines, u64) {
        (self.reader.get_ref(), self.line)
    }

    pub fn read(&mut self, row: &mut Row, columns: &mut Columns, log: &mut SkipLog, wanted: Wanted) -> Result<bool> {
        loop {
            self.text.clear();
            self.line += 1;
            self.reader.get_mut().start_row();
            if self.reader.read_line(&mut self.text).map_err(|error| unreadable(error).on_line(self.line))? == 0 {
                return Ok(false);
            }
            let text = self.text.trim().trim_start_matches('\u{FEFF}');
            if text.is_empty() {
                log.note(Reason::Blank, self.line);
            } else if ["//", "#", "```"].iter().any(|mark| text.starts_with(mark)) {
                log.note(Reason::Caption, self.line);
            } else {
                let mut parse = |text: &str| {
                    row.start(self.line);
                    Object { row, columns, wanted, prefix: "", depth: 0 }.parse(text).is_ok()
                };
                // Python writes these two, which JSON lacks.
                if !parse(text) && !parse(&text.replace("NaN", "null").replace("Infinity", "1e999")) {
                    row.start(self.line);
                    row.damaged = true;
                    log.note(Reason::NotJson, self.line);
                }
                return Ok(true);
            }
        }
    }
}

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

struct Object<'a> {
    row: &'a mut Row,
    columns: &'a mut Columns,
    wanted: Wanted<'a>,
    prefix: &'a str,
    depth: usize,
}

impl Object<'_> {
    fn parse(self, text: &str) -> serde_json::Result<()> {
        let mut parser = serde_json::Deserializer::from_str(text);
        parser.deserialize_map(self)?;
        parser.end()
    }

    fn take(&mut self, name: &str, value: &str) -> serde_json::Result<()> {
        if value.starts_with('{') && self.depth < DEEPEST {
            let (prefix, depth) = (&format!("{name}."), self.depth + 1);
            return Object { row: self.row, columns: self.columns, wanted: self.wanted, prefix, depth }.parse(value);
        }
        let column = match self.columns.find(name) {
            Some(column) => column,
            None if self.columns.names.len() < UNUSED_KEPT || (self.wanted)(name) => self.columns.add(name),
            None => return Ok(()),
        };
        match value {
            "null" => self.row.push(column, ""),
            _ if value.starts_with('"') => self.row.push(column, serde_json::from_str::<Text>(value)?.0.trim()),
            _ => self.row.push(column, value),
        }
        Ok(())
    }
}

impl<'de> Visitor<'de> for Object<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<Map: MapAccess<'de>>(mut self, mut map: Map) -> Result<(), Map::Error> {
        while let Some((Text(key), value)) = map.next_entry::<Text, &RawValue>()? {
            let name = if self.prefix.is_empty() { key } else { Cow::Owned(format!("{}{key}", self.prefix)) };
            self.take(name.trim(), value.get()).map_err(serde::de::Error::custom)?;
        }
        Ok(())
    }
}
