//! A shared board's name, which needs no block of its own if it is short.

use crate::base::Name;

/// What fits beside the length and the tag, in the three words that a `String` takes.
const INLINE: usize = 22;

pub(super) enum ShortName {
    Literal(&'static str),
    Inline(u8, [u8; INLINE]),
    Long(Box<str>),
}

impl ShortName {
    pub(super) fn new(name: Name) -> Self {
        match name {
            Name::Borrowed(name) => Self::Literal(name),
            Name::Owned(name) if name.len() <= INLINE => {
                let mut bytes = [0; INLINE];
                bytes[..name.len()].copy_from_slice(name.as_bytes());
                Self::Inline(name.len() as u8, bytes)
            }
            Name::Owned(name) => Self::Long(name.into()),
        }
    }

    pub(super) fn as_str(&self) -> &str {
        match self {
            Self::Literal(name) => name,
            Self::Inline(len, bytes) => {
                str::from_utf8(&bytes[..usize::from(*len)]).expect("it was copied from a string")
            }
            Self::Long(name) => name,
        }
    }
}
