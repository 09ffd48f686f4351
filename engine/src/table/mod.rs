//! Reads CSV, TSV, JSON Lines and frames as rows of named cells, in constant memory. It knows nothing of programs.

mod cell;
mod columns;
mod delimited;
mod frame;
mod json;
mod kept;
mod layout;
mod skipped;

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use worldscript_grammar::message;

pub use self::cell::Decimal;
pub(crate) use self::cell::{Cell, Notation};
pub(crate) use self::columns::{Columns, plain};
use self::delimited::Delimited;
use self::frame::FrameRows;
pub(crate) use self::frame::word_at;
pub use self::frame::{Column, Frame};
use self::json::JsonLines;
pub use self::kept::KeptSource;
use self::layout::Layout;
pub(crate) use self::skipped::SkipLog;
pub use self::skipped::{Reason, Skipped};
use crate::quoting::excerpt;
use crate::text::{LONGEST_ROW, Lines, SAMPLE};
use crate::{Error, Result};

/// Where a table's bytes come from, and what messages call it.
pub struct Source {
    pub(crate) name: String,
    pub(crate) bytes: Box<dyn Read + Send>,
    /// Stands in for the bytes, which are then empty.
    frame: Option<Arc<Frame>>,
    live: bool,
}

impl Source {
    pub fn file(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(|error| Error::reading(path.display(), &error))?;
        let live = !file.metadata().is_ok_and(|metadata| metadata.is_file());
        Ok(Self { name: path.display().to_string(), bytes: Box::new(file), frame: None, live })
    }

    /// A pipe or socket. Each row is used as soon as it comes.
    pub fn stream(name: &str, bytes: impl Read + Send + 'static) -> Self {
        Self { name: name.to_owned(), bytes: Box::new(bytes), frame: None, live: true }
    }

    pub fn bytes(name: &str, bytes: impl Into<Vec<u8>>) -> Self {
        Self { name: name.to_owned(), bytes: Box::new(Cursor::new(bytes.into())), frame: None, live: false }
    }

    /// What messages call a line is a row of the frame, counted from 1.
    pub fn frame(name: &str, frame: impl Into<Arc<Frame>>) -> Self {
        Self { frame: Some(frame.into()), ..Self::bytes(name, []) }
    }
}

/// What a table cannot say for itself.
#[derive(Clone, Debug, Default)]
pub struct Format {
    /// Further texts or numbers that mean "no reading".
    pub missing: Vec<String>,
    /// The numbers that text labels stand for.
    pub values: Vec<(String, f64)>,
    pub decimal: Option<Decimal>,
    pub delimiter: Option<u8>,
    /// A name such as `gbk` or `windows-1252`.
    pub encoding: Option<String>,
}

/// One row's cells, trimmed, each with the number of its column. A damaged row has none.
#[derive(Default)]
pub(crate) struct Row {
    pub line: u64,
    pub damaged: bool,
    /// The cells that [stayed numbers](Table::keep_numbers), and so are not among the others.
    pub numbers: Vec<(usize, f64)>,
    text: String,
    cells: Vec<(usize, Range<usize>)>,
}

impl Row {
    pub fn cells(&self) -> impl Iterator<Item = (usize, &str)> {
        self.cells.iter().map(|(column, range)| (*column, &self.text[range.clone()]))
    }

    pub fn columns(&self) -> impl Iterator<Item = usize> {
        self.cells.iter().map(|cell| cell.0).chain(self.numbers.iter().map(|cell| cell.0))
    }

    pub fn is_blank(&self) -> bool {
        self.text.is_empty() && self.numbers.is_empty()
    }

    fn start(&mut self, line: u64) {
        self.line = line;
        self.damaged = false;
        self.text.clear();
        self.cells.clear();
        self.numbers.clear();
    }

    fn push(&mut self, column: usize, text: &str) {
        let start = self.text.len();
        self.text.push_str(text);
        self.cells.push((column, start..self.text.len()));
    }
}

pub(crate) struct Table {
    pub columns: Columns,
    pub notation: Notation,
    pub skipped: SkipLog,
    rows: Rows,
    live: bool,
}

enum Rows {
    Delimited(Box<Delimited>),
    Json(JsonLines),
    Frame(FrameRows),
}

/// Whether a column of this name would be used. The header is the row with most such names.
pub(crate) type Wanted<'a> = &'a dyn Fn(&str) -> bool;

