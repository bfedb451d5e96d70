//! What observers are told.

use std::time::Duration;

use crate::{AgentId, NodeRef, Outcome, StopReason};

pub(crate) type Observer = Box<dyn FnMut(&Event) + Send>;

/// Something happened to one node of one agent.
///
/// Every start has exactly one end, children's before their parent's. The tests of guards and the
/// probes of reactive nodes have no events.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event {
    /// Whose tree it happened in.
    pub agent: AgentId,
    /// The frame, from 0.
    pub frame: u64,
    /// The agent's clock.
    pub time: Duration,
    /// The node that it happened to.
    pub node: NodeRef,
    /// What happened.
    pub kind: EventKind,
    /// Whether state changed without any user code being run, as in a move to another host.
    pub silent: bool,
}

/// What happened to a node.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EventKind {
    /// It began.
    Started,
    /// A request to stop reached it.
    StopRequested(StopReason),
    /// It ended, or was dropped. A stopped leaf's own answer is shown, though nothing acts on it.
    Ended(Outcome),
    /// What it had asked to stop was not done by the deadline, and is about to be dropped.
    GraceExpired,
}
