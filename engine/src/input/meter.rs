//! Turns a column's cells into readings on one scale, and keeps count of those that do not fit it.

use std::fmt::Display;

use serde::Serialize;
use worldscript_bytecode::{FieldId, Program};
use worldscript_grammar::{Message, message};
use worldscript_stdlib::{Unit, normalise_unit};

use crate::quoting::excerpt;
use crate::table::{Cell, Notation};
use crate::{Error, Result};

/// Fewer bad readings than this say nothing about a column as a whole.
const FEWEST_TO_JUDGE: u64 = 3;

pub(super) fn is_most(bad: u64, all: u64) -> bool {
    bad >= FEWEST_TO_JUDGE && bad * 2 > all
}

/// Cells of one kind, with the first as an example.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Faults {
    pub count: u64,
    pub first_line: u64,
    pub first_text: String,
}

impl Faults {
    fn note(&mut self, line: u64, text: impl Display) {
        if self.count == 0 {
            (self.first_line, self.first_text) = (line, excerpt(&text.to_string()));
        }
        self.count += 1;
    }
}

/// What one column gave to one field, or to the score of an event.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct ColumnReport {
    pub column: String,
    /// `None` for a column of labels.
    pub field: Option<String>,
    /// An open end is `null` in JSON.
    pub scale: [f64; 2],
    /// Those off the scale included.
    pub readings: u64,
    pub missing: u64,
    pub unreadable: Faults,
    pub off_scale: Faults,
}

impl ColumnReport {
    fn unreadable_message(&self) -> Message {
        let (column, Faults { count, first_line: line, first_text: text }) = (&self.column, &self.unreadable);
        let all = self.readings + count;
        message!(
            "column `{column}`: {count} of {all} cells are not numbers, first `{text}` on line {line}; give a label its number with --value '{text}=1', or pass over it with --missing '{text}'",
            "列 `{column}`：{all} 个单元格中有 {count} 个不是数字，首个是第 {line} 行的 `{text}`；可用 --value '{text}=1' 给标签指定数值，或用 --missing '{text}' 视为缺测"
        )
    }

    fn off_scale_message(&self) -> Message {
        let (column, Faults { count, first_line: line, first_text: text }) = (&self.column, &self.off_scale);
        let (all, [low, high]) = (self.readings, self.scale);
        let Message { english, chinese } = match &self.field {
            Some(field) => {
                let bare = field.rsplit('.').next().unwrap_or(field);
                message!(
                    "give `{field}` a range that holds them, as in `{bare}[low,high]`, or if it marks a gap pass --missing {text}",
                    "请给 `{field}` 声明能容纳它们的范围，如 `{bare}[下限,上限]`；若它表示缺测，请加 --missing {text}"
                )
            }
            None => message!("say what it means with --value {text}=1", "请用 --value {text}=1 说明它的含义"),
        };
        message!(
            "column `{column}`: {count} of {all} readings are outside [{low}, {high}], first {text} on line {line}; {english}",
            "列 `{column}`：{all} 个读数中有 {count} 个超出 [{low}, {high}]，首个是第 {line} 行的 {text}；{chinese}"
        )
    }

    pub fn warnings(&self) -> impl Iterator<Item = Message> {
        let column = &self.column;
        let is_empty = self.readings + self.unreadable.count == 0 && self.missing > 0;
        let empty = is_empty.then(|| message!("column `{column}` has no readings", "列 `{column}` 没有任何读数"));
        let unreadable = (self.unreadable.count > 0).then(|| self.unreadable_message());
        [empty, unreadable, (self.off_scale.count > 0).then(|| self.off_scale_message())].into_iter().flatten()
    }

    /// Refuses a column that is mostly unreadable or off its scale.
    pub(super) fn check(&self) -> Result<()> {
        if is_most(self.unreadable.count, self.readings + self.unreadable.count) {
            Err(Error::input(self.unreadable_message()))
        } else if is_most(self.off_scale.count, self.readings) {
            Err(Error::input(self.off_scale_message()))
        } else {
            Ok(())
        }
    }
}

pub(super) struct Meter {
    pub report: ColumnReport,
    unit: Option<String>,
    /// What 100% is, where that is beyond doubt.
    whole: Option<f64>,
    /// The numbers that the field declares `缺失值`.
    sentinels: Vec<f64>,
}

impl Meter {
    pub fn for_field(column: &str, program: &Program, field: FieldId) -> Self {
        let scale = program.scale(field);
        let unit = scale.unit.map(|unit| program.text(unit).to_owned());
        let range = [scale.low, scale.high];
        let is_percent = range == [0.0, 100.0] || unit.as_deref().is_some_and(|unit| same_unit(unit, "%"));
        let whole = if is_percent { Some(100.0) } else { (scale.low >= -1.0 && scale.high <= 1.0).then_some(1.0) };
        let sentinels = program.intake(field).map(|intake| intake.missing.clone()).unwrap_or_default();
        let field = Some(program.field_name(field).to_string());
        Self {
            report: ColumnReport { column: excerpt(column), field, scale: range, ..Default::default() },
            unit,
            whole,
            sentinels,
        }
    }

    pub fn for_labels(column: &str) -> Self {
        let report = ColumnReport { column: excerpt(column), scale: [0.0, 1.0], ..Default::default() };
        Self { report, unit: None, whole: Some(1.0), sentinels: Vec::new() }
    }

    /// `None` for no reading, and NaN for an unreadable one.
    pub fn read(&mut self, text: &str, line: u64, notation: &Notation) -> Result<Option<f64>> {
        let is_unit = |word: &str| self.unit.as_deref().is_some_and(|unit| same_unit(unit, word));
        let report = &mut self.report;
        let value = match (notation.read(text, is_unit), self.whole) {
            (Cell::Number(value), _) => value,
            (Cell::Percent(percent), Some(whole)) => percent / (100.0 / whole),
            (Cell::Missing, _) => {
                report.missing += 1;
                return Ok(None);
            }
            (Cell::Unreadable | Cell::Percent(_), _) => {
                report.unreadable.note(line, text);
                return Ok(Some(f64::NAN));
            }
            (Cell::Ambiguous, _) => {
                let (column, text) = (&report.column, excerpt(text));
                let fault = message!(
                    "`{text}` in column `{column}` has either a decimal mark or a thousands mark; say which mark the table's decimals have with --decimal comma or --decimal point",
                    "列 `{column}` 中 `{text}` 的符号可能是小数点，也可能是千位分隔符；请加 --decimal comma 或 --decimal point"
                );
                return Err(Error::input(fault).on_line(line));
            }
        };
        Ok(self.count(value, line, text))
    }

    /// The same for a cell that is a number already.
    pub fn read_number(&mut self, number: f64, line: u64, notation: &Notation) -> Option<f64> {
        let Cell::Number(value) = notation.unless_redefined(number) else {
            self.report.missing += 1;
            return None;
        };
        self.count(value, line, number)
    }

    fn count(&mut self, value: f64, line: u64, written: impl Display) -> Option<f64> {
        let report = &mut self.report;
        if self.sentinels.contains(&value) {
            report.missing += 1;
            return None;
        }
        report.readings += 1;
        if !(report.scale[0]..=report.scale[1]).contains(&value) {
            report.off_scale.note(line, written);
        }
        Some(value)
    }
}

pub(super) fn same_unit(one: &str, other: &str) -> bool {
    let known = Unit::from_name_or_sign(one);
    normalise_unit(one) == normalise_unit(other) || known.is_some() && known == Unit::from_name_or_sign(other)
}
