//! A field that is not saved.

use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Serialize};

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
