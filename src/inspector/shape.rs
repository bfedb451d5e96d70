//! Trees as the page knows them. Each is sent once, and named by a hash of its shape, which holds
//! across restores and restarts.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::iter;

use serde::{Deserialize, Serialize};

use super::breakpoints::Identity;
use crate::NodeRef;
use crate::base::Name;

#[derive(Clone, Copy, Hash, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct ShapeId(u64);

#[derive(Hash, Serialize)]
struct Shape {
    name: String,
    /// Parents first.
    nodes: Vec<ShapeNode>,
}

#[derive(Hash, Serialize)]
struct ShapeNode {
    index: usize,
    identity: Identity,
    parent: Option<usize>,
    name: String,
    kind: String,
    is_leaf: bool,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    ports: Box<[(Name, Name)]>,
}

/// The trees that one answer mentions. It serialises as those that the page lacks.
#[derive(Serialize)]
#[serde(transparent)]
pub(super) struct Shapes {
    new: BTreeMap<ShapeId, Shape>,
    #[serde(skip)]
    known: BTreeSet<ShapeId>,
    #[serde(skip)]
    met: Vec<(NodeRef, ShapeId)>,
}

impl Shapes {
    pub(super) fn beyond(known: BTreeSet<ShapeId>) -> Self {
        Self { new: BTreeMap::new(), known, met: Vec::new() }
    }

    /// Names the tree that `node` is in.
    pub(super) fn id_of(&mut self, node: &NodeRef) -> ShapeId {
        let root = root_of(node);
        if let Some(&(_, id)) = self.met.iter().find(|(met, _)| *met == root) {
            return id;
        }
        let describe = |node: NodeRef| ShapeNode {
            index: node.index(),
            identity: Identity::of(&node),
            parent: node.parent().map(|parent| parent.index()),
            name: node.name().to_owned(),
            kind: node.kind().to_owned(),
            is_leaf: node.is_leaf(),
            ports: node.info().names.ports.clone(),
        };
        let nodes = walk(root.clone()).map(describe).collect();
        let shape = Shape { name: root.tree_name().into(), nodes };
        let id = ShapeId(digest(&shape));
        if !self.known.contains(&id) {
            self.new.insert(id, shape);
        }
        self.met.push((root, id));
        id
    }
}

/// A hash of 53 bits, which is what JavaScript's numbers hold.
pub(super) fn digest(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish() >> 11
}

pub(super) fn root_of(node: &NodeRef) -> NodeRef {
    iter::successors(node.parent(), NodeRef::parent).last().unwrap_or_else(|| node.clone())
}

/// `root` and all below it, parents first.
pub(super) fn walk(root: NodeRef) -> impl Iterator<Item = NodeRef> {
    let mut pending = vec![root];
    iter::from_fn(move || {
        let (node, first) = (pending.pop()?, pending.len());
        pending.extend(node.children());
        pending[first..].reverse();
        Some(node)
    })
}
