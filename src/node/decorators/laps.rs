//! When each kind of loop ends.

use std::ops::ControlFlow::{Break, Continue};

use super::loops::{Ended, Loop, Policy};
use crate::node::kit::*;
use crate::node::tuning::{self, Tuned, Tuning};

/// The node made by [`Decorate::repeat`].
pub type Repeat<C> = Node<Loop<Times>, (C,)>;

impl<C> Node<Loop<Times>, C> {
    /// Goes on after a lap that fails.
    pub fn despite_failure(mut self) -> Self {
        self.rule.0.stops_on_failure = false;
        self
    }
}

/// The node made by [`Decorate::retry`].
pub type Retry<C> = Node<Loop<Attempts>, (C,)>;

impl<C> Node<Loop<Attempts>, C> {
    /// Waits `first` after the first failure, and twice as long after each next, up to `longest`.
    pub fn backoff(mut self, first: Duration, longest: Duration) -> Self {
        self.rule.0.rests = Setting::Fixed((first.into(), longest.into()));
        self
    }

    /// Like [`backoff`](Self::backoff), for a pair that is [read](Tuning) after each failure.
    pub fn backoff_with<A: 'static, W: 'static, T: Tuning<(Duration, Duration)>>(
        mut self,
        first_and_longest: impl Fn(&A, &W) -> T + Send + Sync + 'static,
    ) -> Tuned<Loop<Attempts>, C, A, W>
    where
        C: List,
    {
        let rests = tuning::setting(first_and_longest);
        self.rule.0.rests =
            rests.map(|(first, longest): (Duration, Duration)| (first.into(), longest.into()));
        self.typed()
    }
}

type Next = ControlFlow<Outcome, usize>;

/// A number of laps. `None` is endless.
type Count = Setting<Option<u32>>;

/// Ends the loop with `outcome` if it has had all its laps.
#[inline]
fn end_at(
    count: &Count,
    laps: u32,
    outcome: Outcome,
    node: NodeId,
    scope: &Scope<'_>,
) -> ControlFlow<Outcome> {
    match count.get(node, scope) {
        Ok(Some(count)) if laps >= count => Break(outcome),
        Ok(_) => Continue(()),
        Err(halt) => Break(Err(halt)),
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
pub struct Times {
    count: Count,
    stops_on_failure: bool,
}

impl Times {
    pub(crate) fn new(count: Count) -> Self {
        let stops_on_failure = true;
        Self { count, stops_on_failure }
    }
}

impl Policy for Times {
    /// The laps so far.
    type State = u32;

    const SHAPE: Shape = Shape::Decorator;
    const KIND: &'static str = "repeat";

    fn before(&self, &laps: &u32, node: NodeId, scope: &Scope<'_>) -> ControlFlow<Outcome> {
        end_at(&self.count, laps, Ok(()), node, scope)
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
pub struct Attempts {
    count: Count,
    /// The first, and the longest.
    rests: Setting<(Nanos, Nanos)>,
}

impl Attempts {
    pub(crate) fn new(count: Count) -> Self {
        Self { count, rests: Setting::Fixed((Nanos::ZERO, Nanos::ZERO)) }
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Failures {
    count: u32,
    rests_until: Time,
}

impl Policy for Attempts {
    type State = Failures;

    const SHAPE: Shape = Shape::Decorator;
    const KIND: &'static str = "retry";

    fn before(&self, failures: &Failures, node: NodeId, scope: &Scope<'_>) -> ControlFlow<Outcome> {
        end_at(&self.count, failures.count, Err(Halt::Failed), node, scope)
    }

    fn after(&self, failures: &mut Failures, ended: Ended<'_>) -> Next {
        if ended.outcome != Err(Halt::Failed) {
            return Break(ended.outcome);
        }
        let Ok((first, longest)) = self.rests.get(ended.node, ended.scope) else {
            return Break(Err(Halt::Error));
        };
        let rest = first.0.saturating_mul(2u64.saturating_pow(failures.count));
        if rest > 0 {
            failures.rests_until = ended.scope.now.after(Nanos(rest).min(longest));
        }
        failures.count = failures.count.saturating_add(1);
        self.before(failures, ended.node, ended.scope).map_continue(|()| 0)
    }

    fn rests_until(&self, failures: &Failures) -> Time {
        failures.rests_until
    }
}
