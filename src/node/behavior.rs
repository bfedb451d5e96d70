//! Nodes as users hold them, and how they become a tree.

use std::fmt;
use std::sync::Arc;

use super::kit::*;
use crate::engine::erased::{Erased, ErasedRun};
use crate::engine::saved::{Loader, Saver};
use crate::engine::scope::Turn;
use crate::engine::{Interrupt, Opened, Tests};
use crate::model::label::Label;
use crate::{BuildError, Tree};

/// A node, with all below it, for agents of type `A` in a world of type `W`.
///
/// Name it as `impl Behavior<A, W>` to build subtrees in functions. Nodes are plain values that can
/// be cloned and used in many places. The trait is sealed: new kinds of node are async functions,
/// by way of [`action`](super::action), [`composite`](super::composite) and
/// [`decorate`](Decorate::decorate).
///
/// ```
/// use std::time::Duration;
/// use arborway::prelude::*;
///
/// fn howl(seconds: u64) -> impl Behavior<u32> {
///     sequence((effect("howl", |howls: &mut u32, _| *howls += 1), wait(Duration::from_secs(seconds))))
/// }
///
/// let mut trial = arborway::testing::Trial::new(sequence([howl(1), howl(2)]), 0);
/// assert_eq!((trial.finish(), *trial.agent()), (Ok(()), 2));
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a node for agent `{A}` and world `{W}`",
    note = "an async function becomes a node through `action(\"name\", f)`"
)]
pub trait Behavior<A, W = ()>: Decorate + Fits<A, W> {}

impl<A, W, N: Decorate + Fits<A, W>> Behavior<A, W> for N {}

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
        let definition = Binder::build(name.into(), root.erase())?;
        Ok(Self::from_definition(Arc::new(definition)))
    }

    /// A copy of this tree's nodes, to use inside another.
    pub fn subtree(&self) -> Boxed<A, W> {
        Boxed::from_erased(self.definition.root.clone())
    }
}

/// A node of any kind. Made by [`Decorate::boxed`].
#[must_use = "a node does nothing until it is in a tree"]
pub struct Boxed<A, W = ()>(Erased, Types<A, W>);

impl<A, W> Boxed<A, W> {
    pub(crate) fn from_erased(node: Erased) -> Self {
        Self(node, PhantomData)
    }
}

impl<A, W> Clone for Boxed<A, W> {
    fn clone(&self) -> Self {
        Self::from_erased(self.0.clone())
    }
}

impl<A, W> fmt::Debug for Boxed<A, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = &self.0.label().names.name;
        f.debug_struct("Boxed").field("name", name).finish_non_exhaustive()
    }
}

impl<A, W> Fits<A, W> for Boxed<A, W> {}

#[diagnostic::do_not_recommend]
impl<A: 'static, W: 'static> Decorate for Boxed<A, W> {}

#[diagnostic::do_not_recommend]
impl<R: Rule, C: List> Decorate for Node<R, C> {}

#[diagnostic::do_not_recommend]
impl<A: 'static, W: 'static> Protocol for Boxed<A, W> {
    type Run = ErasedRun;

    fn label(&self) -> &Label {
        self.0.label()
    }

    fn label_mut(&mut self) -> &mut Label {
        self.0.label_mut()
    }

    fn bind(&mut self, binder: &mut Binder) {
        self.0.bind(binder);
    }

    #[inline]
    fn open(&self, turn: Turn<'_>) -> Opened<ErasedRun> {
        self.0.open(turn)
    }

    #[inline]
    fn poll<const HOOKED: bool>(&self, run: Pin<&mut ErasedRun>, turn: Turn<'_>) -> Poll<Outcome> {
        self.0.poll::<HOOKED>(run, turn)
    }

    fn interrupt(&self, run: Pin<&mut ErasedRun>, turn: Turn<'_>, why: Interrupt) -> Poll<()> {
        self.0.interrupt(run, turn, why)
    }

    #[inline]
    fn probe(&self, scope: &Scope<'_>, tests: Tests) -> Poll<Outcome> {
        self.0.probe(scope, tests)
    }

    fn save(&self, run: &ErasedRun, saver: &mut Saver<'_>) {
        self.0.save(run, saver);
    }

    fn resume(&self, loader: &mut Loader<'_>) -> ErasedRun {
        self.0.resume(loader)
    }

    fn erase(self) -> Erased {
        self.0
    }
}
