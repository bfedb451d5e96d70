//! What the server's and the client's errors mean for a host.

use std::error::Error;
use std::{io, iter};

use tokio_postgres::error::SqlState;

use crate::FormatError;
use crate::migration::StoreError;

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error(transparent)]
    Client(#[from] tokio_postgres::Error),
    #[error(transparent)]
    Format(#[from] FormatError),
    #[error("no answer in time")]
    Silence,
}

impl Failure {
    pub(super) fn at(self, place: String) -> StoreError {
        let error = match self {
            Self::Client(error) => error,
            Self::Format(cause) => return StoreError::Unreadable { place, cause },
            Self::Silence => return StoreError::Unavailable { place, cause: self.into() },
        };
        // The client's own text is only a heading, such as "db error".
        let cause = Vec::from_iter(causes(&error).map(ToString::to_string)).join(": ").into();
        match error.code() {
            Some(&SqlState::DISK_FULL) => StoreError::Full { place, cause },
            _ if is_refusal(&error) => StoreError::Refused { place, cause },
            _ => StoreError::Unavailable { place, cause },
        }
    }
}

fn causes(error: &tokio_postgres::Error) -> impl Iterator<Item = &(dyn Error + 'static)> {
    iter::successors(Some(error as &dyn Error), |&error| error.source())
}

/// Only what is known to last. An error that is new to us, as from a proxy, is waited out.
fn is_refusal(error: &tokio_postgres::Error) -> bool {
    // A login that is wrong, a database or schema that is not there, and a missing privilege.
    let is_lasting = |state: &SqlState| {
        ["28", "3D", "3F", "42501"].iter().any(|class| state.code().starts_with(class))
    };
    let io_error = causes(error).find_map(|cause| cause.downcast_ref::<io::Error>());
    // The client has no other way to tell its own errors apart.
    let is_setting = ["authentication", "invalid configuration", "error performing TLS"]
        .iter()
        .any(|heading| error.to_string().starts_with(heading));
    // Invalid data is a certificate that one side does not trust.
    error.code().is_some_and(is_lasting)
        || io_error.map_or(is_setting, |cause| cause.kind() == io::ErrorKind::InvalidData)
}
