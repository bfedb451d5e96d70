//! How nodes become a tree.

use super::Boxed;
use super::kit::*;
use crate::engine::build::tree::Definition;
use crate::{BuildError, Tree};

impl<A: Send + 'static, W: 'static> Tree<A, W> {
    /// Builds a tree.
    ///
    /// # Panics
    ///
    /// If a node's parameters are impossible, with the message of the [`BuildError`]. Use
    /// [`try_new`](Self::try_new) where they come from data.
    #[track_caller]
    pub fn new(name: impl Into<Name>, root: impl Behavior<A, W>) -> Self {
        match Self::try_new(name, root) {
            Ok(tree) => tree,
            Err(error) => panic!("{error}"),
        }
    }

    /// Builds a tree, or says which node is wrong and why.
    ///
    /// ```
    /// use arborway::prelude::*;
    ///
    /// let error = Tree::<()>::try_new("wolf", idle().chance(2.0)).unwrap_err();
    /// assert_eq!(error.to_string(), "wolf/chance: a chance must be from 0 to 1, not 2");
    /// ```
    pub fn try_new(name: impl Into<Name>, root: impl Behavior<A, W>) -> Result<Self, BuildError> {
        Definition::build(name.into(), root.erase()).map(Self::from_definition)
    }

    /// A copy of this tree's nodes, to use inside another.
    pub fn subtree(&self) -> Boxed<A, W> {
        Boxed::from_erased(self.definition.tree.node.clone())
    }
}
