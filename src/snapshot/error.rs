//! What can go wrong in saving and restoring.

use super::limits::{MAX_AGENTS, MAX_BYTES};
use crate::{AgentId, FormatError, NoSuchAgent};

/// A snapshot could not be taken. The stage is as it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SnapshotError {
    /// A chosen agent is not on the stage.
    #[error(transparent)]
    NoSuchAgent(#[from] NoSuchAgent),
    /// A chosen agent has been told to [suspend](crate::Stage::suspend), and would leave its new
    /// stage too.
    #[error("agent {0} is being suspended; take its snapshot first")]
    Suspending(AgentId),
    /// An [`Exit`](crate::Exit) has no snapshot, since it is not that of a
    /// [suspended run](crate::Run::suspend_on).
    #[error("there is no snapshot, since this is not the exit of a suspended run")]
    NotSuspended,
    /// A value's `Serialize` failed or panicked, or the value nests more than 128 deep.
    #[error("{place} cannot be saved: {cause}")]
    #[non_exhaustive]
    Encode {
        /// Which agent and which part of it, or which shared board.
        place: String,
        /// Why not.
        cause: String,
    },
    /// Two different shared boards have this name, so a restore could not tell them apart.
    #[error("two shared boards are named `{0}`")]
    DuplicateBoard(String),
    /// Two different trees have this name, and a restore would give their agents the same one.
    /// That does not prevent a snapshot, but a [host](crate::migration::Health) reports it.
    #[error("two trees are named `{0}`; build it once, or give each a name of its own")]
    DuplicateTree(String),
    /// It would be past [`MAX_BYTES`](crate::Snapshot::MAX_BYTES) or
    /// [`MAX_AGENTS`](crate::Snapshot::MAX_AGENTS).
    #[error("a snapshot holds at most {} bytes and {} agents", MAX_BYTES, MAX_AGENTS)]
    TooLarge,
}

/// A snapshot does not fit what it was to be restored into. Nothing has been changed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RestoreError {
    /// An agent's record cannot be read.
    #[error("agent {agent}: {cause}")]
    #[non_exhaustive]
    Record {
        /// The agent's id in the snapshot.
        agent: AgentId,
        /// What is wrong with the record.
        cause: FormatError,
    },
    /// An agent runs a tree that was not given, or is to switch or return to one.
    #[error("agent {agent} runs the tree `{tree}`, which was not given")]
    #[non_exhaustive]
    UnknownTree {
        /// The agent's id in the snapshot.
        agent: AgentId,
        /// The tree's name.
        tree: String,
    },
    /// Two different trees or boards that were given have this name.
    #[error("two of the given trees or boards are named `{0}`")]
    DuplicateName(String),
    /// An agent's data is not an `A`.
    #[error("the data of agent {agent} does not decode: {cause}")]
    #[non_exhaustive]
    AgentData {
        /// The agent's id in the snapshot.
        agent: AgentId,
        /// What serde said.
        cause: String,
    },
    /// An agent was in a node that the tree no longer has, or no longer has in a place where it
    /// can run beside the others.
    #[error("agent {agent} was running `{path}`, which the tree no longer has")]
    #[non_exhaustive]
    NodeGone {
        /// The agent's id in the snapshot.
        agent: AgentId,
        /// The node's path in the old tree.
        path: String,
    },
    /// The saved state of a running node does not decode, or a routine's code does not fit its
    /// journal.
    #[error("the progress of agent {agent} in `{path}` does not fit: {cause}")]
    #[non_exhaustive]
    Progress {
        /// The agent's id in the snapshot.
        agent: AgentId,
        /// The node's path.
        path: String,
        /// What serde said, or which step of the routine differs.
        cause: String,
    },
    /// A run holds one agent, and the snapshot has this many.
    #[error("a run holds one agent, but the snapshot has {0}")]
    NotOneAgent(usize),
    /// The snapshot is of a [`ShardedStage`](crate::ShardedStage) with this many shards. Restore it
    /// as one, or [import](crate::Restore::add_to) its agents.
    #[error("a stage is one shard, but the snapshot has {0}")]
    NotOneShard(usize),
    /// A [`Replica`](crate::Replica) holds only some of its stage's agents, so as the host it would
    /// lose the rest.
    #[error("the replica holds only some of its stage's agents, so it cannot be the host")]
    NotWhole,
}

impl RestoreError {
    /// The id in the snapshot of the agent that it is about.
    pub(crate) fn agent(&self) -> Option<AgentId> {
        match *self {
            Self::Record { agent, .. }
            | Self::UnknownTree { agent, .. }
            | Self::AgentData { agent, .. }
            | Self::NodeGone { agent, .. }
            | Self::Progress { agent, .. } => Some(agent),
            Self::DuplicateName(_)
            | Self::NotOneAgent(_)
            | Self::NotOneShard(_)
            | Self::NotWhole => None,
        }
    }
}

/// A replica refused an update, and is as it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ReplicaError {
    /// The update is from a host that has been deposed, or is older than what the replica has.
    #[error("the update (epoch {epoch}, frame {frames}) is older than the replica")]
    #[non_exhaustive]
    Stale {
        /// The update's epoch.
        epoch: u64,
        /// The update's count of frames.
        frames: u64,
    },
    /// The delta was made from another snapshot than the replica has: one was lost. Ask for a
    /// whole snapshot.
    #[error("the delta follows frame {needs}, but the replica has another state, of frame {has}")]
    #[non_exhaustive]
    Gap {
        /// The replica's count of frames.
        has: u64,
        /// That of the delta's base.
        needs: u64,
    },
    /// The delta does not add up to a snapshot.
    #[error(transparent)]
    Malformed(#[from] FormatError),
}
