//! What each node knows of its place in a tree.

use serde::{Deserialize, Serialize};

use crate::base::Name;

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

    /// The subtree without its root.
    pub(crate) fn descendants(self) -> Self {
        let start = NodeId(self.start.0 + 1);
        Self { start, ..self }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Label {
    /// This node and its descendants, once it is bound.
    pub(crate) span: Span,
    /// Nodes on the longest path down from this one, itself included.
    pub(crate) height: u32,
    /// Out of line, since names are needed only to bind and would spread the nodes apart.
    pub(crate) names: Box<Names>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Names {
    pub(crate) name: Option<Name>,
    /// An identity that the user gave, which holds wherever the node moves.
    pub(crate) stable_id: Option<Name>,
    /// The type that a file calls the node, which takes the place of its rule's kind.
    pub(crate) type_name: Option<Name>,
    /// Set on a decorator that is part of its only child, to those who look: it has the child's
    /// name and type, and no events or place in a path of its own.
    pub(crate) is_helper: bool,
}

impl Label {
    #[inline]
    pub(crate) fn id(&self) -> NodeId {
        self.span.start
    }
}
