//! When each kind of loop ends.

use std::ops::ControlFlow::{Break, Continue};

use super::loops::{Ended, Loop, Policy};
use crate::node::kit::*;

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

type Next = ControlFlow<Outcome, usize>;

/// Where a number of laps comes from. `None` is endless.
pub(crate) trait Count: Shared {
    fn get(&self, node: NodeId, scope: &Scope<'_>) -> Result<Option<u32>, Halt>;

    /// Ends the loop with `outcome` if it has had all its laps.
    fn end_at(
        &self,
        laps: u32,
        outcome: Outcome,
        node: NodeId,
        scope: &Scope<'_>,
    ) -> ControlFlow<Outcome> {
        match self.get(node, scope) {
            Ok(Some(count)) if laps >= count => Break(outcome),
            Ok(_) => Continue(()),
            Err(halt) => Break(Err(halt)),
        }
    }
}

impl Count for Option<u32> {
    fn get(&self, _: NodeId, _: &Scope<'_>) -> Result<Self, Halt> {
        Ok(*self)
    }
}

#[derive(Clone)]
pub struct Forever;

impl Policy for Forever {
    type State = ();

    const SHAPE: Shape = Shape::Decorator;
    const KIND: &'static str = "forever";

    #[inline]
    fn after(&self, (): &mut (), _: Ended<'_>) -> Next {
        Continue(0)
    }
}

#[derive(Clone)]
pub struct UntilFailure;

impl Policy for UntilFailure {
    type State = ();

    const SHAPE: Shape = Shape::Decorator;
    const KIND: &'static str = "repeat_until_failure";

    fn after(&self, (): &mut (), ended: Ended<'_>) -> Next {
        match ended.outcome {
            Ok(()) => Continue(0),
            Err(Halt::Failed) => Break(Ok(())),
            other => Break(other),
        }
    }
}

#[derive(Clone)]
pub struct WhileDo;

impl Policy for WhileDo {
    type State = ();

    const SHAPE: Shape = Shape::Composite;
    const KIND: &'static str = "while_do";

    fn after(&self, (): &mut (), ended: Ended<'_>) -> Next {
        match (ended.child, ended.outcome) {
            (0, Ok(())) => Continue(1),
            (0, Err(Halt::Failed)) => Break(Ok(())),
            (_, Ok(())) => Continue(0),
            (_, other) => Break(other),
        }
    }
}

#[derive(Clone)]
pub struct UntilTest;

impl Policy for UntilTest {
    type State = ();

    const SHAPE: Shape = Shape::Decorator;
    const KIND: &'static str = "repeat_until";

    fn after(&self, (): &mut (), ended: Ended<'_>) -> Next {
        match (ended.child, ended.outcome) {
            (0, Ok(())) => Continue(1),
            (0, other) => Break(other),
            (_, Ok(())) => Break(Ok(())),
            (_, Err(_)) => Continue(0),
        }
    }
}

#[derive(Clone)]
pub struct Times<N = Option<u32>> {
    count: N,
    stops_on_failure: bool,
}

impl<N> Times<N> {
    pub(crate) fn new(count: N) -> Self {
        let stops_on_failure = true;
        Self { count, stops_on_failure }
    }
}

impl<N: Count> Policy for Times<N> {
    /// The laps so far.
    type State = u32;

    const SHAPE: Shape = Shape::Decorator;
    const KIND: &'static str = "repeat";

    fn before(&self, &laps: &u32, node: NodeId, scope: &Scope<'_>) -> ControlFlow<Outcome> {
        self.count.end_at(laps, Ok(()), node, scope)
    }

    fn after(&self, laps: &mut u32, ended: Ended<'_>) -> Next {
        match ended.outcome {
            Ok(()) => {}
            Err(Halt::Failed) if !self.stops_on_failure => {}
            other => return Break(other),
        }
        *laps = laps.saturating_add(1);
        self.before(laps, ended.node, ended.scope).map_continue(|()| 0)
    }
}

#[derive(Clone)]
pub struct Attempts<N = Option<u32>> {
    count: N,
    first_rest: Nanos,
    longest_rest: Nanos,
}

impl<N> Attempts<N> {
    pub(crate) fn new(count: N) -> Self {
        Self { count, first_rest: Nanos::ZERO, longest_rest: Nanos::ZERO }
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Failures {
    count: u32,
    rests_until: Time,
}

impl<N: Count> Policy for Attempts<N> {
    type State = Failures;

    const SHAPE: Shape = Shape::Decorator;
    const KIND: &'static str = "retry";

    fn before(&self, failures: &Failures, node: NodeId, scope: &Scope<'_>) -> ControlFlow<Outcome> {
        self.count.end_at(failures.count, Err(Halt::Failed), node, scope)
    }

    fn after(&self, failures: &mut Failures, ended: Ended<'_>) -> Next {
        if ended.outcome != Err(Halt::Failed) {
            return Break(ended.outcome);
        }
        let rest = self.first_rest.0.saturating_mul(2u64.saturating_pow(failures.count));
        if rest > 0 {
            failures.rests_until = ended.scope.now.after(Nanos(rest).min(self.longest_rest));
        }
        failures.count = failures.count.saturating_add(1);
        self.before(failures, ended.node, ended.scope).map_continue(|()| 0)
    }

    fn rests_until(&self, failures: &Failures) -> Time {
        failures.rests_until
    }
}
