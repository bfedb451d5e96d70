//! What observers are told.

use std::fmt;
use std::time::Duration;

use crate::{AgentId, NodeRef, Outcome, StopReason};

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
    /// A file's node has wound down, and its `_onHalted` script has failed. The stop goes on.
    #[non_exhaustive]
    CleanupFailed {
        /// The error's message.
        cause: String,
    },
    /// A poll has left this leaf running, which was not running before it.
    #[non_exhaustive]
    LeafChanged {
        /// The leaf whose place it takes, if one has gone in the same poll.
        from: Option<NodeRef>,
    },
    /// The agent was paused or, if the event is silent, is leaving to live on elsewhere or mirrors
    /// another host. The node is the root.
    Suspended,
    /// The agent's pause is over or, if the event is silent, it has been restored. The node is the
    /// root.
    Resumed,
}

impl fmt::Display for EventKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Started => f.write_str("started"),
            Self::StopRequested(StopReason { cause, by }) => {
                write!(f, "asked to stop ({cause:?})")?;
                by.iter().try_for_each(|by| write!(f, " by {:?}", by.path()))
            }
            Self::Ended(Ok(())) => f.write_str("ended: succeeded"),
            Self::Ended(Err(halt)) => write!(f, "ended: {halt}"),
            Self::GraceExpired => f.write_str("grace expired"),
            Self::CleanupFailed { cause } => write!(f, "cleanup failed: {cause:?}"),
            Self::LeafChanged { .. } => f.write_str("is the running leaf"),
            Self::Suspended => f.write_str("suspended"),
            Self::Resumed => f.write_str("resumed"),
        }
    }
}
