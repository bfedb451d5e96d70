//! Asking how a node would end if it were begun now, going by its tests alone.

use std::cell::Cell;
use std::task::Poll;

use super::entry::{Findings, NodeView, Tests};
use crate::engine::context::scope::Scope;
use crate::engine::state::mark::Mark;
use crate::engine::state::tables::Finding;
use crate::model::node_id::NodeId;
use crate::{Halt, Outcome};

/// A node in the middle of a probe. `Pending` means that it would do something.
#[derive(Clone, Copy)]
pub(crate) struct Probe<'a> {
    pub(crate) view: NodeView<'a>,
    pub(crate) scope: &'a Scope<'a>,
    pub(crate) tests: Tests,
    /// Where to note what it finds.
    pub(crate) findings: Option<&'a Findings>,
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
        let polled = node.node().rule.probe(node, self.scope, self.tests, self.findings);
        if self.findings.is_some() {
            Probe { view: node, ..*self }.note_end(polled);
        }
        polled
    }

    /// Whether what it finds will stand. Otherwise it must change no state.
    pub(crate) fn stands(&self) -> bool {
        self.findings.is_some_and(|findings| !findings.are_only_noted)
    }

    /// Whether what it does counts as done, so that it may do all that ends at once.
    pub(crate) fn counts(&self) -> bool {
        self.stands() && self.tests == Tests::InstantLeaves
    }

    pub(crate) fn note(&self, finding: Finding) {
        self.findings.inspect(|findings| findings.in_order.borrow_mut().push((self.id(), finding)));
    }

    #[inline(never)]
    fn note_end(&self, polled: Poll<Outcome>) {
        match polled {
            // It comes up again in earnest.
            Poll::Ready(Err(Halt::Error)) => {}
            Poll::Ready(outcome) if self.len() == 0 => self.note(Finding::Probed(outcome)),
            Poll::Pending if self.view.node().may_be_tried && self.mark().get().is_some() => {
                self.findings.inspect(|findings| findings.needs_run.set(true));
            }
            _ => {}
        }
    }

    pub(crate) fn mark(&self) -> &Cell<Option<Mark>> {
        &self.view.cells().marks()[self.view.node().marks.start]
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
