//! The shape and names of a built tree.

use std::fmt;
use std::sync::{Arc, OnceLock};

use super::cue::CueSource;
use super::node_id::{NodeId, Span};
use crate::base::Name;

/// The kind of the node that stands above a state's body.
pub(crate) const STATE: &str = "state";

/// How a node relates to its children.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Leaf,
    /// Adapts its first child. Any others (a cleanup, a test) serve that one.
    Decorator,
    Composite,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Names {
    pub(crate) name: Option<Name>,
    /// An identity that the user gave, which holds wherever the node moves.
    pub(crate) stable_id: Option<Name>,
    /// The type that a file calls the node, which takes the place of its rule's kind.
    pub(crate) type_name: Option<Name>,
    /// The node's attributes in a file, as they were written. They are only for people to read, and
    /// no part of its identity.
    pub(crate) ports: Box<[(Name, Name)]>,
    /// Set on a decorator that is part of its only child, to those who look: it has the child's
    /// name and type, and no events or place in a path of its own.
    pub(crate) is_helper: bool,
}

#[derive(Debug)]
pub(crate) struct NodeInfo {
    pub(crate) kind: &'static str,
    pub(crate) role: Role,
    pub(crate) names: Names,
    pub(crate) parent: Option<NodeId>,
    pub(crate) span: Span,
    /// Tells siblings of one label apart in a path.
    pub(crate) ordinal: Option<u32>,
    /// What a snapshot knows the node by.
    pub(crate) identity: u64,
    pub(crate) cues: CueSource,
}

impl NodeInfo {
    pub(crate) fn type_name(&self) -> &str {
        self.names.type_name.as_deref().unwrap_or(self.kind)
    }

    pub(crate) fn label(&self) -> &str {
        self.names.name.as_deref().unwrap_or(self.type_name())
    }

    /// The node's part of a path.
    pub(crate) fn segment(&self) -> String {
        match self.ordinal {
            Some(ordinal) => format!("{}[{ordinal}]", self.label()),
            None => self.label().to_owned(),
        }
    }
}

#[derive(Debug)]
pub(crate) struct Outline {
    pub(crate) name: Name,
    pub(crate) nodes: Vec<NodeInfo>,
    /// What recorders know it by.
    pub(crate) fingerprint: OnceLock<u64>,
}

impl Outline {
    pub(crate) fn new(name: Name, nodes: Vec<NodeInfo>) -> Self {
        Self { name, nodes, fingerprint: OnceLock::new() }
    }

    pub(crate) fn node(&self, id: NodeId) -> &NodeInfo {
        &self.nodes[id.index()]
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = NodeId> + use<> {
        (0..self.nodes.len() as u32).map(NodeId)
    }

    pub(crate) fn children(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        let below = self.node(id).span.descendants();
        let within = move |child| below.contains(child).then_some(child);
        std::iter::successors(within(below.start), move |&child| within(self.node(child).span.end))
    }

    /// `id` and then each node above it, helpers included.
    pub(crate) fn up_from(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(id), |&node| self.node(node).parent)
    }

    /// The node inside a chain of decorators. A decorator's first child has the next id.
    pub(crate) fn core(&self, mut id: NodeId) -> NodeId {
        while self.node(id).role == Role::Decorator {
            id.0 += 1;
        }
        id
    }

    /// What a branch is known by after an edit, whichever decorators it has gained or lost.
    pub(crate) fn branch_identity(&self, top: NodeId) -> u64 {
        self.node(self.core(top)).identity
    }

    /// The node's helper if it has one, since that holds its place among its siblings.
    fn outermost(&self, id: NodeId) -> &NodeInfo {
        let helper = self.node(id).parent.filter(|&parent| self.node(parent).names.is_helper);
        self.node(helper.unwrap_or(id))
    }

    /// `id`, then its ancestors.
    fn lineage(&self, id: NodeId) -> impl Iterator<Item = &NodeInfo> {
        std::iter::successors(Some(self.outermost(id)), |node| Some(self.outermost(node.parent?)))
    }

    pub(crate) fn path(&self, id: NodeId) -> String {
        let mut segments: Vec<_> = self.lineage(id).map(NodeInfo::segment).collect();
        segments.push(self.name.to_string());
        segments.reverse();
        segments.join("/")
    }

