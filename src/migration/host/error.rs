//! How hosting fails.

use std::error::Error;
use std::sync::Arc;

use crate::migration::{StoreError, Zone};

/// Why a host no longer holds its zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Loss {
    /// No renewal was confirmed in time: the store was away, or this process stood still.
    #[error("the lease was not renewed in time")]
    Expired,
    /// The store says that the lease has lapsed or is another's.
    #[error("the lease has passed on")]
    Deposed,
    /// The host was released or dropped, lost its tasks, or made an offer that it could not take
    /// back.
    #[error("the lease was given up")]
    Released,
    /// The game went longer than its [`max_frame_gap`](crate::migration::Game::max_frame_gap), or
    /// its restore took longer than [`Timing::restore`](super::Timing::restore).
    #[error("the game went too long without a frame")]
    Stalled,
    /// No checkpoint became durable within the game's
    /// [`max_unsaved`](crate::migration::Game::max_unsaved).
    #[error("the game went too long without a durable checkpoint")]
    Unsaved,
}

/// What a [`Standby`](super::Standby) or a [`Host`](super::Host) could not do.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum HostError {
    /// The zone is no longer this host's.
    #[error("zone {zone}: {cause}")]
    #[non_exhaustive]
    Lost {
        /// Which zone.
        zone: Zone,
        /// Why not.
        cause: Loss,
    },
    /// The store failed, or did not answer in time.
    #[error("zone {zone}: {cause}")]
    #[non_exhaustive]
    Store {
        /// Which zone.
        zone: Zone,
        /// How.
        cause: Arc<StoreError>,
    },
    /// A checkpoint's encoder failed or panicked, or gave too many bytes.
    #[error("zone {zone}: cannot encode frame {frame}: {cause}")]
    #[non_exhaustive]
    Encode {
        /// Which zone.
        zone: Zone,
        /// Which checkpoint.
        frame: u64,
        /// What went wrong.
        cause: Arc<dyn Error + Send + Sync>,
    },
    /// The game could not restore the zone.
    #[error("zone {zone}: cannot restore: {cause}")]
    #[non_exhaustive]
    Restore {
        /// Which zone.
        zone: Zone,
        /// The game's own error.
        cause: Arc<dyn Error + Send + Sync>,
    },
    /// There is no standby to hand over to.
    #[error("zone {zone}: no standby to hand over to")]
    #[non_exhaustive]
    NoHeir {
        /// Which zone.
        zone: Zone,
    },
    /// The standby could not restore the zone, or did not accept it in time.
    #[error("zone {zone}: the standby did not accept the hand-over")]
    #[non_exhaustive]
    NotAccepted {
        /// Which zone.
        zone: Zone,
        /// Whether it turned the offer down. If not, it is slow or gone.
        refused: bool,
    },
}
