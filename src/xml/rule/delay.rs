//! `Delay`.

use crate::node::kit::*;
use crate::node::length::Length;

#[derive(Clone)]
pub(crate) struct Delay(pub(crate) Setting<Nanos>);

impl Rule for Delay {
    type State = Deadline;

    const SHAPE: Shape = Shape::Decorator;

    fn kind(&self) -> &'static str {
        "delay"
    }

    fn poll(&self, end: &mut Deadline, node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        if node.running().is_none() && !node.has_reached(self.0.deadline(end, node.id(), node)?) {
            return Poll::Pending;
        }
        *end = Deadline::default();
        node.poll(0)
    }

    fn probe(&self, node: Probe<'_>) -> Poll<Outcome> {
        if self.0.get(node.id(), node.scope)? == Nanos::ZERO {
            node.child(0)
        } else {
            Poll::Pending
        }
    }

    fn deadline(&self, end: Deadline, _: NodeView<'_>) -> Option<Time> {
        end.get()
    }
}
