//! The rows of a Parquet file. Only the columns in use are decoded, a few thousand rows at a time, on a thread of
//! their own.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread::{self, JoinHandle};

use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;
use worldscript_stdlib::Precision;

use super::row::{Cell, Packed, Row, Value};
use super::source::Stored;
use super::{Columns, damaged, unreadable};
use crate::Result;
use crate::text::LONGEST_ROW;

const BATCH: usize = 4096;
/// How many batches may wait.
const AHEAD: usize = 4;
const DAY: i64 = 86_400_000_000;

pub(crate) struct ParquetRows {
    pub selected: Vec<bool>,
    /// Until the first row is read.
    file: Option<Box<dyn FileReader>>,
    /// The thread ends when nobody takes its batches.
    decoding: Option<(Receiver<Result<Batch>>, JoinHandle<()>)>,
    batch: Batch,
    line: u64,
}

#[derive(Default)]
struct Batch {
    /// Those still to be read.
    rows: Range<usize>,
    columns: Vec<Decoded>,
}

pub(crate) struct Decoded {
    pub column: usize,
    cells: Vec<Packed>,
    text: String,
}

/// Some rows, in their columns.
pub(crate) struct Run<'a> {
    pub rows: Range<usize>,
    pub first_line: u64,
    pub columns: &'a [Decoded],
}

impl Decoded {
    #[inline(always)]
    pub fn cell(&self, row: usize) -> Value<'_> {
        self.cells[row].unpack(&self.text)
    }

    /// Whether a cell is the same as the one above it.
    #[inline(always)]
    pub fn repeats(&self, row: usize) -> bool {
        self.cell(row) == self.cell(row - 1)
    }
}

struct Decoder {
    column: usize,
    reader: ColumnReader,
    meaning: Meaning,
    /// The definition level of a cell that is not null.
    present: i16,
}

/// What the whole numbers or bytes of a column stand for.
#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Plain,
    Unsigned,
    /// A count of this power of a tenth.
    Decimal(i32),
    Date,
    /// With its units in a millisecond, and whether it is in UTC.
    Timestamp(i64, bool),
    TimeOfDay(i64),
    Uuid,
}

impl Meaning {
    fn of(column: &ColumnDescriptor) -> Self {
        let rate = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1,
            TimeUnit::MICROS => 1000,
            TimeUnit::NANOS => 1_000_000,
        };
        match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Timestamp(it)), _) => Self::Timestamp(rate(&it.unit), it.is_adjusted_to_u_t_c),
            (Some(LogicalType::Time(it)), _) => Self::TimeOfDay(rate(&it.unit)),
            (Some(LogicalType::Uuid), _) => Self::Uuid,
            (_, ConvertedType::TIMESTAMP_MILLIS) => Self::Timestamp(1, true),
            (_, ConvertedType::TIMESTAMP_MICROS) => Self::Timestamp(1000, true),
            (_, ConvertedType::DATE) => Self::Date,
            (_, ConvertedType::DECIMAL) => Self::Decimal(column.type_scale()),
            (_, ConvertedType::UINT_32 | ConvertedType::UINT_64) => Self::Unsigned,
            _ => Self::Plain,
        }
    }

    #[inline(always)]
    fn of_integer(self, integer: i64, text: &mut String) -> Packed {
        let micros =
            |rate: i64| if rate < 1000 { integer.saturating_mul(1000) } else { integer.div_euclid(rate / 1000) };
        match self {
            Self::Unsigned if integer < 0 => Value::Text(&integer.cast_unsigned().to_string()).pack(text),
            Self::Plain | Self::Unsigned | Self::Uuid | Self::Decimal(0) => Cell::Integer(integer),
            Self::Decimal(scale) => Cell::Number(integer as f64 / 10_f64.powi(scale)),
            Self::Date => Cell::Time { micros: integer.saturating_mul(DAY), is_utc: false },
            Self::Timestamp(rate, is_utc) => Cell::Time { micros: micros(rate), is_utc },
            Self::TimeOfDay(rate) => {
                let time = jiff::civil::Time::midnight().wrapping_add(jiff::SignedDuration::from_micros(micros(rate)));
                Value::Text(&time.to_string()).pack(text)
            }
        }
    }

    #[inline(always)]
    fn of_bytes(self, bytes: &[u8], text: &mut String) -> Packed {
        let is_trimmed = matches!(bytes, [b'!'..=b'~', .., b'!'..=b'~']);
        match str::from_utf8(bytes) {
            Ok(own) if self == Self::Plain && is_trimmed => Value::Text(own).pack(text),
            _ => self.of_other_bytes(bytes, text),
        }
    }

    #[inline(never)]
    fn of_other_bytes(self, bytes: &[u8], text: &mut String) -> Packed {
        let signed = || {
            let sign = if bytes.first().is_some_and(|&first| first > 127) { -1 } else { 0 };
            bytes.iter().fold(sign, |number: i128, &byte| number << 8 | i128::from(byte))
        };
        let spelled = match self {
            Self::Decimal(0) => signed().to_string().into(),
            Self::Decimal(scale) => return Cell::Number(signed() as f64 / 10_f64.powi(scale)),
            Self::Uuid => {
                let hex = format!("{:032x}", signed());
                [0..8, 8..12, 12..16, 16..20, 20..32].map(|part| &hex[part]).join("-").into()
            }
            _ => String::from_utf8_lossy(bytes),
        };
        Value::Text(spelled.trim()).pack(text)
    }
}

