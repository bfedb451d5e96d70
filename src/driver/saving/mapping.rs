//! Finding an old tree's nodes in a new one.

use std::collections::HashMap;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::driver::mind;
use crate::protocol::definition::Definition;
use crate::protocol::erased::ErasedRun;
use crate::protocol::label::NodeId;
use crate::protocol::saved::{Entry, Misfit};
use crate::protocol::stop::Silent;

pub(in crate::driver) struct Mapping {
    pub(super) tree: Arc<Definition>,
    /// By old id.
    nodes: Vec<Option<NodeId>>,
}

impl Mapping {
    pub(super) fn new(old_identities: impl Iterator<Item = u64>, tree: &Arc<Definition>) -> Self {
        let by_identity: HashMap<_, _> = identities(tree).zip(tree.outline.ids()).collect();
        Self {
            tree: Arc::clone(tree),
            nodes: old_identities.map(|old| by_identity.get(&old).copied()).collect(),
        }
    }

    pub(in crate::driver) fn between(old: &Definition, new: &Arc<Definition>) -> Self {
        Self::new(identities(old), new)
    }

    pub(super) fn get(&self, old: NodeId) -> Option<NodeId> {
        *self.nodes.get(old.index())?
    }

    /// Moves what is kept by node to the new ids, and leaves out what is kept for nodes now gone.
    pub(super) fn carry<T>(&self, old: Vec<(NodeId, T)>) -> impl Iterator<Item = (NodeId, T)> {
        old.into_iter().filter_map(|(node, value)| Some((self.get(node)?, value)))
    }

    pub(super) fn carry_silent(&self, old: Vec<Silent>) -> Vec<Silent> {
        let carry = |change| match change {
            Silent::Start(node) => Some(Silent::Start(self.get(node)?)),
            Silent::End(node, outcome) => Some(Silent::End(self.get(node)?, outcome)),
        };
        old.into_iter().filter_map(carry).collect()
    }

    /// Builds the state in which these old nodes are running. A misfit names an old node.
    pub(super) fn resume(&self, old: &[(NodeId, &[u8])]) -> Result<ErasedRun, Misfit> {
        let mut entries = SmallVec::<[Entry<'_>; 16]>::new();
        // From the innermost, whose path says the most.
        for &(node, state) in old.iter().rev() {
            let (node, state) = (self.get(node).ok_or(Misfit::Place(node))?, Some(state));
            entries.push(Entry { node, state });
        }
        entries.sort_unstable_by_key(|entry| entry.node);
        mind::resume(&self.tree, &entries).map_err(|misfit| {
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

fn identities(tree: &Definition) -> impl Iterator<Item = u64> {
    tree.outline.nodes.iter().map(|node| node.identity)
}
