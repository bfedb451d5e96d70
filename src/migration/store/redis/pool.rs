//! Connections to one server.
//!
//! A call has its connection to itself, and returns it only on success. So renewals never queue
//! behind checkpoints, and a connection that has gone silent leaves with the call that gave up.

use std::mem;
use std::sync::Mutex;
use std::time::Duration;

use redis::aio::MultiplexedConnection;
use redis::{AsyncConnectionConfig, Client, ConnectionAddr, IntoConnectionInfo, RedisResult};

use crate::base::lock;

const MAX_IDLE: usize = 16;

/// A backstop for callers with no time limit of their own. The client's defaults, of a second or
/// less, would overrule a host's.
const PATIENCE: Duration = Duration::from_secs(60);

pub(super) struct Pool {
    client: Client,
    idle: Mutex<Vec<MultiplexedConnection>>,
}

impl Pool {
    pub(super) fn new(url: &str) -> RedisResult<Self> {
        let info = url.into_connection_info()?;
        // Or the tail of a checkpoint could wait for the server to acknowledge the rest.
        let tcp = info.tcp_settings().clone().set_nodelay(true);
        Ok(Self { client: Client::open(info.set_tcp_settings(tcp))?, idle: Mutex::default() })
    }

    pub(super) fn address(&self) -> &ConnectionAddr {
        self.client.get_connection_info().addr()
    }

    /// `request` must be safe to repeat.
    pub(super) async fn call<T, F>(
        &self,
        request: impl Fn(MultiplexedConnection) -> F,
    ) -> RedisResult<T>
    where
        F: Future<Output = RedisResult<T>>,
    {
        let mut idle = lock(&self.idle).pop();
        loop {
            let is_reused = idle.is_some();
            let connection = match idle.take() {
                Some(connection) => connection,
                None => self.connect().await?,
            };
            let doubt = Doubt(self);
            match request(connection.clone()).await {
                Ok(reply) => {
                    mem::forget(doubt);
                    self.put_back(connection);
                    return Ok(reply);
                }
                // It may have broken long ago.
                Err(error) if is_reused && error.is_connection_dropped() => {}
                Err(error) => return Err(error),
            }
        }
    }

    async fn connect(&self) -> RedisResult<MultiplexedConnection> {
        let config = AsyncConnectionConfig::new()
            .set_connection_timeout(Some(PATIENCE))
            .set_response_timeout(Some(PATIENCE));
        self.client.get_multiplexed_async_connection_with_config(&config).await
    }

    fn put_back(&self, connection: MultiplexedConnection) {
        let mut idle = lock(&self.idle);
        if idle.len() < MAX_IDLE {
            idle.push(connection);
        }
    }
}

/// Closes the idle connections when a call fails or is given up. What befell one, such as a
/// failover or a firewall that forgot it, has likely befallen all, and finding that out one by one
/// would take more time limits than a lease has.
struct Doubt<'a>(&'a Pool);

impl Drop for Doubt<'_> {
    fn drop(&mut self) {
        lock(&self.0.idle).clear();
    }
}
