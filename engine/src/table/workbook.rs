//! Turns a sheet of an `.xlsx` workbook into CSV, so that titles, units and totals are found in one way for both.

use std::io::{BufReader, BufWriter};

use calamine::{DataRef, Reader, SheetVisible, Xlsx};
use jiff::SignedDuration;
use jiff::civil::Date;
use worldscript_grammar::message;
use worldscript_stdlib::Precision;

use super::layout::HEADER_WITHIN;
use super::source::{ReadSeek, Stored};
use super::unpack::check_size;
use super::{Wanted, damaged, no_scratch, plain, unreadable};
use crate::quoting::{excerpt, listed};
use crate::{Error, Result};

struct Workbook {
    book: Xlsx<BufReader<Box<dyn ReadSeek>>>,
}

/// The extent of a sheet's cells that are not empty, and whether a column that would be used is among them.
#[derive(Default)]
struct Outline {
    name: String,
    rows: u32,
    columns: u32,
    is_wanted: bool,
}

pub(super) fn sheet_as_text(stored: &Stored, sheet: Option<&str>, wanted: Wanted) -> Result<Stored> {
    let book = Xlsx::new(BufReader::new(stored.reader().map_err(unreadable)?)).map_err(damaged)?;
    let mut workbook = Workbook { book };
    let outline = workbook.choose(sheet, wanted)?;
    check_size(u64::from(outline.rows) * u64::from(outline.columns) * 8)?;
    workbook.write(&outline)
}

impl Workbook {
    fn choose(&mut self, sheet: Option<&str>, wanted: Wanted) -> Result<Outline> {
        let all = self.book.sheets_metadata().iter().filter(|it| it.typ == calamine::SheetType::WorkSheet);
        let is_meant = |it: &&calamine::Sheet| {
            sheet.map_or(it.visible == SheetVisible::Visible, |name| plain(name) == plain(&it.name))
        };
        let names: Vec<String> = all.filter(is_meant).map(|it| it.name.clone()).collect();
        let mut outlines = names.into_iter().map(|name| self.outline(name, wanted)).collect::<Result<Vec<_>>>()?;
        let merit = |outline: &Outline| (outline.is_wanted, outline.rows > 0);
        let best = outlines.iter().map(merit).max();
        outlines.retain(|outline| Some(merit(outline)) == best);
        if outlines.len() == 1 || best == Some((false, false)) {
            return Ok(outlines.swap_remove(0));
        }
        let known = listed(self.book.sheet_names());
        Err(Error::input(match sheet.map(excerpt) {
            Some(name) => message!(
                "the workbook has no sheet `{name}`; it has [{known}]",
                "工作簿中没有工作表 `{name}`；现有 [{known}]"
            ),
            None => message!(
                "the table could be on several of the sheets [{known}]; choose with --sheet",
                "工作表 [{known}] 中不止一个可能是要读的表；请用 --sheet 指定"
            ),
        }))
    }

    fn outline(&mut self, name: String, wanted: Wanted) -> Result<Outline> {
        let mut outline = Outline::default();
        self.each_cell(&name, |[row, column], text| {
            (outline.rows, outline.columns) = (outline.rows.max(row + 1), outline.columns.max(column + 1));
            outline.is_wanted = outline.is_wanted || (row as usize) < HEADER_WITHIN && wanted(text.trim());
            Ok(())
        })?;
        Ok(Outline { name, ..outline })
    }

    /// Each row of the sheet is one line, so that messages give its number.
    fn write(&mut self, outline: &Outline) -> Result<Stored> {
        let file = tempfile::tempfile().map_err(no_scratch)?;
        let (mut writer, mut next) = (csv::Writer::from_writer(BufWriter::new(file)), 0);
        let mut cells = vec![String::new(); outline.columns as usize];
        let mut write_until = |row: u32, cells: &mut Vec<String>| {
            if row < next {
                return Err(damaged("its rows are out of order"));
            }
            for _ in std::mem::replace(&mut next, row)..row {
                writer.write_record(&*cells).map_err(no_scratch)?;
                cells.iter_mut().for_each(String::clear);
            }
            Ok(())
        };
        self.each_cell(&outline.name, |[row, column], text| {
            write_until(row, &mut cells).map(|()| cells[column as usize] = text.replace(['\r', '\n'], " "))
        })?;
        write_until(outline.rows, &mut cells)?;
        let file = writer.into_inner().map_err(no_scratch)?.into_inner().map_err(no_scratch)?;
        Ok(Stored::File(file.into()))
    }

    fn each_cell(&mut self, sheet: &str, mut visit: impl FnMut([u32; 2], &str) -> Result<()>) -> Result<()> {
        let mut cells = self.book.worksheet_cells_reader(sheet).map_err(damaged)?;
        let is_percentage = |code: &str| code.split('"').step_by(2).any(|part| part.replace("\\%", "").contains('%'));
        let formats = cells.styles().iter().map(|style| style.number_format.as_ref());
        let percentages = Vec::from_iter(formats.map(|format| format.is_some_and(|it| is_percentage(&it.format_code))));
        while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(damaged)? {
            let text = spell(cell.get_value(), percentages.get(style) == Some(&true));
            if !text.is_empty() {
                visit(<[u32; 2]>::from(cell.get_position()).map(|place| place.min(u32::MAX - 1)), &text)?;
            }
        }
        Ok(())
    }
}

fn spell(cell: &DataRef, is_percentage: bool) -> String {
    match cell {
        DataRef::Empty => String::new(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.clone(),
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::Bool(truth) => truth.to_string(),
        DataRef::Error(error) => error.to_string(),
        &DataRef::Int(whole) => number(whole as f64, is_percentage),
        &DataRef::Float(value) => number(value, is_percentage),
        DataRef::DateTime(serial) if serial.is_duration() => number(serial.as_f64(), false),
        DataRef::DateTime(serial) => {
            let (year, month, day, hour, minute, second, milli) = serial.to_ymd_hms_milli();
            let seconds = i64::from(hour) * 3600 + i64::from(minute) * 60 + i64::from(second);
            let since_midnight = SignedDuration::from_millis(seconds * 1000 + i64::from(milli));
            let date = Date::new(year as i16, month as i8, day as i8);
            match date.and_then(|date| date.at(0, 0, 0, 0).checked_add(since_midnight)) {
                Ok(time) if serial.as_f64() < 1.0 => time.time().to_string(),
                Ok(time) if since_midnight.is_zero() => time.date().to_string(),
                Ok(time) => format!("{} {}", time.date(), time.time()),
                Err(_) => number(serial.as_f64(), false),
            }
        }
    }
}

fn number(value: f64, is_percentage: bool) -> String {
    let text = if is_percentage { Precision::Double.tidy(value * 100.0) } else { value }.to_string();
    // Beside text with decimal commas, `1.234` would pass for over a thousand.
    let exponent = if text.split_once('.').is_some_and(|(_, decimals)| decimals.len() == 3) { "e0" } else { "" };
    format!("{text}{exponent}{}", if is_percentage { "%" } else { "" })
}
