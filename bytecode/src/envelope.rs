//! The frame around every stored file, and the only module that knows bincode.
//!
//! | Bytes | Content |
//! |---|---|
//! | 8 | magic number |
//! | 4 | format version |
//! | 8 | length of the content |
//! | 4 | CRC-32 of the content |
//! | … | the content, in bincode's standard encoding |
//!
//! All numbers are little-endian.

use std::cmp::Ordering;
use std::fmt;

use bincode::de::{BorrowDecode, BorrowDecoder};
use bincode::error::DecodeError;
use bincode::serde::BorrowCompat;
use serde::{Deserialize, Serialize};

use crate::{Limit, LimitError, Limits};

/// A kind of file.
#[derive(Clone, Copy, Debug)]
pub struct Envelope {
    pub noun: Noun,
    pub magic: [u8; 8],
    /// The one that is written. All from 1 to this are read.
    pub version: u32,
    /// The limit on its size.
    pub limit: Limit,
}

/// What messages call a kind of file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Noun {
    pub english: &'static str,
    pub chinese: &'static str,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum FileError {
    #[error("this is not a WorldScript {noun}")]
    Foreign { noun: Noun },
    #[error("the {noun} has format version {found}, and this release reads up to version {known}")]
    Version { noun: Noun, found: u32, known: u32 },
    #[error("the {noun} is truncated: it ends after {found} bytes, and needs {needed}")]
    Truncated { noun: Noun, found: u64, needed: u64 },
    #[error("the {noun} is damaged: it has {found} bytes, and should end after {needed}")]
    Overlong { noun: Noun, found: u64, needed: u64 },
    #[error("the {noun} is damaged: its checksum does not match its content")]
    Checksum { noun: Noun },
    #[error("the {noun} is malformed: {cause}")]
    Malformed { noun: Noun, cause: String },
    #[error("the {noun} is too large: {excess}")]
    TooLarge { noun: Noun, excess: LimitError },
}

impl fmt::Display for Noun {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.english)
    }
}

impl Envelope {
    /// The bytes before the content.
    pub const HEADER: usize = 24;

    /// Whether the bytes start as this kind of file does, even if they end too soon.
    pub fn recognises(&self, bytes: &[u8]) -> bool {
        !bytes.is_empty() && bytes.iter().zip(&self.magic).all(|(found, wanted)| found == wanted)
    }

    /// # Panics
    ///
    /// If the content holds a sequence that does not know its length, which no derived `Serialize` does.
    pub fn seal(&self, content: &impl Serialize) -> Vec<u8> {
        let mut bytes = vec![0; Self::HEADER];
        bincode::serde::encode_into_std_write(content, &mut bytes, bincode::config::standard())
            .expect("sequences know their lengths, and writing to memory cannot fail");
        self.stamp(&mut bytes);
        bytes
    }

    /// Writes the header that fits what follows it, keeping a version that is known. Fuzzers use this to get altered
    /// content past the checksum.
    pub fn stamp(&self, bytes: &mut [u8]) {
        if let Some((header, content)) = bytes.split_at_mut_checked(Self::HEADER) {
            header[..8].copy_from_slice(&self.magic);
            if !self.reads(little_endian(&header[8..12])) {
                header[8..12].copy_from_slice(&self.version.to_le_bytes());
            }
            header[12..20].copy_from_slice(&(content.len() as u64).to_le_bytes());
            header[20..].copy_from_slice(&crc32fast::hash(content).to_le_bytes());
        }
    }

    /// Checks all that the header promises.
    pub fn open<'a>(&self, bytes: &'a [u8], limits: &Limits) -> Result<Sealed<'a>, FileError> {
        let (noun, found) = (self.noun, bytes.len() as u64);
        if !self.recognises(bytes) {
            return Err(FileError::Foreign { noun });
        }
        limits.check(self.limit, found).map_err(|excess| FileError::TooLarge { noun, excess })?;
        let Some((header, content)) = bytes.split_at_checked(Self::HEADER) else {
            return Err(FileError::Truncated { noun, found, needed: Self::HEADER as u64 });
        };
        let [version, length, checksum] = [8..12, 12..20, 20..24].map(|part| little_endian(&header[part]));
        if !self.reads(version) {
            return Err(FileError::Version { noun, found: version as u32, known: self.version });
        }
        let needed = length.saturating_add(Self::HEADER as u64);
        match found.cmp(&needed) {
            Ordering::Less => Err(FileError::Truncated { noun, found, needed }),
            Ordering::Greater => Err(FileError::Overlong { noun, found, needed }),
            Ordering::Equal if checksum != u64::from(crc32fast::hash(content)) => Err(FileError::Checksum { noun }),
            Ordering::Equal => Ok(Sealed { noun, version: version as u32, content }),
        }
    }

    fn reads(&self, version: u64) -> bool {
        (1..=self.version.into()).contains(&version)
    }
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// The content of a whole file, still encoded. Its version says which type to decode it as.
#[derive(Clone, Copy)]
pub struct Sealed<'a> {
    noun: Noun,
    pub version: u32,
    content: &'a [u8],
}

impl<'a> Sealed<'a> {
    pub fn decode<T: Deserialize<'a>>(self) -> Result<T, FileError> {
        let config = bincode::config::standard().with_limit::<CEILING>();
        // bincode charges a one-byte number at its full width.
        let allowance = self.content.len().saturating_mul(size_of::<u64>());
        match bincode::borrow_decode_from_slice_with_context(self.content, config, allowance) {
            Ok((Rationed(value), read)) if read == self.content.len() => Ok(value),
            Ok(_) => Err(self.malformed("its content ends before the file does")),
            Err(DecodeError::LimitExceeded | DecodeError::UnexpectedEnd { .. }) => {
                Err(self.malformed("a list in it runs past the end of the file"))
            }
            Err(DecodeError::OtherString(cause)) => Err(self.malformed(&cause)),
            Err(_) => Err(self.malformed("it holds a malformed number or text")),
        }
    }

    pub fn malformed(self, cause: &str) -> FileError {
        FileError::Malformed { noun: self.noun, cause: cause.to_owned() }
    }
}

const CEILING: usize = isize::MAX as usize;

/// bincode fixes its limit at compile time. Spending all of it first, but for an allowance, makes it follow the size of
/// the file, so that no stated length can reserve much more memory than that.
struct Rationed<T>(T);

impl<'a, T: Deserialize<'a>> BorrowDecode<'a, usize> for Rationed<T> {
    fn borrow_decode<D: BorrowDecoder<'a, Context = usize>>(decoder: &mut D) -> Result<Self, DecodeError> {
        let allowance = *decoder.context();
        decoder.claim_bytes_read(CEILING.saturating_sub(allowance))?;
        BorrowCompat::borrow_decode(decoder).map(|BorrowCompat(value)| Self(value))
    }
}