fn of_float(number: f64) -> Packed {
    if number.is_nan() { Packed::NONE } else { Cell::Number(number) }
}

/// The library panics on some damaged files.
fn guarded<T>(work: impl FnOnce() -> parquet::errors::Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|_| damaged("its pages do not decode"))?.map_err(damaged)
}

fn flaw(cause: impl Into<String>) -> ParquetError {
    ParquetError::General(cause.into())
}

impl ParquetRows {
    pub(super) fn new(stored: &Stored, names: &mut Columns) -> Result<Self> {
        let file: Box<dyn FileReader> = match stored {
            Stored::File(file) => {
                let file = file.try_clone().map_err(unreadable)?;
                Box::new(guarded(|| SerializedFileReader::new(file))?)
            }
            Stored::Memory(bytes) => Box::new(guarded(|| SerializedFileReader::new(bytes.clone()))?),
        };
        for column in file.metadata().file_metadata().schema_descr().columns() {
            names.add(column.path().string().trim());
        }
        let selected = vec![true; names.names.len()];
        Ok(Self { file: Some(file), selected, decoding: None, batch: Batch::default(), line: 0 })
    }

    #[inline(always)]
    pub fn read(&mut self, row: &mut Row) -> Result<bool> {
        if self.batch.rows.is_empty() {
            self.fetch()?;
        }
        let Some(at) = self.batch.rows.next() else { return Ok(false) };
        self.line += 1;
        row.start(self.line);
        self.batch.columns.iter().for_each(|decoded| row.push(decoded.column, decoded.cell(at)));
        Ok(true)
    }

    /// The rows that are at hand after the last that was read.
    pub fn run(&self) -> Run<'_> {
        Run { rows: self.batch.rows.clone(), first_line: self.line + 1, columns: &self.batch.columns }
    }

    /// Passes over the next rows, as far as they are the same as the last.
    pub fn skip_repeats(&mut self) {
        let Run { rows, columns, .. } = self.run();
        self.skip(rows.take_while(|&row| columns.iter().all(|column| column.repeats(row))).count());
    }

    /// Passes over so many rows of a [`run`](Self::run).
    pub fn skip(&mut self, count: usize) {
        self.batch.rows.start += count;
        self.line += count as u64;
    }

    #[cold]
    fn fetch(&mut self) -> Result<()> {
        if let Some(file) = self.file.take() {
            let ((sender, receiver), selected) = (sync_channel(AHEAD), self.selected.clone());
            let decode = move || {
                let decoded = guarded(|| decode(&*file, &selected, |batch| sender.send(Ok(batch)).is_ok()));
                decoded.err().into_iter().for_each(|error| drop(sender.send(Err(error))));
            };
            self.decoding = Some((receiver, thread::Builder::new().spawn(decode).map_err(unreadable)?));
        }
        self.batch =
            self.decoding.as_ref().and_then(|(batches, _)| batches.recv().ok()).transpose()?.unwrap_or_default();
        Ok(())
    }

    /// Waits for the thread, which shares its position in the file with any later reader.
    pub fn stop(&mut self) {
        if let Some((batches, thread)) = self.decoding.take() {
            drop(batches);
            _ = thread.join();
        }
    }
}

