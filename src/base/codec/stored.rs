//! A value of any type, which may be saved.

use std::any::Any;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::error::CodecError;
use super::round_trip;
use super::value::{decode, encode};

/// How to store a `T`, captured where `T` is known to be a serde type.
pub(crate) struct Codec<T> {
    wrap: fn(T) -> Stored,
    decode: fn(&[u8]) -> Result<T, CodecError>,
}

impl<T: Serialize + DeserializeOwned + Send + 'static> Codec<T> {
    pub(crate) const SERDE: Self = Self { wrap: |value| Stored(Box::new(Saved(value))), decode };
}

impl<T> Clone for Codec<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Codec<T> {}

/// A user's value whose type is known only to those who use it.
pub(crate) struct Stored(Box<dyn Form>);

impl Stored {
    /// Without a codec, the value is transient.
    pub(crate) fn new<T: Send + 'static>(value: T, codec: Option<Codec<T>>) -> Self {
        match codec {
            Some(codec) => (codec.wrap)(value),
            None => Self(Box::new(Unsaved(value))),
        }
    }

    /// A value that was restored, and has not yet been asked for by type.
    pub(crate) fn encoded(bytes: Vec<u8>) -> Self {
        Self(Box::new(Encoded(bytes)))
    }

    /// Whether it is anything but transient.
    pub(crate) fn is_saved(&self) -> bool {
        self.0.is_saved()
    }

    /// The saved form, or `None` for a transient value.
    pub(crate) fn to_bytes(&self) -> Option<Result<Vec<u8>, CodecError>> {
        self.0.to_bytes()
    }

    /// The value, if it is live and of this very type.
    fn as_live<T: 'static>(&mut self) -> Option<&mut T> {
        self.0.content().downcast_mut()
    }

    /// Reads a value that is not a live `T` by way of its saved form.
    fn convert<T>(&self, codec: Option<Codec<T>>) -> Result<T, CodecError> {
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

    pub(crate) fn into_value<T: 'static>(
        mut self,
        codec: Option<Codec<T>>,
    ) -> Result<T, CodecError> {
        if self.as_live::<T>().is_none() {
            return self.convert(codec);
        }
        let form: Box<dyn Any> = self.0;
        Ok(match form.downcast::<Saved<T>>() {
            Ok(saved) => saved.0,
            Err(form) => form.downcast::<Unsaved<T>>().expect("it is a live `T`").0,
        })
    }
}

/// The forms differ by type and not by a field, so that a [`Stored`] is two words.
trait Form: Any + Send {
    fn content(&mut self) -> &mut dyn Any;

    fn is_saved(&self) -> bool {
        true
    }

    fn to_bytes(&self) -> Option<Result<Vec<u8>, CodecError>>;
}

struct Saved<T>(T);

impl<T: Serialize + DeserializeOwned + Send + 'static> Form for Saved<T> {
    fn content(&mut self) -> &mut dyn Any {
        &mut self.0
    }

    fn to_bytes(&self) -> Option<Result<Vec<u8>, CodecError>> {
        Some(encode(&self.0).inspect(|bytes| round_trip::note_sample::<T>(bytes)))
    }
}

struct Unsaved<T>(T);

impl<T: Send + 'static> Form for Unsaved<T> {
    fn content(&mut self) -> &mut dyn Any {
        &mut self.0
    }

    fn is_saved(&self) -> bool {
        false
    }

    fn to_bytes(&self) -> Option<Result<Vec<u8>, CodecError>> {
        None
    }
}

struct Encoded(Vec<u8>);

impl Form for Encoded {
    fn content(&mut self) -> &mut dyn Any {
        self
    }

    fn to_bytes(&self) -> Option<Result<Vec<u8>, CodecError>> {
        Some(Ok(self.0.clone()))
    }
}
