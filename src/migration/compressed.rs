//! Making bytes smaller.

use std::borrow::Cow;

use zlib_rs::{DeflateConfig, InflateConfig, ReturnCode};

use super::Checkpoint;
use crate::FormatError;
use crate::base::envelope::{Envelope, check_size, take};

/// Its limit holds for the bytes both before and after.
const ENVELOPE: Envelope = Envelope { magic: *b"ARBWZLIB", max_body: Checkpoint::MAX_PAYLOAD };

/// The next makes a stage 1% smaller, and takes twice as long.
const LEVEL: i32 = 5;

pub(super) fn compress(bytes: &[u8]) -> Result<Vec<u8>, FormatError> {
    ENVELOPE.check_size(bytes.len() as u64)?;
    ENVELOPE.seal(&[&deflate(bytes)?])
}

/// Bytes of any other kind than [`compress`] makes are given as they are.
pub(super) fn expand(bytes: &[u8]) -> Result<Cow<'_, [u8]>, FormatError> {
    match ENVELOPE.open(bytes) {
        Err(FormatError::WrongMagic) => Ok(bytes.into()),
        body => inflate(&bytes[body?], ENVELOPE.max_body).map(Cow::Owned),
    }
}

/// Their length and then their zlib stream, with no wrapping.
pub(super) fn deflate(bytes: &[u8]) -> Result<Vec<u8>, FormatError> {
    let length = (bytes.len() as u64).to_le_bytes();
    let mut room = vec![0; zlib_rs::compress_bound(bytes.len())];
    match zlib_rs::compress_slice(&mut room, bytes, DeflateConfig::new(LEVEL)) {
        (stream, ReturnCode::Ok) => Ok([&length, &*stream].concat()),
        (_, code) => Err(FormatError::malformed(format_args!("it does not compress: {code:?}"))),
    }
}

/// Refuses what would come to more than `limit`, before it makes room for it.
pub(super) fn inflate(mut bytes: &[u8], limit: usize) -> Result<Vec<u8>, FormatError> {
    let broken = || FormatError::malformed("it does not expand to its stated length");
    let length = check_size(u64::from_le_bytes(take(&mut bytes).ok_or_else(broken)?), limit)?;
    let mut expanded = vec![0; length];
    let (filled, code) = zlib_rs::decompress_slice(&mut expanded, bytes, InflateConfig::default());
    if (filled.len(), code) == (length, ReturnCode::Ok) { Ok(expanded) } else { Err(broken()) }
}
