//! Being woken when keys change.
//!
//! A watcher is woken once and must then [`watch`](Board::watch) again. It keeps nothing but the
//! [`stamp`](Board::stamp) of its last look.

use super::after_unlock::AfterUnlock;
use super::change::Change;
use super::handle::{Board, State};
use crate::base::Name;
use crate::base::wakers::Subscriber;

impl Board {
    /// Has the next change of one of these keys wake `who`, on this board or on any ancestor. So
    /// does a change of parent. If `who` is armed already, only a task's waker is updated.
    ///
    /// Call it before [`stamp`](Self::stamp) or a read, so that another thread's write cannot fall
    /// in between. Call it after every wake, even if the stamp is the same: the parent may have
    /// changed and changed back.
    pub(crate) fn watch(&self, keys: &[Name], who: Subscriber<'_>) {
        let mut next = self.arm(keys, who);
        while let Some(board) = next {
            next = board.arm(keys, who);
        }
    }

    /// Undoes [`watch`](Self::watch). Of a task, only the id matters.
    pub(crate) fn unwatch(&self, keys: &[Name], who: Subscriber<'_>) {
        self.each_in_line(&mut AfterUnlock::default(), |board| {
            for key in keys {
                if let Some(entry) = board.entries.get_mut(key) {
                    entry.disarm(who.place(), board.after);
                    board.entries.tidy(key);
                }
            }
        });
    }

    /// A hash of the line of shared boards, and of the keys' last changes as this thread sees them.
    ///
    /// An agent's own board adds nothing until one of the keys changes on it. So through a new one
    /// the stamp is that of its parent, or zero if it has none.
    pub(crate) fn stamp(&self, keys: &[Name]) -> u64 {
        let mut stamp = 0;
        self.each_in_line(&mut AfterUnlock::default(), |locked| {
            let birth = locked.board.0.shared.as_ref().map(|shared| shared.birth);
            let changes = keys.iter().map(|key| locked.entries.change(key));
            let changes = birth.into_iter().chain(changes).filter(|&it| it != Change::NONE);
            stamp = changes.fold(stamp, mix);
        });
        stamp
    }

    /// Arms `who` on this board alone, and gives its parent.
    fn arm(&self, mut keys: &[Name], who: Subscriber<'_>) -> Option<Board> {
        let (mut spare, mut after) = (None, AfterUnlock::default());
        loop {
            let mut state = self.state();
            while let [key, rest @ ..] = keys
                && state.entries.get_or_add(key).arm(who, &mut spare, &mut after).is_ok()
            {
                keys = rest;
            }
            if keys.is_empty() {
                return state.parent.clone();
            }
            drop(state);
            spare = Some(who.waker().clone());
        }
    }
}

impl State {
    /// Wakes the board's watchers, and takes them off the former ancestors.
    pub(super) fn set_parent(&mut self, parent: Option<Board>, after: &mut AfterUnlock) {
        if let Some(former) = std::mem::replace(&mut self.parent, parent) {
            // This board's lock keeps them from watching again before they have been taken off.
            let watched =
                || self.entries.iter().filter(|(_, entry)| entry.armed().next().is_some());
            if watched().next().is_some() {
                former.each_in_line(after, |ancestor| {
                    for (key, own) in watched() {
                        if let Some(entry) = ancestor.entries.get_mut(key) {
                            own.armed().for_each(|place| entry.disarm(place, ancestor.after));
                            ancestor.entries.tidy(key);
                        }
                    }
                });
            }
            former.release(after);
        }
        self.entries.iter_mut().for_each(|(_, entry)| entry.wake_all(after));
    }
}

/// Each step can be undone, so two lines that differ in one change never have the same stamp.
fn mix(stamp: u64, change: Change) -> u64 {
    let spread = (stamp ^ change.number()).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let spread = (spread ^ (spread >> 32)).wrapping_mul(0xd6e8_feb8_6659_fd93);
    spread ^ (spread >> 32)
}
