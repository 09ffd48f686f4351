//! Finds, in the start of a delimited table, its header and how its rows line up with it.

use std::cmp::Reverse;
use std::io::Read;

use csv::StringRecord;
use csv_nose::{Quote, Sniffer};

use super::{Notation, Search};

/// The header must be among this many first rows.
pub const HEADER_WITHIN: usize = 100;
const ROWS_SAMPLED: usize = 1000;
const LINES_SNIFFED: usize = 40;

pub struct Layout {
    pub delimiter: u8,
    pub rows_above: usize,
    /// Without one, each column has an empty name.
    pub has_header: bool,
    pub header: Vec<String>,
    /// The cells in a row, which a separator at the end of each or row names make differ from the header's.
    pub width: usize,
    /// R starts each row with a name that has no column in the header.
    pub row_names: bool,
    /// For each cell of a row, whether it holds words and no numbers or dates.
    pub worded: Vec<bool>,
    named: bool,
    sample: Vec<StringRecord>,
}

pub fn csv_reader<R: Read>(text: R, delimiter: u8) -> csv::Reader<R> {
    csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text)
}

/// A cell without its padding, nor the quotes that padding hid from the CSV parser.
pub fn trimmed(cell: &str) -> &str {
    let is_bare = |byte: Option<&u8>| byte.is_some_and(|&byte| byte.is_ascii_graphic() && byte != b'"');
    if is_bare(cell.as_bytes().first()) && is_bare(cell.as_bytes().last()) {
        return cell;
    }
    let cell = cell.trim_matches(|letter: char| letter.is_whitespace() || matches!(letter, '\0' | '\u{FEFF}'));
    cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell)
}

pub fn is_numeral(cell: &str) -> bool {
    cell.trim_start_matches(['-', '+', '.']).starts_with(|letter: char| letter.is_ascii_digit())
}

impl Layout {
    pub fn find(start: &str, Search { format, wanted, by_position }: Search) -> Self {
        let delimiter = format.delimiter.unwrap_or_else(|| sniff_delimiter(start));
        let records = csv_reader(start.as_bytes(), delimiter).into_records();
        let mut rows: Vec<StringRecord> = records.map_while(Result::ok).take(ROWS_SAMPLED).collect();

        // With no wanted name anywhere, the widest row is what a message should show.
        let merit = |row: &StringRecord| {
            let names = || row.iter().map(trimmed).filter(|cell| !cell.is_empty() && cell.parse::<f64>().is_err());
            (names().filter(|name| wanted(name)).count(), names().count())
        };
        // Once numbers have begun under a header, a better one further down starts a later part of the table.
        let heads_numbers = |pair: &[StringRecord]| {
            let ((wanted, names), has_numbers) =
                (merit(&pair[0]), |row: &StringRecord| row.iter().map(trimmed).any(is_numeral));
            wanted > 0
                && names * 2 > pair[1].len()
                && pair[0].len() == pair[1].len()
                && !has_numbers(&pair[0])
                && has_numbers(&pair[1])
        };
        let within = rows.windows(2).take(HEADER_WITHIN).position(heads_numbers).map_or(HEADER_WITHIN, |at| at + 1);
        let best = rows.iter().take(within).map(merit).enumerate().max_by_key(|&(at, merit)| (merit, Reverse(at)));
        let (rows_above, (wanted_names, names)) = best.unwrap_or_default();
        let first_of_data = rows.iter().position(|row| row.iter().map(trimmed).any(is_numeral));
        let lacks_header = |&first: &usize| {
            let is_alike = |other: &StringRecord| {
                let kinds = |row| <&StringRecord>::into_iter(row).map(trimmed).map(is_numeral);
                other.len() == rows[first].len() && kinds(other).eq(kinds(&rows[first]))
            };
            let is_below_names = rows[..first].iter().any(|row| row.len() == rows[first].len());
            !is_below_names && (rows.len() == first + 1 || rows[first + 1..].iter().any(is_alike))
        };
        let bare = first_of_data.filter(|first| by_position && wanted_names == 0 && lacks_header(first));
        let (rows_above, has_header) = (bare.unwrap_or(rows_above), bare.is_none());
        let sample = rows.split_off(rows.len().min(rows_above + usize::from(has_header)));
        let header: Vec<String> = match has_header {
            true => rows.last().into_iter().flatten().map(|name| trimmed(name).to_owned()).collect(),
            false => vec![String::new(); sample[0].len()],
        };

        let (width, named, worded) = (header.len(), names > 0 || !has_header, Vec::new());
        let mut layout =
            Self { delimiter, rows_above, has_header, header, width, row_names: false, worded, named, sample };
        layout.line_up(start);
        layout.worded = (0..layout.width).map(|at| !layout.column(at).any(is_numeral)).collect();
        layout
    }

