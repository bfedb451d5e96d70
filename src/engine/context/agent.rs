//! The agent that is being polled, less its nodes, and the keys that it watches.
//!
//! An agent watches keys as a whole. A tree numbers the first few that its nodes watch, each walk
//! notes which of them it still needs, and the boards hear only of the difference.

use std::slice;
use std::sync::Arc;
use std::task::Waker;

use super::private_keys::PrivateKeys;
use super::projection::Projections;
use crate::base::Name;
use crate::base::bitset::ones;
use crate::base::wakers::Subscriber;
use crate::engine::state::agent::AgentState;
use crate::engine::state::block::Cells;
use crate::engine::state::key_watch::KeyWatch;
use crate::model::node_id::NodeId;
use crate::model::outline::{NodeRef, Outline};
use crate::{AgentId, Board, Key, KeyValue};

/// What a built tree knows of itself, apart from its nodes.
pub(crate) struct TreeInfo {
    pub(crate) outline: Arc<Outline>,
    /// The keys that have a bit in an agent's header.
    pub(crate) watched_keys: Box<[Name]>,
    /// The nodes that have a mark in an agent's block, in order.
    pub(crate) marked_nodes: Box<[NodeId]>,
    /// The levels on which a node may have more to save than plain state, in order.
    pub(crate) levels_with_more: Box<[usize]>,
    pub(crate) projections: Projections,
    pub(crate) private_keys: PrivateKeys,
}

#[derive(Clone, Copy)]
pub(crate) struct AgentRef<'a> {
    pub(crate) id: AgentId,
    pub(crate) state: &'a AgentState,
    pub(crate) cells: Cells<'a>,
    pub(crate) tree: &'a TreeInfo,
    pub(crate) subscriber: Subscriber<'a>,
}

impl<'a> AgentRef<'a> {
    pub(crate) fn node_ref(&self, node: NodeId) -> NodeRef {
        NodeRef::new(&self.tree.outline, node)
    }

    /// Whether the agent's waker has been used since its turn began, as far as that can be known.
    #[inline(always)]
    pub(crate) fn is_woken(&self) -> bool {
        matches!(self.subscriber, Subscriber::Slot(slot) if slot.is_woken())
    }

    fn keys(&self, bits: u16) -> impl Iterator<Item = &'a [Name]> + use<'a> {
        let keys = &self.tree.watched_keys;
        ones(bits.into()).map(move |bit| slice::from_ref(&keys[bit]))
    }

    /// The agent's own board, made on first need.
    pub(crate) fn own_board(&self) -> &'a Board {
        let watched = self.keys(self.cells.header().keys.get());
        self.state.own_board(|board| watched.for_each(|key| board.watch(key, self.subscriber)))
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
