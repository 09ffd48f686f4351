//! Copies of columns in bytes, for instructions that read all over them.
//!
//! What passes along a network is mostly a state or a count. In an eighth of the room, it stays in the cache.

use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use super::vector::Float;

/// Whichever thread first needs a copy makes it, and it lasts for one run.
#[derive(Default)]
pub(crate) struct NarrowColumns(RwLock<Vec<Narrow>>);

struct Narrow {
    /// A column may change between two instructions, so each has a copy of its own.
    instruction: usize,
    is_current: bool,
    /// Empty unless every value is a whole number from 0 to 255.
    bytes: Vec<u8>,
}

pub(super) struct Bytes<'a>(RwLockReadGuard<'a, Vec<Narrow>>, usize);

impl NarrowColumns {
    #[inline]
    pub fn expire(&mut self) -> &Self {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner).iter_mut().for_each(|copy| copy.is_current = false);
        self
    }

    #[inline(always)]
    pub(super) fn of<F: Float>(&self, instruction: usize, values: &[F]) -> Bytes<'_> {
        let find = |all: &[Narrow]| all.iter().position(|copy| copy.instruction == instruction && copy.is_current);
        loop {
            let all = self.0.read().unwrap_or_else(PoisonError::into_inner);
            if let Some(position) = find(&all) {
                return Bytes(all, position);
            }
            drop(all);
            let mut all = self.0.write().unwrap_or_else(PoisonError::into_inner);
            if find(&all).is_none() {
                let mut bytes =
                    all.iter().position(|copy| !copy.is_current).map_or(Vec::new(), |at| all.remove(at).bytes);
                narrow(values, &mut bytes);
                all.push(Narrow { instruction, is_current: true, bytes });
            }
        }
    }
}

impl Bytes<'_> {
    #[inline(always)]
    pub fn get(&self) -> Option<&[u8]> {
        Some(&self.0[self.1].bytes[..]).filter(|bytes| !bytes.is_empty())
    }
}

/// It gives up early on a column that does not fit.
#[inline(always)]
fn narrow<F: Float>(values: &[F], bytes: &mut Vec<u8>) {
    /// Adding it leaves a whole number in the lowest bits, and takes no branch as a cast would.
    const SHIFT: f64 = (1u64 << 52) as f64;
    bytes.clear();
    bytes.reserve(values.len());
    for few in values.chunks(1024) {
        let first = bytes.len();
        bytes.extend(few.iter().map(|&value| (value.into() + SHIFT).to_bits() as u8));
        if !few.iter().zip(&bytes[first..]).fold(true, |all, (&value, &byte)| all & (value.into() == f64::from(byte))) {
            return bytes.clear();
        }
    }
}
