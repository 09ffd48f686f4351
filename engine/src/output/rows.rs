//! Writes rows cell by cell, in any format.

use std::path::Path;

use super::Sink;
use super::parquet::ParquetRows;
use super::text::TextRows;
use crate::number::Rounding;
use crate::table::word_at;
use crate::{Column, Frame, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TableFormat {
    Csv,
    Tsv,
    JsonLines,
    Parquet,
}

impl TableFormat {
    /// CSV, unless the extension says otherwise.
    pub fn of(path: &Path) -> Self {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("jsonl" | "ndjson" | "json") => Self::JsonLines,
            Some("tsv") => Self::Tsv,
            Some("parquet") => Self::Parquet,
            _ => Self::Csv,
        }
    }
}

/// What a column holds.
#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Integer,
    Number,
    Text,
}

pub(super) enum Rows {
    Text(TextRows),
    Parquet(Box<ParquetRows>),
}

impl Rows {
    pub fn new(sink: Sink, format: TableFormat, heading: &[(&str, Kind)]) -> Result<Self> {
        Ok(match format {
            TableFormat::Parquet => Self::Parquet(ParquetRows::new(sink, heading)?.into()),
            _ => Self::Text(TextRows::new(sink, format, &Vec::from_iter(heading.iter().map(|column| column.0)))?),
        })
    }

    pub fn null(&mut self) {
        match self {
            Self::Text(rows) => rows.null(),
            Self::Parquet(rows) => rows.null(),
        }
    }

    #[inline]
    pub fn integer(&mut self, integer: i64) {
        match self {
            Self::Text(rows) => rows.integer(integer),
            Self::Parquet(rows) => rows.integer(integer),
        }
    }

    /// NaN is no value.
    #[inline]
    pub fn number(&mut self, number: f64, rounding: Rounding) {
        match self {
            Self::Text(rows) => rows.value(number, rounding),
            Self::Parquet(rows) => rows.number(rounding.round(number)),
        }
    }

    pub fn text(&mut self, text: &str) -> Result<()> {
        match self {
            Self::Text(rows) => return rows.text(text),
            Self::Parquet(rows) => rows.text(text),
        }
        Ok(())
    }

    #[inline]
    pub fn end(&mut self) -> Result<()> {
        match self {
            Self::Text(rows) => rows.end(),
            Self::Parquet(rows) => rows.end(),
        }
    }

    /// Lets a reader see the rows so far, in a format that allows it.
    pub fn flush(&mut self) -> Result<()> {
        match self {
            Self::Text(rows) => rows.sink.flush(),
            Self::Parquet(_) => Ok(()),
        }
    }

    pub fn close(&mut self) -> Result<()> {
        match self {
            Self::Text(_) => self.flush(),
            Self::Parquet(rows) => rows.close(),
        }
    }
}

impl Frame {
    pub fn write(&self, sink: Sink, format: TableFormat) -> Result<()> {
        let kind = |column: &Column| match column {
            Column::Numbers(_) => Kind::Number,
            Column::Integers(_) => Kind::Integer,
            Column::Texts { .. } => Kind::Text,
        };
        let heading = Vec::from_iter(self.columns.iter().map(|(name, column)| (name.as_str(), kind(column))));
        let mut rows = Rows::new(sink, format, &heading)?;
        for at in 0..self.rows() {
            for (_, column) in &self.columns {
                match column {
                    Column::Numbers(cells) => rows.number(cells[at], Rounding::Exact),
                    Column::Integers(cells) => rows.integer(cells[at]),
                    Column::Texts { words, codes } => rows.text(word_at(words, codes[at]))?,
                }
            }
            rows.end()?;
        }
        rows.close()
    }
}
