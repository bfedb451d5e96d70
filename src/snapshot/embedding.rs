//! A snapshot as a field of the game's own save.

use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, SeqAccess, Visitor};
use serde::{Serialize, Serializer};

use super::Snapshot;

/// As the bytes of [`to_bytes`](Snapshot::to_bytes), in any format.
impl Serialize for Snapshot {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.to_bytes())
    }
}

impl<'de> Deserialize<'de> for Snapshot {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_byte_buf(Reader)
    }
}

struct Reader;

impl<'de> Visitor<'de> for Reader {
    type Value = Snapshot;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the bytes of a snapshot")
    }

    fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<Snapshot, E> {
        Snapshot::from_bytes(bytes).map_err(E::custom)
    }

    /// JSON has no bytes, and writes a list.
    fn visit_seq<S: SeqAccess<'de>>(self, mut items: S) -> Result<Snapshot, S::Error> {
        let bytes = std::iter::from_fn(|| items.next_element().transpose());
        self.visit_bytes(&bytes.take(Snapshot::MAX_BYTES + 1).collect::<Result<Vec<u8>, _>>()?)
    }
}
