//! A row of values for each Tick, or in long form for each instance and Tick.

use std::path::Path;

use worldscript_bytecode::StateId;
use worldscript_grammar::message;

use super::{Sink, Watch};
use crate::names::parent_of;
use crate::number::Rounding;
use crate::table::word_at;
use crate::{Column, Error, ErrorKind, Frame, Result, World};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TableFormat {
    Csv,
    Tsv,
    JsonLines,
}

impl TableFormat {
    /// CSV, unless the extension says otherwise.
    pub fn of(path: &Path) -> Self {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("jsonl" | "ndjson" | "json") => Self::JsonLines,
            Some("tsv") => Self::Tsv,
            _ => Self::Csv,
        }
    }
}

pub struct TableWriter {
    rows: Rows,
    watch: Watch,
    has_times: bool,
    parent: Option<StateId>,
    /// The columns that the program has lost in a reload.
    lost: Vec<bool>,
}

impl TableWriter {
    pub fn new(sink: Sink, format: TableFormat, world: &World, watch: Watch, has_times: bool) -> Result<Self> {
        let rows = Rows::new(sink, format, &watch.heading(world.program(), has_times))?;
        let parent = watch.parent(world.program());
        Ok(Self { lost: vec![false; watch.columns.len()], rows, watch, has_times, parent })
    }

    /// Goes on with the same columns after a reload. Those that the new program lacks stay empty.
    pub fn follow(&mut self, world: &World) -> Result<()> {
        let mut population = None;
        for (column, lost) in self.watch.columns.iter_mut().zip(&mut self.lost) {
            let fits =
                |found: &Watch| matches!(&found.columns[..], [only] if only.each.is_some() == column.each.is_some());
            let found = Watch::new(world, &[&column.probe.name]).ok().filter(fits);
            let found = found.filter(|found| population.zip(found.population).is_none_or(|(one, other)| one == other));
            *lost = found.is_none();
            if let Some(mut found) = found {
                (population, *column) = (population.or(found.population), found.columns.remove(0));
            }
        }
        let parent = population.and_then(|state| parent_of(world.program(), state));
        if (population.is_some(), parent.is_some()) != (self.watch.population.is_some(), self.parent.is_some()) {
            let tick = world.tick();
            let fault = message!(
                "the watched population changed in the reload after Tick {tick}, so one table cannot go on",
                "所观察的群体在 Tick {tick} 之后的重载中有变，同一张表无法继续"
            );
            return Err(Error::new(ErrorKind::Name, fault));
        }
        (self.watch.population, self.parent) = (population, parent);
        Ok(())
    }

    /// Writes the values at the end of the last Tick.
    pub fn write(&mut self, world: &World, time: &str) -> Result<()> {
        let (rows, vm) = (&mut self.rows, world.vm());
        for instance in 0..world.count(self.watch.population) {
            rows.number(itoa::Buffer::new().format(world.tick()));
            if self.has_times {
                rows.text(time)?;
            }
            if let Some(state) = self.watch.population {
                rows.id(world, state, instance)?;
                self.parent.map_or(Ok(()), |parent| rows.id(world, parent, vm.parent_of(state, instance)))?;
            }
            for (column, &lost) in self.watch.columns.iter().zip(&self.lost) {
                rows.value(if lost { f64::NAN } else { column.sample(world, instance) }, column.probe.rounding);
            }
            rows.end()?;
        }
        Ok(())
    }

    pub fn flush(&mut self) -> Result<()> {
        self.rows.sink.flush()
    }
}

impl Frame {
    pub fn write(&self, sink: Sink, format: TableFormat) -> Result<()> {
        let names: Vec<&str> = self.columns.iter().map(|(name, _)| name.as_str()).collect();
        let mut rows = Rows::new(sink, format, &names)?;
        for at in 0..self.rows() {
            for (_, column) in &self.columns {
                match column {
                    Column::Numbers(cells) => rows.value(cells[at], Rounding::Exact),
                    Column::Integers(cells) => rows.number(itoa::Buffer::new().format(cells[at])),
                    Column::Texts { words, codes } => rows.text(word_at(words, codes[at]))?,
                }
            }
            rows.end()?;
        }
        rows.sink.flush()
    }
}

struct Rows {
    sink: Sink,
    format: TableFormat,
    /// What comes before each column's cell: a separator, or a JSON key.
    leads: Vec<String>,
    column: usize,
}

impl Rows {
    fn new(mut sink: Sink, format: TableFormat, names: &[&str]) -> Result<Self> {
        let lead = |(at, name): (usize, &&str)| match format {
            TableFormat::JsonLines => format!("{}{}:", if at == 0 { '{' } else { ',' }, serde_json::Value::from(*name)),
            _ if at == 0 => String::new(),
            TableFormat::Csv => ",".to_owned(),
            TableFormat::Tsv => "\t".to_owned(),
        };
        let has_header = format != TableFormat::JsonLines;
        if has_header && sink.is_file {
            // Without it, Excel reads a file in the system's own code page.
            sink.pending.extend_from_slice("\u{FEFF}".as_bytes());
        }
        let mut rows = Rows { sink, format, leads: names.iter().enumerate().map(lead).collect(), column: 0 };
        if has_header {
            names.iter().try_for_each(|name| rows.text(name))?;
            rows.end()?;
        }
        Ok(rows)
    }

    /// NaN is no value.
    fn value(&mut self, value: f64, rounding: Rounding) {
        match value.is_finite() {
            true => rounding.write(value, self.start_cell()),
            false => self.number(if self.format == TableFormat::JsonLines { "null" } else { "" }),
        }
    }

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

    fn id(&mut self, world: &World, state: StateId, instance: u32) -> Result<()> {
        match world.vm().instance_id(state, instance) {
            Some(id) => self.text(id)?,
            None => self.number(itoa::Buffer::new().format(instance)),
        }
        Ok(())
    }

    fn text(&mut self, text: &str) -> Result<()> {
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

    fn end(&mut self) -> Result<()> {
        self.column = 0;
        self.sink.pending.extend((self.format == TableFormat::JsonLines).then_some(b'}'));
        self.sink.end_line()
    }
}
