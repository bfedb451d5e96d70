//! A minimum time.

use crate::node::kit::*;
use crate::node::length::Length;

/// The node made by [`Decorate::at_least`].
pub type AtLeast<C> = Node<Minimum, (C,)>;

impl<C> Node<Minimum, C> {
    /// Holds back an early failure too.
    pub fn hold_failure(mut self) -> Self {
        self.rule.holds_failure = true;
        self
    }
}

#[derive(Clone)]
pub struct Minimum {
    length: Setting<Nanos>,
    holds_failure: bool,
}

impl Minimum {
    pub(crate) fn new(length: Setting<Nanos>) -> Self {
        Self { length, holds_failure: false }
    }

    fn holds(&self, outcome: Outcome) -> bool {
        outcome.is_ok() || self.holds_failure && outcome == Err(Halt::Failed)
    }
}

fits_any!(Minimum);

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct State {
    deadline: Deadline,
    held: Option<Outcome>,
}

impl Rule for Minimum {
    type State = State;

    const SHAPE: Shape = Shape::Decorator;

    fn kind(&self) -> &'static str {
        "at_least"
    }

    fn poll(&self, state: &mut State, node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        let deadline = self.length.deadline(&mut state.deadline, node.id(), node)?;
        let outcome = match state.held {
            Some(held) => held,
            None => ready!(node.poll(0)),
        };
        if !self.holds(outcome) || node.has_reached(deadline) {
            return Poll::Ready(outcome);
        }
        state.held = Some(outcome);
        Poll::Pending
    }

    fn probe(&self, node: Probe<'_>) -> Poll<Outcome> {
        let length = self.length.get(node.id(), node.scope)?;
        match node.child(0) {
            Poll::Ready(outcome) if self.holds(outcome) && length > Nanos::ZERO => Poll::Pending,
            other => other,
        }
    }

    fn deadline(&self, state: State, _: NodeView<'_>) -> Option<Time> {
        state.deadline.get()
    }

    fn expected_end(&self, state: State, node: NodeView<'_>) -> Option<Time> {
        let minimum = state.deadline.get().unwrap_or(Time::ZERO);
        if state.held.is_some() { Some(minimum) } else { Some(end_of_child(node, 0)?.max(minimum)) }
    }
}
