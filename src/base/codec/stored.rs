//! A value of any type, which may be saved.

use std::any::Any;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::error::CodecError;
use super::round_trip;
use super::value::{decode, encode};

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
