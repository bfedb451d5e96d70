//! The agent that is being polled, less its nodes.

use std::sync::Arc;

use super::private_keys::PrivateKeys;
use super::projection::Projections;
use crate::AgentId;
use crate::base::Name;
use crate::base::wakers::Subscriber;
use crate::engine::state::agent::AgentState;
use crate::engine::state::block::Cells;
use crate::model::node_id::NodeId;
use crate::model::outline::{NodeRef, Outline};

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

impl AgentRef<'_> {
    pub(crate) fn node_ref(&self, node: NodeId) -> NodeRef {
        NodeRef::new(&self.tree.outline, node)
    }

    /// Whether the agent's waker has been used since its turn began, as far as that can be known.
    #[inline(always)]
    pub(crate) fn is_woken(&self) -> bool {
        matches!(self.subscriber, Subscriber::Slot(slot) if slot.is_woken())
    }
}