    pub fn has_data(&self) -> bool {
        self.named && !self.sample.is_empty()
    }

    pub fn sample_cells(&self) -> impl Iterator<Item = &str> {
        self.sample.iter().filter(|row| row.len() == self.width).flatten().map(trimmed)
    }

    /// The first row, if it has words, found nowhere else, above columns of numbers and nothing above the others.
    pub fn units(&self, notation: &Notation) -> Option<Vec<String>> {
        let first = self.sample.first().filter(|row| row.len() == self.width && self.has_header)?;
        let mut filled =
            first.iter().map(trimmed).enumerate().filter(|(_, cell)| !matches!(*cell, "" | "-")).peekable();
        let is_unique = |at, cell| self.column(at).filter(|other| *other == cell).count() == 1;
        let are_units = filled.peek().is_some()
            && filled.all(|(at, cell)| {
                !self.worded[at] && !is_numeral(cell) && !notation.is_value(cell) && is_unique(at, cell)
            });
        let unit = |cell| trimmed(cell).trim_matches(['(', ')', '[', ']']).to_owned();
        are_units.then(|| first.iter().skip(self.row_names.into()).map(unit).collect())
    }

    fn column(&self, at: usize) -> impl Iterator<Item = &str> {
        self.sample.iter().filter(|row| row.len() == self.width).map(move |row| trimmed(&row[at]))
    }

    fn line_up(&mut self, start: &str) {
        let mut widths: Vec<usize> = self.sample.iter().map(StringRecord::len).collect();
        widths.sort_unstable();
        let Some(&usual) = widths.get(widths.len() / 2) else { return };
        let named = self.header.iter().rposition(|name| !name.is_empty()).map_or(self.header.len(), |last| last + 1);
        let rows = || self.sample.iter().filter(|row| row.len() == usual);

        if usual >= named && rows().all(|row| row.iter().skip(named).all(|cell| trimmed(cell).is_empty())) {
            self.width = usual;
        } else if usual == self.header.len() + 1 {
            // A decimal comma also adds a cell, so only what R writes will do: quoted names, or 1, 2, 3.
            let is_quoted = |row: &StringRecord| {
                row.position().is_some_and(|at| start[at.byte() as usize..].trim_start().starts_with('"'))
            };
            let counted = self.sample.iter().filter_map(|row| trimmed(&row[0]).parse::<usize>().ok());
            let counts = counted.zip(1..).take_while(|(name, number)| name == number).count() >= rows().count();
            self.row_names = counts || rows().all(is_quoted);
            self.width += usize::from(self.row_names);
        }
    }
}

fn sniff_delimiter(start: &str) -> u8 {
    let end = start.match_indices('\n').nth(LINES_SNIFFED).map_or(start.len(), |(at, _)| at + 1);
    let start = &start[..end];
    // Setting the sniffer up takes longer than a short run, so it is asked only when there is a choice.
    let is_on_every_line = |&mark: &u8| start.lines().all(|line| line.is_empty() || line.contains(char::from(mark)));
    match b",;\t|".iter().copied().filter(is_on_every_line).collect::<Vec<_>>()[..] {
        [only] => return only,
        _ if !start.contains([';', '\t', '|']) => return b',',
        _ => {}
    }
    let sniffed = Sniffer::new().quote(Quote::Some(b'"')).sniff_bytes(start.as_bytes());
    sniffed.ok().map(|found| found.dialect.delimiter).filter(|found| b";\t|".contains(found)).unwrap_or(b',')
}
