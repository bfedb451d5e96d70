//! What a store knows of a zone, apart from the checkpoint's bytes.
//!
//! The order of the fields here is part of the folder store's format, and their names of PostgreSQL's.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Stamp;
use super::nonce::nonce;
use crate::migration::Advert;

/// Who holds a zone, who is next, and how far it has been saved.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ZoneState {
    /// The present or last lease's epoch, and the serial of its last accepted command.
    pub stamp: Stamp,
    /// Who holds the lease.
    pub holder: Option<Seat>,
    /// The standby that a hand-over would go to. Others wait for this seat.
    pub standby: Option<Seat>,
    /// Whether the holder has stopped, and offers the zone to the standby.
    pub offered: bool,
    /// The last checkpoint.
    pub saved: Option<Saved>,
}

impl ZoneState {
    /// Whether `owner` holds the lease, in whatever epoch.
    pub fn is_holder(&self, owner: OwnerId) -> bool {
        self.holder.as_ref().is_some_and(|seat| seat.owner == owner)
    }

    /// Whether `owner` has the standby's seat.
    pub fn is_standby(&self, owner: OwnerId) -> bool {
        self.standby.as_ref().is_some_and(|seat| seat.owner == owner)
    }

    /// Whether `owner` holds the lease of `epoch`.
    pub fn is_lease(&self, owner: OwnerId, epoch: u64) -> bool {
        self.is_holder(owner) && self.stamp.epoch == epoch
    }

    /// The last checkpoint's stamp.
    pub fn saved_stamp(&self) -> Option<Stamp> {
        self.saved.map(|saved| saved.stamp)
    }
}

/// A process's place as holder or standby, which lapses unless it is renewed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Seat {
    /// Whose it is.
    pub owner: OwnerId,
    /// What they said of themselves.
    pub advert: Advert,
    /// When it lapses, in milliseconds on the store's clock.
    pub expires: u64,
}

impl Seat {
    /// Puts a seat together.
    pub fn new(owner: OwnerId, advert: Advert, expires: u64) -> Self {
        Self { owner, advert, expires }
    }
}

/// Which checkpoint a store has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Saved {
    /// Its place in the zone's history.
    pub stamp: Stamp,
    /// The frame that it shows.
    pub frame: u64,
}

impl Saved {
    /// Describes a checkpoint.
    pub fn new(stamp: Stamp, frame: u64) -> Self {
        Self { stamp, frame }
    }
}

/// Tells claimants apart, even if a store that lost data gives out an epoch twice.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct OwnerId(u128);

impl OwnerId {
    /// A new id. It is unique, but no secret.
    pub fn random() -> Self {
        Self(u128::from(nonce()) << 64 | u128::from(nonce()))
    }
}

impl From<u128> for OwnerId {
    fn from(id: u128) -> Self {
        Self(id)
    }
}

impl From<OwnerId> for u128 {
    fn from(id: OwnerId) -> Self {
        id.0
    }
}

impl fmt::Debug for OwnerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "OwnerId({:032x})", self.0)
    }
}
