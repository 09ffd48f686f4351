//! What the text of a cell means.

use super::{Format, plain};

const NO_READING: [&str; 14] =
    ["", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none", "-", "--", "---", "—", "——"];
const TRUE: [&str; 4] = ["true", "yes", "是", "真"];
const FALSE: [&str; 4] = ["false", "no", "否", "假"];

/// The mark between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decimal {
    Point,
    Comma,
}

impl Decimal {
    /// This mark, and the one that then groups thousands.
    fn marks(self) -> (char, char) {
        match self {
            Self::Point => ('.', ','),
            Self::Comma => (',', '.'),
        }
    }

    /// The number, if it is well formed with this mark.
    fn read(self, text: &str) -> Option<f64> {
        let (decimal, thousands) = self.marks();
        let (whole, fraction) = text.split_once(decimal).unwrap_or((text, ""));
        let is_mark = |letter: char| letter == thousands || letter == ' ' || letter == '\'';
        let mut groups = whole.trim_start_matches(['+', '-']).split(is_mark).peekable();
        let first = groups.next()?;
        let leads = (1..=3).contains(&first.len()) && !first.starts_with('0');
        if groups.peek().is_some() && !(leads && groups.all(|group| group.len() == 3)) {
            return None;
        }
        let point = if fraction.is_empty() { "" } else { "." };
        format!("{}{point}{fraction}", whole.replace(is_mark, ""))
            .parse()
            .ok()
            .filter(|number: &f64| number.is_finite())
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cell {
    Missing,
    Number(f64),
    /// The number before a `%`.
    Percent(f64),
    /// `1,234` or `1.234`, in a table that does not show which mark it uses.
    Ambiguous,
    Unreadable,
}

pub(crate) struct Notation {
    decimal: Option<Decimal>,
    /// Whether `1.234` may be over a thousand: the table has decimal commas, or semicolons and nothing to go by.
    doubts_points: bool,
    /// The user's own words, which come before any other meaning.
    words: Vec<(String, Cell)>,
    /// Those of them that are numbers, so that `-200` also stands for `-200.0`.
    numbers: Vec<(f64, Cell)>,
}

impl Notation {
    pub fn new(format: &Format) -> Self {
        let missing = format.missing.iter().map(|text| (plain(text), Cell::Missing));
        let words: Vec<_> =
            missing.chain(format.values.iter().map(|(text, value)| (plain(text), Cell::Number(*value)))).collect();
        let numbers = words.iter().filter_map(|(word, cell)| Some((word.parse().ok()?, *cell))).collect();
        Self { decimal: format.decimal, doubts_points: format.decimal == Some(Decimal::Comma), words, numbers }
    }

    /// Settles the decimal mark by the cells that can be read in only one way, if they agree.
    pub fn learn_decimal<'a>(&mut self, cells: impl Iterator<Item = &'a str>, delimiter: u8) {
        let (mut point, mut comma) = (false, false);
        let marked: Vec<&str> = cells.filter(|cell| cell.contains([',', '.'])).collect();
        if self.decimal.is_some() || delimiter != b';' && !marked.iter().any(|cell| cell.contains(',')) {
            return;
        }
        for cell in marked {
            let [with_point, with_comma] =
                [Decimal::Point, Decimal::Comma].map(|mark| mark.read(&plain(cell.trim_end_matches('%'))).is_some());
            point |= with_point && !with_comma;
            comma |= with_comma && !with_point;
        }
        self.decimal = (point != comma).then_some(if point { Decimal::Point } else { Decimal::Comma });
        self.doubts_points = !point && (comma || delimiter == b';');
    }

    /// `is_unit` tells whether a word after the number, as in `21.5℃`, changes nothing.
    pub fn read(&self, text: &str, is_unit: impl Fn(&str) -> bool) -> Cell {
        let quick = match self.decimal {
            _ if self.doubts_points && text.contains('.') => None,
            Some(Decimal::Comma) => text.replace(',', ".").parse().ok(),
            _ => text.parse::<f64>().ok(),
        };
        if let Some(number) = quick.filter(|number| number.is_finite()) {
            return self.unless_redefined(number);
        }
        if text.is_empty() { Cell::Missing } else { self.read_slowly(text, &is_unit) }
    }

    pub fn is_value(&self, text: &str) -> bool {
        self.read(text, |_| true) != Cell::Unreadable
    }

    pub fn unless_redefined(&self, number: f64) -> Cell {
        self.numbers.iter().find(|(known, _)| *known == number).map_or(Cell::Number(number), |(_, cell)| *cell)
    }

    fn read_slowly(&self, written: &str, is_unit: &dyn Fn(&str) -> bool) -> Cell {
        let text = &*plain(written).replace('−', "-");
        if let Some((_, cell)) = self.words.iter().find(|(word, _)| word == text) {
            return *cell;
        }
        if NO_READING.contains(&text) {
            return Cell::Missing;
        }
        if TRUE.contains(&text) || FALSE.contains(&text) {
            return Cell::Number(f64::from(TRUE.contains(&text)));
        }
        let bracketed = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).map(|size| format!("-{size}"));
        let text = bracketed.as_deref().unwrap_or(text);
        let (digits, suffix) = text.split_at(number_length(text));
        match (self.read_number(digits.trim_end()), suffix) {
            (Cell::Number(number), "%") => Cell::Percent(number),
            (cell, "" | "%") => cell,
            (cell, _) if is_unit(unit_as_written(written, suffix)) => cell,
            _ => Cell::Unreadable,
        }
    }

    fn read_number(&self, text: &str) -> Cell {
        match (Decimal::Point.read(text), Decimal::Comma.read(text), self.decimal) {
            (Some(point), Some(comma), None) if point != comma && (self.doubts_points || text.contains(',')) => {
                Cell::Ambiguous
            }
            (_, Some(number), Some(Decimal::Comma)) | (Some(number), ..) | (_, Some(number), None) => {
                self.unless_redefined(number)
            }
            _ => Cell::Unreadable,
        }
    }
}

/// How much of the text could be part of a number.
fn number_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let in_number = |at: usize| match bytes[at] {
        b'e' => bytes.get(at + 1).is_some_and(|next| next.is_ascii_digit() || b"+-".contains(next)),
        byte => byte.is_ascii_digit() || b"+-.,' ".contains(&byte),
    };
    (0..bytes.len()).find(|&at| !in_number(at)).unwrap_or(bytes.len())
}

/// The end of a cell that became this suffix when the cell was folded. Units differ by case.
fn unit_as_written<'a>(cell: &'a str, suffix: &str) -> &'a str {
    let cell = cell.trim_end_matches([')', '）', ' ']);
    cell.char_indices().rev().nth(suffix.chars().count() - 1).map_or(cell, |(start, _)| &cell[start..])
}
