//! A built tree's table of nodes, through which any node can be reached without its type.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::sync::Arc;
use std::task::Poll;

use smallvec::SmallVec;

use crate::Outcome;
use crate::base::codec::CodecError;
use crate::base::time::Time;
use crate::engine::context::plan::{Levels, Polled};
use crate::engine::context::scope::Scope;
use crate::engine::context::turn::Turn;
use crate::engine::state::block;
use crate::engine::state::tables::{Finding, NodeTables};
use crate::model::node_id::{NodeId, Span};
use crate::model::outline::{NodeRef, Outline};
use crate::model::stop::{Order, Request};

pub(crate) type NodeView<'a> = block::NodeView<'a, Entry>;
pub(crate) type NodeSlot<'a> = block::NodeSlot<'a, Entry>;
pub(crate) type NodeMut<'a> = block::NodeMut<'a, Entry>;
pub(crate) type Nodes<'a> = block::Nodes<'a, Entry>;

/// What a tree keeps for one node.
pub(crate) struct Entry {
    pub(crate) rule: Box<dyn AnyRule>,
    pub(crate) span: Span,
    /// Its own level, if it can be polled directly, and those of its subtree.
    pub(crate) level: Levels,
    pub(crate) levels: Levels,
    /// The marks of its subtree, its own first.
    pub(crate) marks: Range<usize>,
    pub(crate) test: Option<NodeId>,
    /// The tests in its subtree that a composite above it watches.
    pub(crate) watched_tests: Box<[NodeId]>,
    pub(crate) is_wide: bool,
    /// Whether its children are branches that run side by side.
    pub(crate) is_parallel: bool,
    /// Whether it always ends at once.
    pub(crate) is_instant: bool,
    /// Whether a re-check may try it by running it. Its mark then says if it last ended at once.
    pub(crate) may_be_tried: bool,
    /// Whether a snapshot takes in its owned value, and its records.
    pub(crate) saves_owned: bool,
    pub(crate) saves_records: bool,
}

/// One of an agent's trees: its own, or one that a node of it runs.
#[derive(Clone, Copy)]
pub(crate) struct TreeView<'a> {
    pub(crate) outline: &'a Arc<Outline>,
    pub(crate) root: NodeView<'a>,
    pub(crate) tables: Option<&'a NodeTables>,
    /// How many trees are around it.
    pub(crate) depth: usize,
}

impl TreeView<'_> {
    /// A running node, unless it was ended by hand and is there only for its parent to collect.
    pub(crate) fn shown(self, node: NodeView<'_>) -> Option<NodeRef> {
        let order = self.tables.and_then(|tables| tables.orders.get(node.id()));
        (!matches!(order, Some(Order::End(_)))).then(|| NodeRef::new(self.outline, node.id()))
    }
}

/// When a child of `node` is due to end, if it is running and that is known.
pub(crate) fn end_of_child(node: NodeView<'_>, index: usize) -> Option<Time> {
    let child = Some(node.child(index)).filter(|child| child.is_running())?;
    child.node().rule.expected_end(child)
}

/// What a probe may run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tests {
    Conditions,
    InstantLeaves,
}

/// What a probe has found so far.
#[derive(Default)]
pub(crate) struct Findings {
    pub(crate) in_order: RefCell<SmallVec<[(NodeId, Finding); 16]>>,
    /// It has come to a node that ended at once the last time, and only a run can tell if it still does.
    pub(crate) needs_run: Cell<bool>,
    /// Set if they are for the recorder alone, and will not stand.
    pub(crate) are_only_noted: bool,
}

/// What came of a direct poll.
pub(crate) enum Direct {
    /// A leaf took its step.
    Stepped(Polled),
    /// A node looked at its tests, and nothing came of it.
    Unchanged,
    NeedsWalk,
}

/// A [`Rule`](crate::engine::contract::rule::Rule), in a form that can be a trait object.
pub(crate) trait AnyRule: Send + Sync {
    fn at_once(&self, node: NodeId, scope: &Scope<'_>) -> Option<Outcome>;
    fn poll(&self, node: NodeMut<'_>, turn: Turn<'_>) -> Poll<Outcome>;
    fn poll_directly(&self, node: NodeMut<'_>, turn: Turn<'_>) -> Direct;
    fn stop(&self, node: NodeMut<'_>, turn: Turn<'_>, request: Request) -> Poll<Outcome>;
    fn probe(
        &self,
        node: NodeView<'_>,
        scope: &Scope<'_>,
        tests: Tests,
        findings: Option<&Findings>,
    ) -> Poll<Outcome>;
    fn deadline(&self, node: NodeView<'_>) -> Option<Time>;
    fn expected_end(&self, node: NodeView<'_>) -> Option<Time>;
    fn visit_subtrees(&self, node: NodeView<'_>, visit: &mut dyn FnMut(TreeView<'_>));
    fn save(&self, node: NodeView<'_>, out: &mut Vec<u8>) -> Result<(), CodecError>;
    fn load(&self, node: NodeMut<'_>, bytes: &[u8]) -> Result<(), CodecError>;
}
