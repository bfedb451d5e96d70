//! Making one board of two: the one that a restore made anew, and the game's own of that name.
//!
//! The restored board hands its values over and becomes an empty child of the game's. So the agents
//! beneath it need not be found, and their subscriptions follow as after any change of parent.

use std::sync::{Arc, Weak};

use super::entries::Entry;
use super::{Board, Inner, SharedBoard};
use crate::base::codec::Stored;

/// A board that a restore made anew. This does not keep it alive.
pub(crate) struct RestoredBoard(Weak<Inner>);

/// Whose values a merged board has.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Merge {
    /// The game's board stays as it is.
    Own,
    /// The restored ones, and the game's for any other keys.
    RestoredOverOwn,
    /// The restored ones, and the game's transient ones.
    Restored,
}

impl RestoredBoard {
    pub(crate) fn new(board: &SharedBoard) -> Self {
        Self(Arc::downgrade(&board.0.0))
    }

    pub(crate) fn is_alive(&self) -> bool {
        self.0.strong_count() > 0
    }

    pub(crate) fn is(&self, board: &SharedBoard) -> bool {
        self.0.as_ptr().addr() == board.address()
    }

    /// Does nothing if it is gone, has been merged already, or is `own` or one of its ancestors.
    pub(crate) fn merge_into(&self, own: &SharedBoard, merge: Merge) {
        let Some(restored) = self.0.upgrade().map(Board) else { return };
        let is_above = own.lineage().any(|board| board.address() == restored.address());
        let redirect = || restored.0.shared.as_ref()?.merged_into.set(Board::clone(own)).ok();
        if is_above || redirect().is_none() {
            return;
        }
        // Declared first, so that users' values are dropped after the locks.
        let mut displaced = Vec::new();
        let (mut from, mut to) = (restored.entries(), own.entries());
        if merge == Merge::Restored {
            for (key, entry) in to.iter_mut() {
                let is_saved = entry.value.as_ref().is_some_and(Stored::is_saved);
                if is_saved && from.value(key).is_none() {
                    displaced.push(entry.value.take());
                    own.announce(entry);
                }
            }
        }
        for (key, Entry { value, retype, writes, .. }) in from.iter_mut() {
            let mut value = value.take();
            if value.is_some() && merge != Merge::Own {
                let entry = to.get_or_add(key);
                std::mem::swap(&mut entry.value, &mut value);
                (entry.retype, entry.writes) = (*retype, *writes);
                own.announce(entry);
            }
            displaced.push(value);
        }
        restored.reparent(&mut from, Some(own));
    }
}
