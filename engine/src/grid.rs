//! A small table for people to read.

use std::fmt;
use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use crate::quoting::printable;

/// `Display` lines its columns up in a terminal, Chinese text included.
#[derive(Clone, Debug, Default)]
pub struct Grid {
    /// The first is the header.
    pub rows: Vec<Vec<String>>,
    /// The columns that are aligned to the right.
    pub numeric: Range<usize>,
}

impl Grid {
    /// The header's names are separated by `|`.
    pub fn new(header: &str, numeric: Range<usize>) -> Self {
        Self { rows: vec![header.split('|').map(str::to_owned).collect()], numeric }
    }

    pub fn push(&mut self, row: impl IntoIterator<Item = String>) {
        self.rows.push(row.into_iter().map(|cell| printable(&cell)).collect());
    }

    pub fn has_rows(&self) -> bool {
        self.rows.len() > 1
    }
}

impl fmt::Display for Grid {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let width_of = |column: usize| self.rows.iter().filter_map(|row| Some(row.get(column)?.width())).max();
        let widths: Vec<usize> = (0..).map_while(width_of).collect();
        for row in &self.rows {
            let pad = |(column, cell): (usize, &String)| {
                let gap = " ".repeat(widths[column] - cell.width());
                if self.numeric.contains(&column) { gap + cell } else { format!("{cell}{gap}") }
            };
            writeln!(out, "{}", row.iter().enumerate().map(pad).collect::<Vec<_>>().join("  ").trim_end())?;
        }
        Ok(())
    }
}
