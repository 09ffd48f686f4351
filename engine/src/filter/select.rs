//! Filters a file of JSON Lines as one batch: the whole answer, or an error and none of it.

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};

use serde_json::Value;
use tempfile::SpooledTempFile;
use worldscript_grammar::{Message, message};

use super::error::{self, FilterError};
use super::record::{Field, Kind, items};
use super::tree::Test;
use super::{Budget, Filter, Schema};
use crate::quoting::excerpt;
use crate::table::{refuse_binary, unreadable};
use crate::text::Lines;
use crate::{Error, ErrorKind, Result, Source};

/// A longer answer waits in a temporary file.
const KEPT_IN_MEMORY: usize = 16 << 20;
const SPOOL: &str = "a temporary file";
/// The most keys that are remembered to suggest from.
const KEYS_KEPT: usize = 256;

/// The lines that a finished filter kept.
pub struct Selection {
    pub records: u64,
    pub kept: u64,
    lines: SpooledTempFile,
}

impl Selection {
    pub fn write_to(mut self, out: &mut impl Write) -> io::Result<()> {
        self.lines.rewind()?;
        io::copy(&mut self.lines, out)?;
        out.flush()
    }
}

/// Keeps the records that meet a filter, unchanged or with `print` as that one field of each.
///
/// With a schema, every record must fit it. With none the records stand in for one: each field of the filter must be
/// in some record, and wherever it is, be of the kind that it is compared with.
pub fn select(
    filter: &Filter,
    schema: Option<&Schema>,
    source: Source,
    print: Option<&str>,
    budget: &mut Budget,
) -> Result<Selection> {
    let name = source.name.clone();
    let at_line = |error: Error, line| error.on_line(line).at(&name);
    let mut reader = BufReader::new(
        source.into_reader().and_then(|bytes| Lines::new(bytes, None)).map_err(|error| unreadable(error).at(&name))?,
    );
    let mut check = FieldCheck::new(filter, schema.is_none(), print);
    let mut out = BufWriter::new(SpooledTempFile::new(KEPT_IN_MEMORY));
    let (mut text, mut records, mut kept) = (String::new(), 0, 0);
    for line in 1.. {
        text.clear();
        reader.get_mut().start_row();
        if reader.read_line(&mut text).map_err(|error| at_line(unreadable(error), line))? == 0 {
            break;
        }
        // Files that were joined keep their byte order marks.
        let text = text.trim_start_matches('\u{FEFF}');
        if text.trim().is_empty() {
            continue;
        }
        let record = parse(text.trim(), schema).map_err(|error| at_line(error, line))?;
        check.note(&record, line)?;
        records += 1;
        if filter.keeps(&record, budget).map_err(|error| at_line(error, line))? {
            kept += 1;
            let written = match &check.printed {
                Some((field, _)) => write_field(&mut out, field.find(&record).as_deref()),
                None => out.write_all(text.as_bytes()),
            };
            written.map_err(|error| Error::writing(SPOOL, &error))?;
        }
    }
    if records > 0 {
        check.finish()?;
    }
    let lines = out.into_inner().map_err(|failure| Error::writing(SPOOL, failure.error()))?;
    Ok(Selection { records, kept, lines })
}

fn parse(text: &str, schema: Option<&Schema>) -> Result<Value> {
    if !text.starts_with('{') {
        refuse_binary(text)?;
        if text.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with('{')) {
            return Err(Error::input(message!(
                "it is one JSON array; write one object a line instead, as `jq -c '.[]'` does",
                "这是一个 JSON 数组；请改为每行一个对象，例如用 `jq -c '.[]'` 转换"
            )));
        }
    }
    let record = serde_json::from_str(text).map(Value::Object).map_err(|error| {
        let (cause, place) = (error.to_string(), error.column().saturating_sub(1));
        let cause = excerpt(cause.split(" at line ").next().unwrap_or_default());
        let rest = excerpt(text.get(place..).unwrap_or_default());
        Error::input(message!(
            "this is not a JSON object: {cause} at `{rest}`; each line must hold one whole object",
            "这不是 JSON 对象：`{rest}` 处 {cause}；每行必须是一个完整的对象"
        ))
    })?;
    schema.map_or(Ok(()), |schema| schema.check_record(&record))?;
    Ok(record)
}

/// Text goes without its quotes, unless it could pass for several lines or steer a terminal.
fn write_field(out: &mut impl Write, value: Option<&Value>) -> io::Result<()> {
    match value {
        None | Some(Value::Null) => writeln!(out),
        Some(Value::String(text)) if !text.contains(char::is_control) => writeln!(out, "{text}"),
        Some(other) => writeln!(out, "{other}"),
    }
}

/// Looks at every field of the filter in every record, so that short-circuit hides no mistake.
struct FieldCheck<'f> {
    text: &'f str,
    /// Each with whether a record had its field.
    tests: Vec<(&'f Test, bool)>,
    printed: Option<(Field, bool)>,
    keys: BTreeSet<String>,
}

impl<'f> FieldCheck<'f> {
    fn new(filter: &'f Filter, checks_tests: bool, print: Option<&str>) -> Self {
        let tests = if checks_tests { filter.root.tests() } else { Vec::new() };
        Self {
            text: &filter.text,
            tests: tests.into_iter().map(|test| (test, false)).collect(),
            printed: print.map(|name| (Field::new(name), false)),
            keys: BTreeSet::new(),
        }
    }

    fn note(&mut self, record: &Value, line: u64) -> Result<(), FilterError> {
        let mut all_seen = true;
        for (test, seen) in &mut self.tests {
            let value = test.field.find(record);
            *seen |= value.is_some();
            all_seen &= *seen;
            let (Some(value), Some(wanted)) = (value, Kind::of(&test.constant)) else { continue };
            if let Some(found) = items(&value).iter().filter_map(Kind::of).find(|&kind| kind != wanted) {
                let fault = error::wrong_kind(test.constant_span, &test.field.name, found, wanted, Some(line));
                return Err(FilterError::new(self.text, *fault));
            }
        }
        if let Some((field, seen)) = &mut self.printed {
            *seen = *seen || field.find(record).is_some();
            all_seen &= *seen;
        }
        if !all_seen {
            let room = KEYS_KEPT - self.keys.len();
            self.keys.extend(
                record.as_object().into_iter().flat_map(|record| record.keys()).take(room).map(|key| excerpt(key)),
            );
        }
        Ok(())
    }

    fn finish(&self) -> Result<()> {
        let keys = self.keys.iter().map(String::as_str);
        if let Some((test, _)) = self.tests.iter().find(|(_, seen)| !seen) {
            let fault = error::unknown_field(test.field_span, &test.field.name, keys);
            return Err(FilterError::new(self.text, *fault).into());
        }
        let Some((field, false)) = &self.printed else { return Ok(()) };
        let (name, Message { english, chinese }) = (excerpt(&field.name), error::suggestion(&field.name, keys));
        let fault = message!(
            "no record has a field `{name}` to print; {english}",
            "没有记录含有要输出的字段 `{name}`；{chinese}"
        );
        Err(Error::new(ErrorKind::Name, fault))
    }
}
