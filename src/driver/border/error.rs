//! How a crossing fails.

use crate::model::names::Zone;
use crate::{FormatError, SnapshotError};

pub(super) const MAX_PARTY: usize = 16 << 20;
pub(super) const MAX_IN_TRANSIT: usize = 64 << 20;
/// The ids of further shards cannot be told from negative numbers in saved values.
pub(super) const MAX_SHARDS: usize = 128;

/// Why agents were not sent, or a letter was not read. The stage is as it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BorderError {
    /// Nothing would carry the agents.
    #[error("the stage has no border; call `Game::on_arrival`, or make a `Border` for it")]
    NoBorder,
    /// One of the agents is not there, or cannot be saved.
    #[error(transparent)]
    Snapshot(#[from] SnapshotError),
    /// The agents come to more than 16 MiB.
    #[error("the party has {bytes} bytes, where the limit is {MAX_PARTY}; send it in parts")]
    #[non_exhaustive]
    TooLarge {
        /// The size of their snapshot.
        bytes: usize,
    },
    /// 64 MiB of agents are waiting already, as for a zone that is down.
    #[error("{MAX_IN_TRANSIT} bytes of agents are waiting to cross already")]
    Full,
    /// The stage has more than 128 shards.
    #[error("only a stage of at most {MAX_SHARDS} shards can send agents")]
    TooManyShards,
    /// The bytes are not a letter that this build reads.
    #[error("the letter: {0}")]
    Format(#[from] FormatError),
    /// The letter is for this other zone.
    #[error("the letter is for zone {0}")]
    OtherZone(Zone),
}
