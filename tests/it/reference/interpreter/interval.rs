//! When an agent that thinks at an interval has its turns, and how much time each stands for.

use std::time::Duration;

use arborway::AgentId;

use super::dice::split_mix;
use crate::reference::trace::ANY_DT;
use crate::support::FRAME;

#[derive(Clone, Copy)]
pub(super) struct Interval {
    /// `None` until one is set. Zero is every frame again.
    pub(super) length: Option<Duration>,
    pub(super) last_poll: Duration,
}

/// The `dt` of one poll.
#[derive(Clone, Copy, Default)]
pub(super) struct Dt {
    /// For a leaf that was stepping already.
    pub(super) busy: Duration,
    /// For one that starts, so that the agent may have been asleep.
    pub(super) starting: Duration,
}

impl Interval {
    /// Whether a turn falls in the frame that ends `now`.
    ///
    /// The manual says only that turns are spread by id. But snapshots hold an agent's phase, and a
    /// seed must give the same trace in each version, so this copies the arithmetic.
    pub(super) fn has_turn(self, id: AgentId, now: Duration, frame: Duration) -> bool {
        let Some(length) = self.length.filter(|length| !length.is_zero()) else { return true };
        let phase = u128::from(split_mix(0, id.into())) % length.as_nanos();
        let turns_by = |time: Duration| (time.as_nanos() + phase) / length.as_nanos();
        turns_by(now) > turns_by(now.saturating_sub(frame))
    }

    /// The time since the last poll, or after a sleep one interval, and one frame if it is hurried.
    ///
    /// Nobody sleeps here, so a `dt` is left open where it would depend on that.
    pub(super) fn dt(self, now: Duration, frame: Duration, is_hurried: bool) -> Dt {
        let Some(length) = self.length else { return Dt { busy: frame, starting: frame } };
        let since = now - self.last_poll;
        let after_sleep = if is_hurried { frame } else { length.max(frame) };
        Dt {
            // An agent that is back on every frame may or may not still count from its last poll.
            busy: if length.is_zero() && since < FRAME { ANY_DT } else { since },
            starting: if since == after_sleep { since } else { ANY_DT },
        }
    }
}
