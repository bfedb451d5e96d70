//! What the server's and the client's errors mean for a host.

use std::error::Error;
use std::io;
use std::sync::Arc;

use redis::{ErrorKind, RedisError};

use crate::FormatError;
use crate::migration::StoreError;

/// The code of a call that failed inside `rules.lua`. Redis's own follows in the text.
const IN_SCRIPT: &str = "FAILED";

/// The codes with which a server says "not now". After a failed save (`MISCONF`) it refuses even a
/// renewal, so that is an outage and not a full store.
const PASSING: [&str; 7] =
    ["BUSY", "CLUSTERDOWN", "LOADING", "MASTERDOWN", "MISCONF", "NOREPLICAS", "READONLY"];

pub(super) fn explain(place: String, error: RedisError) -> StoreError {
    match code(&error) {
        Some("OOM") => StoreError::Full { place, cause: error.into() },
        Some("FORMAT" | "WRONGTYPE") => {
            let version = error.detail().and_then(|detail| detail.parse().ok());
            let cause = match version {
                Some(found) => FormatError::Version { found },
                None => FormatError::malformed(error),
            };
            StoreError::Unreadable { place, cause }
        }
        _ if is_refusal(&error) => StoreError::Refused { place, cause: error.into() },
        _ => StoreError::Unavailable { place, cause: error.into() },
    }
}

/// Whether the next call had better not use the same connection: it is broken, or leads to a
/// server that is no longer the primary.
pub(super) fn spoils_connection(error: &RedisError) -> bool {
    matches!(code(error), None | Some("READONLY" | "MASTERDOWN" | "NOAUTH"))
}

/// Whether a cluster may have put another node in this server's place.
pub(super) fn is_out_of_service(error: &RedisError) -> bool {
    error.is_io_error() || matches!(code(error), Some("CLUSTERDOWN" | "LOADING" | "MASTERDOWN"))
}

fn code(error: &RedisError) -> Option<&str> {
    let text = error.detail().filter(|_| error.code() == Some(IN_SCRIPT)).unwrap_or_default();
    let is_code = |word: &&str| PASSING.contains(word) || ["OOM", "WRONGTYPE"].contains(word);
    text.split([' ', '-']).find(is_code).or(error.code())
}

/// Only what is known to last. An error that is new to us, as from a proxy, is waited out.
fn is_refusal(error: &RedisError) -> bool {
    let says = |words| error.detail().is_some_and(|detail| detail.contains(words));
    // A certificate that one side does not trust, or a peer that does not speak TLS.
    let is_tls_alert = || {
        let cause =
            error.source().and_then(|cause| cause.downcast_ref::<Arc<dyn Error + Send + Sync>>());
        let cause = cause.and_then(|cause| cause.downcast_ref::<io::Error>());
        cause.is_some_and(|cause| cause.kind() == io::ErrorKind::InvalidData)
    };
    matches!(code(error), Some(IN_SCRIPT | "DENIED" | "NOAUTH" | "NOPERM" | "WRONGPASS"))
        || matches!(error.kind(), ErrorKind::AuthenticationFailed | ErrorKind::InvalidClientConfig)
        || says("unknown command")
        // Before a login, a long command gets this in place of `NOAUTH`.
        || says("unauthenticated")
        || says("DB index is out of range")
        || says("not allowed in cluster mode")
        || is_tls_alert()
}
