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

#[cfg(test)]
mod tests {
    use super::*;

    /// The builds of a rolling deploy read each other's.
    #[test]
    fn the_bodies_of_format_1_are_read() {
        let zone = |name| Zone::new(name).unwrap();
        let status = Status {
            id: 7,
            zones: [zone("a"), zone("b")].into(),
            capacity: 9,
            held: [zone("a")].into(),
            failed: [zone("b")].into(),
            is_settled: true,
            is_draining: false,
        };
        assert_eq!(
            postcard::from_bytes(b"\x07\x02\x01a\x01b\x09\x01\x01a\x01\x01b\x01\x00"),
            Ok(status)
        );

        let places = [Place::At(7), Place::Move(8), Place::Halt, Place::Release];
        let plan = Plan(["a", "b", "c", "d"].map(zone).into_iter().zip(places).collect());
        assert_eq!(
            postcard::from_bytes(b"\x04\x01a\x00\x07\x01b\x01\x08\x01c\x02\x01d\x03"),
            Ok(plan)
        );
    }
}
