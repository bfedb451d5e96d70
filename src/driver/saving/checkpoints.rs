//! Telling leaves when their state has become durable.

use tokio::sync::watch;

use crate::SnapshotMark;

/// Tells a stage's leaves which of its snapshots are durable. Made by
/// [`Stage::keep_checkpoints`](crate::Stage::keep_checkpoints).
#[derive(Clone, Debug)]
pub struct Checkpoints(pub(in crate::driver) watch::Sender<u64>);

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
