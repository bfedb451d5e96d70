//! Turning a heap of nodes into a tree: numbering them, checking them and linking guards.

use std::collections::HashSet;
use std::sync::Arc;

use super::Protocol;
use super::coast::{Coaster, Coasters};
use super::definition::Definition;
use super::erased::Erased;
use super::sensor::Test;
use super::watch::Watcher;
use crate::base::Name;
use crate::model::identity;
use crate::model::label::{Label, NodeId};
use crate::model::outline::{NodeInfo, Outline, Role};

/// How deep a tree may nest. Polling recurses, so this bounds the stack that it needs.
pub(crate) const MAX_DEPTH: u32 = 512;
/// How many nodes a tree may have.
pub(crate) const MAX_NODES: usize = 1 << 20;

/// A tree cannot be built as it is written.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{path}: {problem}")]
#[non_exhaustive]
pub struct BuildError {
    /// The path of the node at fault.
    pub path: String,
    /// What is wrong with it.
    pub problem: BuildProblem,
}

/// What is wrong with a node.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum BuildProblem {
    /// A chance is outside `0.0..=1.0`, or NaN.
    #[error("a chance must be from 0 to 1, not {0}")]
    Chance(f64),
    /// A weight is negative, infinite or NaN.
    #[error("a weight must be finite and not negative, not {0}")]
    Weight(f64),
    /// A margin of hysteresis is negative or NaN.
    #[error("a margin must not be negative or NaN, but is {0}")]
    Margin(f64),
    /// A list that needs one item for each child has another length.
    #[error("{given} weights or scores were given for {children} children")]
    #[non_exhaustive]
    Mismatch {
        /// The length of the list.
        given: usize,
        /// The number of children.
        children: usize,
    },
    /// A parallel's count is zero or more than its children.
    #[error("a count of {count} is impossible with {children} children")]
    #[non_exhaustive]
    Count {
        /// The count asked for.
        count: usize,
        /// The number of children.
        children: usize,
    },
    /// A guard stops lower priorities, but has no siblings to stop.
    #[error("a rule that stops lower priorities needs a sequence, selector or parallel above it")]
    NoComposite,
    /// A limit's pool has no places, so nothing could ever pass it.
    #[error("a pool must have at least one place")]
    EmptyPool,
    /// Two nodes have one stable id.
    #[error("the id `{0}` is already taken")]
    DuplicateId(String),
    /// The tree nests more than 512 deep.
    #[error("the tree nests more than {MAX_DEPTH} deep")]
    TooDeep,
    /// The tree has more than 1,048,576 nodes.
    #[error("the tree has more than {MAX_NODES} nodes")]
    TooLarge,
}

/// Visits each node once, parents first.
#[derive(Default)]
pub(crate) struct Binder {
    nodes: Vec<NodeInfo>,
    /// The nodes that are open, with the number of children that each has so far.
    open: Vec<(NodeId, usize)>,
    /// Guards that are looking for a composite, in tree order.
    watchers: Vec<Watcher>,
    coasters: Coasters,
    /// The keys read so far, and the number of nodes that depend on nothing else.
    keys: Vec<Name>,
    pure_nodes: usize,
    problem: Option<(NodeId, BuildProblem)>,
}

impl Binder {
    pub(crate) fn build(name: Name, mut root: Erased) -> Result<Definition, BuildError> {
        let mut binder = Self::default();
        root.bind(&mut binder);
        binder.refuse_watchers(NodeId::ROOT);
        let mut outline = Outline { name, nodes: binder.nodes };
        identity::assign(&mut outline);
        match binder.problem.or_else(|| duplicate_id(&outline)) {
            Some((node, problem)) => {
                let path = outline.path(node);
                Err(BuildError { path, problem })
            }
            None => {
                let outline = Arc::new(outline);
                Ok(Definition { root, outline, coasters: binder.coasters })
            }
        }
    }

