//! The wrapping of stored bytes: magic, version, body length, body, CRC-32 of all before it.
//!
//! The wrapping is the same in every version, so the checksum is tested before the version, and
//! damage is never mistaken for a newer format.

use std::ops::Range;

const VERSION: u32 = 1;
const HEADER: usize = 16;
const TRAILER: usize = 4;

/// One kind of stored value.
pub(super) struct Envelope {
    pub(super) magic: [u8; 8],
    pub(super) max_body: usize,
}

impl Envelope {
    pub(super) const fn max_len(&self) -> usize {
        HEADER + self.max_body + TRAILER
    }

    /// Wraps the concatenation of `parts`.
    pub(super) fn seal(&self, parts: &[&[u8]]) -> Result<Vec<u8>, FormatError> {
        let len = parts.iter().map(|part| part.len()).sum();
        self.check_size(len)?;
        let mut bytes = Vec::with_capacity(HEADER + len + TRAILER);
        bytes.extend(self.magic);
        bytes.extend(VERSION.to_le_bytes());
        bytes.extend((len as u32).to_le_bytes());
        for part in parts {
            bytes.extend_from_slice(part);
        }
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        Ok(bytes)
    }

    /// Checks `bytes`, and says where in them the body is.
    pub(super) fn open(&self, bytes: &[u8]) -> Result<Range<usize>, FormatError> {
        let mut rest = bytes;
        if take(&mut rest)? != self.magic {
            return Err(FormatError::WrongMagic);
        }
        let version = u32::from_le_bytes(take(&mut rest)?);
        let len = u32::from_le_bytes(take(&mut rest)?) as usize;
        self.check_size(len)?;
        rest = rest.get(len..).ok_or(FormatError::Truncated)?;
        let body = HEADER..HEADER + len;
        if u32::from_le_bytes(take(&mut rest)?) != crc32fast::hash(&bytes[..body.end]) {
            return Err(FormatError::Corrupt);
        }
        if !rest.is_empty() {
            return Err(FormatError::Malformed);
        }
        if version != VERSION {
            return Err(FormatError::Version { found: version });
        }
        Ok(body)
    }

    fn check_size(&self, len: usize) -> Result<(), FormatError> {
        let limit = self.max_body;
        if len > limit {
            return Err(FormatError::TooLarge { len, limit });
        }
        Ok(())
    }
}

/// Splits the next `N` bytes off `bytes`.
pub(super) fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N], FormatError> {
    let (first, rest) = bytes.split_first_chunk().ok_or(FormatError::Truncated)?;
    *bytes = rest;
    Ok(*first)
}

/// Why bytes cannot be stored, or stored bytes cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FormatError {
    /// They do not begin as this kind of value does.
    #[error("wrong magic number")]
    WrongMagic,
    /// They are in a format that this build does not know.
    #[error("format version {found}, but this build reads version {VERSION}")]
    Version {
        /// The stored version.
        found: u32,
    },
    /// They end early.
    #[error("cut short")]
    Truncated,
    /// They changed after they were written.
    #[error("wrong checksum")]
    Corrupt,
    /// They are over the limit for their kind.
    #[error("{len} bytes is over the limit of {limit}")]
    TooLarge {
        /// The size of the body in bytes.
        len: usize,
        /// The largest body allowed.
        limit: usize,
    },
    /// They do not have the expected layout.
    #[error("malformed")]
    Malformed,
    /// The store's records speak of them, but they are gone.
    #[error("missing")]
    Missing,
}
