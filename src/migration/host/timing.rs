//! How long things take before someone gives up.

use std::time::Duration;

/// The periods and time limits of a [`Standby`](super::Standby) and the hosts that it becomes.
///
/// Each setting is clamped to at most a day, and to the least that it states.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Timing {
    pub(in crate::migration) lease: Duration,
    pub(in crate::migration) poll: Duration,
    pub(in crate::migration) transfer: Duration,
    pub(super) hand_over: Duration,
    pub(super) restore: Duration,
}

impl Default for Timing {
    fn default() -> Self {
        Self {
            lease: Duration::from_millis(1250),
            poll: Duration::from_millis(20),
            transfer: Duration::from_secs(5),
            hand_over: Duration::from_secs(2),
            restore: Duration::from_secs(300),
        }
    }
}

impl Timing {
    /// How long a dead host keeps its zone: 1.25 s by default, and at least 50 ms.
    ///
    /// A host renews ten times in this period, and stops after four fifths of it without a renewal.
    /// The last fifth is for the frame in progress and for clocks that disagree.
    pub fn lease(self, lease: Duration) -> Self {
        Self { lease: clamp(lease, 50), ..self }
    }

    /// How often a standby asks for the zone, and failed calls are tried again: 20 ms by default,
    /// and at least 1 ms. Keep it well under the lease.
    ///
    /// More than four zones on one store take turns, so that together they ask no more often than
    /// four would. Each still asks five times in a lease, and eight times in a hand-over.
    pub fn poll(self, poll: Duration) -> Self {
        Self { poll: clamp(poll, 1), ..self }
    }

    /// How long writing or loading one checkpoint may take: 5 s by default, and at least 1 ms.
    pub fn transfer(self, transfer: Duration) -> Self {
        Self { transfer: clamp(transfer, 1), ..self }
    }

    /// How long an heir has to load, restore and accept: 2 s by default, and at least 1 ms.
    pub fn hand_over(self, hand_over: Duration) -> Self {
        Self { hand_over: clamp(hand_over, 1), ..self }
    }

    /// How long a standby that has won a free zone keeps it while it loads and restores: 5 minutes
    /// by default, and at least 1 ms. A restore that hangs locks the others out for this long.
    pub fn restore(self, restore: Duration) -> Self {
        Self { restore: clamp(restore, 1), ..self }
    }

    /// The most that a hand-over's steps take together: two writes, the offer and its withdrawal.
    pub(super) fn longest_hand_over(self) -> Duration {
        self.transfer * 2 + self.hand_over + self.trust() * 2
    }

    /// How long a host trusts its lease, from when it asked for it.
    pub(super) fn trust(self) -> Duration {
        self.lease * 4 / 5
    }

    pub(in crate::migration) fn renewal_period(self) -> Duration {
        self.lease / 10
    }

    pub(super) fn slowest_poll(self) -> Duration {
        (self.lease / 5).min(self.hand_over / 8)
    }

    /// Short enough that a lost reply leaves time to ask again.
    pub(super) fn renewal_limit(self) -> Duration {
        self.lease / 3
    }
}

fn clamp(duration: Duration, least_millis: u64) -> Duration {
    duration.clamp(Duration::from_millis(least_millis), Duration::from_secs(24 * 60 * 60))
}
