//! A table that is already in memory, as typed columns.

use std::sync::Arc;

use worldscript_grammar::message;

use super::{Cell, Columns, Row, Value};
use crate::quoting::excerpt;
use crate::{Error, Result};

/// Named columns of one length. As a [`Source`](crate::Source), its numbers feed a world without becoming text.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Frame {
    pub(crate) columns: Vec<(String, Column)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Column {
    /// NaN is an empty cell.
    Numbers(Vec<f64>),
    Integers(Vec<i64>),
    /// Each cell is the word at its code. Any other code, such as -1, is an empty cell.
    Texts {
        words: Vec<String>,
        codes: Vec<i64>,
    },
}

impl Column {
    fn len(&self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.len(),
            Self::Integers(cells) | Self::Texts { codes: cells, .. } => cells.len(),
        }
    }
}

pub(crate) fn word_at(words: &[String], code: i64) -> &str {
    usize::try_from(code).ok().and_then(|code| words.get(code)).map_or("", String::as_str)
}

impl Frame {
    pub fn new(columns: Vec<(String, Column)>) -> Result<Self> {
        let frame = Self { columns };
        let rows = frame.rows();
        let Some((name, uneven)) = frame.columns.iter().find(|(_, column)| column.len() != rows) else {
            return Ok(frame);
        };
        let (name, cells) = (excerpt(name), uneven.len());
        Err(Error::input(message!(
            "column `{name}` has {cells} cells, but the first has {rows}",
            "列 `{name}` 有 {cells} 个单元格，而第一列有 {rows} 个"
        )))
    }

    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, |(_, column)| column.len())
    }

    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|(known, _)| known == name).map(|(_, column)| column)
    }

    pub fn into_columns(self) -> Vec<(String, Column)> {
        self.columns
    }
}

pub(crate) struct FrameRows {
    frame: Arc<Frame>,
    pub selected: Vec<bool>,
    next: usize,
}

impl FrameRows {
    pub fn new(frame: Arc<Frame>, columns: &mut Columns) -> Self {
        for (name, _) in &frame.columns {
            columns.add(name.trim());
        }
        Self { selected: vec![true; frame.columns.len()], frame, next: 0 }
    }

    pub fn read(&mut self, row: &mut Row) -> bool {
        let at = self.next;
        if at == self.frame.rows() {
            return false;
        }
        self.next += 1;
        row.start(self.next as u64);
        for (column, (_, cells)) in self.frame.columns.iter().enumerate().filter(|(column, _)| self.selected[*column]) {
            let cell = match cells {
                Column::Numbers(cells) if cells[at].is_nan() => Value::EMPTY,
                Column::Numbers(cells) => Cell::Number(cells[at]),
                Column::Integers(cells) => Cell::Integer(cells[at]),
                Column::Texts { words, codes } => Cell::Text(word_at(words, codes[at]).trim()),
            };
            row.push(column, cell);
        }
        true
    }
}
