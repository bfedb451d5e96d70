//! Loops: one rule for when the next lap begins, and a policy each for when they end.

use std::ops::ControlFlow::{Break, Continue};

use serde::de::DeserializeOwned;

use crate::base::time::FrameStamp;
use crate::node::kit::*;

pub(crate) trait Policy: Shared {
    type State: Copy + Default + Serialize + DeserializeOwned + Send + 'static;

    const SHAPE: Shape;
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

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct State<P> {
    policy: P,
    /// The frame of the last lap that never suspended.
    #[serde(skip)]
    spent: FrameStamp,
}

impl<P: Policy> Rule for Loop<P> {
    type State = State<P::State>;

    const SHAPE: Shape = P::SHAPE;

    fn kind(&self) -> &'static str {
        P::KIND
    }

    #[inline(always)]
    fn poll(&self, state: &mut Self::State, node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        let State { policy, spent } = state;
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

    /// Only the first lap is probed, since a second would wait for a frame.
    fn probe(&self, node: Probe<'_>) -> Poll<Outcome> {
        let (mut policy, mut child) = (P::State::default(), 0);
        if let Break(outcome) = self.0.before(&policy, node.id(), node.scope) {
            return Poll::Ready(outcome);
        }
        loop {
            let outcome = ready!(node.child(child));
            if outcome == Err(Halt::Error) {
                return Poll::Ready(outcome);
            }
            match self
                .0
                .after(&mut policy, Ended { child, outcome, node: node.id(), scope: node.scope })
            {
                Continue(0) => return Poll::Pending,
                Continue(next) => child = next,
                Break(outcome) => return Poll::Ready(outcome),
            }
        }
    }

    fn deadline(&self, state: Self::State, _: NodeView<'_>) -> Option<Time> {
        Some(self.0.rests_until(&state.policy)).filter(|&time| time != Time::NEXT_FRAME)
    }

    fn expected_end(&self, _: Self::State, _: NodeView<'_>) -> Option<Time> {
        None
    }
}
