//! The two kinds of float in which a world can compute.
//!
//! Outside the machine's kernels every number travels as an `f64`, and is rounded to the world's precision where it
//! must behave as the kernels will. Rounding the `f64` result of `+`, `−`, `×` or `÷` gives just what `f32` would.

use std::ops::Range;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Precision {
    #[default]
    Single,
    Double,
}

impl Precision {
    pub const ALL: [Self; 2] = [Self::Single, Self::Double];

    pub const fn bits(self) -> u32 {
        8 * self.bytes() as u32
    }

    pub fn from_bits(bits: f64) -> Option<Self> {
        Self::ALL.into_iter().find(|precision| f64::from(precision.bits()) == bits)
    }

    #[inline]
    pub const fn bytes(self) -> usize {
        match self {
            Self::Single => size_of::<f32>(),
            Self::Double => size_of::<f64>(),
        }
    }

    /// The nearest number that this precision has.
    #[inline]
    pub const fn round(self, number: f64) -> f64 {
        match self {
            Self::Single => number as f32 as f64,
            Self::Double => number,
        }
    }

    #[inline]
    pub const fn next_up(self, number: f64) -> f64 {
        match self {
            Self::Single => (number as f32).next_up() as f64,
            Self::Double => number.next_up(),
        }
    }

    #[inline]
    pub const fn next_down(self, number: f64) -> f64 {
        -self.next_up(-number)
    }

    /// Two sides of a sharp comparison are equal if they differ by no more than this share of the larger.
    pub const fn closeness(self) -> f64 {
        match self {
            Self::Single => 1e-6,
            Self::Double => 1e-12,
        }
    }

    /// A sharp comparison takes a smaller number for 0. Its neighbours are normal floats, which keeps arithmetic fast.
    pub const fn negligible(self) -> f64 {
        match self {
            Self::Single => 1e-30,
            Self::Double => 1e-290,
        }
    }

    /// The greatest finite float.
    pub const fn greatest(self) -> f64 {
        match self {
            Self::Single => f32::MAX as f64,
            Self::Double => f64::MAX,
        }
    }

    /// The shortest decimal that rounds to the same float, which is what a source wrote: 0.1, not 0.10000000149.
    pub fn shortest(self, number: f64) -> f64 {
        match self {
            Self::Single => zmij::Buffer::new().format(number as f32).parse().unwrap_or(number),
            Self::Double => number,
        }
    }

    /// A computed number without the digits that are only rounding: 0.3, not 0.30000000000000004. Whole numbers keep
    /// every digit.
    pub fn tidy(self, number: f64) -> f64 {
        match self {
            Self::Single => self.shortest(number),
            Self::Double => match Self::shown_digits(number) {
                Some((digits, decimals)) => digits as f64 / POWERS_OF_TEN[decimals],
                None if number.abs() < 1.0 && number != 0.0 => {
                    format!("{number:.*e}", SHOWN_DIGITS - 1).parse().unwrap_or(number)
                }
                None => number,
            },
        }
    }

    /// The digits that a 64-bit result is shown with, and how many of them are decimals. `None` for a number that is 0,
    /// very small, or too great to have any.
    #[inline]
    pub fn shown_digits(number: f64) -> Option<(i64, usize)> {
        // The power of two gives that of ten, or one less.
        let exponent = (((number.to_bits() >> 52 & 0x7FF) as i32 - 1023) * 1233) >> 12;
        let most = usize::try_from(SHOWN_DIGITS as i32 - 1 - exponent).ok()?;
        let decimals =
            most.checked_sub(usize::from((number * POWERS_OF_TEN.get(most)?).abs() >= POWERS_OF_TEN[SHOWN_DIGITS]))?;
        Some(((number * POWERS_OF_TEN[decimals] + 0.5_f64.copysign(number)) as i64, decimals))
    }
}

/// All that are exact, so that a quotient is the float nearest to the short decimal.
const POWERS_OF_TEN: [f64; 23] = {
    let (mut powers, mut at) = ([1.0; 23], 1);
    while at < powers.len() {
        powers[at] = powers[at - 1] * 10.0;
        at += 1;
    }
    powers
};

