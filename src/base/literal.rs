//! A `&'static str` that leaves room in its two words for an enum's tag.
//!
//! # Invariants
//!
//! 1. `start` and `len` are those of a `&'static str`.
#![allow(unsafe_code)]

use std::ptr::NonNull;

use super::Name;

#[derive(Clone, Copy)]
#[repr(Rust, packed(4))]
pub(crate) struct Literal {
    start: NonNull<u8>,
    len: u32,
}

// SAFETY: it is a shared reference to text (1).
unsafe impl Send for Literal {}
// SAFETY: likewise.
unsafe impl Sync for Literal {}

impl Literal {
    /// `None` for a name that was made at run time, or is too long.
    #[inline]
    pub(crate) fn of(name: &Name) -> Option<Self> {
        let &Name::Borrowed(text) = name else { return None };
        Some(Self { start: NonNull::from(text).cast(), len: text.len().try_into().ok()? })
    }

    #[inline]
    pub(crate) fn as_str(self) -> &'static str {
        let bytes = NonNull::slice_from_raw_parts(self.start, self.len as usize);
        // SAFETY: it is the text that it was made from (1).
        unsafe { str::from_utf8_unchecked(bytes.as_ref()) }
    }
}
