//! What shards that are ticked side by side have written to one key of a shared board.
//!
//! # Invariants
//!
//! 1. A shard never changes a shared entry's value. It writes to a draft that only it reads, and
//!    defers the same write to the merge.
//! 2. So what a shard sees follows from the last merge and its own writes, whatever the timing.
//!    Only an update looks at other shards' drafts, once those shards have ended their tick.
//! 3. Each draft has a deferred write, and the first of an entry's to run drops all its drafts.

use super::after_unlock::AfterUnlock;
use super::change::Change;
use super::value::Value;
use crate::base::current_shard::ShardId;

#[derive(Default)]
pub(super) struct Drafts {
    by_shard: Vec<Draft>,
    /// Whether a shard has asked for the entry's writes to be counted, this tick's included.
    pub(super) start_counting: bool,
}

pub(super) struct Draft {
    shard: ShardId,
    pub(super) value: Option<Value>,
    pub(super) change: Change,
    /// The shard's own writes, which are counted even if nobody has asked.
    pub(super) writes: u64,
}

impl Drafts {
    pub(super) fn is_empty(&self) -> bool {
        self.by_shard.is_empty() && !self.start_counting
    }

    /// The draft of the shard that this thread is ticking.
    pub(super) fn own(&self) -> Option<&Draft> {
        self.by_shard.iter().find(|draft| Some(draft.shard) == ShardId::current())
    }

    /// A new draft has no value yet, and the entry's `change`.
    pub(super) fn get_or_add(&mut self, shard: ShardId, change: Change) -> &mut Draft {
        let found = self.by_shard.iter().position(|draft| draft.shard == shard);
        let place = found.unwrap_or_else(|| {
            self.by_shard.push(Draft { shard, value: None, change, writes: 0 });
            self.by_shard.len() - 1
        });
        &mut self.by_shard[place]
    }

    /// Makes the last earlier shard's draft this one's, unless it has its own. Says if it did.
    pub(super) fn take_over(&mut self, shard: ShardId) -> bool {
        let is_earlier = |draft: &&mut Draft| draft.shard.is_beside(shard) && draft.shard <= shard;
        let last = self.by_shard.iter_mut().filter(is_earlier).max_by_key(|draft| draft.shard);
        let Some(draft) = last.filter(|draft| draft.shard != shard) else { return false };
        (draft.shard, draft.change) = (shard, Change::new());
        true
    }

    /// Drops the drafts of `shard`'s stage. Those of another stage wait for their own merge.
    pub(super) fn drop_beside(&mut self, shard: ShardId, after: &mut AfterUnlock) {
        for draft in self.by_shard.extract_if(.., |draft| draft.shard.is_beside(shard)) {
            after.discard(draft.value);
        }
        self.by_shard.shrink_to_fit();
    }
}
