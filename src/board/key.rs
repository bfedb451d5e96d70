//! Typed names for the values on a board.

use std::fmt;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::value::{KeyValue, Storage};
use crate::base::Name;

/// The name and type of a value on a [`Board`](super::Board).
///
/// Two keys with one name are one key. If their types differ, a value is converted as serde would
/// convert it, and [`try_get`](super::Board::try_get) reports one that does not fit.
///
/// ```
/// use arborway::prelude::*;
///
/// const TARGET: Key<u32> = Key::new("target");
/// const MORALE: Key<f32> = Key::new("morale").with_default(|| 1.0);
///
/// let board = SharedBoard::new("squad");
/// assert_eq!(board.get(&TARGET), None);
/// assert_eq!(board.get(&MORALE), Some(1.0));
/// ```
pub struct Key<T> {
    pub(crate) name: Name,
    pub(crate) default: Option<fn() -> T>,
    pub(super) storage: Storage<T>,
}

impl<T: KeyValue + Serialize + DeserializeOwned> Key<T> {
    /// A key whose value is saved in snapshots.
    pub const fn new(name: &'static str) -> Self {
        Self::with_storage(Name::Borrowed(name), Storage::SAVED)
    }

    /// Like [`new`](Self::new), for a name made at run time.
    pub fn named(name: impl Into<Name>) -> Self {
        Self::with_storage(name.into(), Storage::SAVED)
    }
}

impl<T: KeyValue> Key<T> {
    /// A key whose value is left out of snapshots, so it need not be a serde type.
    pub const fn transient(name: &'static str) -> Self {
        Self::with_storage(Name::Borrowed(name), Storage::TRANSIENT)
    }

    const fn with_storage(name: Name, storage: Storage<T>) -> Self {
        Self { name, default: None, storage }
    }

    /// Gives the key a value to be read while it is not set.
    #[must_use]
    pub const fn with_default(mut self, default: fn() -> T) -> Self {
        self.default = Some(default);
        self
    }

    /// The key's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn default_value(&self) -> Option<T> {
        self.default.map(|default| default())
    }
}

impl<T> AsRef<str> for Key<T> {
    fn as_ref(&self) -> &str {
        &self.name
    }
}

impl<T> Clone for Key<T> {
    fn clone(&self) -> Self {
        Self { name: self.name.clone(), ..*self }
    }
}

impl<T> fmt::Debug for Key<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Key").field(&self.name).finish()
    }
}

/// A board holds a value of another type under a key's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("key `{key}` does not hold a `{expected}`: {cause}")]
#[non_exhaustive]
pub struct KeyError {
    /// The key's name.
    pub key: String,
    /// The key's type.
    pub expected: &'static str,
    /// Why the value does not convert.
    pub cause: String,
}
