//! Lengths of time from ports, and `Delay`.

use super::Look;
use crate::node::kit::*;
use crate::node::length::Length;
use crate::xml::port::Input;

#[derive(Clone)]
pub(crate) struct Millis {
    pub(crate) port: Input<u64>,
    /// What a length of zero means.
    pub(crate) zero: Nanos,
}

impl Length for Millis {
    fn get(&self, node: NodeId, scope: &Scope<'_>) -> Result<Nanos, Halt> {
        Ok(match Look::new(node, scope).read(&self.port)? {
            0 => self.zero,
            millis => Duration::from_millis(millis).into(),
        })
    }
}

#[derive(Clone)]
pub(crate) struct Delay(pub(crate) Millis);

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
