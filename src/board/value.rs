//! A user's value on a board. It is copied or counted, so that it can be used after the lock is
//! released.

use std::any::{Any, TypeId};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::codec::{self, CodecError, round_trip};

/// What a board can hold. Equality tells a real change from a write that should wake nobody.
pub trait KeyValue: Clone + PartialEq + Send + Sync + 'static {}

impl<T: Clone + PartialEq + Send + Sync + 'static> KeyValue for T {}

/// Lists the *plain* types: common ones with no user code in them.
macro_rules! plain_types {
    ($($variant:ident($type:ty)),+) => {
        /// Whether `T` is plain, and so cheaper to use under the lock.
        #[inline(always)]
        pub(super) fn is_plain<T: 'static>() -> bool {
            $(TypeId::of::<T>() == TypeId::of::<$type>())||+
        }

        /// A saved value of a plain type needs no block of its own.
        #[derive(Clone)]
        enum Holder {
            Counted(Arc<dyn Form>),
            $($variant(Saved<$type>)),+
        }

        impl Holder {
            fn saved<T: KeyValue + Serialize + DeserializeOwned>(value: T) -> Self {
                $(if let Some(&plain) = (&value as &dyn Any).downcast_ref() {
                    return Self::$variant(Saved(plain));
                })+
                Self::Counted(Arc::new(Saved(value)))
            }

            #[inline]
            fn form(&self) -> &dyn Form {
                match self {
                    Self::Counted(form) => &**form,
                    $(Self::$variant(form) => form),+
                }
            }

            /// Each arm has its own cast, so that all but one are compiled away.
            #[inline]
            fn get<T: 'static>(&self) -> Option<&T> {
                match self {
                    Self::Counted(form) => form.content().downcast_ref(),
                    $(Self::$variant(form) => form.content().downcast_ref()),+
                }
            }

            #[inline]
            fn get_mut<T: 'static>(&mut self) -> Option<&mut T> {
                match self {
                    Self::Counted(form) => Arc::get_mut(form)?.content_mut().downcast_mut(),
                    $(Self::$variant(form) => form.content_mut().downcast_mut()),+
                }
            }
        }
    };
}

plain_types! {
    Bool(bool), U8(u8), U16(u16), U32(u32), U64(u64), Usize(usize), I8(i8), I16(i16), I32(i32),
    I64(i64), F32(f32), F64(f64), Duration(Duration)
}

type Decode<T> = fn(&[u8]) -> Result<T, CodecError>;

/// How to store a `T`, captured where it is known whether `T` is a serde type.
pub(super) struct Storage<T> {
    pub(super) wrap: fn(T) -> Value,
    /// `None` for a transient key.
    decode: Option<Decode<T>>,
}

impl<T: KeyValue + Serialize + DeserializeOwned> Storage<T> {
    pub(super) const SAVED: Self =
        Self { wrap: |value| Value(Holder::saved(value)), decode: Some(codec::decode) };
}

impl<T: KeyValue> Storage<T> {
    pub(super) const TRANSIENT: Self =
        Self { wrap: |value| Value::counted(Unsaved(value)), decode: None };
}

impl<T> Clone for Storage<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Storage<T> {}

/// A value of any type: live, or encoded after a restore or a write by name alone.
#[derive(Clone)]
pub(super) struct Value(Holder);

/// These run no user code, so a lock may be held.
impl Value {
    fn counted(form: impl Form + 'static) -> Self {
        Self(Holder::Counted(Arc::new(form)))
    }

    pub(super) fn encoded(bytes: Vec<u8>) -> Self {
        Self::counted(Encoded { bytes, decoded: OnceLock::new() })
    }

    /// The value, if it is live and of this very type.
    #[inline]
    pub(super) fn as_live<T: 'static>(&self) -> Option<&T> {
        self.0.get()
    }

    /// Like [`as_live`](Self::as_live), but also `None` while another handle is in use.
    #[inline]
    pub(super) fn as_unique<T: 'static>(&mut self) -> Option<&mut T> {
        self.0.get_mut()
    }

    /// How it is stored, if it is a live `T`.
    pub(super) fn storage<T: 'static>(&self) -> Option<Storage<T>> {
        self.0.form().storage()?.downcast_ref().copied()
    }

    /// The saved form, if the value is not live.
    pub(super) fn as_bytes(&self) -> Option<&[u8]> {
        self.as_live::<Encoded>().map(|encoded| &*encoded.bytes)
    }

    /// Whether it is anything but transient.
    pub(super) fn is_saved(&self) -> bool {
        self.0.form().is_saved()
    }

    /// Whether [`encode_into`](Self::encode_into) runs no user code.
    pub(super) fn is_plain(&self) -> bool {
        self.0.form().is_plain()
    }
}

/// These run user code.
impl Value {
    /// Copies the value out, by way of its saved form if it has another type.
    pub(super) fn read<T: KeyValue>(&self, storage: Storage<T>) -> Result<T, CodecError> {
        if let Some(value) = self.as_live::<T>() {
            return Ok(value.clone());
        }
        match (storage.decode.filter(|_| self.is_saved()), self.as_live::<Encoded>()) {
            (Some(decode), Some(encoded)) => encoded.decoded(decode).cloned(),
            (Some(decode), None) => decode(&self.to_bytes()?),
            (None, _) => Err(CodecError::new("the value has another type")),
        }
    }

    /// The value, if it is encoded and decodes as a `T`.
    pub(super) fn as_decoded<T: KeyValue>(&self, storage: Storage<T>) -> Option<&T> {
        self.as_live::<Encoded>()?.decoded(storage.decode?).ok()
    }

