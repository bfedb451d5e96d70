//! How users' values are stored: as MessagePack with field names.
//!
//! The encoding describes itself, as JSON does, so flattened, untagged and newly added fields work.
//! Unlike JSON it keeps NaN and infinities, which a game's numbers reach sooner or later.

use std::any::Any;
use std::cell::Cell;
use std::fmt;
use std::ops::{Deref, DerefMut};

use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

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

    /// Postcard drops custom messages, so this finds the one that an [`Embedded`] value left.
    pub(crate) fn of_postcard(error: &postcard::Error) -> Self {
        EMBEDDED_ERROR.take().unwrap_or_else(|| Self::new(error))
    }

    pub(crate) fn through_postcard(self) -> Self {
        EMBEDDED_ERROR.set(Some(self.clone()));
        self
    }
}

pub(crate) fn encode_into<T: Serialize>(value: &T, out: &mut Vec<u8>) -> Result<(), CodecError> {
    let start = out.len();
    let mut encoder = rmp_serde::Serializer::new(&mut *out).with_struct_map().with_human_readable();
    value.serialize(&mut encoder).map_err(CodecError::new)?;
    // What could not be read back is refused now. Each level of nesting opens with an array's or a
    // map's marker, so few values have to be walked to find out.
    let opens = |byte: &&u8| matches!(byte, 0x80..=0x9f | 0xdc..=0xdf);
    if out.len() - start > MAX_NESTING && out[start..].iter().filter(opens).count() > MAX_NESTING {
        decode::<de::IgnoredAny>(&out[start..])?;
    }
    Ok(())
}

pub(crate) fn encode<T: Serialize>(value: &T) -> Result<Vec<u8>, CodecError> {
    let mut bytes = Vec::new();
    encode_into(value, &mut bytes).map(|()| bytes)
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, CodecError> {
    let mut decoder = rmp_serde::Deserializer::from_read_ref(bytes).with_human_readable();
    decoder.set_max_depth(MAX_NESTING + 1);
    T::deserialize(&mut decoder).map_err(CodecError::new)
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
        encode: |value| encode(value.downcast_ref::<T>().expect("it is stored with its codec")),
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
