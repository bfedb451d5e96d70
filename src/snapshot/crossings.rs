//! What a stage saves of the agents that cross its borders. Every serde type here is stored data.
//!
//! A zone numbers the parties that it sends, and keeps each until its destination has saved it. The
//! destination keeps only the last number that it has taken from that zone.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::record::{Blob, append};
use crate::FormatError;
use crate::base::envelope::{Envelope, read_record};
use crate::model::names::Zone;

/// Random for each stage, so that a zone which is made anew is not taken to repeat itself.
pub(crate) type Series = u64;

/// Rises with each party that a stage sends. With the epoch in it, that holds even after a store
/// has lost checkpoints.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Number {
    pub(crate) epoch: u64,
    pub(crate) count: u64,
}

/// Agents that cross together.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Party {
    /// How many there are.
    pub(crate) agents: u32,
    /// Their snapshot.
    pub(crate) snapshot: Blob,
    /// The names of those of their shared boards that belong to the zone that they left.
    pub(crate) zone_boards: Vec<String>,
    /// Why they are on their way back, if they are.
    pub(crate) refusal: Option<String>,
}

pub(crate) type Numbered = (Number, Arc<Party>);

/// The last party that was taken, for each of the last few series.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Received(Vec<(Series, Number)>);

impl Received {
    pub(crate) fn last(&self, series: Series) -> Option<Number> {
        self.0.iter().find_map(|&(known, last)| (known == series).then_some(last))
    }

    pub(crate) fn note(&mut self, series: Series, last: Number, series_kept: usize) {
        self.0.retain(|&(known, _)| known != series);
        self.0.insert(0, (series, last));
        self.0.truncate(series_kept);
    }

    /// Oldest first.
    pub(crate) fn into_entries(self) -> impl Iterator<Item = (Series, Number)> {
        self.0.into_iter().rev()
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Crossings {
    /// It is chosen for the first party.
    pub(crate) series: Series,
    pub(crate) last: Number,
    /// By destination, oldest first. No queue is empty.
    pub(crate) leaving: BTreeMap<Zone, VecDeque<Numbered>>,
    /// By sender. Those that have been forgotten share the name `arborway-forgotten`.
    pub(crate) received: BTreeMap<Zone, Received>,
    /// Those that have come back from a zone, and have yet to be let in.
    pub(crate) returned: VecDeque<(Zone, Arc<Party>)>,
}

impl Crossings {
    pub(crate) fn parties(&self) -> impl Iterator<Item = &Party> {
        let leaving = self.leaving.values().flatten().map(|(_, party)| party);
        leaving.chain(self.returned.iter().map(|(_, party)| party)).map(Arc::as_ref)
    }

    /// Appends it to a snapshot's or a delta's body, unless nobody has ever crossed.
    pub(super) fn append_to(&self, body: &mut Vec<u8>) {
        if *self != Self::default() {
            append(self, body);
        }
    }

    /// Reads the rest of such a body.
    pub(super) fn read(rest: &[u8]) -> Result<Self, FormatError> {
        if rest.is_empty() {
            return Ok(Self::default());
        }
        let read = read_record(rest).ok().filter(|read| *read != Self::default());
        read.ok_or_else(|| FormatError::malformed("bytes are left over"))
    }
}

/// All that one zone has to tell another. A later one makes any earlier one needless.
#[derive(Serialize, Deserialize)]
pub(crate) struct Letter {
    pub(crate) from: Zone,
    pub(crate) to: Zone,
    pub(crate) series: Series,
    /// From the oldest that `to` has not confirmed, with none left out.
    pub(crate) parties: Vec<Numbered>,
    /// What `from` has taken from `to`, and saved.
    pub(crate) received: Received,
    /// Whether it wants an answer even if it brings nobody new.
    pub(crate) is_repeat: bool,
}

impl Letter {
    const ENVELOPE: Envelope = Envelope { magic: *b"ARBWLETR", max_body: 32 << 20 };

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        Self::ENVELOPE.seal_with(0, |body| append(self, body))
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Result<Self, FormatError> {
        read_record(&bytes[Self::ENVELOPE.open(bytes)?])
    }
}
