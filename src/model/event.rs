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

/// What happened to a node. For pauses and moves, see [`Event::agent_change`].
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
    /// Each of these has two meanings, which [`Event::agent_change`] tells apart.
    #[doc(hidden)]
    Suspended,
    #[doc(hidden)]
    Resumed,
}

/// What happened to an agent as a whole. Given by [`Event::agent_change`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AgentChange {
    /// It was [paused](crate::Stage::pause).
    Paused,
    /// Its pause is over.
    Resumed,
    /// It is leaving to live on elsewhere, or from now on only mirrors another host's agent.
    Suspended,
    /// It has come from a snapshot.
    Restored,
}

impl Event {
    /// What happened, if it happened to the agent as a whole. The node is then the root.
    pub fn agent_change(&self) -> Option<AgentChange> {
        Some(match (&self.kind, self.silent) {
            (EventKind::Suspended, false) => AgentChange::Paused,
            (EventKind::Resumed, false) => AgentChange::Resumed,
            (EventKind::Suspended, true) => AgentChange::Suspended,
            (EventKind::Resumed, true) => AgentChange::Restored,
            _ => return None,
        })
    }
}

impl fmt::Display for AgentChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Paused => "paused",
            Self::Resumed => "resumed",
            Self::Suspended => "suspended",
            Self::Restored => "restored",
        })
    }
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