    pub(crate) fn open(&mut self, label: &mut Label, kind: &'static str, role: Role) {
        let id = NodeId(self.nodes.len() as u32);
        label.span.start = id;
        self.nodes.push(NodeInfo {
            kind,
            role,
            names: (*label.names).clone(),
            parent: self.open.last().map(|&(parent, _)| parent),
            span: label.span,
            ordinal: None,
            identity: 0,
        });
        self.open.push((id, 0));
        if self.open.len() > MAX_DEPTH as usize {
            self.refuse(BuildProblem::TooDeep);
        } else if self.nodes.len() > MAX_NODES {
            self.refuse(BuildProblem::TooLarge);
        }
    }

    pub(crate) fn close(&mut self, label: &mut Label) {
        let id = label.id();
        label.span.end = NodeId(self.nodes.len() as u32);
        self.nodes[id.index()].span = label.span;

        // A guard looks for its composite through decorators, but only from the child they wrap.
        match self.nodes[id.index()].role {
            Role::Decorator => self.refuse_watchers(self.nodes[id.index() + 1].span.end),
            Role::Leaf | Role::Composite => self.refuse_watchers(id),
        }
        self.open.pop();
        if let Some((_, siblings)) = self.open.last_mut() {
            let rising = self.watchers.iter_mut().rev();
            for watcher in rising.take_while(|watcher| watcher.guard() >= id) {
                watcher.branch = *siblings;
            }
            *siblings += 1;
        }
    }

    /// The node being bound.
    pub(crate) fn current(&self) -> NodeId {
        self.open.last().map_or(NodeId::ROOT, |&(id, _)| id)
    }

    /// Reports a problem with the node being bound. The first problem stands.
    pub(crate) fn refuse(&mut self, problem: BuildProblem) {
        let node = self.current();
        self.problem.get_or_insert((node, problem));
    }

    /// Declares that the node being bound depends on nothing but its children and these keys.
    pub(crate) fn depends_only_on(&mut self, keys: &[Name]) {
        self.pure_nodes += 1;
        self.keys.extend_from_slice(keys);
    }

    /// Binds a test, and returns the keys that it reads if it depends on nothing else.
    pub(crate) fn bind_test(&mut self, test: &mut impl Protocol) -> Option<Arc<[Name]>> {
        let (nodes, pure_nodes, keys) = (self.nodes.len(), self.pure_nodes, self.keys.len());
        test.bind(self);
        let is_pure = self.nodes.len() - nodes == self.pure_nodes - pure_nodes;
        is_pure.then(|| self.keys[keys..].into())
    }

    /// Has the nearest composite above watch a guard's test while other branches run.
    pub(crate) fn watch(&mut self, test: Arc<Test>, restarts: bool) {
        // An outer guard is bound after the inner ones, but comes before them in tree order.
        let at = self.watchers.partition_point(|w| w.guard() < test.guard);
        self.watchers.insert(at, Watcher::new(test, restarts));
    }

    /// Takes the guards of this composite's branches.
    pub(crate) fn adopt_watchers(&mut self) -> Vec<Watcher> {
        self.split_watchers(self.current())
    }

    /// Lets the leaf being bound be [polled directly](super::coast).
    pub(crate) fn enlist(&mut self, leaf: &(impl Coaster + Clone)) {
        self.coasters.enlist(self.current(), leaf.clone());
    }

    fn split_watchers(&mut self, from: NodeId) -> Vec<Watcher> {
        let at = self.watchers.partition_point(|w| w.guard() < from);
        self.watchers.split_off(at)
    }

    fn refuse_watchers(&mut self, from: NodeId) {
        if let Some(orphan) = self.split_watchers(from).first() {
            let problem = (orphan.guard(), BuildProblem::NoComposite);
            self.problem.get_or_insert(problem);
        }
    }
}

fn duplicate_id(outline: &Outline) -> Option<(NodeId, BuildProblem)> {
    let mut taken = HashSet::new();
    outline.ids().find_map(|node| {
        let id = outline.node(node).names.stable_id.as_ref()?;
        (!taken.insert(id)).then(|| (node, BuildProblem::DuplicateId(id.to_string())))
    })
}
