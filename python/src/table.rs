//! Tables as lists of named NumPy arrays.

use std::path::PathBuf;

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use worldscript::{Column, Frame, Result, Source};

#[derive(FromPyObject)]
pub enum Table<'py> {
    File(PathBuf),
    Bytes(String, PyBackedBytes),
    Frame(String, Vec<(String, Given<'py>)>),
}

#[derive(FromPyObject)]
pub enum Given<'py> {
    Numbers(PyReadonlyArray1<'py, f64>),
    Integers(PyReadonlyArray1<'py, i64>),
    Texts(Vec<String>, PyReadonlyArray1<'py, i64>),
}

impl Table<'_> {
    /// Arrays are copied, since other threads may change them once the GIL is free.
    pub fn into_source(self) -> Result<Source> {
        let column = |given| match given {
            Given::Numbers(numbers) => Column::Numbers(numbers.as_array().to_vec()),
            Given::Integers(integers) => Column::Integers(integers.as_array().to_vec()),
            Given::Texts(words, codes) => Column::Texts { words, codes: codes.as_array().to_vec() },
        };
        match self {
            Self::File(path) => Source::file(&path),
            Self::Bytes(name, bytes) => Ok(Source::bytes(&name, &*bytes)),
            Self::Frame(name, columns) => {
                let columns = columns.into_iter().map(|(name, given)| (name, column(given)));
                Ok(Source::frame(&name, Frame::new(columns.collect())?))
            }
        }
    }
}

#[derive(IntoPyObject)]
pub enum Made<'py> {
    Numbers(Bound<'py, PyArray1<f64>>),
    Integers(Bound<'py, PyArray1<i64>>),
    Texts(Vec<String>, Bound<'py, PyArray1<i64>>),
}

pub type Arrays<'py> = Vec<(String, Made<'py>)>;

/// The arrays take over the frame's memory.
pub fn arrays(py: Python<'_>, frame: Frame) -> Arrays<'_> {
    let array = |column| match column {
        Column::Numbers(numbers) => Made::Numbers(numbers.into_pyarray(py)),
        Column::Integers(integers) => Made::Integers(integers.into_pyarray(py)),
        Column::Texts { words, codes } => Made::Texts(words, codes.into_pyarray(py)),
    };
    frame.into_columns().into_iter().map(|(name, column)| (name, array(column))).collect()
}
