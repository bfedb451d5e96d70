//! Passing a shard's writes on to the merge. The rules are with the [drafts](super::drafts).

use super::after_unlock::AfterUnlock;
use super::handle::{Board, Reach};
use crate::base::Name;
use crate::base::current_shard::{ShardId, defer, wait_for_earlier_shards};

impl Board {
    /// Defers a change to the entry named `key`. It runs without the lock.
    pub(super) fn at_merge(
        &self,
        shard: ShardId,
        key: Name,
        change: impl FnOnce(&Board, &Name) + Send + 'static,
    ) {
        let board = self.clone();
        defer(move || {
            // The drafts' values go last, so that a panic in dropping one loses no write.
            let mut drafts = AfterUnlock::default();
            if let Some(entry) = board.state().entries.get_mut(&key) {
                entry.begin_merge(shard, &mut drafts);
            }
            change(&board, &key);
        });
    }

    /// If a shard is about to update a shared key, has it see what the merge will find there.
    pub(super) fn catch_up(&self, key: &str) {
        let is_shared = || self.at(Reach::Holder, key, |holder| holder.board.drafter().is_some());
        let Some(shard) = ShardId::current().filter(|_| is_shared()) else { return };
        wait_for_earlier_shards();
        self.each_in_line(&mut AfterUnlock::default(), |board| {
            if let Some(entry) = board.entries.get_mut(key) {
                entry.take_over_draft(shard, board.after);
            }
        });
    }
}
