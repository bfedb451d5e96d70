//! When each kind of loop ends.

use std::ops::ControlFlow::{self, Break, Continue};

use super::loops::{Ended, Policy};
use crate::model::label::NodeId;
use crate::node::kit::*;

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
    type Shape = shape::Decorator;
    type State = ();

    const KIND: &'static str = "forever";

    #[inline]
    fn after(&self, (): &mut (), _: Ended<'_>) -> Next {
        Continue(0)
    }
}

#[derive(Clone)]
pub struct UntilFailure;

impl Policy for UntilFailure {
    type Shape = shape::Decorator;
    type State = ();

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
    type Shape = shape::Composite;
    type State = ();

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
    type Shape = shape::Decorator;
    type State = ();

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
    pub(super) stops_on_failure: bool,
}

impl<N> Times<N> {
    pub(crate) fn new(count: N) -> Self {
        let stops_on_failure = true;
        Self { count, stops_on_failure }
    }
}

impl<N: Count> Policy for Times<N> {
    type Shape = shape::Decorator;
    /// The laps so far.
    type State = u32;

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
    pub(super) first_rest: Nanos,
    pub(super) longest_rest: Nanos,
}

impl<N> Attempts<N> {
    pub(crate) fn new(count: N) -> Self {
        Self { count, first_rest: Nanos::ZERO, longest_rest: Nanos::ZERO }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Failures {
    count: u32,
    rests_until: Time,
}

impl<N: Count> Policy for Attempts<N> {
    type Shape = shape::Decorator;
    type State = Failures;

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
