//! Why a literal is refused.

use std::fmt::Display;

/// A literal is not of the type that its port needs.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct LiteralError(String);

impl serde::de::Error for LiteralError {
    fn custom<T: Display>(message: T) -> Self {
        Self(message.to_string())
    }
}