    /// The one node that has `query` as its stable id or as the end of its path.
    pub(crate) fn find(&self, query: &str) -> Result<NodeId, PathError> {
        let has_id = |&id: &NodeId| self.node(id).names.stable_id.as_deref() == Some(query);
        if let Some(id) = self.ids().find(has_id) {
            return Ok(id);
        }
        let visible = self.ids().filter(|&id| !self.node(id).names.is_helper);
        let mut matches = visible.filter(|&id| self.path_ends_with(id, query));
        match (matches.next(), matches.next()) {
            (Some(id), None) => Ok(id),
            (Some(first), Some(second)) => Err(PathError::Ambiguous {
                path: query.to_owned(),
                candidates: [self.path(first), self.path(second)],
            }),
            (None, _) => {
                Err(PathError::NotFound { path: query.to_owned(), tree: self.name.to_string() })
            }
        }
    }

    /// Compares whole segments from the end, so a name may itself hold a slash.
    fn path_ends_with(&self, id: NodeId, mut query: &str) -> bool {
        for node in self.lineage(id) {
            let rest = query.strip_suffix(&node.segment());
            match rest.or_else(|| query.strip_suffix(node.label())) {
                Some("") => return true,
                Some(rest) if rest.ends_with('/') => query = &rest[..rest.len() - 1],
                _ => return false,
            }
        }
        query == self.name
    }
}

/// A path does not name exactly one node.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PathError {
    /// No node has this path.
    #[error("tree `{tree}` has no node `{path}`")]
    #[non_exhaustive]
    NotFound {
        /// The path that was asked for.
        path: String,
        /// The tree's name.
        tree: String,
    },
    /// Several nodes have paths that end this way.
    #[error("`{path}` could be `{}` or `{}`", candidates[0], candidates[1])]
    #[non_exhaustive]
    Ambiguous {
        /// The path that was asked for.
        path: String,
        /// The full paths of the first two.
        candidates: [String; 2],
    },
}

/// One node of a built tree. It is cheap to clone, and displays as its path.
#[derive(Clone)]
pub struct NodeRef {
    pub(crate) outline: Arc<Outline>,
    pub(crate) id: NodeId,
}

impl NodeRef {
    pub(crate) fn new(outline: &Arc<Outline>, id: NodeId) -> Self {
        let id = NodeId(id.0 + u32::from(outline.node(id).names.is_helper));
        let outline = Arc::clone(outline);
        Self { outline, id }
    }

    pub(crate) fn info(&self) -> &NodeInfo {
        self.outline.node(self.id)
    }

    /// The node's name, or its kind if it has none.
    pub fn name(&self) -> &str {
        self.info().label()
    }

    /// The function or method that made the node, such as `sequence` or `timeout`, or its type in
    /// the file that it came from.
    pub fn kind(&self) -> &str {
        self.info().type_name()
    }

    /// The tree's name and then each node's down to this one, such as `wolf/selector/hunt`.
    /// Siblings of one name are numbered: `wait[0]`, `wait[1]`.
    pub fn path(&self) -> String {
        self.outline.path(self.id)
    }

    /// The name of the tree that the node is in.
    pub fn tree_name(&self) -> &str {
        &self.outline.name
    }

    /// A number that tells the node from the others of its tree. Parents and earlier siblings have
    /// lower ones, and an edit of the tree may change it.
    pub fn index(&self) -> usize {
        self.id.index()
    }

    /// Whether this is a leaf, as opposed to a composite or a decorator.
    pub fn is_leaf(&self) -> bool {
        self.info().role == Role::Leaf
    }

    /// Whether `other` is this node or lies below it.
    pub(crate) fn contains(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.outline, &other.outline) && self.info().span.contains(other.id)
    }

    pub(crate) fn is_state(&self) -> bool {
        self.info().kind == STATE
    }

    /// The node above this one, unless it is the root.
    pub fn parent(&self) -> Option<Self> {
        Some(Self::new(&self.outline, self.outline.outermost(self.id).parent?))
    }

    /// The nodes directly below this one, in order.
    pub fn children(&self) -> impl Iterator<Item = Self> {
        let children = self.outline.children(self.id);
        children.map(|child| Self::new(&self.outline, child))
    }
}

impl PartialEq for NodeRef {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.outline, &other.outline) && self.id == other.id
    }
}

impl Eq for NodeRef {}

impl fmt::Display for NodeRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.path())
    }
}

impl fmt::Debug for NodeRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("NodeRef").field(&self.path()).finish()
    }
}
