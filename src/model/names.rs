//! Users' text, checked once so that every store can rely on its length.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// The name of a part of the game that one host plays at a time.
///
/// Any text will do. Stores escape it, so it is never read as a path or a pattern. Names that
/// begin with `arborway-` are for the crate's own records.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Zone(Arc<str>);

impl Zone {
    /// The longest name in bytes. Escaped, it still fits a file name.
    pub const MAX_LEN: usize = 80;

    /// Checks that `name` has from 1 to [`MAX_LEN`](Self::MAX_LEN) bytes.
    pub fn new(name: &str) -> Result<Self, NameError> {
        match name.len() {
            1..=Self::MAX_LEN => Ok(Self(name.into())),
            len => Err(NameError::Zone { len }),
        }
    }

    /// The name as it was given.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The name with every byte outside `a-z`, `0-9`, `-` and `_` written as `%xx`.
    ///
    /// Different names stay different, even on a file system that folds case or accents.
    pub fn escaped(&self) -> String {
        let mut escaped = String::with_capacity(self.0.len());
        for byte in self.0.bytes() {
            match byte {
                b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_' => escaped.push(byte.into()),
                _ => escaped.push_str(&format!("%{byte:02x}")),
            }
        }
        escaped
    }
}

impl FromStr for Zone {
    type Err = NameError;

    fn from_str(name: &str) -> Result<Self, NameError> {
        Self::new(name)
    }
}

impl TryFrom<String> for Zone {
    type Error = NameError;

    fn try_from(name: String) -> Result<Self, NameError> {
        Self::new(&name)
    }
}

impl fmt::Display for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.0, f)
    }
}

/// What a process tells the others about itself, such as the address where players reach it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Advert(String);

impl Advert {
    /// The longest advert in bytes.
    pub const MAX_LEN: usize = 512;

    /// Checks that `text` has at most [`MAX_LEN`](Self::MAX_LEN) bytes.
    pub fn new(text: impl Into<String>) -> Result<Self, NameError> {
        let text = text.into();
        match text.len() {
            ..=Self::MAX_LEN => Ok(Self(text)),
            len => Err(NameError::Advert { len }),
        }
    }

    /// The text as it was given.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Advert {
    type Error = NameError;

    fn try_from(text: String) -> Result<Self, NameError> {
        Self::new(text)
    }
}

/// Text that is outside its limits.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NameError {
    /// A [`Zone`]'s name is empty or too long.
    #[error("a zone's name takes 1 to {} bytes, not {len}", Zone::MAX_LEN)]
    Zone {
        /// Its length in bytes.
        len: usize,
    },
    /// An [`Advert`] is too long.
    #[error("an advert takes at most {} bytes, not {len}", Advert::MAX_LEN)]
    Advert {
        /// Its length in bytes.
        len: usize,
    },
}
