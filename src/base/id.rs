//! Names for agents.

use std::fmt;

use serde::{Deserialize, Serialize};

/// An agent's place on its [`Stage`](crate::Stage).
///
/// Ids are generational: once an agent has left, its id finds nobody, even when the place has been
/// given to another. They survive a restore of the whole stage, and sort in polling order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "u64", into = "u64")]
pub struct AgentId {
    pub(crate) index: u32,
    pub(crate) generation: u32,
}

impl AgentId {
    /// The id of an awaited tree's only agent.
    pub(crate) const SOLE: Self = Self { index: 0, generation: 0 };

    #[inline]
    pub(crate) fn index(self) -> usize {
        self.index as usize
    }
}

impl From<AgentId> for u64 {
    fn from(id: AgentId) -> Self {
        Self::from(id.generation) << 32 | Self::from(id.index)
    }
}

impl From<u64> for AgentId {
    fn from(bits: u64) -> Self {
        Self { index: bits as u32, generation: (bits >> 32) as u32 }
    }
}

impl fmt::Display for AgentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}v{}", self.index, self.generation)
    }
}

impl fmt::Debug for AgentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "AgentId({self})")
    }
}

/// The agent has left the stage, or was never on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("agent {0} is not on the stage")]
#[non_exhaustive]
pub struct NoSuchAgent(pub AgentId);

/// Where an agent was born, which stays the same wherever it moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Birth {
    /// Random for each new stage or run, so that no two agents anywhere share a birth.
    pub(crate) origin: u64,
    /// The seed of that stage or run.
    pub(crate) seed: u64,
    pub(crate) id: AgentId,
}
