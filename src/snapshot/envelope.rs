//! The frame around a snapshot or a delta.
//!
//! | Bytes | Holds |
//! |---|---|
//! | 4 | the magic: `ARBS` for a snapshot, `ARBD` for a delta |
//! | 2 | the format version, little-endian |
//! | 8 | the payload's length, little-endian |
//! | any | the payload, in postcard |
//! | 4 | the CRC-32 of all that comes before, little-endian |

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{DecodeError, Snapshot};

pub(super) const VERSION: u16 = 1;
const HEAD: usize = 14;
const TAIL: usize = 4;

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Snapshot,
    Delta,
}

impl Kind {
    fn magic(self) -> &'static [u8; 4] {
        match self {
            Self::Snapshot => b"ARBS",
            Self::Delta => b"ARBD",
        }
    }
}

pub(super) fn seal(kind: Kind, payload: &impl Serialize, size_hint: usize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(size_hint + 1024);
    bytes.extend(kind.magic());
    bytes.extend(VERSION.to_le_bytes());
    bytes.resize(HEAD, 0);
    super::record::append(payload, &mut bytes);
    let length = (bytes.len() - HEAD) as u64;
    bytes[6..HEAD].copy_from_slice(&length.to_le_bytes());
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

pub(super) fn open<T: DeserializeOwned>(kind: Kind, bytes: &[u8]) -> Result<T, DecodeError> {
    let found = bytes.len() as u64;
    if !kind.magic().starts_with(&bytes[..bytes.len().min(4)]) {
        return Err(DecodeError::WrongMagic);
    }
    let Some(&[_, _, _, _, low, high, ref length @ ..]) = bytes.first_chunk::<HEAD>() else {
        return Err(DecodeError::Truncated { expected: (HEAD + TAIL) as u64, found });
    };
    let version = u16::from_le_bytes([low, high]);
    if version > VERSION {
        return Err(DecodeError::NewerVersion { found: version, supported: VERSION });
    }
    let expected = u64::from_le_bytes(*length).saturating_add((HEAD + TAIL) as u64);
    if expected.max(found) > Snapshot::MAX_BYTES as u64 {
        return Err(DecodeError::TooLarge { size: expected.max(found) });
    }
    if found < expected {
        return Err(DecodeError::Truncated { expected, found });
    }
    let (sealed, checksum) = bytes.split_at(expected as usize - TAIL);
    if checksum != crc32fast::hash(sealed).to_le_bytes() || version == 0 {
        return Err(DecodeError::Corrupt);
    }
    match postcard::take_from_bytes(&sealed[HEAD..]) {
        Ok((payload, [])) => Ok(payload),
        Ok(_) => Err(DecodeError::malformed("bytes are left over")),
        Err(error) => Err(DecodeError::malformed(error)),
    }
}
