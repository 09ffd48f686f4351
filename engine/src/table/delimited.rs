//! The rows of CSV and TSV, told from the titles, totals and repeated headers between them.

use std::ops::Range;

use csv::StringRecord;
use foldhash::HashMap;
use worldscript_grammar::{Span, message};

use super::layout::{Layout, csv_reader, is_numeral, trimmed};
use super::row::Extent;
use super::{Cell, Columns, Notation, Reason, Row, SkipLog, plain, unreadable};
use crate::text::Lines;
use crate::{Error, Result};

const TOTALS: [&str; 11] =
    ["total", "totals", "grand total", "subtotal", "sum", "average", "合计", "总计", "小计", "平均", "平均值"];

pub struct Delimited {
    reader: csv::Reader<Lines>,
    layout: Layout,
    has_units: bool,
    /// The column of each cell, which a later header may rearrange.
    order: Vec<usize>,
    record: StringRecord,
    records: usize,
    /// The lines that the record takes.
    lines: Range<u64>,
    /// Rows of empty cells. They are rows without readings if data follows, and padding otherwise.
    empty: Range<u64>,
    /// Whether the record waits behind those.
    waiting: bool,
}

enum Kind {
    Data,
    Empty,
    Other(Reason),
}

impl Delimited {
    pub fn new(lines: Lines, layout: Layout, columns: &mut Columns, notation: &Notation) -> Self {
        columns.units = layout.units(notation).unwrap_or_default();
        let has_units = !columns.units.is_empty();
        let order = layout.header.iter().map(|name| columns.add(name)).collect();
        let (reader, record) = (csv_reader(lines, layout.delimiter), StringRecord::with_capacity(1024, 64));
        Self { reader, layout, has_units, order, record, records: 0, lines: 1..1, empty: 0..0, waiting: false }
    }

    pub fn position(&self) -> (&Lines, u64) {
        (self.reader.get_ref(), self.lines.end - 1)
    }

    pub fn read(
        &mut self,
        row: &mut Row,
        columns: &mut Columns,
        notation: &Notation,
        log: &mut SkipLog,
    ) -> Result<bool> {
        while !self.waiting {
            if !self.fetch(log)? {
                self.drop_empty(log);
                return Ok(false);
            }
            let line = self.lines.start;
            match self.records.cmp(&(self.layout.rows_above + 1)) {
                std::cmp::Ordering::Less => log.note(Reason::Caption, line),
                std::cmp::Ordering::Equal if self.layout.has_header => {}
                _ => match self.classify(columns, notation) {
                    Kind::Data => self.waiting = true,
                    Kind::Empty if self.empty.is_empty() => self.empty = line..line + 1,
                    Kind::Empty => self.empty.end += 1,
                    Kind::Other(reason) => {
                        self.drop_empty(log);
                        log.note(reason, line);
                    }
                },
            }
        }
        if let Some(line) = self.empty.next() {
            row.start(line);
            return Ok(true);
        }
        self.waiting = false;
        row.start(self.lines.start);
        if self.fits() {
            row.text.push_str(self.record.as_slice());
            for (at, &column) in (usize::from(self.layout.row_names)..self.record.len()).zip(&self.order) {
                let Span { start, end } = Span::of(trimmed(&self.record[at]), self.record.as_slice());
                row.cells.push((column as u32, Cell::Text(Extent::new(start, end))));
            }
        } else {
            row.damaged = true;
            log.note(Reason::WrongWidth, row.line);
        }
        Ok(true)
    }

    fn drop_empty(&mut self, log: &mut SkipLog) {
        self.empty.by_ref().for_each(|line| log.note(Reason::Blank, line));
    }

    fn fits(&self) -> bool {
        let Layout { width, row_names, ref header, .. } = self.layout;
        self.record.len() == width || !row_names && self.record.len() == header.len()
    }

