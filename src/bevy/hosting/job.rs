//! Async work that a system looks in on.

use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tokio::task::AbortHandle;

use crate::migration::background::{BACKGROUND, keeps_real_time};

/// A game's loop would hold up the runtime that it runs on, so this is the crate's own. Only a
/// test's paused clock has to be shared.
pub(super) fn runtime() -> Handle {
    let paused = Handle::try_current().ok().filter(|runtime| !keeps_real_time(runtime));
    paused.unwrap_or_else(|| BACKGROUND.clone())
}

/// Dropping it drops the work.
pub(super) struct Job<T>(oneshot::Receiver<T>, AbortHandle);

impl<T: Send + 'static> Job<T> {
    pub(super) fn start(runtime: &Handle, work: impl Future<Output = T> + Send + 'static) -> Self {
        let (tell, result) = oneshot::channel();
        Self(result, runtime.spawn(async { _ = tell.send(work.await) }).abort_handle())
    }

    /// # Panics
    ///
    /// If the work has, as in a store of the game's own.
    pub(super) fn result(&mut self) -> Option<T> {
        match self.0.try_recv() {
            Err(oneshot::error::TryRecvError::Empty) => None,
            result => Some(result.expect("the zone's store has panicked, or its runtime is gone")),
        }
    }
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.1.abort();
    }
}
