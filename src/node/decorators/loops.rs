//! Loops: one rule for when the next lap begins, and a policy each for when they end.

use std::ops::ControlFlow::{self, Break, Continue};

use serde::de::DeserializeOwned;

use super::laps::{Attempts, Forever, Times, WhileDo};
use crate::base::time::FrameStamp;
use crate::engine::rule::Shape;
use crate::model::label::NodeId;
use crate::node::kit::*;

/// Runs `child` again and again, whether it succeeds or fails. Only a stop or an error ends it.
///
/// In every loop, a lap that never suspended is followed on the next frame, so that no loop can
/// hold the thread. Any other lap is followed at once.
///
/// ```
/// # use arborway::{prelude::*, testing::Trial};
/// let mut trial = Trial::new(forever(effect("blink", |blinks: &mut u32, _| *blinks += 1)), 0);
/// assert_eq!(*trial.steps(4).agent(), 4);
/// ```
#[doc(alias = "loop", alias = "Repeater")]
pub fn forever<C: Decorate>(child: C) -> Node<Loop<Forever>, (C,)> {
    Node::new(Loop(Forever), (child,))
}

/// Runs `test` and then `body`, in laps as [`forever`] does. It succeeds when the test fails, and
/// fails when the body does.
///
/// ```
/// # use arborway::{prelude::*, testing::Trial};
/// let eat = while_do(
///     condition("hungry", |hunger: &u32, _| *hunger > 0),
///     effect("bite", |hunger: &mut u32, _| *hunger -= 1),
/// );
/// let mut trial = Trial::new(eat, 3);
/// assert_eq!((trial.finish(), *trial.agent()), (Ok(()), 0));
/// ```
#[doc(alias = "While")]
pub fn while_do<T: Decorate, B: Decorate>(test: T, body: B) -> Node<Loop<WhileDo>, (T, B)> {
    Node::new(Loop(WhileDo), (test, body))
}

/// The node made by [`Decorate::repeat`].
pub type Repeat<C> = Node<Loop<Times>, (C,)>;

impl<C> Repeat<C> {
    /// Goes on after a lap that fails.
    pub fn despite_failure(mut self) -> Self {
        self.rule.0.stops_on_failure = false;
        self
    }
}

/// The node made by [`Decorate::retry`].
pub type Retry<C> = Node<Loop<Attempts>, (C,)>;

impl<C> Retry<C> {
    /// Waits `first` after the first failure, and twice as long after each next, up to `longest`.
    pub fn backoff(mut self, first: Duration, longest: Duration) -> Self {
        (self.rule.0.first_rest, self.rule.0.longest_rest) = (first.into(), longest.into());
        self
    }
}

pub(crate) trait Policy: Shared {
    type Shape: Shape;
    type State: Default + Serialize + DeserializeOwned + Send + Unpin + 'static;

    const KIND: &'static str;

    /// Ends the loop before a lap, if it should have none.
    fn before(&self, _: &Self::State, _: NodeId, _: &Scope<'_>) -> ControlFlow<Outcome> {
        Continue(())
    }

    /// What follows when a child has ended, other than with an error: the child to run next, with 0
    /// beginning a new lap, or else the loop's outcome.
    fn after(&self, state: &mut Self::State, ended: Ended<'_>) -> ControlFlow<Outcome, usize>;

    /// No lap begins before this.
    #[inline]
    fn rests_until(&self, _: &Self::State) -> Time {
        Time::NEXT_FRAME
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Ended<'a> {
    pub(crate) child: usize,
    pub(crate) outcome: Outcome,
    pub(crate) node: NodeId,
    pub(crate) scope: &'a Scope<'a>,
}

#[derive(Clone)]
pub struct Loop<P>(pub(crate) P);

impl<A, W, P> Fits<A, W> for Loop<P> {}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct State<P> {
    policy: P,
    /// The frame of the last lap that never suspended.
    #[serde(skip)]
    spent: FrameStamp,
}

impl<P: Policy> Rule for Loop<P> {
    type Shape = P::Shape;
    type State = State<P::State>;

    fn kind(&self) -> &'static str {
        P::KIND
    }

    #[inline(always)]
    fn poll(
        &self,
        state: Pin<&mut Self::State>,
        node: &mut Active<'_, impl Slots>,
    ) -> Poll<Outcome> {
        let State { policy, spent } = state.get_mut();
        let mut has_suspended = node.running().is_some();
        let mut child = node.running().unwrap_or(0);
        loop {
            if child == 0 && !has_suspended {
                if !node.has_reached(self.0.rests_until(policy)) {
                    return Poll::Pending;
                }
                if *spent == node.frame {
                    node.wake_next_frame();
                    return Poll::Pending;
                }
                if let Break(outcome) = self.0.before(policy, node.id(), node) {
                    return Poll::Ready(outcome);
                }
            }
            let outcome = ready!(node.poll(child));
            if outcome == Err(Halt::Error) {
                return Poll::Ready(outcome);
            }
            let ended = Ended { child, outcome, node: node.id(), scope: node.turn.scope };
            child = match self.0.after(policy, ended) {
                Continue(next) => next,
                Break(outcome) => return Poll::Ready(outcome),
            };
            if child == 0 && !std::mem::take(&mut has_suspended) {
                *spent = node.frame;
            }
        }
    }

    #[inline(always)]
    fn coasting(&self, _: &Active<'_, impl Slots>) -> Coasting {
        Coasting::Allowed
    }

    /// Only the first lap is probed, since a second would wait for a frame.
    fn probe(&self, node: Probe<'_, impl List>) -> Poll<Outcome> {
        let (mut policy, mut child) = (P::State::default(), 0);
        if let Break(outcome) = self.0.before(&policy, node.id, node.scope) {
            return Poll::Ready(outcome);
        }
        loop {
            let outcome = ready!(node.child(child));
            if outcome == Err(Halt::Error) {
                return Poll::Ready(outcome);
            }
            match self
                .0
                .after(&mut policy, Ended { child, outcome, node: node.id, scope: node.scope })
            {
                Continue(0) => return Poll::Pending,
                Continue(next) => child = next,
                Break(outcome) => return Poll::Ready(outcome),
            }
        }
    }

    fn deadline(&self, state: &Self::State) -> Option<Time> {
        Some(self.0.rests_until(&state.policy)).filter(|&time| time != Time::NEXT_FRAME)
    }
}
