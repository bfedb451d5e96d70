//! A branch that begins with nothing left from its earlier runs.

use crate::base::codec::Stored;
use crate::node::kit::*;

#[derive(Clone)]
pub struct Forgetting;

fits_any!(Forgetting);

/// Takes the memory that users' nodes have in `span`.
fn take_memory(span: Span, scope: &Scope<'_>) -> Vec<(NodeId, Stored)> {
    let taken = scope
        .state()
        .in_tables(|tables| Some(std::iter::from_fn(|| tables.memory.pop_in(span)).collect()));
    taken.unwrap_or_default()
}

impl Rule for Forgetting {
    type State = ();

    const SHAPE: Shape = Shape::Decorator;

    fn kind(&self) -> &'static str {
        "fresh_memory"
    }

    fn poll(&self, _: &mut (), node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        if node.running().is_none() {
            let (agent, entry) = (node.agent(), node.block.node());
            agent.cells.marks()[entry.marks.clone()].iter().for_each(|mark| mark.set(None));
            if let Some(board) = agent.state.existing_own_board() {
                agent.tree.private_keys.unset_in(entry.span, board);
            }
            node.acting.set(node.id());
            drop(take_memory(entry.span, node));
        }
        node.poll(0)
    }

    /// The memory is set aside meanwhile, since a start would not find it.
    fn probe(&self, node: Probe<'_>) -> Poll<Outcome> {
        let (entry, scope) = (node.view.node(), node.scope);
        let marks = &node.view.cells().marks()[entry.marks.clone()];
        let old_marks: smallvec::SmallVec<[_; 8]> = marks.iter().map(|mark| mark.take()).collect();
        let old_memory = take_memory(entry.span, scope);
        let probed = node.child(0);
        marks.iter().zip(old_marks).for_each(|(mark, old)| mark.set(old));
        drop(take_memory(entry.span, scope));
        for (id, stored) in old_memory.into_iter().rev() {
            scope.state().tables(|tables| tables.memory.insert(id, stored));
        }
        probed
    }
}
