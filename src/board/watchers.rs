//! The watchers of one key, apart from the slots that its entry holds inline.
//!
//! A wake disarms a watcher. A task is then forgotten at once. A group of slots stays listed until
//! the next change finds it still disarmed, so that a key that flips on every frame allocates nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::task::Waker;

use super::after_unlock::{AfterUnlock, Job};
use crate::base::current_shard::ShardId;
use crate::base::wakers::{SlotSet, Subscriber, TaskId};

#[derive(Default)]
pub(super) struct Watchers {
    first: Option<(TaskId, Watcher)>,
    rest: BTreeMap<TaskId, Watcher>,
    /// The armed ones of `rest` by shard, so that a draft need not pass those of other shards.
    by_shard: BTreeSet<(ShardId, TaskId)>,
}

struct Watcher {
    target: Target,
    /// The shard whose drafts it sees.
    shard: Option<ShardId>,
}

enum Target {
    Slots(SlotSet),
    Task(Waker),
}

/// A task cannot be armed without a clone of its waker, which must be made outside the lock.
pub(super) struct NeedsWaker;

impl Watcher {
    fn mask(&self) -> u64 {
        match &self.target {
            Target::Slots(slots) => slots.mask(),
            Target::Task(_) => u64::MAX,
        }
    }

    /// Whether it is still listed after the next change.
    fn stays_listed(&self) -> bool {
        matches!(&self.target, Target::Slots(slots) if slots.mask() != 0)
    }

    /// Wakes one that stays listed.
    fn wake_slots(&mut self, after: &mut AfterUnlock) {
        if let Target::Slots(slots) = &mut self.target {
            after.wake_slots(slots);
        }
    }

    /// Wakes one that does not.
    fn wake(self, after: &mut AfterUnlock) {
        after.push(match self.target {
            Target::Slots(spent) => Job::DropSlots(spent),
            Target::Task(waker) => Job::Wake(waker),
        });
    }
}

impl Watchers {
    pub(super) fn is_empty(&self) -> bool {
        self.first.is_none() && self.rest.is_empty()
    }

    pub(super) fn contains(&self, id: TaskId) -> bool {
        self.first.as_ref().is_some_and(|(first, _)| *first == id) || self.rest.contains_key(&id)
    }

    /// The id and mask of each.
    pub(super) fn places(&self) -> impl Iterator<Item = (TaskId, u64)> {
        let first = self.first.iter().map(|(id, watcher)| (id, watcher));
        first.chain(&self.rest).map(|(id, watcher)| (*id, watcher.mask()))
    }

    /// Takes `spare` if it needs a clone of the subscriber's waker.
    pub(super) fn arm(
        &mut self,
        who: Subscriber<'_>,
        spare: &mut Option<Waker>,
        after: &mut AfterUnlock,
    ) -> Result<(), NeedsWaker> {
        let (id, mask) = who.place();
        if !self.contains(id) {
            let target = match who {
                Subscriber::Slot(slot) => Target::Slots(SlotSet::beside(slot)),
                Subscriber::Task(..) => Target::Task(spare.take().ok_or(NeedsWaker)?),
            };
            let watcher = Watcher { target, shard: None };
            match self.first {
                None => self.first = Some((id, watcher)),
                Some(_) => _ = self.rest.insert(id, watcher),
            }
        } else if let Some(Watcher { target: Target::Task(known), .. }) = self.get(id)
            && !known.will_wake(who.waker())
        {
            let new = spare.take().ok_or(NeedsWaker)?;
            after.push(Job::DropWaker(std::mem::replace(known, new)));
        }

        let watcher = self.get(id).expect("it was just listed");
        if let Target::Slots(slots) = &mut watcher.target {
            slots.insert(mask);
        }
        let Some(shard) = ShardId::current() else { return Ok(()) };
        if let Some(former) = watcher.shard.replace(shard).filter(|former| *former != shard) {
            self.by_shard.remove(&(former, id));
        }
        if self.rest.contains_key(&id) {
            self.by_shard.insert((shard, id));
        }
        Ok(())
    }

    pub(super) fn disarm(&mut self, id: TaskId, mask: u64, after: &mut AfterUnlock) {
        if let Some(Watcher { target: Target::Slots(slots), .. }) = self.get(id) {
            slots.remove(mask);
            if slots.mask() != 0 {
                return;
            }
        }
        match self.remove(id).map(|watcher| watcher.target) {
            Some(Target::Slots(slots)) => after.push(Job::DropSlots(slots)),
            Some(Target::Task(waker)) => after.push(Job::DropWaker(waker)),
            None => {}
        }
    }

    pub(super) fn wake_all(&mut self, after: &mut AfterUnlock) {
        self.wake_first(after);
        self.by_shard.clear();
        for (_, watcher) in self.rest.extract_if(.., |_, watcher| !watcher.stays_listed()) {
            watcher.wake(after);
        }
        self.rest.values_mut().for_each(|watcher| watcher.wake_slots(after));
    }

    pub(super) fn wake_shard(&mut self, shard: ShardId, after: &mut AfterUnlock) {
        if self.first.as_ref().is_some_and(|(_, first)| first.shard == Some(shard)) {
            self.wake_first(after);
        }
        while let Some(&(next, id)) = self.by_shard.range((shard, TaskId::MIN)..).next()
            && next == shard
        {
            self.by_shard.remove(&(shard, id));
            self.wake_one(id, after);
        }
    }

    fn wake_first(&mut self, after: &mut AfterUnlock) {
        if let Some((id, _)) = self.first {
            self.wake_one(id, after);
        }
    }

    fn wake_one(&mut self, id: TaskId, after: &mut AfterUnlock) {
        if let Some(watcher) = self.get(id).filter(|watcher| watcher.stays_listed()) {
            watcher.wake_slots(after);
        } else if let Some(watcher) = self.remove(id) {
            watcher.wake(after);
        }
    }

    fn get(&mut self, id: TaskId) -> Option<&mut Watcher> {
        match &mut self.first {
            Some((first, watcher)) if *first == id => Some(watcher),
            _ => self.rest.get_mut(&id),
        }
    }

    fn remove(&mut self, id: TaskId) -> Option<Watcher> {
        if let Some((_, watcher)) = self.first.take_if(|(first, _)| *first == id) {
            return Some(watcher);
        }
        let watcher = self.rest.remove(&id)?;
        if let Some(shard) = watcher.shard {
            self.by_shard.remove(&(shard, id));
        }
        Some(watcher)
    }
}
