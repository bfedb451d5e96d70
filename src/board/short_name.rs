//! Names that take less room than a [`Name`] and its block.

use crate::base::Name;

/// What fits beside the length and the tag, in the three words that a `String` takes.
const INLINE: usize = 22;

/// A name that needs no block of its own if it is short.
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
            Self::Inline(..) => {
                str::from_utf8(self.as_bytes()).expect("it was copied from a string")
            }
            Self::Long(name) => name,
        }
    }

    fn as_bytes(&self) -> &[u8] {
        match self {
            Self::Inline(len, bytes) => &bytes[..usize::from(*len)],
            _ => self.as_str().as_bytes(),
        }
    }
}

/// A key's name in two words.
pub(super) enum KeyName {
    Literal(&'static str),
    Owned(Box<ShortName>),
}

impl KeyName {
    pub(super) fn new(name: &Name) -> Self {
        match name {
            Name::Borrowed(name) => Self::Literal(name),
            Name::Owned(_) => Self::Owned(Box::new(ShortName::new(name.clone()))),
        }
    }

    #[inline]
    pub(super) fn as_str(&self) -> &str {
        match self {
            Self::Literal(name) => name,
            Self::Owned(name) => name.as_str(),
        }
    }

    #[inline]
    pub(super) fn is(&self, other: &str) -> bool {
        match self {
            Self::Literal(name) => *name == other,
            Self::Owned(name) => name.as_bytes() == other.as_bytes(),
        }
    }
}
