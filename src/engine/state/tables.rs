//! What is rare or unbounded about an agent's present tree, by node.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::key_watch::KeyWatch;
use super::own_cues::OwnCue;
use crate::Outcome;
use crate::base::codec::Stored;
use crate::model::node_id::{NodeId, Span};
use crate::model::node_map::NodeMap;
use crate::model::stop::{Order, Stopping};
use crate::model::tree_error::Cause;

#[derive(Default)]
pub(crate) struct NodeTables {
    pub(crate) stops: Stops,
    pub(crate) orders: NodeMap<Order>,
    pub(crate) faults: Option<Box<Faults>>,
    /// While the agent is observed, the nodes that have been reported as started and not as ended.
    pub(crate) started: Option<NodeMap<()>>,
    /// What users' leaves keep from one run to the next.
    pub(crate) memory: NodeMap<Stored>,
    /// While there are any, the block's header says so.
    pub(crate) cues: NodeMap<Vec<OwnCue>>,
    /// What a re-check found, oldest first.
    pub(crate) findings: NodeMap<Vec<Finding>>,
    /// For nodes whose keys the agent does not watch as a whole.
    pub(crate) key_watches: BTreeMap<NodeId, KeyWatch>,
    /// Whether the agent has had another tree within or around this one, as a routine runs them.
    pub(crate) has_other_trees: bool,
}

impl NodeTables {
    /// Clears what they hold for the present run of these nodes, which is over.
    #[inline(never)]
    pub(crate) fn forget_run(&mut self, span: Span) {
        self.stops.nodes.clear_in(span);
        self.stops.children.clear_in(span);
        self.orders.clear_in(span);
        self.findings.clear_in(span);
        if let Some(faults) = &mut self.faults {
            faults.stated.clear_in(span);
        }
    }
}

/// Something that a file's re-check found out about one node.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Finding {
    /// It would end so. Its events are still to come.
    Probed(Outcome),
    /// It was run, and ended so.
    Ran(Outcome),
    /// What one of its scripts answered.
    Script(bool),
    /// The child that it picked.
    Picked(u32),
}

#[derive(Default)]
pub(crate) struct Faults {
    /// Errors on their way up, oldest first, by the node where each began.
    pub(crate) rising: Vec<(NodeId, Cause)>,
    /// Causes that a running node has stated, and may yet end with.
    pub(crate) stated: NodeMap<Cause>,
    /// The last error that an `on_error` caught.
    pub(crate) caught: Option<(NodeId, Cause)>,
}

/// What is being stopped.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Target {
    Tree,
    Node(Span),
    /// The children of the node that has this span.
    Children(Span),
}

impl Target {
    /// The node that it is all at or below.
    pub(crate) fn top(self) -> NodeId {
        match self {
            Self::Tree => NodeId::ROOT,
            Self::Node(span) | Self::Children(span) => span.start,
        }
    }
}

/// The stops in progress. They are few, so nodes keep no room for them in their own state.
#[derive(Default)]
pub(crate) struct Stops {
    pub(crate) tree: Option<Stopping>,
    pub(crate) nodes: NodeMap<Stopping>,
    pub(crate) children: NodeMap<Stopping>,
}

impl Stops {
    pub(crate) fn is_empty(&self) -> bool {
        self.tree.is_none() && self.nodes.is_empty() && self.children.is_empty()
    }

    pub(crate) fn get(&self, target: Target) -> Option<Stopping> {
        match target {
            Target::Tree => self.tree,
            Target::Node(span) => self.nodes.get(span.start).copied(),
            Target::Children(span) => self.children.get(span.start).copied(),
        }
    }

    pub(crate) fn set(&mut self, target: Target, stopping: Option<Stopping>) {
        let (map, node) = match target {
            Target::Tree => return self.tree = stopping,
            Target::Node(span) => (&mut self.nodes, span.start),
            Target::Children(span) => (&mut self.children, span.start),
        };
        match stopping {
            Some(stopping) => map.insert(node, stopping),
            None => map.remove(node),
        };
    }
}
