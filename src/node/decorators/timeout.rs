//! A time limit.

use crate::node::kit::*;
use crate::node::length::Length;
use crate::node::tuning::StopsChildren;

/// The node made by [`Decorate::timeout`].
pub type Timeout<C> = Node<TimeLimit, (C,)>;

impl<C> Node<TimeLimit, C> {
    /// Ends with `outcome` at the limit, instead of failing.
    pub fn ends_with(mut self, outcome: Outcome) -> Self {
        self.rule.outcome = outcome;
        self
    }

    /// Does not stop the child at the limit, but lets it finish and then discards its result.
    pub fn let_finish(mut self) -> Self {
        self.rule.stops_child = false;
        self
    }

    /// Shortens the grace period that the child has at the limit.
    pub fn stop_within(mut self, grace: Duration) -> Self {
        self.rule.set_within(grace.into());
        self
    }
}

#[derive(Clone)]
pub struct TimeLimit {
    limit: Setting<Nanos>,
    outcome: Outcome,
    stops_child: bool,
    within: Setting<Nanos>,
}

impl TimeLimit {
    pub(crate) fn new(limit: Setting<Nanos>) -> Self {
        Self { limit, outcome: Err(Halt::Failed), stops_child: true, within: Setting::ENDLESS }
    }
}

fits_any!(TimeLimit);

impl StopsChildren for TimeLimit {
    fn set_within(&mut self, grace: Setting<Nanos>) {
        self.within = grace;
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct State {
    deadline: Deadline,
    has_expired: bool,
}

impl Rule for TimeLimit {
    type State = State;

    const SHAPE: Shape = Shape::Decorator;

    fn kind(&self) -> &'static str {
        "timeout"
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn poll(&self, state: &mut State, node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        if !(state.has_expired && self.stops_child) {
            let deadline = self.limit.deadline(&mut state.deadline, node.id(), node)?;
            match node.poll(0) {
                Poll::Ready(outcome) if state.has_expired && outcome != Err(Halt::Error) => {
                    return Poll::Ready(self.outcome);
                }
                Poll::Ready(outcome) => return Poll::Ready(outcome),
                Poll::Pending => {
                    state.has_expired = state.has_expired || node.has_reached(deadline)
                }
            }
            if !(state.has_expired && self.stops_child) {
                return Poll::Pending;
            }
        }
        let cause = ready!(node.untyped().ask_within(StopCause::Timeout, &self.within));
        Poll::Ready(if cause == StopCause::Error { Err(Halt::Error) } else { self.outcome })
    }

    fn stop(&self, state: &mut State, node: &mut Active<'_>, request: Request) -> Poll<Outcome> {
        // The limit still runs out during a stop from above, and may bring its deadline forward.
        let deadline = state.deadline.get().filter(|_| self.stops_child);
        let wound_down = if deadline.is_some_and(|deadline| node.has_reached(deadline)) {
            node.request(request, self.within.get(node.id(), node).unwrap_or(Nanos::ENDLESS))
        } else {
            node.pass_on(request)
        };
        wound_down.map(stopped)
    }

    fn probe(&self, node: Probe<'_>) -> Poll<Outcome> {
        node.child(0)
    }

    fn deadline(&self, state: State, _: NodeView<'_>) -> Option<Time> {
        state.deadline.get()
    }

    fn expected_end(&self, state: State, node: NodeView<'_>) -> Option<Time> {
        let limit = state.deadline.get().filter(|_| self.stops_child && !state.has_expired);
        Some(end_of_child(node, 0)?.min(limit.unwrap_or(Time::NEVER)))
    }
}
