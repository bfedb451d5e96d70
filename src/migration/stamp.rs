//! The order of events in a zone.
//!
//! The order of the fields here is part of the folder store's format, and their names of PostgreSQL's.

use serde::{Deserialize, Serialize};

/// A place in a zone's history. A command that arrives late is known by its older stamp.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stamp {
    /// Counts the zone's leases, from 1.
    pub epoch: u64,
    /// Counts one lease's writes, offers and withdrawals, from 1. It may skip.
    pub serial: u64,
}

impl Stamp {
    /// Puts a stamp together.
    pub fn new(epoch: u64, serial: u64) -> Self {
        Self { epoch, serial }
    }
}
