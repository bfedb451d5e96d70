//! What the members of a fleet tell each other. Every serde type here is stored data.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::migration::Zone;
use crate::migration::host::Record;

/// Random for each run of a process. It outlasts the loss of its seat.
pub(super) type MemberId = u64;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Status {
    pub(super) id: MemberId,
    /// Those that it knows.
    pub(super) zones: BTreeSet<Zone>,
    pub(super) capacity: u64,
    pub(super) held: BTreeSet<Zone>,
    /// Those that it has lately failed to take or to keep.
    pub(super) failed: BTreeSet<Zone>,
    /// Whether it has been up for a lease.
    pub(super) is_settled: bool,
    pub(super) is_draining: bool,
}

impl Record for Status {
    const MAGIC: [u8; 8] = *b"ARBWSEAT";
}

/// A zone that has no place is left as it is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Plan(pub(super) BTreeMap<Zone, Place>);

impl Record for Plan {
    const MAGIC: [u8; 8] = *b"ARBWPLAN";
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Place {
    /// That member has it, or is to take it since no member has.
    At(MemberId),
    /// Its holder is to hand it over to that member.
    Move(MemberId),
    /// Its holder is draining, but must play on, since another member cannot restore its zones.
    Halt,
    /// Its holder is draining, and no other member has room.
    Release,
}
