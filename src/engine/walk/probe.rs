//! Asking how a node would end if it were begun now, going by its tests alone.

use std::task::Poll;

use super::entry::{NodeView, Tests};
use crate::engine::context::scope::Scope;
use crate::engine::state::mark::Mark;
use crate::model::node_id::NodeId;
use crate::{Halt, Outcome};

/// A node in the middle of a probe, which changes no state. `Pending` means that it would do
/// something.
#[derive(Clone, Copy)]
pub(crate) struct Probe<'a> {
    pub(crate) view: NodeView<'a>,
    pub(crate) scope: &'a Scope<'a>,
    pub(crate) tests: Tests,
}

impl Probe<'_> {
    #[inline]
    pub(crate) fn id(&self) -> NodeId {
        self.view.id()
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.view.len()
    }

    #[inline]
    pub(crate) fn child(&self, index: usize) -> Poll<Outcome> {
        self.of(self.view.child(index))
    }

    #[inline]
    pub(crate) fn of(&self, node: NodeView<'_>) -> Poll<Outcome> {
        node.node().rule.probe(node, self.scope, self.tests)
    }

    pub(crate) fn mark(&self) -> Option<Mark> {
        self.view.cells().marks()[self.view.node().marks.start].get()
    }

    /// What the parent makes of a leaf's answer. An error is not blamed on anyone yet: it makes
    /// the node that probed choose afresh, and so comes up again in earnest.
    #[inline]
    pub(crate) fn conclude(&self, outcome: Outcome) -> Outcome {
        match outcome {
            Err(Halt::Stopped | Halt::Suspended) => Err(Halt::Failed),
            other => other,
        }
    }
}
