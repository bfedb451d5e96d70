//! The sizes and times that peers agree on.

use crate::base::time::Nanos;

const fn millis(count: u64) -> Nanos {
    Nanos(count * 1_000_000)
}

/// A stage and its world, encoded and not compressed.
pub(super) const MAX_SAVE: usize = 16 << 20;
/// A patch, before or after compression. No save's is longer.
pub(super) const MAX_PATCH: usize = 2 * MAX_SAVE;
/// Short of the smallest datagram that games' transports send whole.
pub(super) const MAX_MESSAGE: usize = 1150;
/// How much of an update is in each message but its last.
pub(super) const PART: usize = 1024;
/// How many updates may be on their way to one heir.
pub(super) const MAX_UNDER_WAY: usize = 8;

/// No peer is silent to another for longer.
pub(super) const STATUS_PERIOD: Nanos = millis(100);
/// A message that one sent this much later has overtaken is taken to be lost.
pub(super) const REORDERING: Nanos = millis(150);
/// A host that has been silent for this long is taken to be gone.
pub(super) const SILENCE: Nanos = millis(500);
/// The most that one frame moves a peer's clock on, so that its own hitch is not taken for silence.
pub(super) const LONGEST_FRAME: Nanos = millis(200);
/// An heir that has answered within this long counts as following its host.
pub(super) const FOLLOWING: Nanos = millis(2000);
/// A hand-over that takes longer is reported.
pub(super) const HAND_OVER: Nanos = millis(5000);
