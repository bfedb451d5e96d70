//! A saved moment of a zone.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::stamp::Stamp;
use crate::FormatError;
use crate::base::envelope::{Envelope, take};

/// The epoch, serial and frame that precede the payload.
const FIELDS: usize = 3 * size_of::<u64>();

/// The game's own bytes, with the frame they show and the lease that wrote them. Cheap to clone.
#[derive(Clone, PartialEq, Eq)]
pub struct Checkpoint {
    stamp: Stamp,
    frame: u64,
    sealed: Arc<Vec<u8>>,
    payload: Range<usize>,
}

impl Checkpoint {
    /// The largest payload: 256 MiB.
    pub const MAX_PAYLOAD: usize = 256 << 20;

    pub(super) const ENVELOPE: Envelope =
        Envelope { magic: *b"ARBWCKPT", max_body: FIELDS + Self::MAX_PAYLOAD };

    /// Seals a copy of `payload`. A game leaves this to [`Host`](super::Host).
    pub fn new(stamp: Stamp, frame: u64, payload: &[u8]) -> Result<Self, FormatError> {
        let fields = [stamp.epoch, stamp.serial, frame].map(u64::to_le_bytes);
        Self::from_bytes(Self::ENVELOPE.seal(&[fields.as_flattened(), payload])?)
    }

    /// Checks and opens what [`as_bytes`](Self::as_bytes) gave.
    pub fn from_bytes(sealed: Vec<u8>) -> Result<Self, FormatError> {
        let body = Self::ENVELOPE.open(&sealed)?;
        let mut fields = &sealed[body.clone()];
        let mut field = || {
            let field = take(&mut fields).map(u64::from_le_bytes);
            field.ok_or_else(|| FormatError::malformed("it has no stamp"))
        };
        Ok(Self {
            stamp: Stamp::new(field()?, field()?),
            frame: field()?,
            payload: body.start + FIELDS..body.end,
            sealed: Arc::new(sealed),
        })
    }

    /// The stored form, with its magic, version and checksum.
    pub fn as_bytes(&self) -> &[u8] {
        &self.sealed
    }

    /// The game's own bytes.
    pub fn payload(&self) -> &[u8] {
        &self.sealed[self.payload.clone()]
    }

    /// The frame number that the game gave.
    pub fn frame(&self) -> u64 {
        self.frame
    }

    /// Its place in the zone's history.
    pub fn stamp(&self) -> Stamp {
        self.stamp
    }
}

impl fmt::Debug for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Checkpoint")
            .field("stamp", &self.stamp)
            .field("frame", &self.frame)
            .field("payload_len", &self.payload.len())
            .finish()
    }
}
