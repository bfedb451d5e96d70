//! The store itself, which turns each call into requests to the server.

use std::fmt;

use futures::future::BoxFuture;
use redis::aio::MultiplexedConnection;
use redis::{RedisResult, Value};

use super::connections::ConnectionKind;
use super::servers::Servers;
use super::upload::Upload;
use super::{script, upload, url};
use crate::FormatError;
use crate::migration::store::{Command, Store, StoreError, ZoneState};
use crate::migration::{Checkpoint, Zone};

/// A [`Store`] on a Redis (6.2 or later) or Valkey server or cluster, which must not evict keys.
///
/// Each command is one Lua script, and leases lapse on the server's clock. The zones of a server share two
/// connections, which are made when they are needed and again after they break. No call waits more
/// than a minute for the server, whatever the host's [`Timing`](crate::migration::Timing).
///
/// Redis replicates after it answers. A failover, or a restart without `appendfsync always`, can
/// lose checkpoints that were reported durable, and leases too: see `docs/redis.md`.
pub struct RedisStore(Servers);

impl RedisStore {
    /// Checks a URL such as `redis://:password@127.0.0.1:6379/0`, without connecting.
    ///
    /// For a cluster it names any node, and may add others in case that one is down: `?node=host:6379`.
    ///
    /// `rediss://` needs the `redis-tls` feature, and trusts the system's authorities. For a private
    /// one or a client certificate, name PEM files: `?cacert=ca.pem&cert=game.pem&key=game.key`.
    /// They are read now. If the process has no rustls provider yet, this installs ring's.
    pub fn open(url: &str) -> Result<Self, StoreError> {
        let servers = url::servers(url).map(Self);
        servers.map_err(|cause| StoreError::Location { place: "the given URL".into(), cause })
    }
}

fn unreadable(keys: &str, cause: FormatError) -> StoreError {
    StoreError::Unreadable { place: format!("{keys} on Redis"), cause }
}

async fn send(
    mut link: MultiplexedConnection,
    stem: &str,
    command: &Command,
) -> RedisResult<Value> {
    let upload = match command {
        Command::Write { checkpoint, .. } if checkpoint.as_bytes().len() > upload::PIECE => {
            Some(Upload::send(link.clone(), stem, checkpoint.as_bytes()).await?)
        }
        _ => None,
    };
    script::invocation(stem, command, upload.as_ref()).invoke_async(&mut link).await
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
            let kind = match command {
                Command::Write { .. } => ConnectionKind::Transfers,
                _ => ConnectionKind::Leases,
            };
            let reply = self.0.call((zone, &stem), kind, |link| send(link, &stem, command)).await?;
            let cause = || FormatError::malformed("a field is not as the store writes it");
            script::state(reply).ok_or_else(|| unreadable(&stem, cause()))
        })
    }

    fn load<'a>(&'a self, zone: &'a Zone) -> BoxFuture<'a, Result<Option<Checkpoint>, StoreError>> {
        Box::pin(async move {
            let key = stem(zone) + ":checkpoint";
            let get = &redis::Cmd::get(&key);
            let reply =
                self.0.call((zone, &key), ConnectionKind::Transfers, |mut link| async move {
                    get.query_async(&mut link).await
                });
            let bytes: Option<Vec<u8>> = reply.await?;
            let checkpoint = bytes.map(Checkpoint::from_bytes).transpose();
            checkpoint.map_err(|cause| unreadable(&key, cause))
        })
    }
}

// Not derived, to keep the password out of logs.
impl fmt::Debug for RedisStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RedisStore")
            .field("addr", self.0.first.get_connection_info().addr())
            .finish_non_exhaustive()
    }
}