impl Table {
    pub fn open(source: Source, format: &Format, wanted: Wanted) -> Result<Self> {
        let (mut columns, mut notation, skipped) = (Columns::default(), Notation::new(format), SkipLog::default());
        if let Some(frame) = source.frame {
            let rows = Rows::Frame(FrameRows::new(frame, &mut columns));
            return Ok(Self { columns, notation, skipped, rows, live: false });
        }
        let encoding = format.encoding.as_deref().map(encoding_named).transpose()?;
        let mut lines = Lines::new(source.bytes, encoding).map_err(unreadable)?;
        let start = lines
            .peek(|start| {
                let settled = || json::recognise(start) || Layout::find(start, format, wanted).has_data();
                start.len() >= SAMPLE && start.lines().nth(layout::HEADER_WITHIN).is_some()
                    || (source.live || start.len() >= SAMPLE) && settled()
            })
            .map_err(unreadable)?;
        refuse_other_formats(&start)?;

        let rows = if json::recognise(&start) {
            Rows::Json(JsonLines::new(lines))
        } else {
            let layout = Layout::find(&start, format, wanted);
            notation.learn_decimal(layout.sample_cells(), layout.delimiter);
            Rows::Delimited(Box::new(Delimited::new(lines, layout, &mut columns, &notation)))
        };
        Ok(Self { columns, notation, skipped, rows, live: source.live })
    }

    /// Where this column holds numbers rather than text, rows are to have them as they are.
    pub fn keep_numbers(&mut self, column: usize) {
        if let Rows::Frame(rows) = &mut self.rows {
            rows.numeric[column] = true;
        }
    }

    /// False at the end of the table.
    pub fn read(&mut self, row: &mut Row, wanted: Wanted) -> Result<bool> {
        match &mut self.rows {
            Rows::Delimited(rows) => rows.read(row, &mut self.columns, &self.notation, &mut self.skipped),
            Rows::Json(rows) => rows.read(row, &mut self.columns, &mut self.skipped, wanted),
            Rows::Frame(rows) => Ok(rows.read(row)),
        }
    }

    /// JSON Lines have none: a key may first appear on any line.
    pub fn has_header(&self) -> bool {
        !matches!(self.rows, Rows::Json(_))
    }

    /// Whether the next row has yet to come down a pipe.
    pub fn is_drained(&self) -> bool {
        self.live && self.position().is_some_and(|(lines, used)| lines.fetched <= used)
    }

    pub fn bytes_read(&self) -> u64 {
        self.position().map_or(0, |(lines, _)| lines.bytes)
    }

    /// The text, and how many of its lines have been used.
    fn position(&self) -> Option<(&Lines, u64)> {
        match &self.rows {
            Rows::Delimited(rows) => Some(rows.position()),
            Rows::Json(rows) => Some(rows.position()),
            Rows::Frame(_) => None,
        }
    }
}

fn encoding_named(name: &str) -> Result<&'static encoding_rs::Encoding> {
    encoding_rs::Encoding::for_label_no_replacement(name.as_bytes()).ok_or_else(|| {
        let name = excerpt(name);
        Error::input(message!(
            "`{name}` is not an encoding; try utf-8, utf-16, gbk, big5 or windows-1252",
            "`{name}` 不是编码名称；可用 utf-8、utf-16、gbk、big5、windows-1252 等"
        ))
    })
}

pub(crate) fn refuse_other_formats(start: &str) -> Result<()> {
    let start = start.trim_start();
    let fault = if start.is_empty() {
        message!("it is empty", "内容为空")
    } else if start.starts_with("PK\u{3}\u{4}") || start.bytes().take(64).filter(|&byte| byte == 0).count() > 8 {
        message!(
            "it is not text; save a workbook as CSV, unpack an archive, or for UTF-16 pass --encoding utf-16",
            "这不是文本文件；工作簿请另存为 CSV，压缩包请先解压，UTF-16 文本请加 --encoding utf-16"
        )
    } else if start.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with('{')) {
        message!(
            "it is one JSON array; write one object a line instead, as `jq -c '.[]'` does",
            "这是一个 JSON 数组；请改为每行一个对象，例如用 `jq -c '.[]'` 转换"
        )
    } else {
        return Ok(());
    };
    Err(Error::input(fault))
}

pub(crate) fn unreadable(error: io::Error) -> Error {
    let mebibytes = LONGEST_ROW >> 20;
    match error.kind() {
        io::ErrorKind::FileTooLarge => Error::input(message!(
            "a row is longer than {mebibytes} MiB; look for a quote that is never closed",
            "有一行超过 {mebibytes} MiB；请检查是否有引号未闭合"
        )),
        io::ErrorKind::IsADirectory => Error::input(message!("it is a folder", "这是一个文件夹")),
        _ => Error::input(message!("reading failed: {error}", "读取失败：{error}")),
    }
}
