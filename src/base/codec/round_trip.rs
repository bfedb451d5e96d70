//! Checking that what was saved loads again as it was.

use std::any::type_name;
use std::cell::RefCell;
use std::fmt;

use serde::de::{self, DeserializeOwned, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::error::CodecError;
use super::value::{decode, encode};

/// Fails if `bytes` do not decode as a `T`, or if byte strings in them become something else, as
/// under an untagged enum that has text first.
pub(crate) fn check<T: Serialize + DeserializeOwned>(bytes: &[u8]) -> Result<(), CodecError> {
    let value: T = decode(bytes)?;
    let ByteStrings(before) = decode(bytes)?;
    if before > 0 && decode::<ByteStrings>(&encode(&value)?)?.0 < before {
        return Err(CodecError::new("bytes in it come back as another type"));
    }
    Ok(())
}

/// A key, message or record as it was saved. A restore decodes these only when they are read.
pub(crate) struct Sample {
    pub(crate) type_name: &'static str,
    bytes: Vec<u8>,
    check: fn(&[u8]) -> Result<(), CodecError>,
}

impl Sample {
    pub(crate) fn check(&self) -> Result<(), CodecError> {
        (self.check)(&self.bytes)
    }
}

thread_local! {
    /// They are saved from within serde's calls, which pass nothing along.
    static SAMPLES: RefCell<Option<Vec<Sample>>> = const { RefCell::new(None) };
}

/// Runs `save`, and gives a sample of each stored value that it encoded.
pub(crate) fn with_samples<T>(save: impl FnOnce() -> T) -> (T, Vec<Sample>) {
    struct Restore(Option<Vec<Sample>>);

    impl Drop for Restore {
        fn drop(&mut self) {
            SAMPLES.set(self.0.take());
        }
    }

    let _outer = Restore(SAMPLES.replace(Some(Vec::new())));
    (save(), SAMPLES.take().unwrap_or_default())
}

pub(crate) fn note_sample<T: Serialize + DeserializeOwned>(bytes: &[u8]) {
    SAMPLES.with_borrow_mut(|samples| {
        if let Some(samples) = samples {
            samples.push(Sample {
                type_name: type_name::<T>(),
                bytes: bytes.into(),
                check: check::<T>,
            });
        }
    });
}

/// How many byte strings a value holds.
struct ByteStrings(usize);

impl<'de> Deserialize<'de> for ByteStrings {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(0))
    }
}

macro_rules! scalars {
    ($($method:ident($($type:ty)?)),+) => {$(
        fn $method<E: de::Error>(self $(, _: $type)?) -> Result<Self, E> {
            Ok(self)
        }
    )+};
}

impl<'de> Visitor<'de> for ByteStrings {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    scalars!(visit_unit(), visit_bool(bool), visit_str(&str));
    scalars!(visit_i64(i64), visit_u64(u64), visit_f64(f64));

    fn visit_bytes<E: de::Error>(self, _: &[u8]) -> Result<Self, E> {
        Ok(Self(1))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(Self(count)) = items.next_element()? {
            self.0 += count;
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some((Self(key), Self(value))) = entries.next_entry()? {
            self.0 += key + value;
        }
        Ok(self)
    }
}
