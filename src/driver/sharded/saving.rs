//! Saving all shards as one.

use serde::Serialize;
use tokio::sync::watch;

use super::ShardedStage;
use crate::driver::saving::checkpoints::Checkpoints;
use crate::driver::saving::copy::AgentsCopy;
use crate::driver::stage::saving::copy_whole;
use crate::{Snapshot, SnapshotError};

/// # Snapshots
impl<A: Serialize + Send + 'static, W: Send + Sync + 'static, C: Send + 'static>
    ShardedStage<A, W, C>
{
    /// Saves all shards as one snapshot, with the first one's grace period and epoch for all.
    ///
    /// # Panics
    ///
    /// If shards have been swapped or replaced.
    pub fn snapshot(&self) -> Result<Snapshot, SnapshotError> {
        self.assert_in_place();
        let mut copy = AgentsCopy::default();
        copy_whole(self.shards(), &mut copy, None)?;
        copy.into_snapshot()
    }
}

impl<A: Send + 'static, W: Send + Sync + 'static, C: Send + 'static> ShardedStage<A, W, C> {
    /// Like [`Stage::keep_checkpoints`](crate::Stage::keep_checkpoints), for the leaves of all shards.
    pub fn keep_checkpoints(&mut self) -> Checkpoints {
        let (sender, receiver) = watch::channel(0);
        self.shards_mut().iter_mut().for_each(|shard| shard.tick.durable = Some(receiver.clone()));
        Checkpoints(sender)
    }
}
