//! Formats and writes rows on another thread, a block at a time, while the world runs on.

use std::mem;

use super::rows::Rows;
use crate::Result;
use crate::number::Rounding;
use crate::offload::{CELLS_PER_JOB, Offload, reclaim};

pub(super) struct BackgroundRows {
    filling: Block,
    writer: Offload<Writer>,
}

/// What the number in a cell stands for. NaN is no value.
#[derive(Clone, Copy)]
pub(super) enum Layout {
    Integer,
    Number(Rounding),
    /// So many bytes of the block's texts.
    Text,
}

struct Writer {
    rows: Rows,
    columns: Vec<Layout>,
    /// The block that it was given last, and what came of writing that.
    block: Block,
    written: Result<()>,
}

/// Whole rows, in as few bytes as will do, since each must cross to another core.
#[derive(Default)]
struct Block {
    cells: Vec<f64>,
    texts: String,
}

impl Writer {
    fn write(&mut self) -> Result<()> {
        let (rows, mut texts) = (&mut self.rows, self.block.texts.as_str());
        for row in self.block.cells.chunks_exact(self.columns.len()) {
            for (&cell, layout) in row.iter().zip(&self.columns) {
                match layout {
                    _ if cell.is_nan() => rows.null(),
                    Layout::Integer => rows.integer(cell as i64),
                    Layout::Number(rounding) => rows.number(cell, *rounding),
                    Layout::Text => {
                        let text;
                        (text, texts) = texts.split_at(cell as usize);
                        rows.text(text)?;
                    }
                }
            }
            rows.end()?;
        }
        Ok(())
    }
}

impl BackgroundRows {
    pub fn new(rows: Rows, columns: Vec<Layout>) -> Self {
        let writer = Writer { rows, columns, block: Block::default(), written: Ok(()) };
        Self { filling: Block::default(), writer: Offload::new(writer) }
    }

    /// For the rows from now on.
    pub fn set_columns(&mut self, columns: Vec<Layout>) -> Result<()> {
        self.catch_up()?;
        self.writer.wait().columns = columns;
        Ok(())
    }

    #[inline]
    pub fn push(&mut self, cell: f64) {
        self.filling.cells.push(cell);
    }

    pub fn text(&mut self, text: &str) {
        self.filling.texts.push_str(text);
        self.push(text.len() as f64);
    }

    /// The error may be that of an earlier row.
    #[inline]
    pub fn end(&mut self) -> Result<()> {
        if self.filling.cells.len() + self.filling.texts.len() / 16 < CELLS_PER_JOB { Ok(()) } else { self.hand_over() }
    }

    /// Writes all rows so far, and lends the writer.
    pub fn catch_up(&mut self) -> Result<&mut Rows> {
        let writer = self.swap_blocks()?;
        writer.write().map(|()| &mut writer.rows)
    }

    fn hand_over(&mut self) -> Result<()> {
        self.swap_blocks()?;
        self.writer.start(|writer| writer.written = writer.write());
        Ok(())
    }

    /// Waits for the last block to be written, and gives the writer the next.
    fn swap_blocks(&mut self) -> Result<&mut Writer> {
        let writer = self.writer.wait();
        mem::swap(&mut writer.block, &mut self.filling);
        reclaim(&mut self.filling.cells);
        self.filling.texts.clear();
        mem::replace(&mut writer.written, Ok(())).map(|()| writer)
    }
}
