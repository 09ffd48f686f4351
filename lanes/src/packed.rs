//! A list of whole numbers, each in as few bits as their range needs.

#[derive(Clone, Debug, Default)]
pub struct Packed {
    /// With room at the end to read eight bytes from any number's first.
    bytes: Box<[u8]>,
    least: u32,
    bits: u32,
    len: usize,
}

impl Packed {
    pub fn new(numbers: impl Iterator<Item = u32> + Clone) -> Self {
        let widen = |(len, least, most): (usize, u32, u32), number| (len + 1, least.min(number), most.max(number));
        let (len, least, most) = numbers.clone().fold((0, u32::MAX, 0), widen);
        let bits = u32::BITS - most.saturating_sub(least).leading_zeros();
        let size = len * bits as usize / 8 + 8;
        let mut bytes = Vec::with_capacity(size);
        let (mut pending, mut filled) = (0u64, 0);
        numbers.for_each(|number| {
            pending |= u64::from(number - least) << filled;
            filled += bits;
            if filled >= u32::BITS {
                bytes.extend_from_slice(&(pending as u32).to_le_bytes());
                (pending, filled) = (pending >> u32::BITS, filled - u32::BITS);
            }
        });
        bytes.extend_from_slice(&pending.to_le_bytes());
        bytes.resize(size, 0);
        Self { bytes: bytes.into(), least, bits, len }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Says that a number is about to be read.
    #[inline]
    pub fn prefetch(&self, index: usize) {
        crate::kernels::prefetch(self.bytes.as_ptr().wrapping_add(index * self.bits as usize / 8));
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> u32 {
        debug_assert!(index < self.len);
        let bit = index * self.bits as usize;
        let word = u64::from_le_bytes(*self.bytes[bit / 8..].first_chunk().expect("there is room at the end"));
        self.least + (word >> (bit % 8) & ((1 << self.bits) - 1)) as u32
    }
}

#[cfg(test)]
mod tests {
    use super::Packed;

    #[test]
    fn every_width_and_length_reads_back() {
        for (bits, len) in (0..=32).flat_map(|bits| (0..70u64).map(move |len| (bits, len))) {
            let numbers = (0..len).map(|index| u32::MAX - (index * 0x9E37_79B9 % (1 << bits)) as u32);
            let packed = Packed::new(numbers.clone());
            assert!(numbers.eq((0..packed.len()).map(|index| packed.get(index))), "{len} of {bits} bits");
        }
    }
}
