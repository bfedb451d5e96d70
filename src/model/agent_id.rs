//! Names for agents.

use std::cmp::Ordering;
use std::fmt;

use serde::{Deserialize, Serialize, Serializer};

use crate::base::codec::ids;
use crate::base::current_shard::MAX_SHARDS;

/// The top bits of a generation are the number of the agent's shard. So a stage finds nobody by
/// another shard's id, with no check but the one that it makes anyway.
const SHARD_SHIFT: u32 = u32::BITS - MAX_SHARDS.ilog2();
/// The bits below, which count a slot's agents.
const REUSES: u32 = (1 << SHARD_SHIFT) - 1;

/// An agent's place on its [`Stage`](crate::Stage).
///
/// Ids are generational: once an agent has left, its id finds nobody, even when the place has been
/// given to another. They survive a restore of the whole stage, and sort in polling order.
///
/// An id means nothing on another stage. To know an agent anywhere, keep its
/// [`LifelongId`](crate::LifelongId).
///
/// One displays as `7v0`, or as `3:7v0` if it is in [shard](Self::shard) 3.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(from = "u64")]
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

    /// The number of the agent's shard on a [`ShardedStage`](crate::ShardedStage), and otherwise 0.
    pub fn shard(self) -> usize {
        (self.generation >> SHARD_SHIFT) as usize
    }

    /// The id of the first agent at `index` in `shard`.
    pub(crate) fn first(shard: usize, index: u32) -> Self {
        Self { index, generation: (shard as u32) << SHARD_SHIFT }
    }

    pub(crate) fn first_in_slot(self) -> Self {
        Self::first(self.shard(), self.index)
    }

    pub(crate) fn previous_in_slot(self) -> Option<Self> {
        (self != self.first_in_slot()).then(|| Self { generation: self.generation - 1, ..self })
    }

    /// The id to use for one that has just been loaded.
    pub(crate) fn renamed(self) -> Self {
        ids::rename(self.into()).into()
    }

    /// Reads what `Display` writes.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (shard, rest) = text.split_once(':').unwrap_or(("0", text));
        let (index, reuses) = rest.split_once('v')?;
        let first = Self::first(shard.parse::<u8>().ok()?.into(), index.parse().ok()?);
        let reuses = reuses.parse::<u32>().ok().filter(|reuses| *reuses <= REUSES)?;
        Some(Self { generation: first.generation | reuses, ..first })
    }
}

/// Whether a slot has used up its generations. It is never filled again, so no id comes round twice.
pub(crate) fn is_last(generation: u32) -> bool {
    generation & REUSES == REUSES
}

impl Serialize for AgentId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        ids::serialize_id((*self).into(), serializer)
    }
}

impl Ord for AgentId {
    fn cmp(&self, other: &Self) -> Ordering {
        let key = |id: &Self| (id.shard(), id.index, id.generation);
        key(self).cmp(&key(other))
    }
}

impl PartialOrd for AgentId {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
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
        if self.shard() > 0 {
            write!(f, "{}:", self.shard())?;
        }
        write!(f, "{}v{}", self.index, self.generation & REUSES)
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
