//! Running a state, and leaving it for another.

use std::sync::Arc;

use super::table::Table;
use crate::base::time::FrameStamp;
use crate::engine::state::sensor::Sensor;
use crate::node::kit::*;
use crate::node::tuning::{HasInterval, StopsChildren};

#[derive(Clone)]
pub struct Machine {
    /// It is filled in when the node is bound.
    table: Arc<Table>,
    interval: Option<Setting<Nanos>>,
    within: Setting<Nanos>,
}

impl Default for Machine {
    fn default() -> Self {
        Self { table: Arc::default(), interval: None, within: Setting::ENDLESS }
    }
}

fits_any!(Machine);

impl HasInterval for Machine {
    fn set_interval(&mut self, interval: Setting<Nanos>) {
        self.interval = Some(interval);
    }
}

impl StopsChildren for Machine {
    fn set_within(&mut self, grace: Setting<Nanos>) {
        self.within = grace;
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct State {
    /// The identity and the outcome of a state that never suspended, until the next frame.
    ended: Option<(u64, Outcome)>,
    #[serde(skip)]
    ended_in: FrameStamp,
}

/// What the node does next.
enum Next {
    Enter(usize),
    Continue(usize),
}

fn identity(node: &Active<'_>, child: usize) -> u64 {
    node.agent().tree.outline.branch_identity(node.child_span(child).start)
}

impl Machine {
    /// Tries the tests that lead from `state`. Gives the request of the first that holds or breaks.
    fn objection(&self, state: usize, node: &mut Active<'_>) -> Option<Request> {
        self.table.tests(state).find_map(|test| {
            let cause = match test.with_sensor(node, |sensor, node| test.read(sensor, node)) {
                Ok(Some(true)) => StopCause::Transition,
                Ok(_) => return None,
                Err(_) => StopCause::Error,
            };
            Some(Request::new(cause, test.guard))
        })
    }

    fn rest(&self, state: usize, node: &mut Active<'_>) {
        for test in self.table.tests(state) {
            test.with_sensor(node, |sensor, node| test.rest(sensor, node));
        }
    }

    /// Drops the messages that would take a transition in `to`, and came when none in `from` would.
    fn drop_stale_messages(&self, from: usize, to: usize, node: &Active<'_>) {
        let Some(mailbox) = node.state().existing_mailbox() else { return };
        let is_new = |topic: &&Name| !self.table.topics(from).any(|old| old == *topic);
        node.acting.set(node.id());
        self.table.topics(to).filter(is_new).for_each(|topic| mailbox.clear(topic));
    }

    /// Takes the transition that a test has asked for, once `state` has stopped.
    fn leave(
        &self,
        state: usize,
        request: Request,
        node: &mut Active<'_>,
    ) -> Poll<Result<Next, Halt>> {
        self.rest(state, node);
        // After an edit that took the transition away, the state starts again.
        let to = request.by.and_then(|by| self.table.find(by)).map_or(state, |route| route.to);
        if node.own_request().is_none() && request.cause != StopCause::Error {
            self.drop_stale_messages(state, to, node);
        }
        let cause = ready!(node.request_within(request, &self.within));
        Poll::Ready(if cause == StopCause::Error { Err(Halt::Error) } else { Ok(Next::Enter(to)) })
    }

    /// The state that follows an outcome, unless that is the node's own.
    fn follow(&self, state: usize, outcome: Outcome, node: &mut Active<'_>) -> Option<Next> {
        self.rest(state, node);
        let to = self.table.on_outcome(state, outcome)?.to;
        self.drop_stale_messages(state, to, node);
        Some(Next::Enter(to))
    }

    /// Where a poll begins.
    fn choose(&self, run: &mut State, node: &mut Active<'_>) -> Poll<Result<Next, Halt>> {
        let first = Next::Enter(self.table.first_state);
        let Some(running) = node.running() else {
            let Some((wanted, outcome)) = run.ended else { return Poll::Ready(Ok(first)) };
            if run.ended_in == node.frame {
                node.wake_next_frame();
                return Poll::Pending;
            }
            run.ended = None;
            // An edit may have taken the state or its transition away.
            let Some(state) = (0..node.len()).find(|&child| identity(node, child) == wanted) else {
                return Poll::Ready(Ok(first));
            };
            return match self.objection(state, node) {
                Some(request) => self.leave(state, request, node),
                None => Poll::Ready(Ok(self.follow(state, outcome, node).unwrap_or(first))),
            };
        };
        run.ended = None;
        if let Some(route) = self.table.find(node.child_span(running).start) {
            // It was started by hand.
            return node.poll(running).map(|_| Ok(Next::Enter(route.to)));
        }
        match node.own_request().or_else(|| self.objection(running, node)) {
            Some(request) => self.leave(running, request, node),
            None => Poll::Ready(Ok(Next::Continue(running))),
        }
    }

    /// Has the tests of a state that is being entered begin afresh on the next frame.
    fn arm(&self, state: usize, node: &mut Active<'_>) {
        let mut sensor = Sensor::default();
        sensor.look.frame = node.frame;
        self.table.tests(state).for_each(|test| node.block.sensor(test.id).set(Some(sensor)));
    }
}

impl Rule for Machine {
    type State = State;

    const SHAPE: Shape = Shape::Composite;

    fn kind(&self) -> &'static str {
        "states"
    }

    fn bind(&mut self, binder: &mut Binder, _: usize) {
        self.table = Arc::new(Table::bind(binder, |test, binder| {
            if let (Pace::Every(_), Some(interval)) = (&test.pace, &self.interval) {
                test.pace = Pace::every(interval.clone());
                binder.bind_pace(&mut test.pace);
            }
        }));
    }

    fn poll(&self, run: &mut State, node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        let mut next = ready!(self.choose(run, &mut node.untyped()))?;
        loop {
            let (Next::Enter(state) | Next::Continue(state)) = next;
            let is_new = matches!(next, Next::Enter(_));
            if is_new {
                self.arm(state, &mut node.untyped());
            }
            let polled = node.poll(state);
            let node = &mut node.untyped();
            let Poll::Ready(outcome) = polled else {
                for test in self.table.tests(state) {
                    test.with_sensor(node, |sensor, node| test.sleep(*sensor, node));
                }
                return Poll::Pending;
            };
            if self.table.on_outcome(state, outcome).is_some() {
                if outcome == Err(Halt::Error) {
                    node.catch_fault(node.child_span(state));
                }
                if is_new {
                    *run = State {
                        ended: Some((identity(node, state), outcome)),
                        ended_in: node.frame,
                    };
                    node.wake_next_frame();
                    return Poll::Pending;
                }
            }
            let Some(following) = self.follow(state, outcome, node) else {
                return Poll::Ready(outcome);
            };
            next = following;
        }
    }

    fn poll_directly(&self, _: &mut State, node: &mut Active<'_>) -> ControlFlow<()> {
        let Some(state) = node.running() else { return ControlFlow::Break(()) };
        self.table.tests(state).try_for_each(|test| test.read_directly(node))
    }

    fn stop(&self, _: &mut State, node: &mut Active<'_>, request: Request) -> Poll<Outcome> {
        node.running().inspect(|&state| self.rest(state, node));
        node.pass_on(request).map(stopped)
    }

    fn probe(&self, node: Probe<'_>) -> Poll<Outcome> {
        let first = self.table.first_state;
        let outcome = ready!(node.child(first));
        self.table.on_outcome(first, outcome).map_or(Poll::Ready(outcome), |_| Poll::Pending)
    }
}
