//! Connections that are made when they are needed, and used by one call at a time.
//!
//! Calls run on the crate's own thread, so a caller whose runtime is held up delays nobody else.

use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::future::{BoxFuture, Either, select};
use tokio::sync::{Semaphore, oneshot};
use tokio::time::timeout;

use super::connection::Connection;
use super::failure::Failure;
use super::url::Settings;
use crate::base::lock;
use crate::migration::background::BACKGROUND;

/// A backstop for callers with no time limit of their own.
const PATIENCE: Duration = Duration::from_secs(60);
/// How long a call goes on after its caller has given up. A connection that is only slow is then
/// kept, and a server under load is spared the making of another.
const GRACE: Duration = Duration::from_secs(2);

pub(super) struct Pool {
    settings: Arc<Settings>,
    permits: Semaphore,
    idle: Mutex<Vec<Connection>>,
}

impl Pool {
    pub(super) fn new(settings: &Arc<Settings>, size: usize) -> Arc<Self> {
        let settings = Arc::clone(settings);
        Arc::new(Self { settings, permits: Semaphore::new(size), idle: Mutex::default() })
    }

    /// `request` must be safe to repeat.
    pub(super) async fn call<T: Send + 'static>(
        self: &Arc<Self>,
        request: impl Fn(&Connection) -> BoxFuture<'_, Result<T, Failure>> + Send + Sync + 'static,
    ) -> Result<T, Failure> {
        let (pool, (mut reply, answer)) = (Arc::clone(self), oneshot::channel());
        BACKGROUND.spawn(async move {
            let _permit = match select(pin!(reply.closed()), pin!(pool.permits.acquire())).await {
                Either::Left(_) => return,
                Either::Right((permit, _)) => permit,
            };
            let mut work = pin!(pool.serve(&request));
            let result = match select(work.as_mut(), pin!(reply.closed())).await {
                Either::Left((result, _)) => Some(result),
                Either::Right(_) => None,
            };
            match result {
                Some(result) => _ = reply.send(result),
                None if timeout(GRACE, work).await.is_ok() => {}
                None => pool.forget_idle(),
            }
        });
        timeout(PATIENCE, answer).await.ok().and_then(Result::ok).unwrap_or(Err(Failure::Silence))
    }

    async fn serve<T>(
        &self,
        request: &impl Fn(&Connection) -> BoxFuture<'_, Result<T, Failure>>,
    ) -> Result<T, Failure> {
        let idle = lock(&self.idle).pop();
        if let Some(connection) = idle {
            let result = request(&connection).await;
            // It may have broken long ago.
            if result.is_ok() || !connection.is_closed() {
                return self.put_back(connection, result);
            }
            self.forget_idle();
        }
        let connection = Connection::open(&self.settings).await?;
        let result = request(&connection).await;
        self.put_back(connection, result)
    }

    /// After an error the server may no longer be the primary, or have the tables.
    fn put_back<T>(
        &self,
        connection: Connection,
        result: Result<T, Failure>,
    ) -> Result<T, Failure> {
        if !matches!(result, Err(Failure::Client(_))) {
            lock(&self.idle).push(connection);
        }
        result
    }

    /// What befell one connection, such as a failover, has likely befallen all.
    fn forget_idle(&self) {
        lock(&self.idle).clear();
    }
}
