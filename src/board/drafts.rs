//! Writes to a shared board from shards that are ticked side by side.
//!
//! # Invariants
//!
//! 1. A shard never changes a shared entry's value. It writes to a draft that only it reads, and
//!    defers the same write to the merge.
//! 2. So what a shard sees follows from the last merge and its own writes, whatever the timing.
//!    Only an update looks at other shards' drafts, once those shards have ended their tick.
//! 3. Each draft has a deferred write, and the first of an entry's to run drops all its drafts.

use super::entries::{Entries, Entry};
use super::{Board, Key, KeyValue, read};
use crate::base::Name;
use crate::base::codec::Stored;
use crate::base::shift::{ShardId, defer, wait_for_earlier_shards};

#[derive(Default)]
pub(super) struct Drafts {
    /// A draft has no watchers, and counts its own shard's writes, even if nobody has asked.
    by_shard: Vec<(ShardId, Entry)>,
    /// Whether a shard has asked for the entry's writes to be counted, this tick's included.
    pub(super) start_counting: bool,
}

impl Drafts {
    pub(super) fn own(&self) -> Option<&Entry> {
        Some(&self.by_shard[self.place_of(ShardId::current()?)?].1)
    }

    pub(super) fn own_mut(&mut self) -> Option<&mut Entry> {
        let place = self.place_of(ShardId::current()?)?;
        Some(&mut self.by_shard[place].1)
    }

    fn place_of(&self, shard: ShardId) -> Option<usize> {
        self.by_shard.iter().position(|(owner, _)| *owner == shard)
    }

    /// Makes the last earlier shard's draft this one's, unless it has its own. Says if it did.
    fn take_over(&mut self, shard: ShardId) -> bool {
        let owners = self.by_shard.iter_mut().map(|(owner, _)| owner);
        match owners.filter(|owner| owner.is_beside(shard) && **owner <= shard).max() {
            Some(owner) => std::mem::replace(owner, shard) != shard,
            None => false,
        }
    }
}

/// What a shard puts in its draft.
pub(super) struct Rewrite {
    pub(super) value: Option<Stored>,
    /// Whether the shard saw the same value before.
    pub(super) is_equal: bool,
}

impl Board {
    /// The shard that this thread is ticking, if this board is shared.
    pub(super) fn drafter(&self) -> Option<ShardId> {
        self.0.shared.as_ref().and_then(|_| ShardId::current())
    }

    pub(super) fn draft_write<T: KeyValue>(
        &self,
        shard: ShardId,
        entry: &mut Entry,
        key: &Key<T>,
        value: T,
    ) {
        let old = read(entry.seen_mut().value.as_mut(), key);
        let is_equal = old.is_ok_and(|old| old.as_ref() == Some(&value));
        let rewrite = Rewrite { value: Some(Stored::new(value.clone(), key.codec)), is_equal };
        self.draft(shard, entry, rewrite).retype = key.retype;
        let key = key.clone();
        self.at_merge(shard, key.name.clone(), move |board, entries, name| {
            board.write(entries.get_or_add(name), &key, value);
        });
    }

    /// Changes what `shard` sees, and wakes its watchers. The caller must defer the write (3).
    pub(super) fn draft<'a>(
        &self,
        shard: ShardId,
        entry: &'a mut Entry,
        Rewrite { value, is_equal }: Rewrite,
    ) -> &'a mut Entry {
        let Entry { changed_at, retype, writes, .. } = *entry;
        let drafts = entry.drafts.get_or_insert_default();
        if drafts.place_of(shard).is_none() {
            drafts.by_shard.push((shard, Entry { changed_at, retype, ..Entry::default() }));
        }
        if !is_equal || writes.is_counting() {
            self.announce_to(shard, entry);
        }
        let draft = entry.seen_mut();
        draft.writes.add(value.is_some().into());
        draft.value = value;
        draft
    }

    /// Defers a change to the entry named `key`.
    pub(super) fn at_merge(
        &self,
        shard: ShardId,
        key: Name,
        change: impl FnOnce(&Board, &mut Entries, &Name) + Send + 'static,
    ) {
        let board = self.clone();
        defer(move || {
            let mut entries = board.entries();
            let entry = entries.get_or_add(&key);
            if let Some(mut drafts) = entry.drafts.take() {
                if drafts.start_counting {
                    entry.writes.start_counting();
                }
                // Those of another stage, on other threads, wait for their own merge.
                drafts.by_shard.retain(|(owner, _)| !owner.is_beside(shard));
                entry.drafts = Some(drafts).filter(|drafts| !drafts.by_shard.is_empty());
            }
            change(&board, &mut entries, &key);
        });
    }

    /// If a shard is about to update a shared key, has it see what the merge will find there.
    pub(super) fn catch_up(&self, key: &str) {
        let is_shared = || self.at_holder(key, |board, _| board.drafter().is_some());
        let Some(shard) = ShardId::current().filter(|_| is_shared()) else { return };
        wait_for_earlier_shards();
        for board in std::iter::successors(Some(self.clone()), |board| Some(board.parent()?.0)) {
            if let Some(entry) = board.entries().get(key)
                && entry.drafts.as_mut().is_some_and(|drafts| drafts.take_over(shard))
            {
                board.announce_to(shard, entry);
            }
        }
    }

    fn announce_to(&self, shard: ShardId, entry: &mut Entry) {
        self.stamp(entry.seen_mut());
        let watchers = entry.watchers.iter().filter(|(_, watcher)| watcher.shard == Some(shard));
        watchers.for_each(|(_, watcher)| watcher.waker.wake_by_ref());
    }
}
