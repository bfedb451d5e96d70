//! Work that is repeated beside a child.

use crate::node::kit::*;
use crate::node::tuning::HasInterval;

const CHILD: usize = 0;
const SERVICE: usize = 1;

/// The node made by [`Decorate::service`].
pub type Service<C, S> = Node<Serving, (C, S)>;

impl<C> Node<Serving, C> {
    /// Starts the service once in each `interval`, and on [demand](crate::Cx::recheck), instead of
    /// on every frame.
    pub fn every(mut self, interval: Duration) -> Self {
        self.rule.set_interval(interval.into());
        self
    }
}

#[derive(Clone)]
pub struct Serving(pub(crate) Pace);

fits_any!(Serving);

impl HasInterval for Serving {
    fn set_interval(&mut self, interval: Setting<Nanos>) {
        self.0 = Pace::every(interval);
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct State {
    look: LastLook,
    /// Set when one of the two has ended the node, while the other winds down.
    verdict: Option<Outcome>,
}

impl Serving {
    /// Polls the service. Its error is the node's verdict.
    fn serve(&self, state: &mut State, node: &mut Active<'_>) {
        match node.poll(SERVICE) {
            Poll::Ready(Err(Halt::Error)) => state.verdict = Some(Err(Halt::Error)),
            // A second poll in this frame must not start it again.
            Poll::Ready(_) => state.look.frame = node.frame,
            // It goes before the child, which is not the order of direct polls.
            Poll::Pending => node.plan.require_walks(),
        }
    }
}

impl Rule for Serving {
    type State = State;

    const SHAPE: Shape = Shape::ConcurrentDecorator;

    fn kind(&self) -> &'static str {
        "service"
    }

    fn bind(&mut self, binder: &mut Binder, _: usize) {
        binder.bind_pace(&mut self.0);
    }

    fn poll(&self, state: &mut State, node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        if state.verdict.is_none() && self.0.check(state.look, node.turn).is_err() {
            state.verdict = Some(Err(Halt::Error));
        }
        let has_served = node.plan.take_repeat(node.id()).is_some() || state.verdict.is_some();
        if !has_served && (node.is_running(SERVICE) || self.0.take_look(&mut state.look, node.turn))
        {
            self.serve(state, &mut node.untyped());
        }
        let verdict = match state.verdict {
            Some(verdict) => verdict,
            None if node.is_running(SERVICE) && !node.is_running(CHILD) => return Poll::Pending,
            None => {
                let polled = node.poll(CHILD);
                if polled.is_pending() && !node.is_running(SERVICE) {
                    self.0.sleep(state.look, node.level(), node.turn);
                }
                ready!(polled)
            }
        };
        state.verdict = Some(verdict);
        let cause = if verdict == Err(Halt::Error) { StopCause::Error } else { StopCause::Parent };
        node.ask(cause, Nanos::ENDLESS).map(|()| verdict)
    }

    fn poll_directly(&self, state: &mut State, node: &mut Active<'_>) -> ControlFlow<()> {
        if node.is_running(SERVICE) || !self.0.take_look_directly(&mut state.look, node.turn) {
            return ControlFlow::Continue(());
        }
        node.turn.scope.with_nodes_recorded(|| self.serve(state, node));
        let is_news = state.verdict.is_some() || node.is_running(SERVICE);
        node.go_on_directly(node.id(), Polled::Busy, is_news)?;
        node.plan.forget_subtree();
        ControlFlow::Continue(())
    }

    fn probe(&self, node: Probe<'_>) -> Poll<Outcome> {
        node.child(CHILD)
    }
}
