//! Errors on their way up the tree.

use super::scope::Scope;
use crate::Halt;
use crate::engine::state::tables::Faults;
use crate::model::node_id::{NodeId, Span};
use crate::model::tree_error::{Cause, TreeError};

impl Scope<'_> {
    fn in_faults<T>(&self, work: impl FnOnce(&mut Faults) -> Option<T>) -> Option<T> {
        self.state().in_tables(|tables| work(tables.faults.as_mut()?))
    }

    /// Keeps `cause` in case `node` ends with the `Halt::Error` that this returns.
    pub(crate) fn state_cause(&self, node: NodeId, cause: Cause) -> Halt {
        self.state().tables(|tables| {
            let faults = tables.faults.get_or_insert_default();
            faults.stated.insert(node, cause)
        });
        Halt::Error
    }

    /// Takes back the cause that `node` has stated, which it has not ended with.
    #[inline]
    pub(crate) fn retract_cause(&self, node: NodeId) -> Option<Cause> {
        self.in_faults(|faults| faults.stated.remove(node))
    }

    /// The root of `span` ends with an error, which is its own unless a descendant's is rising.
    pub(crate) fn blame(&self, span: Span) -> Halt {
        let own = self.state().tables(|tables| {
            let faults = tables.faults.get_or_insert_default();
            let cause = faults.stated.remove(span.start).unwrap_or(Cause::Unstated);
            let is_own = !faults.rising.iter().any(|&(node, _)| span.contains(node));
            is_own.then(|| faults.rising.push_mut((span.start, cause)).1.clone())
        });
        own.into_iter().for_each(|cause| self.record_error(span.start, cause));
        Halt::Error
    }

    /// The same for any node, which need not be the one that is being polled.
    #[cold]
    pub(crate) fn blame_node(&self, node: NodeId) -> Halt {
        self.blame(self.agent().tree.outline.node(node).span)
    }

    /// Stops the errors from `span` from rising, and returns the oldest.
    pub(crate) fn take_fault(&self, span: Span) -> Option<(NodeId, Cause)> {
        self.in_faults(|faults| {
            let taken = faults.rising.extract_if(.., |(node, _)| span.contains(*node));
            taken.reduce(|oldest, _| oldest)
        })
    }

    #[inline(always)]
    pub(crate) fn forget_faults(&self, span: Span) {
        if self.in_faults(|_| Some(())).is_some() {
            self.take_fault(span);
        }
    }

    pub(crate) fn catch_fault(&self, span: Span) {
        let fault = self.take_fault(span);
        self.in_faults(|faults| std::mem::replace(&mut faults.caught, fault));
    }

    pub(crate) fn caught_error(&self) -> Option<TreeError> {
        let (node, cause) = self.in_faults(|faults| faults.caught.clone())?;
        Some(TreeError::new(self.agent().node_ref(node), cause))
    }
}
