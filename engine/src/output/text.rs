//! Rows of CSV, TSV or JSON Lines.

use super::{Sink, TableFormat};
use crate::Result;
use crate::number::Rounding;

pub(super) struct TextRows {
    pub sink: Sink,
    format: TableFormat,
    /// What comes before each column's cell: a separator, or a JSON key.
    leads: Vec<String>,
    column: usize,
}

impl TextRows {
    pub fn new(mut sink: Sink, format: TableFormat, names: &[&str]) -> Result<Self> {
        let lead = |(at, name): (usize, &&str)| match format {
            TableFormat::JsonLines => format!("{}{}:", if at == 0 { '{' } else { ',' }, serde_json::Value::from(*name)),
            _ if at == 0 => String::new(),
            TableFormat::Tsv => "\t".to_owned(),
            _ => ",".to_owned(),
        };
        let has_header = format != TableFormat::JsonLines;
        if has_header && sink.is_file {
            // Without it, Excel reads a file in the system's own code page.
            sink.pending.extend_from_slice("\u{FEFF}".as_bytes());
        }
        let mut rows = TextRows { sink, format, leads: names.iter().enumerate().map(lead).collect(), column: 0 };
        if has_header {
            names.iter().try_for_each(|name| rows.text(name))?;
            rows.end()?;
        }
        Ok(rows)
    }

    /// NaN is no value.
    #[inline]
    pub fn value(&mut self, value: f64, rounding: Rounding) {
        match value.is_finite() {
            true => rounding.write(value, self.start_cell()),
            false => self.null(),
        }
    }

    pub fn null(&mut self) {
        self.number(if self.format == TableFormat::JsonLines { "null" } else { "" });
    }

    #[inline(always)]
    fn start_cell(&mut self) -> &mut Vec<u8> {
        match self.leads[self.column].as_bytes() {
            &[separator] => self.sink.pending.push(separator),
            lead => self.sink.pending.extend_from_slice(lead),
        }
        self.column += 1;
        &mut self.sink.pending
    }

    fn number(&mut self, digits: &str) {
        self.start_cell().extend_from_slice(digits.as_bytes());
    }

    #[inline]
    pub fn integer(&mut self, integer: i64) {
        self.number(itoa::Buffer::new().format(integer));
    }

    pub fn text(&mut self, text: &str) -> Result<()> {
        let is_json = self.format == TableFormat::JsonLines;
        let out = self.start_cell();
        if is_json {
            return self.sink.push_json(text);
        }
        // A spreadsheet would run such a cell as a formula. After an apostrophe it stays text.
        let is_formula = text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
        let guard = if is_formula && text.parse::<f64>().is_err() { "'" } else { "" };
        if memchr::memchr3(b',', b';', b'"', text.as_bytes()).is_some()
            || memchr::memchr3(b'\t', b'\n', b'\r', text.as_bytes()).is_some()
        {
            out.extend_from_slice(format!("\"{guard}{}\"", text.replace('"', "\"\"")).as_bytes());
        } else {
            out.extend_from_slice(guard.as_bytes());
            out.extend_from_slice(text.as_bytes());
        }
        Ok(())
    }

    pub fn end(&mut self) -> Result<()> {
        self.column = 0;
        if self.format == TableFormat::JsonLines {
            self.sink.pending.push(b'}');
        }
        self.sink.end_line()
    }
}
