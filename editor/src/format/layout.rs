//! Puts pieces on lines, indents the lines and aligns their comments.

use unicode_width::UnicodeWidthStr;
use worldscript_grammar::TokenKind as T;

use super::pieces::{Piece, Quoted};
use super::spacing::Spacing;

const INDENT: usize = 4;
/// Nothing is aligned with what lies further right, or one long line would pad all those after it.
const FURTHEST: usize = 120;

#[derive(Default)]
struct Line<'p> {
    indent: usize,
    code: String,
    /// A `//` comment after code.
    remark: Option<&'p str>,
}

/// A bracket that is open.
struct Bracket {
    line: usize,
    /// Where its contents start in that line's code.
    offset: usize,
}

#[derive(Default)]
struct Layout<'p> {
    lines: Vec<Line<'p>>,
    /// How many lines have their indentation. The rest hold only comments so far, and wait for code.
    settled: usize,
    depth: usize,
    /// The length in the source of the indentation of each open block, and of the current line.
    typed_blocks: Vec<usize>,
    typed_line: usize,
    /// The indentation of the statement under way, if one is.
    statement: Option<usize>,
    brackets: Vec<Bracket>,
    spacing: Spacing,
    after_comment: bool,
}

pub fn lay_out(pieces: &[Piece], line_end: &str) -> String {
    let mut layout = Layout::default();
    for (at, piece) in pieces.iter().enumerate() {
        match piece.kind {
            T::Indent => layout.depth += 1,
            T::Dedent => layout.depth -= 1,
            T::Newline => (layout.statement, layout.spacing) = (None, Spacing::default()),
            T::Comment => layout.comment(piece),
            _ if piece.text.is_empty() => {}
            _ => layout.code(piece, pieces[at + 1..].iter().find(|next| next.kind != T::Comment)),
        }
    }
    let mut text = String::new();
    for run in layout.lines.chunk_by(|one, other| one.remark.is_some() && other.remark.is_some()) {
        let remarked = run.iter().filter(|line| line.remark.is_some());
        let column = remarked.map(|line| line.column(line.code.len())).filter(|&end| end <= FURTHEST).max();
        for line in run {
            if !line.code.is_empty() {
                text.extend([&" ".repeat(line.indent), line.code.as_str()]);
            }
            if let Some(remark) = line.remark {
                let padding = column.unwrap_or(0).saturating_sub(line.column(line.code.len()));
                text.extend([&" ".repeat(padding + 2), remark]);
            }
            text += line_end;
        }
    }
    text
}

impl<'p> Layout<'p> {
    fn comment(&mut self, piece: &'p Piece) {
        self.break_line(piece);
        let has_code = self.settled == self.lines.len();
        let is_line_comment = piece.text.chars().nth(1).is_some_and(|second| matches!(second, '/' | '／'));
        match self.lines.last_mut() {
            Some(line) if has_code && is_line_comment && piece.quoted == Quoted::No => line.remark = Some(&piece.text),
            _ => self.write(piece, true),
        }
        self.after_comment = true;
    }

    fn code(&mut self, piece: &Piece, next: Option<&Piece>) {
        self.break_line(piece);
        let closes = matches!(piece.kind, T::CloseParen | T::CloseBracket);
        if self.settled < self.lines.len() {
            self.indent(closes);
        }
        self.statement.get_or_insert(self.depth * INDENT);
        let is_blank = self.spacing.is_blank_before(piece, next) | std::mem::take(&mut self.after_comment);
        self.write(piece, is_blank);
        if closes {
            self.brackets.pop();
        } else if matches!(piece.kind, T::OpenParen | T::OpenAttributes | T::OpenBracket) {
            let line = self.lines.len() - 1;
            self.brackets.push(Bracket { line, offset: self.lines[line].code.len() });
        }
    }

    /// Starts a line where the source did, after one empty line if it had any.
    fn break_line(&mut self, piece: &Piece) {
        let breaks = if piece.quoted == Quoted::TextAndGap { 0 } else { piece.gap.matches('\n').count() };
        if breaks > 1 && !self.lines.is_empty() {
            self.lines.push(Line::default());
        }
        if breaks > 0 || self.lines.is_empty() {
            self.typed_line = piece.gap.rsplit('\n').next().map_or(0, str::len);
            // A comment that was indented like the block above it stays in that block.
            let depth = self.typed_blocks.iter().filter(|&&block| block <= self.typed_line).count();
            self.lines.push(Line { indent: depth * INDENT, ..Line::default() });
        }
    }

    /// Indents the current line for its first token, and the comments above it.
    fn indent(&mut self, closes: bool) {
        let (for_comments, for_code) = match (self.statement, self.brackets.last()) {
            (None, _) => {
                self.typed_blocks.resize(self.depth, self.typed_line);
                (self.depth * INDENT, self.depth * INDENT)
            }
            // Deeper than the block that may follow.
            (Some(statement), None) => (statement + 2 * INDENT, statement + 2 * INDENT),
            (Some(_), Some(&Bracket { line, offset })) => match &self.lines[line] {
                line if offset < line.code.len().min(FURTHEST) => (line.column(offset), line.column(offset)),
                line => (line.indent + INDENT, line.indent + if closes { 0 } else { INDENT }),
            },
        };
        let settled = std::mem::replace(&mut self.settled, self.lines.len());
        if let [comments @ .., current] = &mut self.lines[settled..] {
            comments.iter_mut().for_each(|line| line.indent = line.indent.max(for_comments));
            current.indent = for_code;
        }
    }

    fn write(&mut self, piece: &Piece, is_blank: bool) {
        let Some(Line { code, .. }) = self.lines.last_mut() else { return };
        if piece.quoted == Quoted::TextAndGap {
            code.push_str(piece.gap);
        } else if is_blank && !code.is_empty() {
            code.push(' ');
        }
        code.push_str(&piece.text);
    }
}

impl Line<'_> {
    /// Where an offset in the code shows on a screen. A comment or a quotation may hold line ends of its own.
    fn column(&self, offset: usize) -> usize {
        match self.code[..offset].rsplit_once('\n') {
            Some((_, last_line)) => last_line.width(),
            None => self.indent + self.code[..offset].width(),
        }
    }
}
