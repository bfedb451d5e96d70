//! Finding an old tree's nodes in a new one.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use smallvec::SmallVec;

use crate::engine::build::tree::{Block, Definition};
use crate::engine::walk::saving::{Misfit, SavedNode, load};
use crate::model::node_id::NodeId;
use crate::model::stop::Silent;
use crate::snapshot::record::NodeRecord;

/// A block in which `node` is about to begin, and its ancestors are running it.
pub(crate) fn start_at_node(tree: &Arc<Definition>, node: NodeId) -> Result<Block, Misfit> {
    load_block(tree, &[SavedNode { node, state: None }])
}

fn load_block(tree: &Arc<Definition>, nodes: &[SavedNode<'_>]) -> Result<Block, Misfit> {
    let mut block = Block::new(tree);
    load(block.split().2.root(), nodes).map(|()| block)
}

pub(crate) struct Mapping {
    pub(crate) tree: Arc<Definition>,
    /// By old id.
    nodes: Vec<Option<NodeId>>,
    /// Each old node's parent. It is kept only if some node has moved out from under its own.
    old_parents: Vec<Option<NodeId>>,
}

impl Mapping {
    /// `old` gives each node's identity and parent. A blank [`NodeRecord`] maps to nothing.
    pub(crate) fn new(
        old: impl Iterator<Item = (u64, Option<NodeId>)>,
        tree: &Arc<Definition>,
    ) -> Self {
        let new =
            || tree.outline().nodes.iter().map(|node| node.identity).zip(tree.outline().ids());
        // Most trees have not been edited, and a routine's are mapped once for each agent.
        let (mut unmoved, by_identity) =
            (new(), LazyCell::new(|| HashMap::<_, _>::from_iter(new())));
        let mut find = |identity| match unmoved.next() {
            Some((same, node)) if same == identity => Some(node),
            _ if identity == NodeRecord::default().identity => None,
            _ => by_identity.get(&identity).copied(),
        };
        let (nodes, old_parents) = old.map(|(identity, parent)| (find(identity), parent)).unzip();
        let mut mapping = Self { tree: Arc::clone(tree), nodes, old_parents };
        let has_moved = |(node, parent): (_, &Option<_>)| {
            parent.is_some_and(|parent| mapping.has_left(NodeId(node), parent))
        };
        if !(0..).zip(&mapping.old_parents).any(has_moved) {
            mapping.old_parents = Vec::new();
        }
        mapping
    }

    pub(crate) fn between(old: &Definition, new: &Arc<Definition>) -> Self {
        Self::new(old.outline().nodes.iter().map(|node| (node.identity, node.parent)), new)
    }

    pub(crate) fn get(&self, old: NodeId) -> Option<NodeId> {
        *self.nodes.get(old.index())?
    }

    /// Whether both nodes still exist, but `node` is no longer beneath `ancestor`.
    fn has_left(&self, node: NodeId, ancestor: NodeId) -> bool {
        let both = self.get(node).zip(self.get(ancestor));
        both.is_some_and(|(node, ancestor)| !self.tree.outline().node(ancestor).span.contains(node))
    }

    /// The old nodes that were running only for the sake of nodes that have moved elsewhere.
    fn deserted(&self, running: &[(NodeId, &[u8])]) -> BTreeSet<NodeId> {
        let parent = |node: &NodeId| *self.old_parents.get(node.index())?;
        let mut deserted: BTreeSet<_> =
            running.iter().filter_map(|(node, _)| parent(node)).collect();
        let innermost: Vec<_> =
            running.iter().filter(|(node, _)| !deserted.contains(node)).collect();
        for (node, _) in innermost {
            for ancestor in std::iter::successors(parent(node), parent) {
                if !self.has_left(*node, ancestor) {
                    deserted.remove(&ancestor);
                }
            }
        }
        deserted
    }

    /// Moves what is kept by node to the new ids, and leaves out what is kept for nodes now gone.
    pub(crate) fn carry<T>(&self, old: Vec<(NodeId, T)>) -> impl Iterator<Item = (NodeId, T)> {
        old.into_iter().filter_map(|(node, value)| Some((self.get(node)?, value)))
    }

    pub(crate) fn carry_silent(&self, old: Vec<Silent>) -> Vec<Silent> {
        let carry = |change| match change {
            Silent::Start(node) => Some(Silent::Start(self.get(node)?)),
            Silent::StartInBranch(node) => Some(Silent::StartInBranch(self.get(node)?)),
            Silent::End(node, outcome) => Some(Silent::End(self.get(node)?, outcome)),
        };
        old.into_iter().filter_map(carry).collect()
    }

    /// Builds the state in which these old nodes are running. A misfit names an old node.
    pub(crate) fn resume(&self, old: &[(NodeId, &[u8])]) -> Result<Block, Misfit> {
        let mut entries = SmallVec::<[SavedNode<'_>; 16]>::new();
        // From the innermost, whose path says the most.
        for &(node, state) in old.iter().rev() {
            let (node, state) = (self.get(node).ok_or(Misfit::Place(node))?, Some(state));
            entries.push(SavedNode { node, state });
        }
        if !self.old_parents.is_empty() {
            let deserted: BTreeSet<_> =
                self.deserted(old).into_iter().map(|node| self.get(node)).collect();
            entries.retain(|entry| !deserted.contains(&Some(entry.node)));
        }
        entries.reverse();
        entries.sort_unstable_by_key(|entry| entry.node);
        load_block(&self.tree, &entries).map_err(|misfit| {
            let was = |new| {
                old.iter()
                    .map(|&(old, _)| old)
                    .find(|&old| self.get(old) == Some(new))
                    .unwrap_or(new)
            };
            match misfit {
                Misfit::Place(node) => Misfit::Place(was(node)),
                Misfit::State(node, cause) => Misfit::State(was(node), cause),
            }
        })
    }
}
