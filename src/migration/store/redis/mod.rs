//! A store for many machines.

mod script;

use std::fmt;
use std::time::Duration;

use futures::future::BoxFuture;
use redis::aio::MultiplexedConnection;
use redis::{AsyncConnectionConfig, Client, RedisError, RedisResult};
use tokio::sync::Mutex;

use super::{Command, Store, StoreError, ZoneState};
use crate::migration::{Checkpoint, FormatError, Zone};

const MAX_IDLE: usize = 16;

/// A backstop for callers with no time limit of their own.
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(60);

/// A [`Store`] on one Redis (5 or later) or Valkey server, which must not evict keys.
///
/// Each command is one Lua script, and leases lapse on the server's clock. Connections are made as
/// they are needed, and again after they break.
///
/// Redis replicates after it answers. A failover, or a restart without `appendfsync always`, can
/// lose checkpoints that were reported durable, and leases too: see `docs/hosts.md`.
pub struct RedisStore {
    client: Client,
    // A call has its connection to itself, and returns it only on success. So renewals never queue
    // behind checkpoints, and a connection that has gone silent leaves with the call that gave up.
    idle: Mutex<Vec<MultiplexedConnection>>,
}

impl RedisStore {
    /// Checks a URL such as `redis://:password@127.0.0.1:6379/0`, without connecting.
    pub fn open(url: &str) -> Result<Self, StoreError> {
        let client = Client::open(url).map_err(|cause| StoreError::Location {
            place: "the given URL".into(),
            cause: cause.into(),
        })?;
        Ok(Self { client, idle: Mutex::default() })
    }

    async fn call<T, F>(
        &self,
        place: &str,
        request: impl Fn(MultiplexedConnection) -> F,
    ) -> Result<T, StoreError>
    where
        F: Future<Output = RedisResult<T>>,
    {
        loop {
            let idle = self.idle.lock().await.pop();
            let reused = idle.is_some();
            let connection = match idle {
                Some(connection) => connection,
                None => self.connect().await.map_err(|cause| self.failure(place, cause))?,
            };
            match request(connection.clone()).await {
                Ok(reply) => {
                    let mut idle = self.idle.lock().await;
                    if idle.len() < MAX_IDLE {
                        idle.push(connection);
                    }
                    return Ok(reply);
                }
                // It may have broken long ago, and commands are safe to repeat.
                Err(cause) if reused && cause.is_connection_dropped() => {}
                Err(cause) => return Err(self.failure(place, cause)),
            }
        }
    }

    async fn connect(&self) -> RedisResult<MultiplexedConnection> {
        let config = AsyncConnectionConfig::new().set_response_timeout(Some(RESPONSE_TIMEOUT));
        self.client.get_multiplexed_async_connection_with_config(&config).await
    }

    fn failure(&self, keys: &str, error: RedisError) -> StoreError {
        let place = self.place(keys);
        match error.code() {
            Some("OOM" | "MISCONF") => StoreError::Full { place, cause: error.into() },
            Some("FORMAT" | "WRONGTYPE") => {
                let version = error.detail().and_then(|detail| detail.parse().ok());
                let cause =
                    version.map_or(FormatError::Malformed, |found| FormatError::Version { found });
                StoreError::Unreadable { place, cause }
            }
            _ => StoreError::Unavailable { place, cause: error.into() },
        }
    }

    fn place(&self, keys: &str) -> String {
        format!("{keys} on Redis at {}", self.client.get_connection_info().addr())
    }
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
            let reply =
                self.call(&stem, |mut link| async move { call.invoke_async(&mut link).await });
            script::state(reply.await?).ok_or_else(|| StoreError::Unreadable {
                place: self.place(&stem),
                cause: FormatError::Malformed,
            })
        })
    }

    fn load<'a>(&'a self, zone: &'a Zone) -> BoxFuture<'a, Result<Option<Checkpoint>, StoreError>> {
        Box::pin(async move {
            let key = stem(zone) + ":checkpoint";
            let get = &redis::Cmd::get(&key);
            let reply = self.call(&key, |mut link| async move { get.query_async(&mut link).await });
            let bytes: Option<Vec<u8>> = reply.await?;
            let checkpoint = bytes.map(Checkpoint::from_bytes).transpose();
            checkpoint.map_err(|cause| StoreError::Unreadable { place: self.place(&key), cause })
        })
    }
}

// Not derived, to keep the password out of logs.
impl fmt::Debug for RedisStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RedisStore")
            .field("addr", self.client.get_connection_info().addr())
            .finish_non_exhaustive()
    }
}
