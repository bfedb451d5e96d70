//! How a store fails.

use crate::FormatError;
use crate::migration::BoxError;

/// A store could not answer. A command that fails may have taken effect all the same.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// The store cannot be reached or used for now.
    #[error("{place} is unavailable: {cause}")]
    Unavailable {
        /// The path or server.
        place: String,
        /// What the system or server said.
        cause: BoxError,
    },
    /// The store has no room. What it already holds is intact, and leases can still be renewed.
    #[error("{place} is full: {cause}")]
    Full {
        /// The path or server.
        place: String,
        /// What the system or server said.
        cause: BoxError,
    },
    /// Something stored cannot be read. Trying again will not help.
    #[error("cannot read {place}: {cause}")]
    Unreadable {
        /// The file or key.
        place: String,
        /// What is wrong with it.
        cause: FormatError,
    },
    /// The store turns this process away: its password, certificate or permissions are wrong.
    /// Trying again will not help.
    #[error("{place} refuses this client: {cause}")]
    Refused {
        /// The path or server.
        place: String,
        /// What the system or server said.
        cause: BoxError,
    },
    /// The location does not name a store that this build can open.
    #[error("cannot open a store at {place}: {cause}")]
    Location {
        /// The location, less anything that might be a password.
        place: String,
        /// What is wrong with it.
        cause: BoxError,
    },
}

impl StoreError {
    /// Whether the same call might succeed later.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Unavailable { .. } | Self::Full { .. })
    }
}
