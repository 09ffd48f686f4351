//! Tables as lists of named NumPy arrays.

use std::path::PathBuf;

use numpy::{Element, IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use worldscript::stdlib::Precision;
use worldscript::{Column, Frame, Source};

use crate::fault::Result;

#[derive(FromPyObject)]
pub enum Table<'py> {
    File(PathBuf),
    Bytes(String, PyBackedBytes),
    Frame(String, Vec<(String, Given<'py>)>),
}

#[derive(FromPyObject)]
pub enum Given<'py> {
    Numbers(PyReadonlyArray1<'py, f64>),
    Singles(PyReadonlyArray1<'py, f32>),
    Integers(PyReadonlyArray1<'py, i64>),
    Texts(Vec<String>, PyReadonlyArray1<'py, i64>),
}

/// Arrays are copied, since other threads may change them once the GIL is free.
fn copied<T: Element + Copy>(array: &PyReadonlyArray1<T>) -> PyResult<Vec<T>> {
    // A field of a record array, or an array that was unpickled, need not be aligned as Rust requires.
    let py = array.py();
    let aligned = py.import("numpy")?.call_method1("require", (array.as_any(), py.None(), ["ALIGNED"]))?;
    Ok(aligned.extract::<PyReadonlyArray1<T>>()?.as_array().to_vec())
}

/// Each becomes the decimal that it prints as, so that -999.9 is still the -999.9 that marks a gap.
fn widened(array: &PyReadonlyArray1<f32>) -> PyResult<Vec<f64>> {
    Ok(copied(array)?.into_iter().map(|number| Precision::Single.shortest(number.into())).collect())
}

impl Given<'_> {
    pub fn into_column(self) -> PyResult<Column> {
        Ok(match self {
            Self::Numbers(numbers) => Column::Numbers(copied(&numbers)?),
            Self::Singles(numbers) => Column::Numbers(widened(&numbers)?),
            Self::Integers(integers) => Column::Integers(copied(&integers)?),
            Self::Texts(words, codes) => Column::Texts { words, codes: copied(&codes)? },
        })
    }
}

impl Table<'_> {
    pub fn into_source(self) -> Result<Source> {
        Ok(match self {
            Self::File(path) => Source::file(&path)?,
            Self::Bytes(name, bytes) => Source::bytes(&name, &*bytes),
            Self::Frame(name, columns) => {
                let columns = columns.into_iter().map(|(name, given)| Ok((name, given.into_column()?)));
                Source::frame(&name, Frame::new(columns.collect::<PyResult<_>>()?)?)
            }
        })
    }
}

#[derive(IntoPyObject)]
pub enum OutputColumn<'py> {
    Numbers(Bound<'py, PyArray1<f64>>),
    Integers(Bound<'py, PyArray1<i64>>),
    Texts(Vec<String>, Bound<'py, PyArray1<i64>>),
}

pub type Arrays<'py> = Vec<(String, OutputColumn<'py>)>;

/// The arrays take over the frame's memory.
pub fn arrays(py: Python<'_>, frame: Frame) -> Arrays<'_> {
    let array = |column| match column {
        Column::Numbers(numbers) => OutputColumn::Numbers(numbers.into_pyarray(py)),
        Column::Integers(integers) => OutputColumn::Integers(integers.into_pyarray(py)),
        Column::Texts { words, codes } => OutputColumn::Texts(words, codes.into_pyarray(py)),
    };
    frame.into_columns().into_iter().map(|(name, column)| (name, array(column))).collect()
}
