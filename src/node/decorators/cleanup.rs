//! A branch that runs after a child, out of reach of stop requests.

use crate::engine::context::turn::with_value;
use crate::node::kit::*;

const CHILD: usize = 0;
const CLEANUP: usize = 1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cleanup {
    Always,
    OnStop,
}

fits_any!(Cleanup);

/// Polls the cleanup, whose result is only an event.
fn clean_up(node: &mut Active<'_, impl Dispatch>) -> Poll<()> {
    node.poll(CLEANUP).map(|_| node.forget_faults(node.child_span(CLEANUP)))
}

impl Rule for Cleanup {
    /// How the child ended.
    type State = Option<Outcome>;

    const SHAPE: Shape = Shape::Decorator;

    fn kind(&self) -> &'static str {
        match self {
            Self::Always => "finally",
            Self::OnStop => "on_stop",
        }
    }

    #[inline]
    fn poll(
        &self,
        ended: &mut Option<Outcome>,
        node: &mut Active<'_, impl Dispatch>,
    ) -> Poll<Outcome> {
        if !node.is_running(CLEANUP) {
            let outcome = ready!(node.poll(CHILD));
            if *self == Self::OnStop {
                return Poll::Ready(outcome);
            }
            *ended = Some(outcome);
        }
        clean_up(node).map(|()| ended.unwrap_or(Ok(())))
    }

    fn stop(
        &self,
        ended: &mut Option<Outcome>,
        node: &mut Active<'_>,
        request: Request,
    ) -> Poll<Outcome> {
        ready!(node.stop_child(CHILD, request));
        // The cleanup is told who stopped the child, but not of a request that came after its end.
        let scope = node.turn.scope;
        let reason = scope.request.get().filter(|_| ended.is_none());
        with_value(&scope.request, reason, || clean_up(node)).map(stopped)
    }

    fn probe(&self, node: Probe<'_>) -> Poll<Outcome> {
        node.child(CHILD)
    }

    fn expected_end(&self, _: Option<Outcome>, node: NodeView<'_>) -> Option<Time> {
        let is_last = *self == Self::OnStop || node.child(CLEANUP).node().is_instant;
        end_of_child(node, CHILD).filter(|_| is_last).or_else(|| end_of_child(node, CLEANUP))
    }
}
