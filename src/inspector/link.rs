//! Reaching the stage, without ever crowding it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use futures::FutureExt;
use futures::future::BoxFuture;
use tokio::sync::{Semaphore, oneshot};

use super::any_stage::AnyStage;
use super::error::RequestError;
use crate::base::lock;

/// The most calls that wait for a tick, counting those whose request has been given up.
const MAX_CALLS: usize = 16;

pub(super) type StageJob<A, W> = Box<dyn FnOnce(&mut dyn AnyStage<A, W>) + Send>;

struct Channel<A, W> {
    /// Has a job done between two ticks, or dropped if the stage is gone.
    send: Box<dyn Fn(StageJob<A, W>) -> BoxFuture<'static, ()> + Send + Sync>,
    places: Arc<Semaphore>,
}

pub(super) struct StageLink<A, W>(Mutex<Option<Arc<Channel<A, W>>>>);

impl<A, W> Default for StageLink<A, W> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<A: Send + 'static, W: 'static> StageLink<A, W> {
    /// Leads to the stage of `handle` from now on, which `send` knows how to use.
    pub(super) fn point_at<H, F>(&self, handle: H, send: fn(H, StageJob<A, W>) -> F)
    where
        H: Clone + Send + Sync + 'static,
        F: Future + Send + 'static,
    {
        let send = Box::new(move |job| send(handle.clone(), job).map(drop).boxed());
        *lock(&self.0) =
            Some(Arc::new(Channel { send, places: Arc::new(Semaphore::new(MAX_CALLS)) }));
    }

    /// Runs `job` between two ticks, even if the future is dropped meanwhile. It takes no place.
    pub(super) async fn tidy_up(&self, job: StageJob<A, W>) {
        let channel = lock(&self.0).clone();
        if let Some(channel) = channel {
            (channel.send)(job).await;
        }
    }

    /// Runs `work` between two ticks, unless the future has been dropped by then: a stop that was
    /// reported as failed must not strike later.
    pub(super) async fn call<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut dyn AnyStage<A, W>) -> Result<T, RequestError> + Send + 'static,
    ) -> Result<T, RequestError> {
        let channel = lock(&self.0).clone().ok_or(RequestError::NoStage)?;
        let place =
            Arc::clone(&channel.places).acquire_owned().await.map_err(|_| RequestError::NoStage)?;
        let (reply, mut answer) = oneshot::channel();
        let sent = (channel.send)(Box::new(move |any_stage| {
            let _place = place;
            if !reply.is_closed() {
                let done = catch_unwind(AssertUnwindSafe(|| work(any_stage)));
                let _ = reply.send(done.unwrap_or(Err(RequestError::Panicked)));
            }
        }));
        sent.await;
        answer.try_recv().unwrap_or(Err(RequestError::NoStage))
    }
}
