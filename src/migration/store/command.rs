//! What hosts and standbys ask of a store.

use std::time::Duration;

use super::{OwnerId, Stamp};
use crate::migration::{Advert, Checkpoint};

/// One atomic step on a zone. Any command can be repeated without harm.
///
/// `Write`, `Offer` and `Withdraw` are *fenced*: they do nothing unless `owner` holds the lease of
/// their stamp's epoch and their serial is above the last one accepted.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Command {
    /// Changes nothing.
    Inspect,
    /// Takes a free lease, in a new epoch. Failing that, renews the seat that `owner` has, or
    /// takes the standby's seat if that is free.
    Claim {
        /// Who asks.
        owner: OwnerId,
        /// What to tell others.
        advert: Advert,
        /// How long the seat lasts.
        ttl: Duration,
    },
    /// Renews a lease that has not lapsed.
    Renew {
        /// Who asks.
        owner: OwnerId,
        /// The lease's epoch.
        epoch: u64,
        /// How long it lasts from now.
        ttl: Duration,
    },
    /// Replaces the last checkpoint, which voids any offer. Fenced.
    Write {
        /// Who asks.
        owner: OwnerId,
        /// What to keep, with its stamp.
        checkpoint: Checkpoint,
    },
    /// Offers the zone to the standby, if there is one. Fenced.
    Offer {
        /// Who asks.
        owner: OwnerId,
        /// Names the offer.
        stamp: Stamp,
        /// How long the standby keeps its seat from now, since it is silent while it restores.
        ttl: Duration,
    },
    /// Takes back any offer, and unseats the standby that let it lie. Fenced.
    Withdraw {
        /// Who asks.
        owner: OwnerId,
        /// Later than the offer's.
        stamp: Stamp,
    },
    /// Moves the lease to the standby, in a new epoch, if the offer still stands. If `owner`
    /// already holds the lease, renews it.
    Accept {
        /// Who asks.
        owner: OwnerId,
        /// The offer's stamp.
        offer: Stamp,
        /// How long the lease lasts.
        ttl: Duration,
    },
    /// Frees whichever seat `owner` has. This releases a lease, or declines an offer.
    Leave {
        /// Who asks.
        owner: OwnerId,
    },
}
