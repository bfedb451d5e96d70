//! Reaching the stage, without ever crowding it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use futures::FutureExt;
use futures::future::BoxFuture;
use tokio::sync::{Semaphore, oneshot};

use super::refusal::Refusal;
use super::subject::Subject;
use crate::base::lock;

/// The most calls that wait for a tick, counting those whose request has been given up.
const MAX_CALLS: usize = 16;

pub(super) type Job<A, W> = Box<dyn FnOnce(&mut dyn Subject<A, W>) + Send>;

struct Line<A, W> {
    /// Has a job done between two ticks, or dropped if the stage is gone.
    send: Box<dyn Fn(Job<A, W>) -> BoxFuture<'static, ()> + Send + Sync>,
    places: Arc<Semaphore>,
}

pub(super) struct Link<A, W>(Mutex<Option<Arc<Line<A, W>>>>);

impl<A, W> Default for Link<A, W> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<A: Send + 'static, W: 'static> Link<A, W> {
    /// Leads to the stage of `handle` from now on, which `send` knows how to use.
    pub(super) fn point_at<H, F>(&self, handle: H, send: fn(H, Job<A, W>) -> F)
    where
        H: Clone + Send + Sync + 'static,
        F: Future + Send + 'static,
    {
        let send = Box::new(move |job| send(handle.clone(), job).map(drop).boxed());
        *lock(&self.0) = Some(Arc::new(Line { send, places: Arc::new(Semaphore::new(MAX_CALLS)) }));
    }

    /// Runs `job` between two ticks, even if the future is dropped meanwhile. It takes no place.
    pub(super) async fn tidy_up(&self, job: Job<A, W>) {
        let line = lock(&self.0).clone();
        if let Some(line) = line {
            (line.send)(job).await;
        }
    }

    /// Runs `work` between two ticks, unless the future has been dropped by then: a stop that was
    /// reported as failed must not strike later.
    pub(super) async fn call<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut dyn Subject<A, W>) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let line = lock(&self.0).clone().ok_or(Refusal::NoStage)?;
        let place = Arc::clone(&line.places).acquire_owned().await.map_err(|_| Refusal::NoStage)?;
        let (reply, mut answer) = oneshot::channel();
        let sent = (line.send)(Box::new(move |subject| {
            let _place = place;
            if !reply.is_closed() {
                let done = catch_unwind(AssertUnwindSafe(|| work(subject)));
                let _ = reply.send(done.unwrap_or(Err(Refusal::Panicked)));
            }
        }));
        sent.await;
        answer.try_recv().unwrap_or(Err(Refusal::NoStage))
    }
}
