//! Typed names for kinds of messages.

use std::fmt;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::Name;
use crate::base::codec::Codec;

/// The name and type of a kind of message.
///
/// ```
/// use arborway::prelude::*;
///
/// const NOISE: Topic<(f32, f32)> = Topic::new("noise");
/// assert_eq!(NOISE.name(), "noise");
/// ```
pub struct Topic<T> {
    pub(super) name: &'static str,
    pub(super) codec: Option<Codec<T>>,
}

impl<T: Serialize + DeserializeOwned + Send + 'static> Topic<T> {
    /// A topic whose unread messages are saved in snapshots.
    pub const fn new(name: &'static str) -> Self {
        let codec = Some(Codec::SERDE);
        Self { name, codec }
    }
}

impl<T: Send + 'static> Topic<T> {
    /// A topic whose messages are left out of snapshots, so they need not be a serde type.
    pub const fn transient(name: &'static str) -> Self {
        Self { name, codec: None }
    }

    /// The topic's name.
    pub fn name(&self) -> &'static str {
        self.name
    }
}

/// A topic that is known by its name alone, as in a file.
pub(crate) struct AnyTopic(pub(crate) Name);

pub(crate) trait TopicName {
    fn as_str(&self) -> &str;

    fn to_name(&self) -> Name;
}

impl<T> TopicName for Topic<T> {
    fn as_str(&self) -> &str {
        self.name
    }

    fn to_name(&self) -> Name {
        self.name.into()
    }
}

impl TopicName for AnyTopic {
    fn as_str(&self) -> &str {
        &self.0
    }

    fn to_name(&self) -> Name {
        self.0.clone()
    }
}

impl<T> Clone for Topic<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Topic<T> {}

impl<T> fmt::Debug for Topic<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Topic").field(&self.name).finish()
    }
}
