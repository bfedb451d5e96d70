//! A built tree.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use super::Types;
use super::definition::Definition;
use crate::model::label::NodeId;
use crate::{NodeRef, PathError};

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
        &self.definition.outline.name
    }

    /// The topmost node.
    pub fn root(&self) -> NodeRef {
        NodeRef::new(&self.definition.outline, NodeId::ROOT)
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
        let outline = &self.definition.outline;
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
