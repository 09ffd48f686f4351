//! What the text of a cell means.

use super::{Format, Selector, plain};

const NO_READING: [&str; 19] = [
    "",
    "na",
    "n/a",
    "#n/a",
    "<na>",
    "nan",
    "-nan",
    "null",
    "none",
    "-",
    "--",
    "---",
    "—",
    "——",
    "unavailable",
    "unknown",
    "不可用",
    "未知",
    "缺测",
];
const TRUE: [&str; 9] = ["true", "yes", "on", "open", "是", "真", "开", "开启", "打开"];
const FALSE: [&str; 8] = ["false", "no", "off", "closed", "否", "假", "关", "关闭"];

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
pub(crate) enum Meaning {
    Missing,
    Number(f64),
    /// The number before a `%`.
    Percent(f64),
    /// One with a unit, and the power of ten that turns that into the wanted one.
    Measure(f64, i32),
    /// `1,234` or `1.234`, in a table that does not show which mark it uses.
    Ambiguous,
    Unreadable,
}

#[derive(Clone)]
pub(crate) struct Notation {
    decimal: Option<Decimal>,
    /// Whether `1.234` may be over a thousand: the table has decimal commas, or semicolons and nothing to go by.
    doubts_points: bool,
    /// The user's own words, which come before any other meaning.
    words: Vec<(String, Meaning)>,
    /// Those of them that are numbers, so that `-200` also stands for `-200.0`.
    numbers: Vec<(f64, Meaning)>,
}

fn definitions(format: &Format) -> impl Iterator<Item = (&str, Meaning)> {
    let missing = format.missing.iter().map(|text| (text.as_str(), Meaning::Missing));
    missing.chain(format.values.iter().map(|(text, value)| (text.as_str(), Meaning::Number(*value))))
}

impl Format {
    /// The columns that it defines words for.
    pub(crate) fn columns_with_words(&self) -> impl Iterator<Item = &str> {
        definitions(self).filter_map(|(text, _)| Some(text.rsplit_once('=')?.0)).filter(|column| !column.is_empty())
    }
}

impl Notation {
    pub fn new(format: &Format) -> Self {
        let (decimal, doubts_points) = (format.decimal, format.decimal == Some(Decimal::Comma));
        Self { decimal, doubts_points, words: Vec::new(), numbers: Vec::new() }.with(definitions(format))
    }

    /// That of one column, if the format defines words for it alone. The name must be [`plain`].
    pub fn of_column(&self, format: &Format, position: Option<usize>, name: &str) -> Option<Self> {
        let own = |(text, meaning): (&str, _)| {
            let (column, word) = text.rsplit_once('=')?;
            Selector::new(column).selects(position, name).then(|| (word.to_owned(), meaning))
        };
        let own: Vec<_> = definitions(format).filter_map(own).collect();
        (!own.is_empty()).then(|| self.clone().with(own.iter().map(|(word, meaning)| (&**word, *meaning))))
    }

    /// These come before the words that it has.
    fn with<'a>(mut self, words: impl Iterator<Item = (&'a str, Meaning)>) -> Self {
        self.words.splice(..0, words.map(|(text, meaning)| (plain(text), meaning)));
        self.numbers = self.words.iter().filter_map(|(word, meaning)| Some((word.parse().ok()?, *meaning))).collect();
        self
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

    /// A number with nothing about it that needs thought.
    #[inline(always)]
    pub fn read_plain(&self, text: &str) -> Option<f64> {
        let number = match self.decimal {
            _ if self.doubts_points && text.contains('.') => None,
            Some(Decimal::Comma) => text.replace(',', ".").parse().ok(),
            _ => text.parse::<f64>().ok(),
        };
        number.filter(|number| number.is_finite())
    }

    /// `power_of` knows the words that may follow a number, as in `21.5℃` or `1.2 kW`.
    pub fn read(&self, text: &str, power_of: impl Fn(&str) -> Option<i32>) -> Meaning {
        match self.read_plain(text) {
            Some(number) => self.unless_redefined(number),
            None if text.is_empty() => Meaning::Missing,
            None => self.read_slowly(text, &power_of),
        }
    }

    #[inline]
    pub fn redefines(&self, number: f64) -> bool {
        self.numbers.iter().any(|&(known, _)| known == number)
    }

    pub fn is_value(&self, text: &str) -> bool {
        self.read(text, |_| Some(0)) != Meaning::Unreadable
    }

    pub fn unless_redefined(&self, number: f64) -> Meaning {
        self.numbers.iter().find(|(known, _)| *known == number).map_or(Meaning::Number(number), |(_, cell)| *cell)
    }

    fn read_slowly(&self, written: &str, power_of: &dyn Fn(&str) -> Option<i32>) -> Meaning {
        let text = &*plain(written).replace('−', "-");
        if let Some((_, cell)) = self.words.iter().find(|(word, _)| word == text) {
            return *cell;
        }
        if NO_READING.contains(&text) {
            return Meaning::Missing;
        }
        if TRUE.contains(&text) || FALSE.contains(&text) {
            return Meaning::Number(f64::from(TRUE.contains(&text)));
        }
        // Accountants put a negative number in brackets, or its sign last.
        let bracketed = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        let signed_last = text.strip_suffix('-').filter(|size| size.ends_with(|last: char| last.is_ascii_digit()));
        let negative = bracketed.or(signed_last).map(|size| format!("-{size}"));
        let text = negative.as_deref().unwrap_or(text);
        let (digits, suffix) = text.split_at(number_length(text));
        match (self.read_number(digits.trim_end()), suffix) {
            (Meaning::Number(number), "%") => Meaning::Percent(number),
            (cell, "" | "%") => cell,
            (cell, _) => match (cell, power_of(unit_as_written(written, suffix))) {
                (Meaning::Number(number), Some(power)) => Meaning::Measure(number, power),
                (cell, Some(_)) => cell,
                (_, None) => Meaning::Unreadable,
            },
        }
    }

    fn read_number(&self, text: &str) -> Meaning {
        match (Decimal::Point.read(text), Decimal::Comma.read(text), self.decimal) {
            (Some(point), Some(comma), None) if point != comma && (self.doubts_points || text.contains(',')) => {
                Meaning::Ambiguous
            }
            (_, Some(number), Some(Decimal::Comma)) | (Some(number), ..) | (_, Some(number), None) => {
                self.unless_redefined(number)
            }
            _ => Meaning::Unreadable,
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
