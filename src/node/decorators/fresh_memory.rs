//! A branch that begins with nothing left from its earlier runs.

use crate::engine::state::tables::Finding;
use crate::engine::walk::entry::Entry;
use crate::node::kit::*;

#[derive(Clone)]
pub struct Forgetting;

fits_any!(Forgetting);

fn forget(entry: &Entry, scope: &Scope<'_>) {
    let agent = scope.agent();
    agent.cells.marks()[entry.marks.clone()].iter().for_each(|mark| mark.set(None));
    if let Some(board) = agent.state.existing_own_board() {
        agent.tree.private_keys.unset_in(entry.span, board);
    }
    scope.acting.set(entry.span.start);
    // One by one, so that users' values are dropped outside the tables.
    while scope.state().in_tables(|tables| tables.memory.pop_in(entry.span)).is_some() {}
}

impl Rule for Forgetting {
    type State = ();

    const SHAPE: Shape = Shape::Decorator;

    fn kind(&self) -> &'static str {
        "fresh_memory"
    }

    fn poll(&self, _: &mut (), node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        // After a file's re-check, what the branch has is the work of this start.
        if node.running().is_none() && node.take_finding(node.id(), Some).is_none() {
            forget(node.block.node(), node);
        }
        node.poll(0)
    }

    /// It forgets in earnest, since the next start would anyway.
    fn probe(&self, node: Probe<'_>) -> Poll<Outcome> {
        forget(node.view.node(), node.scope);
        node.note(Finding::Script(true));
        node.child(0)
    }
}
