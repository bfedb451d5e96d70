//! An agent's boards, and the keys that it watches.
//!
//! An agent watches keys as a whole. A tree numbers the first few that its nodes watch, each walk
//! notes which of them it still needs, and the boards hear only of the difference.

use std::sync::Arc;
use std::task::Waker;
use std::{ptr, slice};

use super::agent::AgentRef;
use super::scope::{reveal, with_current};
use crate::base::Name;
use crate::base::bitset::ones;
use crate::engine::state::key_watch::KeyWatch;
use crate::model::node_id::NodeId;
use crate::{Board, Key, KeyValue};

impl<'a> AgentRef<'a> {
    fn keys(&self, bits: u16) -> impl Iterator<Item = &'a [Name]> + use<'a> {
        let keys = &self.tree.watched_keys;
        ones(bits.into()).map(move |bit| slice::from_ref(&keys[bit]))
    }

    /// The agent's own board, made on first need.
    pub(crate) fn own_board(&self) -> &'a Board {
        self.own_board_or(|board| {
            reveal(|| {
                with_current(|scope| {
                    let own = scope.filter(|scope| ptr::eq(scope.state(), self.state));
                    own.inspect(|scope| scope.tick.record_own_board(self.id, board));
                });
            });
        })
    }

    /// The same, outside the agent's turn. One that is made now is shown to `on_new`.
    pub(crate) fn own_board_or(&self, on_new: impl FnOnce(&Board)) -> &'a Board {
        self.state.own_board(|board| {
            let watched = self.keys(self.cells.header().keys.get());
            watched.for_each(|key| board.watch(key, self.subscriber));
            on_new(board);
        })
    }

    /// A board to read and to watch. It is the agent's own only if it has no shared one.
    #[inline]
    pub(crate) fn board(&self) -> &'a Board {
        self.state.nearest_board().unwrap_or_else(|| self.own_board())
    }

    /// Writes a key as the agent's own board would, which is made only if it is to hold the value.
    pub(crate) fn set<T: KeyValue>(&self, key: &Key<T>, value: T) {
        let unheld = match self.state.sole_shared_board() {
            Some(shared) => shared.set_if_held(key, value).err(),
            None => Some(value),
        };
        unheld.into_iter().for_each(|value| self.own_board().set(key, value));
    }

    /// Has the agent woken by the next change of `keys`, which have these `bits`.
    pub(crate) fn watch(&self, keys: &[Name], bits: u16) {
        self.board().watch(keys, self.subscriber);
        self.cells.header().keys.update(|watched| watched | bits);
    }

    /// The same for keys that have no bits, or for a node that has a waker of its own.
    pub(crate) fn watch_for(&self, node: NodeId, keys: &Arc<[Name]>, waker: &Waker) {
        let known = self.state.tables(|tables| tables.key_watches.remove(&node));
        let mut watch = known.unwrap_or_else(|| KeyWatch::new(self.own_board(), keys));
        watch.arm(waker);
        self.state.tables(|tables| tables.key_watches.insert(node, watch));
    }

    #[inline(never)]
    pub(crate) fn unwatch(&self, bits: u16) {
        self.keys(bits).for_each(|key| self.board().unwatch(key, self.subscriber));
        self.cells.header().keys.update(|watched| watched & !bits);
    }

    /// Stops watching, as before the agent's boards change. With `wakes`, its nodes look again.
    pub(crate) fn unwatch_all(&self, wakes: bool) {
        let watched = self.cells.header().keys.get();
        if watched != 0 {
            self.unwatch(watched);
            if wakes {
                self.subscriber.waker().wake_by_ref();
            }
        }
        let watches = self.state.in_tables(|tables| Some(std::mem::take(&mut tables.key_watches)));
        watches.iter().flatten().filter(|_| wakes).for_each(|(_, watch)| watch.wake());
        // The keys of the agent's other trees cannot be reached from here, so all its nodes look again.
        if wakes && self.state.has_other_trees() {
            self.state.extras().wants_full_poll.set(true);
            self.subscriber.waker().wake_by_ref();
        }
    }
}
