//! Making one board of two: the one that a restore made anew, and the game's own of that name.
//!
//! The restored board hands its values over and becomes an empty child of the game's. So the agents
//! beneath it need not be found, and their watchers follow as after any change of parent.

use std::sync::{Arc, Weak};

use super::after_unlock::AfterUnlock;
use super::handle::{Board, Inner};
use super::shared::SharedBoard;
use super::value::Value;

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
        let after = &mut AfterUnlock::default();
        let (mut from, mut to) = (restored.state(), own.state());
        let mut changed = Vec::new();
        if merge == Merge::Restored {
            for (key, entry) in to.entries.iter_mut() {
                let is_saved = entry.value.as_ref().is_some_and(Value::is_saved);
                if is_saved && from.entries.value(key).is_none() {
                    entry.store(None, after);
                    entry.announce(after);
                    changed.push(key.to_owned());
                }
            }
        }
        for (key, source) in from.entries.iter_mut() {
            if source.value.is_some() && merge != Merge::Own {
                let entry = to.entries.get_or_add(&key.to_owned().into());
                entry.store(source.value.take(), after);
                entry.set_writes(source.writes());
                entry.announce(after);
                changed.push(key.to_owned());
            }
            source.store(None, after);
        }
        changed.iter().for_each(|key| to.entries.report(key, after));
        to.entries.take_listeners_of(&mut from.entries, after);
        // A change of parent locks the former ancestors, and `own` may be one of them.
        drop(to);
        from.set_parent(Some(Board::clone(own)), after);
    }
}
