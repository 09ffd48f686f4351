//! Rows of Parquet, gathered into row groups.

use std::io::{self, Write};
use std::sync::Arc;

use parquet::basic::{Compression, LogicalType, Repetition, Type as PhysicalType};
use parquet::column::writer::ColumnWriter;
use parquet::data_type::{ByteArray, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type;

use super::Sink;
use super::rows::Kind;
use crate::{Error, Result};

/// The cells of a row group, which bound the memory.
const CELLS: usize = 1 << 19;
const FEWEST_ROWS: usize = 64;

pub(super) struct ParquetRows {
    name: String,
    /// `None` once the file is complete.
    file: Option<SerializedFileWriter<Box<dyn Write + Send>>>,
    columns: Vec<Gathered>,
    column: usize,
    rows: usize,
}

/// Only the list of its kind is used.
#[derive(Default)]
struct Gathered {
    /// 1 for a value, and 0 for none.
    levels: Vec<i16>,
    integers: Vec<i64>,
    numbers: Vec<f64>,
    texts: Vec<ByteArray>,
}

fn failure(name: &str, error: ParquetError) -> Error {
    let error = match error {
        ParquetError::External(cause) => cause.downcast().map_or_else(io::Error::other, |cause| *cause),
        other => io::Error::other(other),
    };
    Error::writing(name, &error)
}

impl ParquetRows {
    pub fn new(Sink { name, writer, .. }: Sink, heading: &[(&str, Kind)]) -> Result<Self> {
        let field = |&(name, kind): &(&str, Kind)| {
            let (physical, logical) = match kind {
                Kind::Integer => (PhysicalType::INT64, None),
                Kind::Number => (PhysicalType::DOUBLE, None),
                Kind::Text => (PhysicalType::BYTE_ARRAY, Some(LogicalType::String)),
            };
            let field = Type::primitive_type_builder(name, physical).with_repetition(Repetition::OPTIONAL);
            field.with_logical_type(logical).build().map(Arc::new)
        };
        let open = || {
            let fields = heading.iter().map(field).collect::<parquet::errors::Result<_>>()?;
            let schema = Type::group_type_builder("schema").with_fields(fields).build()?;
            let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
            SerializedFileWriter::new(writer, schema.into(), properties.into())
        };
        let file = Some(open().map_err(|error| failure(&name, error))?);
        Ok(Self { name, file, columns: heading.iter().map(|_| Gathered::default()).collect(), column: 0, rows: 0 })
    }

    fn cell(&mut self, is_present: bool) -> &mut Gathered {
        let column = &mut self.columns[self.column];
        self.column += 1;
        column.levels.push(is_present.into());
        column
    }

    pub fn null(&mut self) {
        self.cell(false);
    }

    pub fn integer(&mut self, integer: i64) {
        self.cell(true).integers.push(integer);
    }

    pub fn number(&mut self, number: f64) {
        self.cell(number.is_finite()).numbers.extend(number.is_finite().then_some(number));
    }

    pub fn text(&mut self, text: &str) {
        let texts = &mut self.cell(true).texts;
        texts.push(texts.last().filter(|last| last.data() == text.as_bytes()).cloned().unwrap_or_else(|| text.into()));
    }

    pub fn end(&mut self) -> Result<()> {
        (self.column, self.rows) = (0, self.rows + 1);
        if self.rows < FEWEST_ROWS.max(CELLS / self.columns.len()) {
            return Ok(());
        }
        self.write_group().map_err(|error| failure(&self.name, error))
    }

    /// Writes the footer, without which the file cannot be read.
    pub fn close(&mut self) -> Result<()> {
        let closed =
            self.write_group().and_then(|()| self.file.take().map(SerializedFileWriter::into_inner).transpose());
        closed
            .and_then(|writer| Ok(writer.map_or(Ok(()), |mut it| it.flush())?))
            .map_err(|error| failure(&self.name, error))
    }

    fn write_group(&mut self) -> parquet::errors::Result<()> {
        let Some(file) = self.file.as_mut().filter(|_| self.rows > 0) else { return Ok(()) };
        let (mut group, mut columns) = (file.next_row_group()?, self.columns.iter_mut());
        while let Some((mut writer, Gathered { levels, integers, numbers, texts })) =
            group.next_column()?.zip(columns.next())
        {
            match writer.untyped() {
                ColumnWriter::Int64ColumnWriter(_) => drain::<Int64Type>(&mut writer, integers, levels),
                ColumnWriter::DoubleColumnWriter(_) => drain::<DoubleType>(&mut writer, numbers, levels),
                _ => drain::<ByteArrayType>(&mut writer, texts, levels),
            }?;
            writer.close()?;
        }
        self.rows = 0;
        group.close().map(drop)
    }
}

fn drain<T: DataType>(
    writer: &mut SerializedColumnWriter,
    values: &mut Vec<T::T>,
    levels: &mut Vec<i16>,
) -> parquet::errors::Result<()> {
    writer.typed::<T>().write_batch(values, Some(levels), None)?;
    values.clear();
    levels.clear();
    Ok(())
}
