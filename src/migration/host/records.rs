//! The crate's own records, which it keeps in a store as the checkpoints of zones of its own.
//!
//! So borders and fleets need nothing of a [`Store`](crate::migration::Store) but what hosts do.

use std::fmt::Display;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::FormatError;
use crate::base::envelope::{Envelope, read_record};
use crate::base::random::fold;
use crate::migration::compressed::{compress, expand};
use crate::migration::{Checkpoint, StoreError, Zone};
use crate::snapshot::record::append;

/// A value in postcard, compressed.
pub(in crate::migration) trait Record: Serialize + DeserializeOwned {
    const MAGIC: [u8; 8];
    const ENVELOPE: Envelope = Envelope { magic: Self::MAGIC, max_body: Checkpoint::MAX_PAYLOAD };

    fn to_payload(&self) -> Result<Vec<u8>, FormatError> {
        compress(&Self::ENVELOPE.seal_with(0, |body| append(self, body)))
    }

    fn read(zone: &Zone, checkpoint: &Checkpoint) -> Result<Self, StoreError> {
        let read = expand(checkpoint.payload())
            .and_then(|bytes| read_record(&bytes[Self::ENVELOPE.open(&bytes)?]));
        read.map_err(|cause| StoreError::Unreadable { place: format!("zone {zone}"), cause })
    }
}

/// The zone that holds the record of this `kind` and `name`.
pub(in crate::migration) fn own_zone(kind: &str, name: impl Display) -> Zone {
    let name = name.to_string();
    let hashed = |_| Zone::new(&format!("arborway-{kind}#{:016x}", fold(0, &name)));
    Zone::new(&format!("arborway-{kind}-{name}")).or_else(hashed).expect("the kinds are short")
}
