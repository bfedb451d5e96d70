//! Reaching the stage, without ever crowding it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use tokio::sync::Semaphore;

use super::refusal::Refusal;
use crate::base::lock;
use crate::{Stage, StageHandle};

/// The most calls that wait for a tick, counting those whose request has been given up.
const MAX_CALLS: usize = 16;

/// A stage, and the places for calls to it.
type Line<A, W> = (StageHandle<A, W>, Arc<Semaphore>);

pub(super) struct Link<A: 'static, W: 'static>(Mutex<Option<Line<A, W>>>);

impl<A, W> Default for Link<A, W> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<A: Send + 'static, W: 'static> Link<A, W> {
    pub(super) fn point_at(&self, handle: StageHandle<A, W>) {
        *lock(&self.0) = Some((handle, Arc::new(Semaphore::new(MAX_CALLS))));
    }

    pub(super) fn handle(&self) -> Option<StageHandle<A, W>> {
        lock(&self.0).as_ref().map(|(handle, _)| handle.clone())
    }

    /// Runs `work` between two ticks, unless the future has been dropped by then: a stop that was
    /// reported as failed must not strike later.
    pub(super) async fn call<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Stage<A, W>) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let (handle, places) = lock(&self.0).clone().ok_or(Refusal::NoStage)?;
        let place = places.acquire_owned().await.map_err(|_| Refusal::NoStage)?;
        let waiting = Arc::new(());
        let caller = Arc::downgrade(&waiting);
        let called = handle.with(move |stage, _| {
            let (_place, _caller) = (place, caller.upgrade().ok_or(Refusal::TimedOut)?);
            catch_unwind(AssertUnwindSafe(|| work(stage))).unwrap_or(Err(Refusal::Panicked))
        });
        called.await.unwrap_or(Err(Refusal::NoStage))
    }
}