/// Hands on batches for as long as they are taken.
fn decode(file: &dyn FileReader, selected: &[bool], take: impl Fn(Batch) -> bool) -> parquet::errors::Result<()> {
    for group in 0..file.num_row_groups() {
        let group = file.get_row_group(group)?;
        let count: usize = group.metadata().num_rows().try_into().map_err(|_| flaw("a negative count of rows"))?;
        let decoder = |column| {
            let described = group.metadata().column(column).column_descr();
            if described.max_rep_level() > 0 || described.logical_type_ref() == Some(&LogicalType::Float16) {
                return Err(flaw(format!("column {} holds lists or 16-bit floats", described.path())));
            }
            let (meaning, present) = (Meaning::of(described), described.max_def_level());
            Ok(Decoder { column, reader: group.get_column_reader(column)?, meaning, present })
        };
        let mut decoders = (0..selected.len())
            .filter(|&column| selected[column])
            .map(decoder)
            .collect::<parquet::errors::Result<Vec<_>>>()?;
        for rows in (0..count).step_by(BATCH).map(|first| BATCH.min(count - first)) {
            let columns = decoders.iter_mut().map(|it| it.decode(rows)).collect::<parquet::errors::Result<_>>()?;
            if !take(Batch { rows: 0..rows, columns }) {
                return Ok(());
            }
        }
    }
    Ok(())
}

impl Decoder {
    fn decode(&mut self, rows: usize) -> parquet::errors::Result<Decoded> {
        let (meaning, shape) = (self.meaning, (rows, self.present));
        let mut decoded = Decoded { column: self.column, cells: Vec::with_capacity(rows), text: String::new() };
        let widen =
            |narrow: i32| if meaning == Meaning::Unsigned { narrow.cast_unsigned().into() } else { narrow.into() };
        match &mut self.reader {
            ColumnReader::BoolColumnReader(it) => decoded.fill(it, shape, |&truth, _| Cell::Integer(truth.into())),
            ColumnReader::Int32ColumnReader(it) => {
                decoded.fill(it, shape, |&n, text| meaning.of_integer(widen(n), text))
            }
            ColumnReader::Int64ColumnReader(it) => decoded.fill(it, shape, |&n, text| meaning.of_integer(n, text)),
            ColumnReader::Int96ColumnReader(it) => {
                decoded.fill(it, shape, |time, _| Cell::Time { micros: time.to_micros(), is_utc: false })
            }
            ColumnReader::FloatColumnReader(it) => {
                decoded.fill(it, shape, |&number, _| of_float(Precision::Single.shortest(number.into())))
            }
            ColumnReader::DoubleColumnReader(it) => decoded.fill(it, shape, |&number, _| of_float(number)),
            ColumnReader::ByteArrayColumnReader(it) => {
                decoded.fill(it, shape, |it, text| meaning.of_bytes(it.data(), text))
            }
            ColumnReader::FixedLenByteArrayColumnReader(it) => {
                decoded.fill(it, shape, |it, text| meaning.of_bytes(it.data(), text))
            }
        }?;
        Ok(decoded)
    }
}

impl Decoded {
    fn fill<T: DataType>(
        &mut self,
        reader: &mut ColumnReaderImpl<T>,
        (rows, present): (usize, i16),
        cell: impl Fn(&T::T, &mut String) -> Packed,
    ) -> parquet::errors::Result<()> {
        let (Self { cells, text, .. }, mut levels, mut values) =
            (self, Vec::with_capacity(rows), Vec::with_capacity(rows));
        if reader.read_records(rows, Some(&mut levels), None, &mut values)?.0 < rows {
            return Err(flaw("a column ends early"));
        }
        levels.resize(rows, present);
        cells.resize(rows, Packed::NONE);
        let places = cells.iter_mut().zip(levels).filter(|&(_, level)| level == present);
        for ((place, _), value) in places.zip(&values) {
            *place = cell(value, text);
            if text.len() > LONGEST_ROW {
                return Err(flaw("a column's texts are too long"));
            }
        }
        Ok(())
    }
}
