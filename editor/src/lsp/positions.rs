//! Between offsets in a text and the protocol's positions, whose columns count UTF-16 units.

use lsp_types::Position;

/// How many bytes lie between two offsets whose count of units is remembered.
const STRIDE: usize = 256;

/// Finds a position in a time that does not grow with its line, which in a generated program may run to megabytes.
pub struct Positions {
    line_starts: Vec<usize>,
    units_before: Vec<u32>,
}

impl Positions {
    pub fn new(text: &str) -> Self {
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        let mut units_before = vec![0];
        for stretch in text.as_bytes().chunks_exact(STRIDE) {
            units_before.push(units_before[units_before.len() - 1] + units(stretch));
        }
        Self { line_starts, units_before }
    }

    pub fn position(&self, text: &str, offset: usize) -> Position {
        let line = self.line_starts.partition_point(|&start| start <= offset) - 1;
        let before = |at: usize| self.units_before[at / STRIDE] + units(&text.as_bytes()[at - at % STRIDE..at]);
        Position::new(line as u32, before(offset) - before(self.line_starts[line]))
    }

    /// A position past the end of its line or of the text means that end.
    pub fn offset(&self, text: &str, Position { line, character }: Position) -> usize {
        let Some(&start) = self.line_starts.get(line as usize) else { return text.len() };
        let mut counted = 0;
        let before = text[start..].lines().next().unwrap_or("").chars().take_while(|c| {
            counted += c.len_utf16();
            counted <= character as usize
        });
        start + before.map(char::len_utf8).sum::<usize>()
    }
}

/// A character counts at its first byte, and twice if it takes four.
fn units(bytes: &[u8]) -> u32 {
    bytes.iter().map(|&byte| u32::from(byte & 0xC0 != 0x80) + u32::from(byte >= 0xF0)).sum()
}
