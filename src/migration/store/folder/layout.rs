//! The three kinds of file in a zone's folder: their names and contents.

use std::mem;

use serde::{Deserialize, Serialize};

use crate::FormatError;
use crate::base::envelope::{Envelope, read_record};
use crate::migration::store::nonce::nonce;
use crate::migration::store::{Seat, Stamp, ZoneState};

/// An empty file whose name says which record is current, and when its seats lapse.
///
/// With the times in the name, a renewal or a release needs neither free space nor a sync.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Head {
    pub(super) record: RecordName,
    expiries: [u64; 2],
}

impl Head {
    pub(super) fn parse(name: &str) -> Option<Self> {
        let [generation, nonce, holder, standby] = numbers(name, ".head")?;
        Some(Self { record: RecordName { generation, nonce }, expiries: [holder, standby] })
    }

    pub(super) fn file_name(self) -> String {
        let RecordName { generation, nonce } = self.record;
        let [holder, standby] = self.expiries;
        format!("{generation}-{nonce}-{holder}-{standby}.head")
    }

    /// A head for `record`, with the expiry times taken out of `state`.
    pub(super) fn take_expiries(record: RecordName, state: &mut ZoneState) -> Self {
        let expiries = seats(state).map(|seat| seat.map_or(0, |seat| mem::take(&mut seat.expires)));
        Self { record, expiries }
    }

    /// Puts the expiry times back.
    pub(super) fn restore_expiries(self, state: &mut ZoneState) {
        for (seat, expires) in seats(state).into_iter().zip(self.expiries) {
            if let Some(seat) = seat {
                seat.expires = expires;
            }
        }
    }
}

fn seats(state: &mut ZoneState) -> [Option<&mut Seat>; 2] {
    [state.holder.as_mut(), state.standby.as_mut()]
}

/// Names a [`Record`]. The default stands for a new zone's, which has no file.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct RecordName {
    pub(super) generation: u64,
    nonce: u64,
}

impl RecordName {
    pub(super) fn successor(self) -> Self {
        Self { generation: self.generation.saturating_add(1), nonce: nonce() }
    }

    pub(super) fn parse(name: &str) -> Option<Self> {
        numbers(name, ".record").map(|[generation, nonce]| Self { generation, nonce })
    }

    pub(super) fn file_name(self) -> String {
        format!("{}-{}.record", self.generation, self.nonce)
    }
}

/// Names a checkpoint's file. Two tries at one write get different names.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct CheckpointName {
    pub(super) stamp: Stamp,
    nonce: u64,
}

impl CheckpointName {
    pub(super) fn new(stamp: Stamp) -> Self {
        Self { stamp, nonce: nonce() }
    }

    pub(super) fn parse(name: &str) -> Option<Self> {
        let [epoch, serial, nonce] = numbers(name, ".checkpoint")?;
        Some(Self { stamp: Stamp::new(epoch, serial), nonce })
    }

    pub(super) fn file_name(self) -> String {
        format!("{}-{}-{}.checkpoint", self.stamp.epoch, self.stamp.serial, self.nonce)
    }
}

/// A zone's state, with zero for its expiry times, and the checkpoints that go with it.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) state: ZoneState,
    pub(super) latest: Option<CheckpointName>,
    pub(super) previous: Option<CheckpointName>,
}

impl Record {
    pub(super) const ENVELOPE: Envelope = Envelope { magic: *b"ARBWZONE", max_body: 4096 };

    pub(super) fn to_bytes(&self) -> Result<Vec<u8>, FormatError> {
        let body = postcard::to_stdvec(self).map_err(FormatError::malformed)?;
        Self::ENVELOPE.seal(&[&body])
    }

    pub(super) fn from_bytes(bytes: &[u8]) -> Result<Self, FormatError> {
        read_record(&bytes[Self::ENVELOPE.open(bytes)?])
    }
}

/// Reads a name such as `1-2-3.suffix`.
fn numbers<const N: usize>(name: &str, suffix: &str) -> Option<[u64; N]> {
    let parts = name.strip_suffix(suffix)?.split('-');
    let numbers: Option<Vec<u64>> = parts.map(|part| part.parse().ok()).collect();
    numbers?.try_into().ok()
}
