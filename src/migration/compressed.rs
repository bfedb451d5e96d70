//! Making stored bytes smaller.

use std::borrow::Cow;

use zlib_rs::{DeflateConfig, InflateConfig, ReturnCode};

use super::Checkpoint;
use crate::FormatError;
use crate::base::envelope::{Envelope, take};

/// Its limit holds for the bytes both before and after.
const ENVELOPE: Envelope = Envelope { magic: *b"ARBWZLIB", max_body: Checkpoint::MAX_PAYLOAD };

/// The next makes a stage 1% smaller, and takes twice as long.
const LEVEL: i32 = 5;

pub(super) fn compress(bytes: &[u8]) -> Result<Vec<u8>, FormatError> {
    ENVELOPE.check_size(bytes.len() as u64)?;
    let mut room = vec![0; zlib_rs::compress_bound(bytes.len())];
    let (stream, code) = zlib_rs::compress_slice(&mut room, bytes, DeflateConfig::new(LEVEL));
    if code != ReturnCode::Ok {
        return Err(FormatError::malformed(format_args!("it does not compress: {code:?}")));
    }
    ENVELOPE.seal(&[&(bytes.len() as u64).to_le_bytes(), stream])
}

/// Bytes of any other kind than [`compress`] makes are given as they are.
pub(super) fn expand(bytes: &[u8]) -> Result<Cow<'_, [u8]>, FormatError> {
    let mut body = match ENVELOPE.open(bytes) {
        Err(FormatError::WrongMagic) => return Ok(bytes.into()),
        body => &bytes[body?],
    };
    let broken = || FormatError::malformed("it does not expand to its stated length");
    let length = ENVELOPE.check_size(u64::from_le_bytes(take(&mut body).ok_or_else(broken)?))?;
    let mut expanded = vec![0; length];
    let (filled, code) = zlib_rs::decompress_slice(&mut expanded, body, InflateConfig::default());
    if (filled.len(), code) == (length, ReturnCode::Ok) {
        Ok(expanded.into())
    } else {
        Err(broken())
    }
}
