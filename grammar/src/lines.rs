//! Finds the line and column of an offset.

/// Both count from 1, and the column counts characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// The size of the stretches of source whose first position is remembered.
const STRIDE: usize = 1024;

/// Answers in constant time however long the lines are, from under 1% of the source's size in memory.
pub struct LineIndex<'s> {
    source: &'s str,
    marks: Vec<Position>,
}

impl<'s> LineIndex<'s> {
    pub fn new(source: &'s str) -> Self {
        // A byte order mark takes no column.
        let mut position = Position { line: 1, column: u32::from(!source.starts_with('\u{FEFF}')) };
        let mut marks = vec![position];
        for stretch in source.as_bytes().chunks_exact(STRIDE) {
            position = advance(position, stretch);
            marks.push(position);
        }
        Self { source, marks }
    }

    /// An offset past the end counts as the end.
    pub fn position(&self, offset: u32) -> Position {
        let offset = self.source.len().min(offset as usize);
        let Position { line, column } =
            advance(self.marks[offset / STRIDE], &self.source.as_bytes()[offset / STRIDE * STRIDE..offset]);
        Position { line, column: column.max(1) }
    }
}

fn advance(from: Position, bytes: &[u8]) -> Position {
    let characters = |bytes: &[u8]| bytes.iter().filter(|&&byte| byte & 0xC0 != 0x80).count() as u32;
    match memchr::memrchr(b'\n', bytes) {
        None => Position { column: from.column + characters(bytes), ..from },
        Some(last) => Position {
            line: from.line + memchr::memchr_iter(b'\n', bytes).count() as u32,
            column: 1 + characters(&bytes[last + 1..]),
        },
    }
}