    fn fetch(&mut self, log: &mut SkipLog) -> Result<bool> {
        self.reader.get_mut().start_row();
        let found = self.reader.read_record(&mut self.record).map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(error) => unreadable(error),
            _ => unreadable(std::io::ErrorKind::InvalidData.into()),
        });
        if !found.map_err(|error| error.on_line(self.lines.end))? {
            return Ok(false);
        }
        let (previous_end, end) = (self.lines.end, self.reader.position().line());
        let breaks = if end > previous_end + 1 { self.record.as_slice().matches('\n').count() as u64 } else { 0 };
        self.lines = end.saturating_sub(breaks + 1).max(previous_end)..end;
        self.records += 1;
        (previous_end..self.lines.start).for_each(|line| log.note(Reason::Blank, line));
        if breaks > 0 && self.has_swallowed_rows() {
            let fault = message!(
                "a quote is opened and not closed, so the rows below became part of one cell; close or remove it",
                "引号未闭合，后面的行被并入了同一个单元格；请补全或删除该引号"
            );
            return Err(Error::input(fault).on_line(self.lines.start));
        }
        Ok(true)
    }

    /// A cell may hold line breaks, but not lines that look like rows of this table.
    fn has_swallowed_rows(&self) -> bool {
        self.record.iter().flat_map(|cell| cell.lines().skip(1)).any(|line| {
            let cells = || line.split(char::from(self.layout.delimiter));
            cells().count() == self.layout.width && cells().any(|cell| cell.trim().parse::<f64>().is_ok())
        })
    }

    fn classify(&mut self, columns: &mut Columns, notation: &Notation) -> Kind {
        if self.record.as_slice().starts_with(|letter: char| letter.is_ascii_digit()) {
            return Kind::Data;
        }
        let mut filled = self.record.iter().map(trimmed).filter(|cell| !cell.is_empty());
        let Some(first) = filled.next() else {
            let is_row = self.fits() && (self.record.len() > 1 || self.record.as_slice().is_empty());
            return if is_row { Kind::Empty } else { Kind::Other(Reason::Blank) };
        };
        if is_numeral(first) {
            return Kind::Data;
        }
        let is_value = |cell: &str| is_numeral(cell) || notation.is_value(cell);
        let (alone, has_values) = (filled.clone().next().is_none(), filled.any(is_value) || is_value(first));
        if first.len() < 16 && TOTALS.iter().any(|word| word.eq_ignore_ascii_case(first.trim_end_matches([':', '：'])))
        {
            return Kind::Other(Reason::Total);
        }
        if first.starts_with('#') && !self.fits() {
            return Kind::Other(Reason::Caption);
        }
        if !has_values && self.layout.has_header && self.rearrange(columns) {
            return Kind::Other(Reason::RepeatedHeader);
        }
        // In a column of words, such as ids, a word alone is a row like any other.
        let at = self.record.iter().position(|cell| !trimmed(cell).is_empty()).unwrap_or(0);
        let among_numbers = self.layout.worded.get(at) == Some(&false);
        let is_caption =
            if self.fits() { alone && among_numbers && self.layout.width > 1 } else { alone || among_numbers };
        if self.has_units && self.records == self.layout.rows_above + 2 {
            return Kind::Other(Reason::Units);
        }
        if is_caption && !has_values {
            return Kind::Other(Reason::Caption);
        }
        Kind::Data
    }

    /// Files that were joined repeat their header, not always with the same columns in the same order.
    fn rearrange(&mut self, columns: &mut Columns) -> bool {
        let names: Vec<&str> = self.record.iter().map(trimmed).collect();
        let old = self.layout.header.iter().zip(&self.order).filter(|(name, _)| !name.is_empty());
        let mut known: HashMap<String, usize> = old.map(|(name, &column)| (plain(name), column)).collect();
        let widest = known.len().max(names.iter().filter(|name| !name.is_empty()).count());
        let found: Vec<Option<usize>> = names.iter().map(|name| known.remove(&plain(name))).collect();
        if found.iter().flatten().count() * 2 < widest {
            return false;
        }
        let column =
            |(name, found): (&&str, Option<usize>)| found.or(columns.find(name)).unwrap_or_else(|| columns.add(name));
        self.order = names.iter().zip(found).map(column).collect();
        self.layout.width = (self.layout.width + names.len()).saturating_sub(self.layout.header.len());
        self.layout.header = names.into_iter().map(str::to_owned).collect();
        true
    }
}
