//! Reaching a sharded stage from other tasks.

use std::fmt;

use super::{Job, ShardedStage};
use crate::HandleError;
use crate::base::unwind::catch;
use crate::driver::stage::inbox::{CAPACITY, Caller};

impl<A: Send + 'static, W: Send + Sync + 'static, C: Send + 'static> ShardedStage<A, W, C> {
    /// A handle through which other tasks can reach all the shards at once. Each shard has
    /// [handles](crate::Stage::handle) of its own too.
    pub fn handle(&mut self) -> ShardedHandle<A, W, C> {
        ShardedHandle(self.inbox.caller())
    }

    pub(super) fn serve_handles(&mut self) {
        for _ in 0..CAPACITY {
            let Some(job) = self.inbox.take() else { break };
            if let Err(panic) = catch(|| job(self))
                && self.first().tick.passes_panics_on
            {
                panic.resume();
            }
        }
    }
}

/// What a [`StageHandle`](crate::StageHandle) is to a stage, for a [`ShardedStage`].
pub struct ShardedHandle<A: 'static, W: 'static, C: 'static = ()>(Caller<Job<A, W, C>>);

impl<A: Send + 'static, W: Send + Sync + 'static, C: Send + 'static> ShardedHandle<A, W, C> {
    /// Runs `work` between two ticks, on the thread that calls them, and gives its result.
    ///
    /// # Cancel safety
    ///
    /// `work` may still run after the future is dropped.
    pub async fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut ShardedStage<A, W, C>) -> T + Send + 'static,
    ) -> Result<T, HandleError> {
        self.0.call(|reply| Box::new(|stage| _ = reply.send(work(stage)))).await
    }
}

impl<A, W, C> Clone for ShardedHandle<A, W, C> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<A, W, C> fmt::Debug for ShardedHandle<A, W, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ShardedHandle").finish_non_exhaustive()
    }
}
