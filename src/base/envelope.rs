//! The wrapping of all stored bytes. Numbers are little-endian.
//!
//! | Bytes | Holds |
//! |---|---|
//! | 8 | the magic, which says what kind of value it is |
//! | 4 | the format's version |
//! | 8 | the body's length |
//! | any | the body |
//! | 4 | the CRC-32 of all that comes before |
//!
//! The wrapping is the same in every version, so the checksum is tested before the version, and
//! damage is never mistaken for a newer format.

use std::fmt;
use std::ops::Range;

use serde::Deserialize;

pub(crate) const VERSION: u32 = 1;
const HEAD: usize = 20;
const TAIL: usize = 4;

/// One kind of stored value.
pub(crate) struct Envelope {
    pub(crate) magic: [u8; 8],
    pub(crate) max_body: usize,
}

impl Envelope {
    /// How much longer than its body a wrapped value is.
    pub(crate) const OVERHEAD: usize = HEAD + TAIL;

    pub(crate) const fn max_len(&self) -> usize {
        self.max_body + Self::OVERHEAD
    }

    /// Wraps the concatenation of `parts`.
    pub(crate) fn seal(&self, parts: &[&[u8]]) -> Result<Vec<u8>, FormatError> {
        let len = parts.iter().map(|part| part.len()).sum();
        self.check_size(len as u64)?;
        Ok(self.seal_with(len, |body| parts.iter().for_each(|part| body.extend_from_slice(part))))
    }

    /// Wraps what `write` appends, which the caller keeps within the limit.
    pub(crate) fn seal_with(&self, size_hint: usize, write: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(size_hint + Self::OVERHEAD);
        bytes.extend(self.magic);
        bytes.extend(VERSION.to_le_bytes());
        let length = bytes.len()..HEAD;
        bytes.resize(HEAD, 0);
        write(&mut bytes);
        let len = (bytes.len() - HEAD) as u64;
        bytes[length].copy_from_slice(&len.to_le_bytes());
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    /// Checks `bytes`, and says where in them the body is.
    pub(crate) fn open(&self, bytes: &[u8]) -> Result<Range<usize>, FormatError> {
        let (magic, mut rest) = bytes.split_at(bytes.len().min(self.magic.len()));
        if !self.magic.starts_with(magic) {
            return Err(FormatError::WrongMagic);
        }
        let truncated = |len| FormatError::Truncated {
            expected: (len + Self::OVERHEAD) as u64,
            found: bytes.len() as u64,
        };
        let version = u32::from_le_bytes(take(&mut rest).ok_or(truncated(0))?);
        let len = self.check_size(u64::from_le_bytes(take(&mut rest).ok_or(truncated(0))?))?;
        rest = rest.get(len..).unwrap_or_default();
        let checksum = u32::from_le_bytes(take(&mut rest).ok_or(truncated(len))?);
        if checksum != crc32fast::hash(&bytes[..HEAD + len]) {
            return Err(FormatError::Corrupt);
        }
        if version != VERSION {
            return Err(FormatError::Version { found: version });
        }
        nothing_left(rest).map(|()| HEAD..HEAD + len)
    }

    pub(crate) fn check_size(&self, size: u64) -> Result<usize, FormatError> {
        check_size(size, self.max_body)
    }
}

pub(crate) fn check_size(size: u64, limit: usize) -> Result<usize, FormatError> {
    let len = usize::try_from(size).ok().filter(|&len| len <= limit);
    len.ok_or(FormatError::TooLarge { size, limit: limit as u64 })
}

/// Splits the next `N` bytes off `bytes`.
pub(crate) fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    let (first, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    Some(*first)
}

/// Reads one of the crate's own records, in postcard.
pub(crate) fn read_record<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, FormatError> {
    let (record, rest) = take_record(bytes)?;
    nothing_left(rest).map(|()| record)
}

/// The same, for a record that others may follow.
pub(crate) fn take_record<'a, T: Deserialize<'a>>(
    bytes: &'a [u8],
) -> Result<(T, &'a [u8]), FormatError> {
    postcard::take_from_bytes(bytes).map_err(FormatError::malformed)
}

/// Bytes to spare may be fields that a later release added. Ignoring them would lose state.
pub(crate) fn nothing_left(rest: &[u8]) -> Result<(), FormatError> {
    if rest.is_empty() { Ok(()) } else { Err(FormatError::malformed("bytes are left over")) }
}

/// Why stored bytes cannot be read, or bytes cannot be stored.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FormatError {
    /// They are some other kind of data.
    #[error("the data is of another kind: it begins with the wrong magic number")]
    WrongMagic,
    /// They are intact, but in a format that this release does not know.
    #[error("the data is in format {found}, and this release reads format {VERSION}")]
    Version {
        /// Their format's version.
        found: u32,
    },
    /// Their end is missing.
    #[error("the data is truncated: {found} bytes of {expected}")]
    #[non_exhaustive]
    Truncated {
        /// How many there should be.
        expected: u64,
        /// How many there are.
        found: u64,
    },
    /// They are, or claim to be, over the limit for their kind.
    #[error("the data is oversized: {size} bytes, where the limit is {limit}")]
    #[non_exhaustive]
    TooLarge {
        /// Their length, less the wrapping.
        size: u64,
        /// The most that there can be.
        limit: u64,
    },
    /// They have been changed since they were written.
    #[error("the data is corrupt: its checksum does not match")]
    Corrupt,
    /// They are not damaged, but this release would not have written them.
    #[error("the data is malformed: {0}")]
    Malformed(String),
    /// A store's records speak of them, but they are gone.
    #[error("the data is missing")]
    Missing,
}

impl FormatError {
    pub(crate) fn malformed(cause: impl fmt::Display) -> Self {
        Self::Malformed(cause.to_string())
    }
}
