//! What a board knows of one key. Nothing here runs user code.

use std::task::Waker;

use super::after_unlock::{AfterUnlock, Job};
use super::change::Change;
use super::drafts::{Draft, Drafts};
use super::value::Value;
use super::watchers::{NeedsWaker, Watchers};
use crate::base::current_shard::ShardId;
use crate::base::wakers::{SlotSet, Subscriber, TaskId};

pub(super) struct Entry {
    /// As of the last merge. A shard may [see](Self::seen) another.
    pub(super) value: Option<Value>,
    change: Change,
    /// The first group of watchers, which for most keys is the only one.
    slots: Option<SlotSet>,
    rare: Option<Box<Rare>>,
}

/// What most keys never need.
#[derive(Default)]
struct Rare {
    watchers: Watchers,
    /// How often the key has been written, equal values included. Zero if nobody counts.
    writes: u64,
    /// Only on a shared board, during a tick of shards.
    drafts: Drafts,
}

impl Rare {
    fn is_blank(&self) -> bool {
        self.watchers.is_empty() && self.writes == 0 && self.drafts.is_empty()
    }
}

/// # The value
impl Entry {
    pub(super) fn new(change: Change) -> Self {
        Self { value: None, change, slots: None, rare: None }
    }

    /// The value as this thread sees it: that of its shard's draft, if there is one.
    #[inline]
    pub(super) fn seen(&self) -> Option<&Value> {
        self.own_draft().map_or(&self.value, |draft| &draft.value).as_ref()
    }

    /// The last change that this thread sees.
    #[inline]
    pub(super) fn change(&self) -> Change {
        self.own_draft().map_or(self.change, |draft| draft.change)
    }

    /// Whether only its last change would be lost with it.
    pub(super) fn is_unused(&self) -> bool {
        self.value.is_none()
            && self.slots.is_none()
            && self.rare.as_deref().is_none_or(Rare::is_blank)
    }

    /// Replaces the value, and tells nobody.
    pub(super) fn store(&mut self, value: Option<Value>, after: &mut AfterUnlock) {
        after.discard(std::mem::replace(&mut self.value, value));
    }

    /// Counts a write, and announces it unless it is equal and nobody counts. Says whether it did.
    #[inline]
    pub(super) fn note_write(&mut self, is_equal: bool, after: &mut AfterUnlock) -> bool {
        if self.is_counting() {
            self.set_writes(self.writes().saturating_add(1));
        } else if is_equal {
            return false;
        }
        self.announce(after);
        true
    }

    pub(super) fn announce(&mut self, after: &mut AfterUnlock) {
        self.change = Change::new();
        self.wake_all(after);
    }

    /// Zero if nobody counts.
    #[inline]
    pub(super) fn writes(&self) -> u64 {
        self.rare.as_ref().map_or(0, |rare| rare.writes)
    }

    #[inline]
    pub(super) fn is_counting(&self) -> bool {
        self.writes() > 0
    }

    pub(super) fn set_writes(&mut self, writes: u64) {
        if writes != self.writes() {
            self.rare.get_or_insert_default().writes = writes;
        }
    }
}

/// # Drafts
impl Entry {
    #[inline]
    pub(super) fn own_draft(&self) -> Option<&Draft> {
        self.rare.as_ref()?.drafts.own()
    }

    /// Changes what `shard` sees, and wakes its watchers. The caller must defer the same write.
    pub(super) fn draft(
        &mut self,
        shard: ShardId,
        value: Option<Value>,
        is_equal: bool,
        after: &mut AfterUnlock,
    ) {
        let is_change = !is_equal || self.is_counting();
        let draft = self.rare.get_or_insert_default().drafts.get_or_add(shard, self.change);
        draft.writes += u64::from(value.is_some());
        after.discard(std::mem::replace(&mut draft.value, value));
        if is_change {
            draft.change = Change::new();
            self.wake_shard(shard, after);
        }
    }

    /// Has `shard` see what the shards before it have written.
    pub(super) fn take_over_draft(&mut self, shard: ShardId, after: &mut AfterUnlock) {
        if self.rare.as_mut().is_some_and(|rare| rare.drafts.take_over(shard)) {
            self.wake_shard(shard, after);
        }
    }

    #[cfg(feature = "xml")]
    pub(super) fn start_counting_at_merge(&mut self) {
        self.rare.get_or_insert_default().drafts.start_counting = true;
    }

    /// Gets ready for the deferred writes of `shard`'s stage.
    pub(super) fn begin_merge(&mut self, shard: ShardId, after: &mut AfterUnlock) {
        let Some(rare) = &mut self.rare else { return };
        if std::mem::take(&mut rare.drafts.start_counting) {
            rare.writes = rare.writes.max(1);
        }
        rare.drafts.drop_beside(shard, after);
        self.rare.take_if(|rare| rare.is_blank());
    }
}

/// # Watchers
impl Entry {
    /// Takes `spare` if it needs a clone of the subscriber's waker.
    pub(super) fn arm(
        &mut self,
        who: Subscriber<'_>,
        spare: &mut Option<Waker>,
        after: &mut AfterUnlock,
    ) -> Result<(), NeedsWaker> {
        if let Subscriber::Slot(slot) = who {
            let (id, mask) = who.place();
            let is_free = self.slots.as_ref().is_none_or(|it| it.mask() == 0 && it.id() != id);
            if is_free
                && !self.rare.as_ref().is_some_and(|rare| rare.watchers.contains(id))
                && let Some(spent) = self.slots.replace(SlotSet::beside(slot))
            {
                after.push(Job::DropSlots(spent));
            }
            if let Some(slots) = self.slots.as_mut().filter(|slots| slots.id() == id) {
                slots.insert(mask);
                return Ok(());
            }
        }
        self.rare.get_or_insert_default().watchers.arm(who, spare, after)
    }

    pub(super) fn disarm(&mut self, (id, mask): (TaskId, u64), after: &mut AfterUnlock) {
        if let Some(slots) = self.slots.as_mut().filter(|slots| slots.id() == id) {
            slots.remove(mask);
            self.drop_spent_slots(after);
        } else if let Some(rare) = &mut self.rare {
            rare.watchers.disarm(id, mask, after);
        }
    }

    /// The id and mask of each armed watcher.
    pub(super) fn armed(&self) -> impl Iterator<Item = (TaskId, u64)> {
        let others = self.rare.iter().flat_map(|rare| rare.watchers.places());
        let first = self.slots.iter().map(|slots| (slots.id(), slots.mask()));
        first.chain(others).filter(|&(_, mask)| mask != 0)
    }

    pub(super) fn wake_all(&mut self, after: &mut AfterUnlock) {
        self.drop_spent_slots(after);
        if let Some(slots) = &mut self.slots {
            after.wake_slots(slots);
        }
        if let Some(rare) = &mut self.rare {
            rare.watchers.wake_all(after);
        }
    }

    fn wake_shard(&mut self, shard: ShardId, after: &mut AfterUnlock) {
        if let Some(slots) = self.slots.as_mut().filter(|slots| slots.is_in(shard)) {
            after.wake_slots(slots);
        }
        if let Some(rare) = &mut self.rare {
            rare.watchers.wake_shard(shard, after);
        }
    }

    fn drop_spent_slots(&mut self, after: &mut AfterUnlock) {
        if let Some(spent) = self.slots.take_if(|slots| slots.mask() == 0) {
            after.push(Job::DropSlots(spent));
        }
    }
}
