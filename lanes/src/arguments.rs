//! The arguments of a job, each as wide as a number of its plan.

use worldscript_stdlib::Precision;

/// Each is a number, the id of a variable, a lane or the subject of a flag. A wide one has its lowest word first.
#[derive(Clone, Copy, Debug, Default)]
pub struct Arguments<Words = Vec<u32>> {
    pub(crate) words: Words,
    pub(crate) precision: Precision,
}

/// How many words an argument takes.
#[inline(always)]
pub(crate) const fn width(precision: Precision) -> usize {
    precision.bytes() / size_of::<u32>()
}

impl<Words: AsRef<[u32]>> Arguments<Words> {
    #[inline(always)]
    pub(crate) fn word(&self, argument: usize, half: usize) -> u32 {
        self.words.as_ref()[argument * width(self.precision) + half]
    }

    #[inline]
    pub fn number(&self, argument: usize) -> f64 {
        match self.precision {
            Precision::Single => f32::from_bits(self.word(argument, 0)).into(),
            Precision::Double => wide_number(self.word(argument, 0), self.word(argument, 1)),
        }
    }
}

impl<Words: AsMut<[u32]>> Arguments<Words> {
    #[inline(always)]
    pub fn set_number(&mut self, argument: usize, number: f64) {
        match self.precision {
            Precision::Single => self.words.as_mut()[argument] = (number as f32).to_bits(),
            Precision::Double => self.words.as_mut().as_chunks_mut().0[argument] = wide_words(number.to_bits()),
        }
    }

    /// That of a variable, or the subject of a flag.
    #[inline(always)]
    pub fn set_id(&mut self, argument: usize, id: u32) {
        self.words.as_mut()[argument * width(self.precision)] = id;
    }
}

impl Arguments {
    #[inline(always)]
    pub(crate) fn push_number(&mut self, number: f64) {
        match self.precision {
            Precision::Single => self.words.push((number as f32).to_bits()),
            Precision::Double => self.words.extend(wide_words(number.to_bits())),
        }
    }

    #[inline(always)]
    pub(crate) fn push_id(&mut self, id: u32) {
        match self.precision {
            Precision::Single => self.words.push(id),
            Precision::Double => self.words.extend(wide_words(id.into())),
        }
    }
}

#[inline(always)]
const fn wide_words(bits: u64) -> [u32; 2] {
    [bits as u32, (bits >> u32::BITS) as u32]
}

#[inline(always)]
pub(crate) fn wide_number(low: u32, high: u32) -> f64 {
    f64::from_bits(u64::from(high) << u32::BITS | u64::from(low))
}
