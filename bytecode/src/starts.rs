//! Where each row of a table begins, in little over two bytes a row.

use crate::{Row, Shapes, Table};

/// Where a row's references and numbers begin in its table.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct RowStart {
    pub refs: u32,
    pub numbers: u32,
}

/// Rows come in blocks so short that a byte holds the distance of each from its block's start.
#[derive(Clone, Debug)]
pub(crate) struct RowStarts {
    /// A block has 2 to the power of this many rows.
    shift: u32,
    blocks: Vec<RowStart>,
    offsets: Vec<[u8; 2]>,
}

impl RowStart {
    #[inline(always)]
    pub fn row<'a>(self, table: &'a Table, index: usize, shapes: &'a Shapes) -> Row<'a> {
        let shape_id = table.shapes[index];
        let shape = shapes.get(shape_id);
        let refs = &table.refs[self.refs as usize..][..shape.refs.len()];
        let numbers =
            table.numbers.as_slice().slice(self.numbers as usize..self.numbers as usize + shape.numbers as usize);
        Row { shape_id, shape, refs, numbers }
    }
}

impl RowStarts {
    /// With room for so many rows of these shapes.
    pub fn new(rows: usize, shapes: &Shapes) -> Self {
        let longest =
            shapes.headers().iter().map(|header| header.refs.len().max(header.numbers as usize)).fold(1, usize::max);
        let shift = (usize::from(u8::MAX) / longest + 1).ilog2();
        Self { shift, blocks: Vec::with_capacity((rows >> shift) + 1), offsets: Vec::with_capacity(rows) }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.offsets.len()
    }

    #[inline]
    pub fn push(&mut self, start: RowStart) {
        if self.len() >> self.shift == self.blocks.len() {
            self.blocks.push(start);
        }
        let block = self.blocks[self.blocks.len() - 1];
        self.offsets.push([(start.refs - block.refs) as u8, (start.numbers - block.numbers) as u8]);
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> RowStart {
        let (block, [refs, numbers]) = (self.blocks[row >> self.shift], self.offsets[row]);
        RowStart { refs: block.refs + u32::from(refs), numbers: block.numbers + u32::from(numbers) }
    }
}

impl Table {
    /// Every row, in order.
    pub fn rows<'a>(&'a self, shapes: &'a Shapes) -> impl ExactSizeIterator<Item = Row<'a>> {
        let mut start = RowStart::default();
        (0..self.shapes.len()).map(move |index| {
            let row = start.row(self, index, shapes);
            start.refs += row.refs.len() as u32;
            start.numbers += row.numbers.len() as u32;
            row
        })
    }
}
