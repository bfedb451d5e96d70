//! Why a value does not encode or decode.

use std::cell::Cell;
use std::fmt;

/// How deep a stored value may nest, which is as deep as `serde_json` goes.
pub(crate) const MAX_NESTING: usize = 128;

/// A value could not be encoded or decoded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub(crate) struct CodecError(pub(crate) String);

thread_local! {
    static EMBEDDED_ERROR: Cell<Option<CodecError>> = const { Cell::new(None) };
}

impl CodecError {
    pub(crate) fn new(cause: impl fmt::Display) -> Self {
        Self(cause.to_string())
    }

    #[cold]
    pub(super) fn too_deep() -> Self {
        Self(format!("it nests more than {MAX_NESTING} deep"))
    }

    /// Postcard drops custom messages, so this finds the one that an [`Embedded`] value left.
    pub(crate) fn of_postcard(error: &postcard::Error) -> Self {
        EMBEDDED_ERROR.take().unwrap_or_else(|| Self::new(error))
    }

    pub(crate) fn through_postcard(self) -> Self {
        EMBEDDED_ERROR.set(Some(self.clone()));
        self
    }
}
