//! A built tree.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::erased::{Erased, TypedNode};
use super::fits::Types;
use crate::base::Name;
use crate::engine::context::agent::TreeInfo;
use crate::engine::contract::binder::Binder;
use crate::engine::state::block::{self, Layout};
use crate::engine::walk::entry::Entry;
use crate::model::node_id::NodeId;
use crate::model::outline::Outline;
use crate::{BuildError, NodeRef, PathError};

/// A built tree, with its agent and world types forgotten.
pub(crate) type Definition = Layout<Entry, Root>;
pub(crate) type Block = block::Block<Entry, Root>;
pub(crate) type PlainCopies = block::PlainCopies<Entry, Root>;

pub(crate) struct Root {
    pub(crate) node: Erased,
    pub(crate) info: TreeInfo,
    /// When it was built.
    pub(crate) serial: Serial,
}

/// Orders the building of trees and hot reloads, within one process.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) struct Serial(u64);

impl Serial {
    pub(crate) fn next() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

impl Definition {
    pub(crate) fn build(name: Name, mut node: Erased) -> Result<Arc<Self>, BuildError> {
        let mut binder = Binder::default();
        node.bind(&mut binder);
        binder.finish(name, |info| Root { node, info, serial: Serial::next() }).map(Arc::new)
    }

    #[inline]
    pub(crate) fn outline(&self) -> &Arc<Outline> {
        &self.tree.info.outline
    }
}

/// A behaviour for agents of type `A` in a world of type `W`.
///
/// A tree is an immutable definition. It is cheap to clone, and any number of agents can share it,
/// since each holds only its own run state. [`run`](Self::run) one agent as a future, or
/// [`spawn`](crate::Stage::spawn) many on a stage.
///
/// ```
/// use arborway::prelude::*;
///
/// # #[tokio::main(flavor = "current_thread")] async fn main() {
/// let tree = Tree::new("counter", effect("count", |n: &mut u32, _| *n += 1).repeat(3));
/// let exit = tree.run(0).await;
/// assert_eq!((exit.outcome, exit.agent), (Ok(()), 3));
/// # }
/// ```
pub struct Tree<A, W = ()> {
    pub(crate) definition: Arc<Definition>,
    types: Types<A, W>,
}

impl<A, W> Tree<A, W> {
    pub(crate) fn from_definition(definition: Arc<Definition>) -> Self {
        let types = PhantomData;
        Self { definition, types }
    }

    /// The tree's name. A restore finds each agent's tree by it.
    pub fn name(&self) -> &str {
        &self.definition.outline().name
    }

    /// The topmost node.
    pub fn root(&self) -> NodeRef {
        NodeRef::new(self.definition.outline(), NodeId::ROOT)
    }

    /// The one node whose [`id`](crate::Decorate::id) is `path`, or whose
    /// [path](NodeRef::path) ends with it.
    ///
    /// ```
    /// use arborway::prelude::*;
    ///
    /// let tree: Tree<()> = Tree::new("wolf", sequence((idle().named("lurk"), idle())));
    /// assert_eq!(tree.find("lurk").unwrap().path(), "wolf/sequence/lurk");
    /// assert!(tree.find("pounce").is_err());
    /// ```
    pub fn find(&self, path: &str) -> Result<NodeRef, PathError> {
        let outline = self.definition.outline();
        Ok(NodeRef::new(outline, outline.find(path)?))
    }
}

impl<A, W> Clone for Tree<A, W> {
    fn clone(&self) -> Self {
        Self::from_definition(Arc::clone(&self.definition))
    }
}

impl<A, W> fmt::Debug for Tree<A, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Tree").field(&self.name()).finish()
    }
}
