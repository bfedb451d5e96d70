//! A store for many machines.

mod pool;
mod script;

use std::fmt;

use futures::future::BoxFuture;
use redis::RedisError;

use self::pool::Pool;
use super::{Command, Store, StoreError, ZoneState};
use crate::FormatError;
use crate::migration::{Checkpoint, Zone};

/// A [`Store`] on one Redis (6.2 or later) or Valkey server, which must not evict keys.
///
/// Each command is one Lua script, and leases lapse on the server's clock. Connections are made as
/// they are needed, and again after they break. No call waits more than a minute for the server,
/// whatever the host's [`Timing`](crate::migration::Timing).
///
/// Redis replicates after it answers. A failover, or a restart without `appendfsync always`, can
/// lose checkpoints that were reported durable, and leases too: see `docs/hosts.md`.
pub struct RedisStore(Pool);

impl RedisStore {
    /// Checks a URL such as `redis://:password@127.0.0.1:6379/0`, without connecting.
    ///
    /// For `rediss://`, turn on one of the `redis` crate's TLS features for tokio.
    pub fn open(url: &str) -> Result<Self, StoreError> {
        Pool::new(url).map(Self).map_err(|cause| StoreError::Location {
            place: "the given URL".into(),
            cause: cause.into(),
        })
    }

    fn failure(&self, keys: &str, error: RedisError) -> StoreError {
        let place = self.place(keys);
        match code(&error) {
            Some("OOM" | "MISCONF") => StoreError::Full { place, cause: error.into() },
            Some("FORMAT" | "WRONGTYPE") => {
                let version = error.detail().and_then(|detail| detail.parse().ok());
                let cause = match version {
                    Some(found) => FormatError::Version { found },
                    None => FormatError::malformed(error),
                };
                StoreError::Unreadable { place, cause }
            }
            _ => StoreError::Unavailable { place, cause: error.into() },
        }
    }

    fn place(&self, keys: &str) -> String {
        format!("{keys} on Redis at {}", self.0.address())
    }
}

/// Before version 7, Redis gives every error in a script the code `ERR`, and its own in the text.
fn code(error: &RedisError) -> Option<&str> {
    let words = error.detail().filter(|_| error.code() == Some("ERR")).unwrap_or_default();
    let mut words = words.split([' ', '-']);
    words.find(|word| ["OOM", "MISCONF", "WRONGTYPE"].contains(word)).or(error.code())
}

/// What a zone's keys begin with. The braces keep them in one hash slot.
fn stem(zone: &Zone) -> String {
    format!("arborway:{{{}}}", zone.escaped())
}

impl Store for RedisStore {
    fn apply<'a>(
        &'a self,
        zone: &'a Zone,
        command: &'a Command,
    ) -> BoxFuture<'a, Result<ZoneState, StoreError>> {
        Box::pin(async move {
            let stem = stem(zone);
            let call = &script::invocation(&stem, command);
            let reply = self.0.call(|mut link| async move { call.invoke_async(&mut link).await });
            let reply = reply.await.map_err(|error| self.failure(&stem, error))?;
            script::state(reply).ok_or_else(|| StoreError::Unreadable {
                place: self.place(&stem),
                cause: FormatError::malformed("a field is not as the store writes it"),
            })
        })
    }

    fn load<'a>(&'a self, zone: &'a Zone) -> BoxFuture<'a, Result<Option<Checkpoint>, StoreError>> {
        Box::pin(async move {
            let key = stem(zone) + ":checkpoint";
            let get = &redis::Cmd::get(&key);
            let reply = self.0.call(|mut link| async move { get.query_async(&mut link).await });
            let bytes: Option<Vec<u8>> = reply.await.map_err(|error| self.failure(&key, error))?;
            let checkpoint = bytes.map(Checkpoint::from_bytes).transpose();
            checkpoint.map_err(|cause| StoreError::Unreadable { place: self.place(&key), cause })
        })
    }
}

// Not derived, to keep the password out of logs.
impl fmt::Debug for RedisStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RedisStore").field("addr", self.0.address()).finish_non_exhaustive()
    }
}
