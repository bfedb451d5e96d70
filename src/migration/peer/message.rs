//! What peers send each other. Every serde type here is part of the format.

use serde::{Deserialize, Serialize};

use super::limits::{MAX_MESSAGE, MAX_PATCH, PART};
use crate::FormatError;
use crate::base::envelope::{Envelope, check_size, read_record};
use crate::base::random;
use crate::base::time::{Nanos, Time};
use crate::snapshot::record::{Bytes, append};

const ENVELOPE: Envelope =
    Envelope { magic: *b"ARBWPEER", max_body: MAX_MESSAGE - Envelope::OVERHEAD };

/// One peer's time as the host. Any two are ordered, and the higher wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Term {
    /// The stage's. Its upper half counts take-overs, and its lower is from the host's id, so two
    /// that take over at once have different epochs.
    pub(super) epoch: u64,
    pub(super) host: u64,
    /// Random, so that a host which is started again does not repeat a term that it has forgotten.
    nonce: u32,
}

impl Term {
    pub(super) fn after(epoch: u64, host: u64) -> Self {
        let round = ((epoch >> 32) as u32).saturating_add(1);
        let epoch = u64::from(round) << 32 | u64::from((host ^ host >> 32) as u32);
        Self { epoch, host, nonce: random::fresh() as u32 }
    }
}

/// Counts a term's updates.
pub(super) type Number = u64;

#[derive(Serialize, Deserialize)]
pub(super) struct Message<'a> {
    /// The highest that the sender knows of.
    pub(super) term: Term,
    #[serde(borrow)]
    pub(super) body: Body<'a>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Body<'a> {
    Host(HostStatus, #[serde(borrow)] Option<Part<'a>>),
    Heir(HeirStatus),
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct HostStatus {
    /// By the host's own clock.
    pub(super) sent_at: Time,
    /// Set once it has stopped playing.
    pub(super) stop: Option<Stop>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Stop {
    /// The update that has the last frame.
    pub(super) last: Number,
    /// How many heirs were following it.
    pub(super) followers: u32,
}

/// A piece of a compressed [patch](super::patch).
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Part<'a> {
    pub(super) update: Number,
    pub(super) index: u32,
    pub(super) count: u32,
    #[serde(borrow)]
    pub(super) bytes: Bytes<'a>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct HeirStatus {
    /// How long ago it heard from the host.
    pub(super) silence: Nanos,
    /// The latest that it has heard.
    pub(super) host: HostStatus,
    /// The latest update that it has whole.
    pub(super) has: Option<Number>,
    /// A later one that it has parts of.
    pub(super) partial: Option<(Number, Received)>,
    /// The latest that came whole, and did not decode.
    pub(super) refused: Option<Number>,
}

/// Which parts of an update have come. None is sent that this could not speak of.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Received {
    pub(super) first_missing: u32,
    /// A bit for each part from that one on.
    pub(super) after: u128,
}

impl Received {
    pub(super) const WINDOW: u32 = u128::BITS;

    pub(super) fn missing(self, count: u32) -> impl Iterator<Item = u32> {
        let window = (self.first_missing..count).zip(0..Self::WINDOW);
        window.filter(move |(_, bit)| self.after >> bit & 1 == 0).map(|(index, _)| index)
    }
}

impl<'a> Message<'a> {
    pub(super) fn to_bytes(&self) -> Vec<u8> {
        ENVELOPE.seal_with(0, |body| append(self, body))
    }

    pub(super) fn from_bytes(bytes: &'a [u8], from: u64) -> Result<Self, FormatError> {
        let message: Self = read_record(&bytes[ENVELOPE.open(bytes)?])?;
        if let Body::Host(_, part) = message.body {
            if message.term.host != from {
                return Err(FormatError::malformed("it speaks for another host"));
            }
            part.map(Part::check).transpose()?;
        }
        Ok(message)
    }

    /// The last that the sender knows of the term's host, and how long ago that was.
    pub(super) fn word_of_host(&self) -> (HostStatus, Nanos) {
        match self.body {
            Body::Host(status, _) => (status, Nanos::ZERO),
            Body::Heir(status) => (status.host, status.silence),
        }
    }
}

impl Part<'_> {
    fn check(self) -> Result<(), FormatError> {
        check_size(u64::from(self.count) * PART as u64, MAX_PATCH)?;
        let fits = self.index < self.count && self.bytes.0.len() <= PART;
        fits.then_some(()).ok_or_else(|| FormatError::malformed("a part is outside its update"))
    }
}
