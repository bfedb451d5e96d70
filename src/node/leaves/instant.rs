//! Leaves that are plain closures, and end at once.

use std::sync::Arc;

use crate::IntoOutcome;
use crate::model::outcome::Answer;
use crate::node::kit::*;

/// Succeeds if `test` holds, and fails if not. It has no state, and is over before a stop can come.
///
/// Guards and reactive nodes run a condition again and again, so it should change nothing.
///
/// ```
/// # use arborway::{prelude::*, testing::Trial};
/// let hurt = condition("hurt", |health: &u32, _| *health < 30);
/// assert_eq!(Trial::new(hurt.clone(), 10).finish(), Ok(()));
/// assert_eq!(Trial::new(hurt, 90).finish(), Err(Halt::Failed));
/// ```
pub fn condition<A, W, F>(name: impl Into<Name>, test: F) -> impl Behavior<A, W>
where
    A: 'static,
    W: 'static,
    F: Fn(&A, &W) -> bool + Clone + Send + Sync + 'static,
{
    Node::leaf(name, Instant::test(OnAgent::<_, _, _, false>(test, PhantomData)))
}

/// Changes the agent or the world, and ends at once with what `change` returns: `()` succeeds, and
/// a `bool` or an [`Outcome`] may fail. It has no state, and is over before a stop can come.
///
/// ```
/// # use arborway::{prelude::*, testing::Trial};
/// let mut trial = Trial::new(effect("heal", |health: &mut u32, _| *health += 5), 10);
/// assert_eq!((trial.finish(), *trial.agent()), (Ok(()), 15));
/// ```
#[doc(alias = "SyncAction")]
pub fn effect<A, W, F, R>(name: impl Into<Name>, change: F) -> impl Behavior<A, W>
where
    A: 'static,
    W: 'static,
    F: Fn(&mut A, &mut W) -> R + Clone + Send + Sync + 'static,
    R: IntoOutcome,
{
    Node::leaf(name, Instant::effect(OnAgent::<_, _, _, true>(change, PhantomData)))
}

/// A [`condition`] that needs the world to itself, as for a cache there, and that may end with an error.
#[cfg(feature = "bevy")]
pub(crate) fn lent_condition<A: 'static, W: 'static>(
    name: impl Into<Name>,
    test: impl Fn(&mut A, &mut W) -> Outcome + Clone + Send + Sync + 'static,
) -> impl Behavior<A, W> {
    Node::leaf(name, Instant::test(OnAgent::<_, _, _, true>(test, PhantomData)))
}

/// The work of an instant leaf.
pub(crate) trait Work: Shared {
    fn run(&self, node: NodeId, scope: &Scope<'_>) -> Outcome;
}

struct OnAgent<A, W, F, const CHANGES: bool>(F, Types<A, W>);

impl<A, W, F: Clone, const CHANGES: bool> Clone for OnAgent<A, W, F, CHANGES> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), self.1)
    }
}

impl<A, W, F, const CHANGES: bool> Fits<A, W> for OnAgent<A, W, F, CHANGES> {}

impl<A: 'static, W: 'static, F: Fn(&A, &W) -> bool + Shared> Work for OnAgent<A, W, F, false> {
    #[inline(always)]
    fn run(&self, node: NodeId, scope: &Scope<'_>) -> Outcome {
        scope.read(node, &self.0).into_outcome()
    }
}

impl<A: 'static, W: 'static, F, R> Work for OnAgent<A, W, F, true>
where
    F: Fn(&mut A, &mut W) -> R + Shared,
    R: IntoOutcome,
{
    #[inline(always)]
    fn run(&self, node: NodeId, scope: &Scope<'_>) -> Outcome {
        scope.lend(node, &self.0).into_outcome()
    }
}

#[derive(Clone)]
pub struct Instant<T> {
    work: T,
    is_test: bool,
    /// Set for a test that reads these keys and nothing else.
    keys: Option<Arc<[Name]>>,
}

impl<T> Instant<T> {
    pub(crate) fn effect(work: T) -> Self {
        Self { work, is_test: false, keys: None }
    }

    pub(crate) fn test(work: T) -> Self {
        Self { is_test: true, ..Self::effect(work) }
    }

    pub(crate) fn key_test(keys: Arc<[Name]>, work: T) -> Self {
        Self { keys: Some(keys), ..Self::test(work) }
    }
}

impl<A, W, T: Fits<A, W>> Fits<A, W> for Instant<T> {}

impl<T: Work> Rule for Instant<T> {
    type State = ();

    const SHAPE: Shape = Shape::Leaf;

    fn kind(&self) -> &'static str {
        if self.is_test { "condition" } else { "effect" }
    }

    fn bind(&mut self, binder: &mut Binder, _: usize) {
        if let Some(keys) = &self.keys {
            binder.depends_only_on(keys);
        }
        binder.ends_at_once();
    }

    #[inline(always)]
    fn at_once(&self, node: NodeId, scope: &Scope<'_>) -> Option<Outcome> {
        Some(self.work.run(node, scope))
    }

    #[inline(always)]
    fn poll(&self, _: &mut (), node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        Poll::Ready(self.work.run(node.id(), node))
    }

    #[inline]
    fn probe(&self, node: Probe<'_>) -> Poll<Outcome> {
        if self.is_test || node.tests == Tests::InstantLeaves {
            Poll::Ready(node.conclude(self.work.run(node.id(), node.scope)))
        } else {
            Poll::Pending
        }
    }
}
