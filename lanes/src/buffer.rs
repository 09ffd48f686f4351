//! Memory that starts on a cache line, so that no load of a strip straddles two.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use worldscript_stdlib::{Floats, Precision};

use crate::STRIP;
use crate::kernels::prefer_huge_pages;
use crate::plan::{Operand, Space};

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(64))]
struct Line([u32; 16]);

/// Words of any one type, in whole strips.
#[derive(Default)]
pub(crate) struct Buffer(Vec<Line>);

impl Clone for Buffer {
    fn clone(&self) -> Self {
        let mut copy = Self::with_room(size_of_val(&*self.0));
        copy.clone_from(self);
        copy
    }

    fn clone_from(&mut self, source: &Self) {
        self.0.clone_from(&source.0);
    }
}

impl Buffer {
    /// Room that is never used costs no memory, while growing or shrinking would copy all that is there.
    pub fn with_room(bytes: usize) -> Self {
        Self(with_room(bytes.div_ceil(size_of::<Line>())))
    }

    /// `None` if the system refuses so much.
    pub fn zeroed(bytes: usize) -> Option<Self> {
        let mut lines = Vec::new();
        lines.try_reserve_exact(bytes.div_ceil(size_of::<Line>())).ok()?;
        prefer_huge_pages(lines.spare_capacity_mut());
        let mut buffer = Self(lines);
        buffer.grow_to(bytes);
        Some(buffer)
    }

    #[inline]
    pub fn words<T: Pod>(&self) -> &[T] {
        bytemuck::cast_slice(&self.0)
    }

    #[inline]
    pub fn words_mut<T: Pod>(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.0)
    }

    /// It keeps its room.
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Adds zeros until it has at least so many bytes.
    #[inline]
    pub fn grow_to(&mut self, bytes: usize) {
        if size_of_val(&*self.0) < bytes {
            let lines = bytes.div_ceil(size_of::<Line>());
            // Only room that is yet to be written can get huge pages.
            if self.0.capacity() == 0 {
                self.0 = with_room(lines);
            }
            self.0.resize(lines, Line::default());
        }
    }

    /// Stores the columns of one instruction *interleaved*: a strip of each, then the next strip of each. So a Tick
    /// reads one stream from end to end, which is easy to prefetch. The last word of each column fills its last strip.
    pub fn interleave<T: Pod>(&mut self, space: Space, columns: &[impl AsRef<[T]>]) -> Vec<Operand> {
        let strips = columns.first().map_or(0, |column| column.as_ref().len().div_ceil(STRIP));
        let (first, stride) = (self.words::<T>().len(), columns.len());
        self.grow_to((first + strips * stride * STRIP) * size_of::<T>());
        let rows = self.words_mut::<T>()[first..].as_chunks_mut::<STRIP>().0;
        let operands = columns.iter().enumerate().map(|(position, column)| {
            let (whole, rest) = column.as_ref().as_chunks::<STRIP>();
            let last = rest.last().map(|&last| std::array::from_fn(|lane| *rest.get(lane).unwrap_or(&last)));
            let places = rows[position..].iter_mut().step_by(stride);
            places.zip(whole.iter().chain(&last)).for_each(|(place, strip)| *place = *strip);
            let offset = (first + position * STRIP).try_into().expect("the caller checks the footprint");
            Operand { space, stride: stride as u16, offset }
        });
        operands.collect()
    }

    #[inline]
    pub fn floats(&self, precision: Precision) -> Floats<'_> {
        match precision {
            Precision::Single => Floats::Single(self.words()),
            Precision::Double => Floats::Double(self.words()),
        }
    }

    #[inline]
    pub fn floats_mut(&mut self, precision: Precision) -> FloatsMut<'_> {
        match precision {
            Precision::Single => FloatsMut::Single(self.words_mut()),
            Precision::Double => FloatsMut::Double(self.words_mut()),
        }
    }
}

/// A table for scattered reads, which will not grow beyond this.
pub(crate) fn with_room<T>(length: usize) -> Vec<T> {
    let mut table = Vec::with_capacity(length);
    prefer_huge_pages(table.spare_capacity_mut());
    table
}

pub(crate) fn filled<T: Clone>(value: T, length: usize) -> Vec<T> {
    let mut table = with_room(length);
    table.resize(length, value);
    table
}

/// Numbers of either precision, to be changed. Each is rounded as it is stored.
pub enum FloatsMut<'a> {
    Single(&'a mut [f32]),
    Double(&'a mut [f64]),
}

impl FloatsMut<'_> {
    #[inline]
    pub fn as_floats(&self) -> Floats<'_> {
        match self {
            Self::Single(numbers) => Floats::Single(numbers),
            Self::Double(numbers) => Floats::Double(numbers),
        }
    }

    #[inline]
    pub fn get(&self, index: usize) -> f64 {
        self.as_floats().get(index)
    }

    #[inline]
    pub fn set(&mut self, index: usize, value: f64) {
        match self {
            Self::Single(numbers) => numbers[index] = value as f32,
            Self::Double(numbers) => numbers[index] = value,
        }
    }

    /// Stores values in a row, until they or the range end.
    #[inline]
    pub fn write(&mut self, range: Range<usize>, values: impl Iterator<Item = f64>) {
        match self {
            Self::Single(numbers) => numbers[range].iter_mut().zip(values).for_each(|(to, value)| *to = value as f32),
            Self::Double(numbers) => numbers[range].iter_mut().zip(values).for_each(|(to, value)| *to = value),
        }
    }

    /// Stores a function of each of some numbers, from this index on. Each pair of precisions gets a loop of its own.
    #[inline]
    pub fn copy(&mut self, to: usize, numbers: Floats, convert: impl Fn(f64) -> f64) {
        let range = to..to + numbers.len();
        match numbers {
            Floats::Single(numbers) => self.write(range, numbers.iter().map(|&number| convert(number.into()))),
            Floats::Double(numbers) => self.write(range, numbers.iter().map(|&number| convert(number))),
        }
    }

    pub fn fill(&mut self, range: Range<usize>, value: f64) {
        self.write(range, std::iter::repeat(value));
    }

    pub fn copy_within(&mut self, from: Range<usize>, to: usize) {
        match self {
            Self::Single(numbers) => numbers.copy_within(from, to),
            Self::Double(numbers) => numbers.copy_within(from, to),
        }
    }
}
