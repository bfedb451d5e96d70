//! Breakpoints. They go by a tree's name and a node's identity, which outlast restores and edits.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::error::RequestError;
use super::lease::Lease;
use super::text::abridged;
use crate::model::node_id::NodeId;
use crate::model::outline::Outline;
use crate::recording::tape::BreakTest;
use crate::{AgentId, NodeRef};

const MAX_BREAKPOINTS: usize = 64;
const MAX_PATH_BYTES: usize = 400;

/// The number that a page makes up for itself.
pub(super) type PageId = u64;

/// A node's identity. It travels as text, since JavaScript would round it.
#[derive(Clone, Copy, Hash, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(super) struct Identity(u64);

impl Identity {
    pub(super) fn of(node: &NodeRef) -> Self {
        Self(node.info().identity)
    }
}

impl From<Identity> for String {
    fn from(identity: Identity) -> Self {
        identity.0.to_string()
    }
}

impl TryFrom<String> for Identity {
    type Error = std::num::ParseIntError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse().map(Self)
    }
}

/// Where to break, and for whom.
#[derive(Clone, PartialEq)]
pub(super) struct Target {
    pub(super) tree: String,
    pub(super) identity: Identity,
    /// `None` is every agent of the tree.
    pub(super) agent: Option<AgentId>,
}

impl Target {
    pub(super) fn at(node: &NodeRef, agent: AgentId) -> Self {
        Self { tree: node.tree_name().to_owned(), identity: Identity::of(node), agent: Some(agent) }
    }

    pub(super) fn is_hit(&self, agent: AgentId, outline: &Outline, node: NodeId) -> bool {
        self.identity.0 == outline.node(node).identity
            && self.agent.is_none_or(|own| own == agent)
            && self.tree == *outline.name
    }

    /// Whether some of these trees have its tree's name, and none of those has its node.
    pub(super) fn is_gone_from(&self, trees: &[Arc<Outline>]) -> bool {
        let mut named = trees.iter().filter(|tree| self.tree == *tree.name).peekable();
        named.peek().is_some()
            && !named.any(|tree| tree.nodes.iter().any(|node| node.identity == self.identity.0))
    }
}

#[derive(Clone)]
pub(super) struct Breakpoint {
    pub(super) target: Target,
    /// What the node was called when it was set.
    pub(super) path: String,
    page: Option<PageId>,
    lease: Lease,
}

#[derive(Default)]
pub(super) struct Breakpoints {
    list: Vec<Breakpoint>,
    /// Only the newest test has these, so one that is left on a replaced stage does nothing.
    armed: Option<Arc<[Target]>>,
}

impl Breakpoints {
    pub(super) fn all(&self) -> &[Breakpoint] {
        &self.list
    }

    pub(super) fn add(
        &mut self,
        target: Target,
        path: String,
        page: Option<PageId>,
    ) -> Result<(), RequestError> {
        self.remove(&target);
        if self.list.len() == MAX_BREAKPOINTS {
            return Err(RequestError::TooManyBreakpoints(MAX_BREAKPOINTS));
        }
        let path = abridged(path, MAX_PATH_BYTES);
        self.list.push(Breakpoint { target, path, page, lease: Lease::new() });
        Ok(())
    }

    pub(super) fn remove(&mut self, target: &Target) {
        self.list.retain(|it| it.target != *target);
    }

    pub(super) fn clear(&mut self) {
        self.list.clear();
    }

    pub(super) fn renew_for_page(&mut self, page: PageId) {
        self.list.iter_mut().filter(|it| it.page == Some(page)).for_each(|it| it.lease.renew());
    }

    pub(super) fn renew_for_agent(&mut self, id: AgentId) {
        let own = self.list.iter_mut().filter(|it| it.target.agent == Some(id));
        own.for_each(|it| it.lease.renew());
    }

    /// Says whether any has gone.
    pub(super) fn expire(&mut self) -> bool {
        self.list.extract_if(.., |it| it.lease.is_over()).count() > 0
    }

    /// The test for the stage to ask, which takes the place of the last.
    pub(super) fn arm(&mut self) -> Option<BreakTest> {
        let targets = || self.list.iter().map(|it| it.target.clone()).collect();
        self.armed = (!self.list.is_empty()).then(targets);
        let targets = Arc::downgrade(self.armed.as_ref()?);
        Some(Arc::new(move |agent, outline, node| {
            let targets = targets.upgrade();
            targets.is_some_and(|all| all.iter().any(|it| it.is_hit(agent, outline, node)))
        }))
    }
}
