//! Users' values, to MessagePack and back.

use rmp::Marker;
use rmp_serde::decode::Error;
use serde::Serialize;
use serde::de::{self, DeserializeOwned};

use super::encoder::Encoder;
use super::error::{CodecError, MAX_NESTING};
use crate::base::unwind::catch;

/// Runs users' serde code, and makes a panic in it an error like any other.
#[inline]
fn catching<T>(work: impl FnOnce() -> Result<T, CodecError>) -> Result<T, CodecError> {
    catch(work).unwrap_or_else(|panic| Err(CodecError(format!("panicked: {}", panic.message()))))
}

pub(crate) fn encode_into<T: Serialize>(value: &T, out: &mut Vec<u8>) -> Result<(), CodecError> {
    catching(|| Encoder::append(value, false, out))
}

/// The same, for a value that code will branch on, and that must therefore read as it was.
pub(crate) fn encode_exactly<T: Serialize>(value: &T, out: &mut Vec<u8>) -> Result<(), CodecError> {
    catching(|| Encoder::append(value, true, out))
}

pub(crate) fn encode<T: Serialize>(value: &T) -> Result<Vec<u8>, CodecError> {
    let mut bytes = Vec::new();
    encode_into(value, &mut bytes).map(|()| bytes)
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, CodecError> {
    // The decoder's own limit leaves enums out, so a recursive one could overflow the stack. Each
    // level opens with an array's or a map's marker, so few values have to be walked first.
    let opens = |byte: &&u8| matches!(byte, 0x80..=0x9f | 0xdc..=0xdf);
    if bytes.len() > MAX_NESTING && bytes.iter().filter(opens).count() > MAX_NESTING {
        decode_unchecked::<de::IgnoredAny>(bytes)?;
    }
    catching(|| decode_unchecked(bytes))
}

fn decode_unchecked<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, CodecError> {
    let mut decoder = rmp_serde::Deserializer::from_read_ref(bytes).with_human_readable();
    decoder.set_max_depth(MAX_NESTING + 1);
    T::deserialize(&mut decoder).map_err(|error| match error {
        Error::DepthLimitExceeded => CodecError::too_deep(),
        Error::TypeMismatch(found) => {
            CodecError(format!("found {}, which the type does not take", describe(found)))
        }
        other => CodecError::new(other),
    })
}

fn describe(marker: Marker) -> &'static str {
    match marker {
        Marker::Null => "a null",
        Marker::True | Marker::False => "a boolean",
        Marker::FixStr(_) | Marker::Str8 | Marker::Str16 | Marker::Str32 => "a string",
        Marker::FixArray(_) | Marker::Array16 | Marker::Array32 => "a list",
        Marker::FixMap(_) | Marker::Map16 | Marker::Map32 => "a map",
        _ => "a value",
    }
}
