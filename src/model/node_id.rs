//! Numbers for the nodes of a tree.

use serde::{Deserialize, Serialize};

/// A node's number in its tree, parents first and siblings in order.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub(crate) struct NodeId(pub(crate) u32);

impl NodeId {
    pub(crate) const ROOT: Self = Self(0);

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// A run of ids, such as those of a subtree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub(crate) start: NodeId,
    pub(crate) end: NodeId,
}

impl Span {
    pub(crate) fn contains(self, node: NodeId) -> bool {
        (self.start..self.end).contains(&node)
    }

    pub(crate) fn len(self) -> u32 {
        self.end.0 - self.start.0
    }

    /// The subtree without its root.
    pub(crate) fn descendants(self) -> Self {
        let start = NodeId(self.start.0 + 1);
        Self { start, ..self }
    }
}
