//! Leaves that let time pass.

use crate::Key;
use crate::cx::or_halt::raise;
use crate::node::kit::*;
use crate::node::length::{Fixed, Length};
use crate::node::tuning::{self, Tuned, Tuning};

/// Succeeds after `duration` of game time. Zero ends at once.
///
/// A wait of `k` frames' length begun on frame `f` lets the next node run on frame `f + k`. The
/// agent is not polled meanwhile. Asked to stop, it ends at once. A restore keeps its deadline.
///
/// ```
/// # use arborway::{prelude::*, testing::{FRAME, Trial}};
/// let mut trial = Trial::new(wait(FRAME * 5), ());
/// assert_eq!((trial.finish(), trial.frame()), (Ok(()), 5));
/// ```
#[doc(alias = "Sleep", alias = "Delay")]
pub fn wait(duration: Duration) -> Wait<Fixed> {
    Waiting::node(Fixed(duration.into()))
}

/// Like [`wait`], for as long as `length` says when the leaf starts.
///
/// ```
/// # use arborway::{prelude::*, testing::{FRAME, Trial}};
/// let mut trial = Trial::new(wait_with(|weight: &u32, _| FRAME * *weight), 7);
/// assert_eq!((trial.finish(), trial.frame()), (Ok(()), 7));
/// ```
pub fn wait_with<A, W, F>(length: F) -> Wait<Computed<A, W, F>>
where
    F: Fn(&A, &W) -> Duration + Clone + Send + Sync + 'static,
{
    Waiting::node(Computed(length, PhantomData))
}

/// Like [`wait`], for as long as `key` says when the leaf starts. It fails if the key has no value,
/// and a value of another type is a [`Halt::Error`].
///
/// ```
/// # use std::time::Duration;
/// # use arborway::{prelude::*, testing::{FRAME, Trial}};
/// const NAP: Key<Duration> = Key::new("nap").with_default(|| FRAME * 4);
///
/// let mut trial = Trial::new(wait_from(&NAP), ());
/// assert_eq!((trial.finish(), trial.frame()), (Ok(()), 4));
/// ```
pub fn wait_from(key: &Key<Duration>) -> Wait<Key<Duration>> {
    Waiting::node(key.clone())
}

/// The node made by [`wait`], [`wait_with`] and [`wait_from`].
pub type Wait<L> = Node<Waiting<L>>;

impl<L, C> Node<Waiting<L>, C> {
    /// Varies each wait evenly by up to `spread` either way, from the agent's generator.
    #[doc(alias = "randomVariance")]
    pub fn jitter(mut self, spread: Duration) -> Self {
        self.rule.spread = spread.into();
        self
    }

    /// Like [`jitter`](Self::jitter), for a spread that is [read](Tuning) as each wait starts.
    pub fn jitter_with<A: 'static, W: 'static, T: Tuning<Duration>>(
        mut self,
        spread: impl Fn(&A, &W) -> T + Send + Sync + 'static,
    ) -> Tuned<Waiting<L>, C, A, W>
    where
        C: List,
    {
        self.rule.spread = tuning::length(spread);
        self.typed()
    }
}

pub struct Computed<A, W, F>(F, Types<A, W>);

impl<A, W, F: Clone> Clone for Computed<A, W, F> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), self.1)
    }
}

fits_any!(Key<Duration>);

impl<A, W, F> Fits<A, W> for Computed<A, W, F> {}

impl<A: 'static, W: 'static, F: Fn(&A, &W) -> Duration + Shared> Length for Computed<A, W, F> {
    #[inline]
    fn get(&self, node: NodeId, scope: &Scope<'_>) -> Result<Nanos, Halt> {
        Ok(scope.read(node, |agent, world| self.0(agent, world)).into())
    }
}

impl Length for Key<Duration> {
    fn get(&self, node: NodeId, scope: &Scope<'_>) -> Result<Nanos, Halt> {
        scope.acting.set(node);
        let length = scope.agent().board().try_get(self).map_err(raise)?;
        length.map(Nanos::from).ok_or(Halt::Failed)
    }
}

#[derive(Clone)]
pub struct Waiting<L> {
    length: L,
    pub(crate) spread: Setting<Nanos>,
}

impl<L> Waiting<L> {
    pub(crate) fn node(length: L) -> Node<Self> {
        let spread = Setting::ZERO;
        Node::new(Self { length, spread }, ())
    }
}

impl<L: Length> Length for Waiting<L> {
    #[inline]
    fn get(&self, node: NodeId, scope: &Scope<'_>) -> Result<Nanos, Halt> {
        let length = self.length.get(node, scope)?;
        let spread = self.spread.get(node, scope)?;
        Ok(if spread == Nanos::ZERO { length } else { vary(length, spread, scope) })
    }
}

#[inline(never)]
fn vary(length: Nanos, spread: Nanos, scope: &Scope<'_>) -> Nanos {
    let offset = (scope.roll() * 2.0 - 1.0) * spread.0 as f64;
    Nanos(length.0.saturating_add_signed(offset as i64))
}

impl<A, W, L: Fits<A, W>> Fits<A, W> for Waiting<L> {}

impl<L: Length> Rule for Waiting<L> {
    type State = Deadline;

    const SHAPE: Shape = Shape::Leaf;

    fn kind(&self) -> &'static str {
        "wait"
    }

    #[inline]
    fn poll(&self, state: &mut Deadline, node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        let deadline = Length::deadline(self, state, node.id(), node)?;
        if node.has_reached(deadline) { Poll::Ready(Ok(())) } else { Poll::Pending }
    }

    fn probe(&self, node: Probe<'_>) -> Poll<Outcome> {
        let is_zero = |length| length == Ok(Nanos::ZERO);
        let is_instant = node.counts()
            && is_zero(self.length.get(node.id(), node.scope))
            && is_zero(self.spread.get(node.id(), node.scope));
        if is_instant { Poll::Ready(Ok(())) } else { Poll::Pending }
    }

    fn deadline(&self, state: Deadline, _: NodeView<'_>) -> Option<Time> {
        state.get()
    }
}
