//! A user's value in two words, with no allocation if it is small.
//!
//! # Invariants
//!
//! 1. `kind` describes one type `T`, and `word` holds a live `T` if that [fits](fits), or else a
//!    live `Box<T>`.
//! 2. `T` is `Send`.
#![allow(unsafe_code)]

use std::any::{Any, TypeId};
use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::error::CodecError;
use super::round_trip::note_sample;
use super::value::{decode, encode_into};

/// A value that can be saved, or the bytes that one was saved as.
pub(crate) struct Record {
    kind: &'static Kind,
    /// In a cell, since the value may have cells of its own.
    word: UnsafeCell<MaybeUninit<u64>>,
    is_not_sync: PhantomData<*const ()>,
}

// SAFETY: it owns a `T`, which is `Send` (2).
unsafe impl Send for Record {}

type Append = fn(&Record, &mut Vec<u8>) -> Result<(), CodecError>;

struct Kind {
    type_id: TypeId,
    append: Append,
    copy: fn(&Record) -> Option<Record>,
    drop: unsafe fn(&mut Record),
}

impl Kind {
    const fn of<T: 'static>(append: Append) -> Self {
        let drop: unsafe fn(&mut Record) = |record| {
            let word = record.word.get();
            // SAFETY: the record is of this kind (1), and is not used again.
            unsafe {
                if const { fits::<T>() } {
                    word.cast::<T>().drop_in_place();
                } else {
                    word.cast::<Box<T>>().drop_in_place();
                }
            }
        };
        Self { type_id: TypeId::of::<T>(), append, copy: copy::<T>, drop }
    }
}

fn copy<T: 'static>(record: &Record) -> Option<Record> {
    let value: &dyn Any = record.get::<T>()?;
    macro_rules! copy_one_of {
        ($($type:ty),+) => {
            None$(.or_else(|| value.downcast_ref::<$type>().copied().map(Record::new)))+
        };
    }
    copy_one_of!((), bool, u8, u16, u32, u64, usize, i8, i16, i32, i64, f32, f64)
}

const fn fits<T>() -> bool {
    size_of::<T>() <= size_of::<u64>() && align_of::<T>() <= align_of::<u64>()
}

struct Encoded(Vec<u8>);

impl Record {
    #[inline]
    pub(crate) fn new<T: Serialize + DeserializeOwned + Send + 'static>(value: T) -> Self {
        fn append<T: Serialize + DeserializeOwned + 'static>(
            record: &Record,
            out: &mut Vec<u8>,
        ) -> Result<(), CodecError> {
            let start = out.len();
            encode_into(record.get::<T>().expect("it is of this kind"), out)?;
            note_sample::<T>(&out[start..]);
            Ok(())
        }

        // SAFETY: the kind is that of `T`.
        unsafe { Self::of(value, const { &Kind::of::<T>(append::<T>) }) }
    }

    pub(crate) fn encoded(bytes: Vec<u8>) -> Self {
        fn append(record: &Record, out: &mut Vec<u8>) -> Result<(), CodecError> {
            out.extend_from_slice(&record.get::<Encoded>().expect("it is of this kind").0);
            Ok(())
        }

        // SAFETY: the kind is that of `Encoded`.
        unsafe { Self::of(Encoded(bytes), const { &Kind::of::<Encoded>(append) }) }
    }

    /// # Safety
    ///
    /// `kind` is that of `T`.
    #[inline]
    unsafe fn of<T: Send>(value: T, kind: &'static Kind) -> Self {
        let word = UnsafeCell::new(MaybeUninit::<u64>::uninit());
        // SAFETY: what is written fits a word (1).
        unsafe {
            if const { fits::<T>() } {
                word.get().cast::<T>().write(value);
            } else {
                word.get().cast::<Box<T>>().write(Box::new(value));
            }
        }
        Self { kind, word, is_not_sync: PhantomData }
    }

    #[inline]
    fn get<T: 'static>(&self) -> Option<&T> {
        let word = self.word.get();
        // SAFETY: it holds a `T` (1).
        (self.kind.type_id == TypeId::of::<T>()).then(|| unsafe {
            if const { fits::<T>() } { &*word.cast::<T>() } else { &**word.cast::<Box<T>>() }
        })
    }

    #[inline]
    pub(crate) fn get_mut<T: 'static>(&mut self) -> Option<&mut T> {
        let word = self.word.get();
        // SAFETY: it holds a `T` (1), and is borrowed uniquely.
        (self.kind.type_id == TypeId::of::<T>()).then(|| unsafe {
            if const { fits::<T>() } { &mut *word.cast() } else { &mut **word.cast::<Box<T>>() }
        })
    }

    /// Appends the value as MessagePack.
    #[inline]
    pub(crate) fn append(&self, out: &mut Vec<u8>) -> Result<(), CodecError> {
        (self.kind.append)(self, out)
    }

    /// A copy, if the value is a primitive. That runs no user code, and is sure to encode.
    #[inline]
    pub(crate) fn plain_copy(&self) -> Option<Self> {
        (self.kind.copy)(self)
    }

    /// The value as a `T`. One of another type is converted through its encoded form.
    pub(crate) fn decode<T: DeserializeOwned>(&self) -> Result<T, CodecError> {
        let mut bytes = Vec::new();
        self.append(&mut bytes).and_then(|()| decode(&bytes))
    }

    /// A clone of the value as a `T`, which it is kept as from now on.
    pub(crate) fn read<T>(&mut self) -> Result<T, CodecError>
    where
        T: Clone + Serialize + DeserializeOwned + Send + 'static,
    {
        if let Some(value) = self.get::<T>() {
            return Ok(value.clone());
        }
        self.decode::<T>().inspect(|value| *self = Self::new(value.clone()))
    }
}

impl Drop for Record {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the function is for this record's kind (1).
        unsafe { (self.kind.drop)(self) }
    }
}
