//! How users' values are stored: as MessagePack with field names.
//!
//! The encoding describes itself, as JSON does, so flattened, untagged and newly added fields work.
//! Unlike JSON it keeps NaN and infinities, which a game's numbers reach sooner or later.

mod encoder;
pub(crate) mod round_trip;

use std::any::Any;
use std::cell::Cell;
use std::fmt;
use std::ops::{Deref, DerefMut};

use rmp::Marker;
use rmp_serde::decode::Error;
use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

use self::encoder::Encoder;
use super::unwind::catch;

/// How deep a stored value may nest, which is as deep as `serde_json` goes.
pub(crate) const MAX_NESTING: usize = 128;

/// A value could not be encoded or decoded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub(crate) struct CodecError(pub(crate) String);

thread_local! {
    static EMBEDDED_ERROR: Cell<Option<CodecError>> = const { Cell::new(None) };
}

impl CodecError {
    pub(crate) fn new(cause: impl fmt::Display) -> Self {
        Self(cause.to_string())
    }

    #[cold]
    fn too_deep() -> Self {
        Self(format!("it nests more than {MAX_NESTING} deep"))
    }

    /// Postcard drops custom messages, so this finds the one that an [`Embedded`] value left.
    pub(crate) fn of_postcard(error: &postcard::Error) -> Self {
        EMBEDDED_ERROR.take().unwrap_or_else(|| Self::new(error))
    }

    pub(crate) fn through_postcard(self) -> Self {
        EMBEDDED_ERROR.set(Some(self.clone()));
        self
    }
}

/// Runs users' serde code, and makes a panic in it an error like any other.
#[inline]
fn catching<T>(work: impl FnOnce() -> Result<T, CodecError>) -> Result<T, CodecError> {
    catch(work).unwrap_or_else(|panic| Err(CodecError(format!("panicked: {}", panic.message()))))
}

pub(crate) fn encode_into<T: Serialize>(value: &T, out: &mut Vec<u8>) -> Result<(), CodecError> {
    catching(|| Encoder::append(value, out))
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
        bytes.serialize(serializer)
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Embedded<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = Vec::deserialize(deserializer)?;
        let value = decode(&bytes).map_err(|error| de::Error::custom(error.through_postcard()))?;
        Ok(Self(value))
    }
}

/// State that snapshots leave out: after a restore it is `T::default()`.
///
/// Wrap a [`step`](crate::node::step) leaf's state or a node's
/// [`memory`](crate::Cx::memory) in it when `T` is not a serde type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(bound(serialize = "", deserialize = "T: Default"))]
pub struct Transient<T> {
    #[serde(skip)]
    value: T,
}

impl<T> From<T> for Transient<T> {
    fn from(value: T) -> Self {
        Self { value }
    }
}

impl<T> Deref for Transient<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for Transient<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}

type Erased = dyn Any + Send;
type Encode = fn(&Erased) -> Result<Vec<u8>, CodecError>;

/// How to store a `T`, captured where `T` is known to be a serde type.
pub(crate) struct Codec<T> {
    encode: Encode,
    decode: fn(&[u8]) -> Result<T, CodecError>,
}

impl<T: Serialize + DeserializeOwned + 'static> Codec<T> {
    pub(crate) const SERDE: Self = Self {
        encode: |value| {
            let value = value.downcast_ref::<T>().expect("it is stored with its codec");
            encode(value).inspect(|bytes| round_trip::note_sample::<T>(bytes))
        },
        decode,
    };
}

impl<T> Clone for Codec<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Codec<T> {}

/// A user's value whose type is known only to those who use it.
pub(crate) enum Stored {
    /// Without an encoder, the value is transient.
    Live(Box<Erased>, Option<Encode>),
    /// Restored, and not yet asked for by type.
    Encoded(Vec<u8>),
}

impl Stored {
    pub(crate) fn new<T: Send + 'static>(value: T, codec: Option<Codec<T>>) -> Self {
        Self::Live(Box::new(value), codec.map(|codec| codec.encode))
    }

    /// Whether it is anything but transient.
    pub(crate) fn is_saved(&self) -> bool {
        !matches!(self, Self::Live(_, None))
    }

    /// The saved form, or `None` for a transient value.
    pub(crate) fn to_bytes(&self) -> Option<Result<Vec<u8>, CodecError>> {
        match self {
            Self::Live(value, encode) => encode.map(|encode| encode(&**value)),
            Self::Encoded(bytes) => Some(Ok(bytes.clone())),
        }
    }

    /// The value, if it is live and of this very type.
    pub(crate) fn as_live<T: 'static>(&mut self) -> Option<&mut T> {
        match self {
            Self::Live(value, _) => value.downcast_mut(),
            Self::Encoded(_) => None,
        }
    }

    /// Reads a value that is not a live `T` by way of its saved form.
    pub(crate) fn convert<T>(&self, codec: Option<Codec<T>>) -> Result<T, CodecError> {
        match codec.zip(self.to_bytes()) {
            Some((codec, bytes)) => (codec.decode)(&bytes?),
            None => Err(CodecError::new("the value has another type")),
        }
    }

    /// Turns the value into a live `T`, if it is not one already.
    pub(crate) fn revive<T: Send + 'static>(
        &mut self,
        codec: Option<Codec<T>>,
    ) -> Result<&mut T, CodecError> {
        if self.as_live::<T>().is_none() {
            *self = Self::new(self.convert(codec)?, codec);
        }
        Ok(self.as_live().expect("it was just made live"))
    }

    pub(crate) fn into_value<T: 'static>(self, codec: Option<Codec<T>>) -> Result<T, CodecError> {
        match self {
            Self::Live(value, encode) => match value.downcast() {
                Ok(value) => Ok(*value),
                Err(other) => Self::Live(other, encode).convert(codec),
            },
            encoded => encoded.convert(codec),
        }
    }
}
