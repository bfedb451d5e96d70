//! Walking state out of a block, and building it again.

use super::entry::{NodeSlot, NodeView, TreeView};
use crate::base::codec::{self, CodecError};
use crate::engine::state::records::{Records, with_taken};
use crate::model::node_id::NodeId;

/// Visits `node` and its descendants if they are running, parents first. Tests are left out.
pub(crate) fn visit_running<'a>(node: NodeView<'a>, visit: &mut dyn FnMut(NodeView<'a>)) {
    if node.is_running() {
        visit(node);
        node.running_children().for_each(|child| visit_running(child, visit));
    }
}

/// The same, through the trees that nodes run too, each of which comes right after its node.
pub(crate) fn visit_all_running(
    tree: TreeView<'_>,
    visit: &mut dyn FnMut(TreeView<'_>, NodeView<'_>),
) {
    visit_running(tree.root, &mut |node| {
        visit(tree, node);
        node.node().rule.visit_subtrees(node, &mut |subtree| {
            visit_all_running(TreeView { depth: tree.depth + 1, ..subtree }, visit)
        });
    });
}

/// A node's state or memory could not be encoded.
pub(crate) type Unsaveable = (NodeId, CodecError);

/// Appends a running node's id and then its state, as postcard would bytes.
#[inline]
pub(crate) fn save_node(node: NodeView<'_>, out: &mut Vec<u8>) -> Result<(), Unsaveable> {
    codec::append_compactly(&node.id(), out)
        .and_then(|()| codec::append_with_length(out, |out| node.node().rule.save(node, out)))
        .map_err(|cause| (node.id(), cause))
}

/// Does so for `root` and all that is running below it.
pub(crate) fn save_running(root: NodeView<'_>) -> Result<Vec<u8>, Unsaveable> {
    let (mut saved, mut result) = (Vec::new(), Ok(()));
    visit_running(root, &mut |node| {
        result = result.clone().and_then(|()| save_node(node, &mut saved))
    });
    result.map(|()| saved)
}

/// Whether a running node's saved state takes in more than the plain part of its block.
#[inline(always)]
pub(crate) fn saves_more_than_plain(node: NodeView<'_>) -> bool {
    let has_records =
        |records| with_taken(records, |it: &mut Records| !matches!(it, Records::None));
    let entry = node.node();
    entry.saves_owned && node.has_owned()
        || entry.saves_records && node.records().is_some_and(has_records)
}

/// A node that is to be running.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SavedNode<'a> {
    pub(crate) node: NodeId,
    /// `None` to begin it afresh.
    pub(crate) state: Option<&'a [u8]>,
}

/// Why saved state does not fit a tree.
#[derive(Clone, Debug)]
pub(crate) enum Misfit {
    /// The node cannot be running along with the others, or cannot be started by itself.
    Place(NodeId),
    State(NodeId, CodecError),
}

/// Has these nodes, sorted by id, and those above them running. `root` is not running yet.
pub(crate) fn load(root: NodeSlot<'_>, mut nodes: &[SavedNode<'_>]) -> Result<(), Misfit> {
    load_subtree(root, &mut nodes)?;
    nodes.first().map_or(Ok(()), |unplaced| Err(Misfit::Place(unplaced.node)))
}

/// Takes the nodes that it uses off the front. Says whether there were any.
fn load_subtree(slot: NodeSlot<'_>, nodes: &mut &[SavedNode<'_>]) -> Result<bool, Misfit> {
    let entry = slot.node();
    let Some(first) = nodes.first().filter(|first| entry.span.contains(first.node)) else {
        return Ok(false);
    };
    let mut node = slot.enter();
    if first.node == entry.span.start {
        *nodes = &nodes[1..];
        let loaded = first.state.map_or(Ok(()), |bytes| entry.rule.load(node.reborrow(), bytes));
        loaded.map_err(|cause| Misfit::State(first.node, cause))?;
    }
    for index in 0..node.view().len() {
        if load_subtree(node.child(index), nodes)? && !node.view().is_concurrent() {
            break;
        }
    }
    Ok(true)
}
