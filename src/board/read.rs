//! Reading keys.

use std::any::type_name;
use std::fmt;

use super::handle::{Board, Locked, Reach};
use super::key::{Key, KeyError};
use super::value::{KeyValue, Value, is_plain};
use crate::base::codec::CodecError;

/// A value on its way out of the lock.
pub(super) enum Fetched<T> {
    Missing,
    Copied(T),
    Held(Value),
}

impl<T: KeyValue> Fetched<T> {
    #[inline]
    pub(super) fn new(value: Option<&Value>) -> Self {
        let Some(value) = value else { return Self::Missing };
        match is_plain::<T>().then(|| value.as_live::<T>()).flatten() {
            Some(plain) => Self::Copied(plain.clone()),
            None => Self::Held(value.clone()),
        }
    }

    /// Runs user code. Reading never changes what is stored, whatever the key's type.
    #[inline]
    pub(super) fn read(self, key: &Key<T>) -> Result<Option<T>, CodecError> {
        match self {
            Self::Missing => Ok(key.default_value()),
            Self::Copied(value) => Ok(Some(value)),
            Self::Held(value) => value.read(key.storage).map(Some),
        }
    }
}

/// # Reading
impl Board {
    /// The key's value, or else its default. A value of another type counts as not set.
    pub fn get<T: KeyValue>(&self, key: &Key<T>) -> Option<T> {
        self.fetch(key).read(key).unwrap_or_else(|_| key.default_value())
    }

    /// Like [`get`](Self::get), but reports a value of another type.
    pub fn try_get<T: KeyValue>(&self, key: &Key<T>) -> Result<Option<T>, KeyError> {
        self.fetch(key).read(key).map_err(|CodecError(cause)| KeyError {
            key: key.name.to_string(),
            expected: type_name::<T>(),
            cause,
        })
    }

    /// Whether this board or an ancestor holds the key. A default does not count.
    pub fn is_set(&self, key: impl AsRef<str>) -> bool {
        let key = key.as_ref();
        self.at(Reach::Holder, key, |holder| holder.entries.value(key).is_some())
    }

    /// The names of the keys that this board itself holds, sorted.
    pub fn keys(&self) -> Vec<String> {
        self.locked(|own| own.keys())
    }

    fn fetch<T: KeyValue>(&self, key: &Key<T>) -> Fetched<T> {
        self.at(Reach::Holder, &key.name, |holder| Fetched::new(holder.entries.value(&key.name)))
    }
}

impl Locked<'_> {
    pub(super) fn keys(&self) -> Vec<String> {
        let held = self.entries.iter().filter(|(_, entry)| entry.seen().is_some());
        let mut keys: Vec<_> = held.map(|(name, _)| name.to_owned()).collect();
        keys.sort_unstable();
        keys
    }
}

impl fmt::Debug for Board {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Board")
            .field("name", &self.0.shared.as_ref().map(|shared| shared.name.as_str()))
            .field("keys", &self.keys())
            .finish_non_exhaustive()
    }
}
