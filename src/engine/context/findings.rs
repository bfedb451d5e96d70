//! What a re-check found, kept until the node that made it has chosen afresh.
//!
//! A file's re-check runs scripts, which may report a change only once. So their answers are
//! repeated to the choice that follows, and they are not run again.

use super::scope::Scope;
use crate::engine::state::tables::Finding;
use crate::model::node_id::NodeId;
#[cfg(feature = "xml")]
use crate::model::node_id::Span;

impl Scope<'_> {
    #[inline]
    pub(crate) fn has_findings(&self) -> bool {
        self.state().in_tables(|tables| Some(!tables.findings.is_empty())) == Some(true)
    }

    /// Takes the oldest finding about `node`, if `pick` makes something of it.
    #[inline]
    pub(crate) fn take_finding<T>(
        &self,
        node: NodeId,
        pick: impl FnOnce(Finding) -> Option<T>,
    ) -> Option<T> {
        self.state().in_tables(|tables| {
            let findings = tables.findings.get_mut(node)?;
            pick(*findings.first()?).inspect(|_| _ = findings.remove(0))
        })
    }
}

#[cfg(feature = "xml")]
impl Scope<'_> {
    pub(crate) fn keep_finding(&self, node: NodeId, finding: Finding) {
        self.state().tables(|tables| match tables.findings.get_mut(node) {
            Some(earlier) => earlier.push(finding),
            None => _ = tables.findings.insert(node, vec![finding]),
        });
    }

    pub(crate) fn forget_findings(&self, span: Span) {
        self.state().in_tables(|tables| {
            tables.findings.clear_in(span);
            Some(())
        });
    }
}
