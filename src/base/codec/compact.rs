//! The crate's own data, as postcard, and users' values within it.

use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

use super::error::CodecError;
use super::ids::rename_in;
use super::value::{decode, encode};

/// Reads all of `bytes`.
pub(crate) fn read_compactly<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, CodecError> {
    match postcard::take_from_bytes(bytes) {
        Ok((value, [])) => Ok(value),
        Ok(_) => Err(CodecError::new("it has bytes left over")),
        Err(error) => Err(CodecError::of_postcard(&error)),
    }
}

/// Appends the crate's own state, as postcard.
#[inline]
pub(crate) fn append_compactly(
    value: &impl Serialize,
    out: &mut Vec<u8>,
) -> Result<(), CodecError> {
    postcard::serialize_with_flavor(value, Appending(out))
        .map_err(|error| CodecError::of_postcard(&error))
}

/// Puts the length of what `write` appends before it, as postcard does for bytes.
#[inline(always)]
pub(crate) fn append_with_length(
    out: &mut Vec<u8>,
    write: impl FnOnce(&mut Vec<u8>) -> Result<(), CodecError>,
) -> Result<(), CodecError> {
    #[cold]
    fn widen(out: &mut Vec<u8>, at: usize, length: usize) -> Result<(), CodecError> {
        let mut long = Vec::new();
        append_compactly(&length, &mut long).map(|()| drop(out.splice(at..=at, long)))
    }

    let at = out.len();
    out.push(0);
    write(out)?;
    match out.len() - at - 1 {
        short @ ..0x80 => out[at] = short as u8,
        length => widen(out, at, length)?,
    }
    Ok(())
}

struct Appending<'a>(&'a mut Vec<u8>);

impl postcard::ser_flavors::Flavor for Appending<'_> {
    type Output = ();

    #[inline]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.0.push(byte);
        Ok(())
    }

    /// Most are one byte, which is not worth a call to copy.
    #[inline]
    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        match *bytes {
            [byte] => self.0.push(byte),
            _ => self.0.extend_from_slice(bytes),
        }
        Ok(())
    }

    fn finalize(self) -> postcard::Result<()> {
        Ok(())
    }
}

/// A user's value inside a node's compactly saved state.
#[derive(Debug, Default)]
pub(crate) struct Embedded<T>(pub(crate) T);

impl<T: Serialize> Serialize for Embedded<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let bytes =
            encode(&self.0).map_err(|error| ser::Error::custom(error.through_postcard()))?;
        serializer.serialize_bytes(&bytes)
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Embedded<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = rename_in(Vec::deserialize(deserializer)?);
        let value = decode(&bytes).map_err(|error| de::Error::custom(error.through_postcard()))?;
        Ok(Self(value))
    }
}
