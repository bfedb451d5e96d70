//! A board, its lock and its line of ancestors.
//!
//! # Invariants
//!
//! 1. No user code runs under a board's lock: no `Drop`, `Clone`, `PartialEq`, serde or default of a
//!    value, and no foreign waker. Any of them may use the board. So a value is taken out as a
//!    counted handle, and what a write displaces or wakes goes to an [`AfterUnlock`].
//! 2. Locks are only ever taken from child to parent, so holding several cannot deadlock.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::after_unlock::{AfterUnlock, Job};
use super::change::Change;
use super::entries::Entries;
use super::short_name::ShortName;
use super::stages::Stages;
use crate::base::current_shard::ShardId;
use crate::base::prefetch::prefetch;
use crate::base::{Name, lock};

/// A handle to a blackboard. Clones are the same board, and work from any thread.
///
/// Each agent has a board of its own, made when it is first used. Its parent may be a
/// [`SharedBoard`](crate::SharedBoard), which may have a parent in turn. A key is read from the nearest board that
/// holds it, and written there too; a key that none holds is written to this board.
///
/// A write is readable at once, or by other [shards](crate::ShardedStage) at the merge. It wakes
/// only those who watch that key, and nobody if the value is equal to the old one.
///
/// ```
/// use arborway::prelude::*;
///
/// const ALARM: Key<bool> = Key::new("alarm");
///
/// let army = SharedBoard::new("army");
/// let squad = army.child("squad");
/// army.set(&ALARM, false);
/// squad.set(&ALARM, true);
/// assert_eq!(army.get(&ALARM), Some(true));
/// ```
#[derive(Clone)]
#[doc(alias = "Blackboard")]
pub struct Board(pub(super) Arc<Inner>);

pub(super) struct Inner {
    /// `None` for an agent's own board.
    pub(super) shared: Option<Box<Shared>>,
    state: Mutex<State>,
}

/// What a shared board has, and an agent's own has not.
pub(super) struct Shared {
    pub(super) name: ShortName,
    /// Its making, which unlike its address no later board can have too.
    pub(super) birth: Change,
    /// The board that this restored one has become part of.
    pub(super) merged_into: OnceLock<Board>,
    pub(super) stages: Stages,
}

#[derive(Default)]
pub(super) struct State {
    pub(super) parent: Option<Board>,
    pub(super) entries: Entries,
}

/// Which board a write goes to.
#[derive(Clone, Copy)]
pub(super) enum Reach {
    /// The nearest that holds the key, or else this one.
    Holder,
    Local,
}

/// A board whose lock is held.
pub(super) struct Locked<'a> {
    pub(super) board: &'a Board,
    pub(super) entries: &'a mut Entries,
    pub(super) after: &'a mut AfterUnlock,
}

impl Board {
    pub(crate) fn new(name: Option<Name>) -> Self {
        let shared = name.map(|name| Shared {
            name: ShortName::new(name),
            birth: Change::new(),
            merged_into: OnceLock::new(),
            stages: Stages::default(),
        });
        Self(Arc::new(Inner { shared: shared.map(Box::new), state: Mutex::default() }))
    }

    /// Tells this board from all others that are alive.
    pub(crate) fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    #[inline]
    pub(crate) fn prefetch(&self) {
        prefetch(Arc::as_ptr(&self.0), size_of::<Inner>());
    }

    #[inline]
    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.0.state)
    }

    /// The shard that this thread is ticking, if this board is shared.
    #[inline]
    pub(super) fn drafter(&self) -> Option<ShardId> {
        self.0.shared.as_ref().and_then(|_| ShardId::current())
    }

    /// Runs `visit` under this board's lock.
    pub(super) fn locked<R>(&self, visit: impl FnOnce(Locked<'_>) -> R) -> R {
        self.at(Reach::Local, "", visit)
    }

    /// Runs `visit` under the lock of the board that `reach` picks for `key`.
    #[inline]
    pub(super) fn at<R>(&self, reach: Reach, key: &str, visit: impl FnOnce(Locked<'_>) -> R) -> R {
        let after = &mut AfterUnlock::default();
        // This board stays locked while its ancestors are searched (2).
        let mut own = self.state();
        if let (Reach::Holder, Some(parent)) = (reach, &own.parent)
            && own.entries.value(key).is_none()
        {
            // The parent is borrowed, which spares the commonest search a count up and down.
            let mut state = parent.state();
            if state.entries.value(key).is_some() {
                return visit(Locked { board: parent, entries: &mut state.entries, after });
            }
            let mut next = state.parent.clone();
            drop(state);
            while let Some(board) = next {
                let mut state = board.state();
                if state.entries.value(key).is_some() {
                    let result =
                        visit(Locked { board: &board, entries: &mut state.entries, after });
                    drop(state);
                    board.release(after);
                    return result;
                }
                next = state.parent.clone();
                drop(state);
                board.release(after);
            }
        }
        visit(Locked { board: self, entries: &mut own.entries, after })
    }

    /// Runs `visit` on this board and then on each ancestor, under one lock at a time.
    #[inline]
    pub(super) fn each_in_line(&self, after: &mut AfterUnlock, mut visit: impl FnMut(Locked<'_>)) {
        let mut step = |board: &Board, after: &mut AfterUnlock| {
            let mut state = board.state();
            visit(Locked { board, entries: &mut state.entries, after });
            state.parent.clone()
        };
        let mut next = step(self, after);
        while let Some(board) = next {
            next = step(&board, after);
            board.release(after);
        }
    }

    /// Drops this handle while a lock may be held. The last one takes the user's values with it (1).
    pub(super) fn release(self, after: &mut AfterUnlock) {
        if let Some(last) = Arc::into_inner(self.0) {
            after.push(Job::DropBoard(Box::new(last)));
        }
    }
}

impl Drop for State {
    fn drop(&mut self) {
        // One by one, since a second panic among the values would otherwise abort.
        let mut values = AfterUnlock::default();
        self.entries.iter_mut().for_each(|(_, entry)| entry.store(None, &mut values));

        // Ancestors are unlinked in a loop, since a long line of them would overflow the stack.
        let mut next = self.parent.take();
        while let Some(orphan) = next.and_then(|board| Arc::into_inner(board.0)) {
            next = orphan.state.into_inner().unwrap_or_else(PoisonError::into_inner).parent.take();
        }
    }
}