    pub(super) fn encode_into(&self, out: &mut Vec<u8>) -> Result<(), CodecError> {
        self.0.form().encode_into(out)
    }

    pub(super) fn to_bytes(&self) -> Result<Vec<u8>, CodecError> {
        let mut bytes = Vec::new();
        self.encode_into(&mut bytes).map(|()| bytes)
    }

    /// Whether `bytes` suit the type of this value or, if it is encoded, every type that it has been
    /// read as. `None` if no type is known.
    #[cfg(feature = "inspector")]
    pub(super) fn check_type(&self, bytes: &[u8]) -> Option<Result<(), CodecError>> {
        let Some(encoded) = self.as_live::<Encoded>() else {
            return Some(self.decode_alike(bytes).map(drop));
        };
        let mut known = std::iter::successors(Some(encoded.decoded.get()?), |it| it.next.get());
        Some(known.try_for_each(|it| it.reading.check_type(bytes)))
    }

    /// Makes a value of the same type as this live one.
    pub(super) fn decode_alike(&self, bytes: &[u8]) -> Result<Self, CodecError> {
        self.0.form().decode_alike(bytes)
    }
}

/// The forms differ by type and not by a field, so that a small value takes the smallest block.
trait Form: Send + Sync {
    fn content(&self) -> &dyn Any;

    fn content_mut(&mut self) -> &mut dyn Any;

    /// The [`Storage`] that made a live value.
    fn storage(&self) -> Option<&dyn Any> {
        None
    }

    fn is_saved(&self) -> bool {
        true
    }

    fn is_plain(&self) -> bool {
        true
    }

    fn encode_into(&self, _: &mut Vec<u8>) -> Result<(), CodecError> {
        Err(transient())
    }

    fn decode_alike(&self, _: &[u8]) -> Result<Value, CodecError> {
        Err(transient())
    }
}

fn transient() -> CodecError {
    CodecError::new("its value is transient")
}

#[derive(Clone)]
struct Saved<T>(T);

impl<T: KeyValue + Serialize + DeserializeOwned> Form for Saved<T> {
    fn content(&self) -> &dyn Any {
        &self.0
    }

    fn content_mut(&mut self) -> &mut dyn Any {
        &mut self.0
    }

    fn storage(&self) -> Option<&dyn Any> {
        Some(&Storage::<T>::SAVED)
    }

    fn is_plain(&self) -> bool {
        is_plain::<T>()
    }

    fn encode_into(&self, out: &mut Vec<u8>) -> Result<(), CodecError> {
        let start = out.len();
        codec::encode_into(&self.0, out).map(|()| round_trip::note_sample::<T>(&out[start..]))
    }

    fn decode_alike(&self, bytes: &[u8]) -> Result<Value, CodecError> {
        codec::decode::<T>(bytes).map(Storage::SAVED.wrap)
    }
}

struct Unsaved<T>(T);

impl<T: KeyValue> Form for Unsaved<T> {
    fn content(&self) -> &dyn Any {
        &self.0
    }

    fn content_mut(&mut self) -> &mut dyn Any {
        &mut self.0
    }

    fn storage(&self) -> Option<&dyn Any> {
        Some(&Storage::<T>::TRANSIENT)
    }

    fn is_saved(&self) -> bool {
        false
    }
}

/// The bytes stay the truth, since a type that reads them may leave part of them out.
struct Encoded {
    bytes: Vec<u8>,
    decoded: OnceLock<Box<Decoded>>,
}

/// A list of what the bytes have been decoded to, with one item for each type.
struct Decoded {
    reading: Box<dyn AnyReading>,
    next: OnceLock<Box<Decoded>>,
}

/// A decoded value, and how it was decoded.
struct Reading<T>(T, #[cfg_attr(not(feature = "inspector"), allow(dead_code))] Decode<T>);

trait AnyReading: Send + Sync {
    fn value(&self) -> &dyn Any;

    #[cfg(feature = "inspector")]
    fn check_type(&self, bytes: &[u8]) -> Result<(), CodecError>;
}

impl<T: KeyValue> AnyReading for Reading<T> {
    fn value(&self) -> &dyn Any {
        &self.0
    }

    #[cfg(feature = "inspector")]
    fn check_type(&self, bytes: &[u8]) -> Result<(), CodecError> {
        self.1(bytes).map(drop)
    }
}

impl Encoded {
    fn decoded<T: KeyValue>(&self, decode: Decode<T>) -> Result<&T, CodecError> {
        let (mut link, mut spare) = (&self.decoded, None);
        loop {
            let Some(known) = link.get() else {
                // Not `get_or_init`, which would hold a lock over the user's code.
                let new = match spare.take() {
                    Some(new) => new,
                    None => {
                        let reading = Box::new(Reading(decode(&self.bytes)?, decode));
                        Box::new(Decoded { reading, next: OnceLock::new() })
                    }
                };
                spare = link.set(new).err();
                continue;
            };
            match known.reading.value().downcast_ref() {
                Some(value) => return Ok(value),
                None => link = &known.next,
            }
        }
    }
}

impl Form for Encoded {
    fn content(&self) -> &dyn Any {
        self
    }

    fn content_mut(&mut self) -> &mut dyn Any {
        self
    }

    fn encode_into(&self, out: &mut Vec<u8>) -> Result<(), CodecError> {
        out.extend_from_slice(&self.bytes);
        Ok(())
    }
}
