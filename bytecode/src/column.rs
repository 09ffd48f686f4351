//! Stores a long list of numbers as one run of little-endian bytes, which is read back at the speed of a copy.
//!
//! Mark such a field of anything that goes into an [`Envelope`](crate::Envelope) with
//! `#[serde(with = "worldscript_bytecode::column")]`.

use std::borrow::Cow;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serializer};
use worldscript_stdlib::Threads;

use crate::{RuleName, ShapeId};

/// From so many bytes on, two threads share the page faults of a copy.
const LONG: usize = 2 << 20;

/// A number that takes `N` bytes.
pub trait Word<const N: usize>: Copy + Send {
    fn to_bytes(self) -> [u8; N];
    fn from_bytes(bytes: [u8; N]) -> Self;

    /// A list's bytes, if it lies in memory as it is stored.
    fn as_stored(_: &[Self]) -> Option<&[u8]> {
        None
    }
}

macro_rules! words {
    ($($word:ty: $width:literal $(in $wrapper:ident)?),+) => {$(
        impl Word<$width> for $word {
            #[inline]
            fn to_bytes(self) -> [u8; $width] {
                self.to_le_bytes()
            }

            #[inline]
            fn from_bytes(bytes: [u8; $width]) -> Self {
                Self::from_le_bytes(bytes)
            }

            fn as_stored(column: &[Self]) -> Option<&[u8]> {
                cfg!(target_endian = "little").then(|| bytemuck::cast_slice(column))
            }
        }

        $(impl Word<$width> for $wrapper {
            #[inline]
            fn to_bytes(self) -> [u8; $width] {
                self.0.to_bytes()
            }

            #[inline]
            fn from_bytes(bytes: [u8; $width]) -> Self {
                Self(Word::from_bytes(bytes))
            }
        })?
    )+};
}

words!(u8: 1, u32: 4 in ShapeId, u64: 8 in RuleName, f32: 4, f64: 8);

pub fn serialize<W: Word<N>, S: Serializer, const N: usize>(column: &[W], serializer: S) -> Result<S::Ok, S::Error> {
    let copy = || Vec::from_iter(column.iter().map(|word| word.to_bytes())).into_flattened().into();
    serializer.serialize_bytes(&W::as_stored(column).map_or_else(copy, Cow::Borrowed))
}

pub fn deserialize<'a, W: Word<N>, D: Deserializer<'a>, const N: usize>(deserializer: D) -> Result<Vec<W>, D::Error> {
    match <&[u8]>::deserialize(deserializer)?.as_chunks() {
        (words, []) => {
            let copy =
                |to: &mut [W], from: &[[u8; N]]| to.iter_mut().zip(from).for_each(|(to, &it)| *to = W::from_bytes(it));
            let (mut column, half) = (vec![W::from_bytes([0; N]); words.len()], words.len() / 2);
            let ((front, back), threads) =
                (column.split_at_mut(half), Threads::if_worth(size_of_val(words) >= LONG, 0));
            threads.join(|| copy(front, words), || copy(back, &words[half..]));
            Ok(column)
        }
        _ => Err(D::Error::custom("a column ends in the middle of a number")),
    }
}

/// The same for floats of either precision, which comes first.
pub mod floats {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use crate::FloatVec;

    #[derive(Serialize, Deserialize)]
    #[serde(remote = "FloatVec")]
    enum Stored {
        Single(#[serde(with = "super")] Vec<f32>),
        Double(#[serde(with = "super")] Vec<f64>),
    }

    pub fn serialize<S: Serializer>(column: &FloatVec, serializer: S) -> Result<S::Ok, S::Error> {
        Stored::serialize(column, serializer)
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(deserializer: D) -> Result<FloatVec, D::Error> {
        Stored::deserialize(deserializer)
    }
}
