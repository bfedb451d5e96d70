//! Requests to stop, and their reasons.

use serde::{Deserialize, Serialize};

use super::node_id::NodeId;
use super::outline::NodeRef;
use crate::Outcome;
use crate::base::time::Time;

/// What kind of thing asked for a stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum StopCause {
    /// The game or another agent, through a token or a call.
    Caller,
    /// The agent's owner was stopped, or has left.
    Owner,
    /// The agent is to run another tree.
    Switch,
    /// A time limit ran out.
    Timeout,
    /// A race or another parallel was decided by a sibling.
    Race,
    /// A guard's test changed.
    Guard,
    /// A reactive node, a switch or a utility selector chose another branch.
    Reconsidered,
    /// A sibling or a test ended with [`Halt::Error`](crate::Halt::Error).
    Error,
    /// The node above no longer needs this one.
    Parent,
    /// A transition is leaving this state for another.
    Transition,
}

/// Who asked for a stop.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StopReason {
    /// What kind of thing asked.
    pub cause: StopCause,
    /// The node that asked, unless the request came from outside the tree.
    pub by: Option<NodeRef>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Request {
    pub(crate) cause: StopCause,
    pub(crate) by: Option<NodeId>,
    /// Whether this is the poll in which the request is delivered.
    #[serde(skip, default = "not_yet_delivered")]
    pub(crate) is_fresh: bool,
}

fn not_yet_delivered() -> bool {
    true
}

impl Request {
    pub(crate) fn new(cause: StopCause, by: impl Into<Option<NodeId>>) -> Self {
        Self { cause, by: by.into(), is_fresh: true }
    }

    /// The same request, for another tree, in which the node that asked has no id.
    pub(crate) fn for_another_tree(self) -> Self {
        Self { by: None, ..self }
    }

    /// The same request, for those that have had it.
    pub(crate) fn delivered(self) -> Self {
        let is_fresh = false;
        Self { is_fresh, ..self }
    }
}

/// An order to one running node, from someone other than its parent's rule.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Order {
    Stop(Request),
    End(Outcome),
}

/// A change of state that runs no user code.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Silent {
    Start(NodeId),
    End(NodeId, Outcome),
    /// A start that leaves the other branches of parallels as they are.
    StartInBranch(NodeId),
}

impl Silent {
    /// The node that it starts.
    pub(crate) fn started(self) -> Option<NodeId> {
        match self {
            Self::Start(node) | Self::StartInBranch(node) => Some(node),
            Self::End(..) => None,
        }
    }
}

/// How an agent's present tree is to end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Stop {
    Request(StopCause),
    Force,
    Suspend,
}

impl Stop {
    pub(crate) const REQUEST: Self = Self::Request(StopCause::Caller);
    /// The only stop that the agent outlives.
    pub(crate) const SWITCH: Self = Self::Request(StopCause::Switch);

    /// A stop gives way only to one of a higher rank. Nothing overrides a suspension, since the
    /// agent may already be alive elsewhere.
    pub(crate) fn rank(self) -> u8 {
        match self {
            Self::SWITCH => 0,
            Self::Request(_) => 1,
            Self::Force => 2,
            Self::Suspend => 3,
        }
    }

    pub(crate) fn stronger(self, other: Option<Self>) -> Self {
        other.filter(|other| other.rank() > self.rank()).unwrap_or(self)
    }
}

/// A stop that was not over in the poll that began it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stopping {
    pub(crate) request: Request,
    pub(crate) deadline: Time,
}