/// The significant digits with which a 64-bit result is shown.
const SHOWN_DIGITS: usize = 12;

/// A slice of numbers of either precision.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Floats<'a> {
    Single(&'a [f32]),
    Double(&'a [f64]),
}

/// A vector of numbers of either precision.
#[derive(Clone, Debug, PartialEq)]
pub enum FloatVec {
    Single(Vec<f32>),
    Double(Vec<f64>),
}

impl<'a> Floats<'a> {
    pub const fn precision(self) -> Precision {
        match self {
            Self::Single(_) => Precision::Single,
            Self::Double(_) => Precision::Double,
        }
    }

    #[inline]
    pub const fn len(self) -> usize {
        match self {
            Self::Single(numbers) => numbers.len(),
            Self::Double(numbers) => numbers.len(),
        }
    }

    pub const fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn get(self, index: usize) -> f64 {
        match self {
            Self::Single(numbers) => numbers[index].into(),
            Self::Double(numbers) => numbers[index],
        }
    }

    #[inline]
    pub fn slice(self, range: Range<usize>) -> Self {
        match self {
            Self::Single(numbers) => Self::Single(&numbers[range]),
            Self::Double(numbers) => Self::Double(&numbers[range]),
        }
    }

    /// One of the two slices is empty. Chained like this, a fold tests the precision once and not for each number.
    #[inline]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = f64> + Clone + 'a {
        let (single, double): (&[f32], &[f64]) = match self {
            Self::Single(numbers) => (numbers, &[]),
            Self::Double(numbers) => (&[], numbers),
        };
        single.iter().map(|&number| number.into()).chain(double.iter().copied())
    }

    /// NaN if there are none.
    pub fn mean(self) -> f64 {
        fn sum(numbers: &[impl Copy + Into<f64>]) -> f64 {
            // Independent sums, so that the compiler can use vector instructions.
            let (mut sums, (rows, rest)) = ([0.0f64; 8], numbers.as_chunks::<8>());
            for row in rows {
                sums = std::array::from_fn(|lane| sums[lane] + row[lane].into());
            }
            sums.iter_mut().zip(rest).for_each(|(sum, &number)| *sum += number.into());
            sums.iter().sum()
        }
        let total = match self {
            Self::Single(numbers) => sum(numbers),
            Self::Double(numbers) => sum(numbers),
        };
        total / self.len() as f64
    }

    /// The address of the first number, for a prefetch.
    #[inline]
    pub const fn as_ptr(self) -> *const u8 {
        match self {
            Self::Single(numbers) => numbers.as_ptr().cast(),
            Self::Double(numbers) => numbers.as_ptr().cast(),
        }
    }
}

impl Default for FloatVec {
    fn default() -> Self {
        Self::with_capacity(Precision::default(), 0)
    }
}

impl FloatVec {
    pub fn with_capacity(precision: Precision, capacity: usize) -> Self {
        match precision {
            Precision::Single => Self::Single(Vec::with_capacity(capacity)),
            Precision::Double => Self::Double(Vec::with_capacity(capacity)),
        }
    }

    pub fn rounded(precision: Precision, numbers: impl IntoIterator<Item = f64>) -> Self {
        let mut all = Self::with_capacity(precision, 0);
        all.extend(numbers);
        all
    }

    #[inline]
    pub fn as_slice(&self) -> Floats<'_> {
        match self {
            Self::Single(numbers) => Floats::Single(numbers),
            Self::Double(numbers) => Floats::Double(numbers),
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.as_slice().len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn append(&mut self, more: Floats) {
        match (self, more) {
            (Self::Single(numbers), Floats::Single(more)) => numbers.extend_from_slice(more),
            (Self::Double(numbers), Floats::Double(more)) => numbers.extend_from_slice(more),
            (numbers, more) => numbers.extend(more.iter()),
        }
    }
}

/// Each number is rounded to the vector's precision.
impl Extend<f64> for FloatVec {
    #[inline]
    fn extend<I: IntoIterator<Item = f64>>(&mut self, more: I) {
        match self {
            Self::Single(numbers) => numbers.extend(more.into_iter().map(|number| number as f32)),
            Self::Double(numbers) => numbers.extend(more),
        }
    }
}
