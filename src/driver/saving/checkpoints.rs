//! Telling leaves when their state has become durable.

use tokio::sync::watch;

use crate::{ShardedStage, SnapshotMark, Stage};

impl<A: Send + 'static, W: 'static> Stage<A, W> {
    /// The number that tells this host's term from its forerunners'. It is 0 until it is set, and a
    /// restore keeps it.
    pub fn epoch(&self) -> u64 {
        self.tick.epoch
    }

    /// Sets the epoch, which goes into snapshots and is at [`Cx::epoch`](crate::Cx::epoch).
    pub fn set_epoch(&mut self, epoch: u64) {
        self.tick.epoch = epoch;
    }

    /// From now on, [`Cx::checkpointed`](crate::Cx::checkpointed) waits until a snapshot is
    /// confirmed through the returned handle. Once every clone of that is dropped, it is an error.
    pub fn keep_checkpoints(&mut self) -> Checkpoints {
        let (sender, receiver) = watch::channel(0);
        self.tick.durable = Some(receiver);
        Checkpoints(sender)
    }
}

impl<A: Send + 'static, W: Send + Sync + 'static, C: Send + 'static> ShardedStage<A, W, C> {
    /// Like [`Stage::keep_checkpoints`], for the leaves of all shards.
    pub fn keep_checkpoints(&mut self) -> Checkpoints {
        let (sender, receiver) = watch::channel(0);
        self.shards_mut().iter_mut().for_each(|shard| shard.tick.durable = Some(receiver.clone()));
        Checkpoints(sender)
    }
}

/// Tells a stage's leaves which of its snapshots are durable. Made by
/// [`Stage::keep_checkpoints`].
#[derive(Clone, Debug)]
pub struct Checkpoints(watch::Sender<u64>);

impl Checkpoints {
    /// The snapshot of the whole stage with this [`mark`](crate::Snapshot::mark) will survive a
    /// crash. It can be called from any thread.
    pub fn confirm(&self, SnapshotMark(mark): SnapshotMark) {
        self.0.send_if_modified(|durable| {
            let is_news = mark > *durable;
            *durable = mark.max(*durable);
            is_news
        });
    }
}
