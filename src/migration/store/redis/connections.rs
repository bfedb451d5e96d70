//! The two connections to one server, which all zones share.
//!
//! One is for leases and one for checkpoints, so renewals never queue behind a transfer. Both are
//! driven by the crate's own thread, so a caller whose runtime is held up delays nobody else.

use std::mem;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use futures::FutureExt;
use futures::future::{RemoteHandle, Shared};
use redis::aio::MultiplexedConnection;
use redis::{AsyncConnectionConfig, Client, ConnectionAddr, ErrorKind, RedisResult};
use tokio::time::timeout;

use super::failure::spoils_connection;
use crate::base::lock;
use crate::migration::background::BACKGROUND;

/// A backstop for callers with no time limit of their own.
pub(super) const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
pub(super) enum ConnectionKind {
    Leases,
    Transfers,
}

type Connecting = Shared<RemoteHandle<RedisResult<MultiplexedConnection>>>;

/// A connection of each kind, made on first use.
type ConnectionPair = [OnceLock<Connecting>; 2];

pub(super) struct Connections {
    client: Client,
    current: Mutex<Arc<ConnectionPair>>,
}

impl Connections {
    pub(super) fn new(client: Client) -> Self {
        Self { client, current: Mutex::default() }
    }

    pub(super) fn address(&self) -> &ConnectionAddr {
        self.client.get_connection_info().addr()
    }

    /// `request` must be safe to repeat.
    pub(super) async fn call<T, F>(
        &self,
        kind: ConnectionKind,
        request: impl Fn(MultiplexedConnection) -> F,
    ) -> RedisResult<T>
    where
        F: Future<Output = RedisResult<T>>,
    {
        let call = async {
            match self.attempt(kind, &request).await {
                // It may have broken long ago.
                Err(error) if error.is_connection_dropped() => self.attempt(kind, &request).await,
                reply => reply,
            }
        };
        timeout(PATIENCE, call).await.map_err(std::io::Error::from)?
    }

    async fn attempt<T, F>(
        &self,
        kind: ConnectionKind,
        request: impl Fn(MultiplexedConnection) -> F,
    ) -> RedisResult<T>
    where
        F: Future<Output = RedisResult<T>>,
    {
        let pair = Arc::clone(&lock(&self.current));
        let reconnect = ReconnectOnDrop(self, &pair);
        let connection = pair[kind as usize].get_or_init(|| self.connect()).clone().await?;
        let reply = request(connection).await;
        if !reply.as_ref().is_err_and(spoils_connection) {
            mem::forget(reconnect);
        }
        reply
    }

    fn connect(&self) -> Connecting {
        let client = self.client.clone();
        let connect = async move {
            // The client's own limits, of a second or less, would overrule a host's.
            let config = AsyncConnectionConfig::new()
                .set_connection_timeout(None)
                .set_response_timeout(None);
            let connect = client.get_multiplexed_async_connection_with_config(&config);
            // It does when rustls is built in without a crypto provider.
            let hint = "the client panicked; for TLS, turn on arborway's `redis-tls` feature";
            let connected = AssertUnwindSafe(connect).catch_unwind().await;
            connected.unwrap_or_else(|_| Err((ErrorKind::InvalidClientConfig, hint).into()))
        };
        let (task, connecting) = connect.remote_handle();
        BACKGROUND.spawn(task);
        connecting.shared()
    }
}

/// Has later calls connect afresh, when one is given up or finds its connection broken. What befell
/// one connection, such as a failover or a firewall that forgot it, has likely befallen both.
struct ReconnectOnDrop<'a>(&'a Connections, &'a Arc<ConnectionPair>);

impl Drop for ReconnectOnDrop<'_> {
    fn drop(&mut self) {
        let mut current = lock(&self.0.current);
        if Arc::ptr_eq(&current, self.1) {
            *current = Arc::default();
        }
    }
}
