//! What one board holds, behind its lock.

use std::collections::BTreeMap;
use std::task::Waker;

use slab::Slab;

use super::Board;
use super::drafts::Drafts;
use super::dynamic::{Retype, Writes};
use crate::base::Name;
use crate::base::codec::Stored;
use crate::base::shift::ShardId;

/// Up to this many keys are kept in a list, which is smaller and faster than a map of a few.
const FEW: usize = 16;

#[derive(Default)]
pub(super) struct Entry {
    pub(super) value: Option<Stored>,
    /// The version of the board when `value` last changed.
    pub(super) changed_at: u64,
    /// The [thread](this_thread) that made that change.
    pub(super) changed_by: usize,
    pub(super) watchers: Slab<Watcher>,
    /// Makes a value of the type of the last typed write.
    pub(super) retype: Option<Retype>,
    pub(super) writes: Writes,
    /// Only on a shared board, during a tick of shards.
    pub(super) drafts: Option<Box<Drafts>>,
}

pub(super) struct Watcher {
    pub(super) waker: Waker,
    /// The shard whose drafts it sees.
    pub(super) shard: Option<ShardId>,
}

impl Entry {
    /// The entry as this thread sees it: its shard's draft, if there is one.
    pub(super) fn seen(&self) -> &Self {
        self.drafts.as_deref().and_then(Drafts::own).unwrap_or(self)
    }

    pub(super) fn seen_mut(&mut self) -> &mut Self {
        if self.drafts.as_deref().and_then(Drafts::own).is_none() {
            return self;
        }
        self.drafts.as_deref_mut().and_then(Drafts::own_mut).expect("it was just found")
    }
}

#[derive(Default)]
pub(super) struct Entries {
    pub(super) parent: Option<Board>,
    few: Vec<(Name, Entry)>,
    rest: BTreeMap<Name, Entry>,
}

impl Entries {
    pub(super) fn get(&mut self, key: &str) -> Option<&mut Entry> {
        match self.few.iter_mut().find(|(name, _)| name == key) {
            Some((_, entry)) => Some(entry),
            None => self.rest.get_mut(key),
        }
    }

    pub(super) fn value(&mut self, key: &str) -> Option<&mut Stored> {
        self.get(key)?.seen_mut().value.as_mut()
    }

    pub(super) fn get_or_add(&mut self, key: &Name) -> &mut Entry {
        if self.get(key).is_none() {
            if self.few.len() < FEW {
                // There is a board for each agent, so room to spare adds up.
                self.few.reserve_exact(1);
                self.few.push((key.clone(), Entry::default()));
            } else {
                self.rest.insert(key.clone(), Entry::default());
            }
        }
        self.get(key).expect("it was just added")
    }

    /// Forgets `key` if it is one of many and unused, so that passing names do not pile up.
    pub(super) fn tidy(&mut self, key: &str) {
        let unused = |entry: &Entry| {
            let is_blank = entry.value.is_none() && entry.drafts.is_none();
            is_blank && entry.watchers.is_empty() && !entry.writes.is_counting()
        };
        if self.rest.get(key).is_some_and(unused) {
            self.rest.remove(key);
        }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&Name, &Entry)> {
        let few = self.few.iter().map(|(name, entry)| (name, entry));
        few.chain(&self.rest)
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = (&Name, &mut Entry)> {
        let few = self.few.iter_mut().map(|(name, entry)| (&*name, entry));
        few.chain(&mut self.rest)
    }
}

impl Drop for Entries {
    /// Unlinks ancestors in a loop, since a long line of them would overflow the stack.
    fn drop(&mut self) {
        let mut next = self.parent.take();
        while let Some(orphan) = next.and_then(Board::into_entries).as_mut() {
            next = orphan.parent.take();
        }
    }
}

/// Tells this thread from all others that are alive, at less cost than its id.
pub(super) fn this_thread() -> usize {
    thread_local!(static PLACE: u8 = const { 0 });
    PLACE.with(|place| std::ptr::from_ref(place).addr())
}
