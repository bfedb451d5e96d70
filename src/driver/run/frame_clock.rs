//! Game time and frames for an awaited tree, from tokio's clock.

use tokio::time::Instant;

use crate::base::time::{Nanos, Time};
use crate::engine::context::tick::Tick;

/// A sixtieth of a second.
const DEFAULT_PERIOD: Nanos = Nanos(16_666_667);
/// tokio's timers can tell no shorter frames apart.
const MIN_PERIOD: Nanos = Nanos(1_000_000);

pub(super) struct FrameClock {
    period: Nanos,
    start: Option<Start>,
    /// When the timer is to fire, and how long after the first poll that is.
    due: Option<(Instant, Nanos)>,
    /// Whether the last poll asked for the next frame.
    was_busy: bool,
}

/// The clocks at the first poll.
#[derive(Clone, Copy)]
struct Start {
    instant: Instant,
    time: Time,
    frame: u64,
}

impl Default for FrameClock {
    fn default() -> Self {
        Self { period: DEFAULT_PERIOD, start: None, due: None, was_busy: false }
    }
}

impl FrameClock {
    pub(super) fn set_period(&mut self, period: Nanos) {
        self.period = period.max(MIN_PERIOD);
    }

    #[inline]
    pub(super) fn has_started(&self) -> bool {
        self.start.is_some()
    }

    /// Brings `tick` up to the present, before a poll.
    #[inline]
    pub(super) fn set_clock(&mut self, tick: &mut Tick) {
        let (instant, period) = (Instant::now(), self.period.0);
        let start = *self.start.get_or_insert(Start { instant, time: tick.now, frame: tick.frame });
        // Timers fire a little late. Game time leaves that out, or it would add up from wait to wait.
        let is_just_due = |due: Instant| {
            instant >= due && due.checked_add(self.period.into()).is_none_or(|late| instant < late)
        };
        let (elapsed, frame) = match self.due.filter(|&(due, _)| is_just_due(due)) {
            Some((_, due)) if self.was_busy => (due, tick.frame.wrapping_add(1)),
            due => {
                let elapsed = due.map_or_else(|| (instant - start.instant).into(), |(_, due)| due);
                (elapsed, start.frame.wrapping_add(elapsed.0 / period))
            }
        };
        if frame != tick.frame || tick.dt == Nanos::ZERO {
            // A busy agent that is polled late is owed the frames that it missed.
            let owed = if self.was_busy { frame.wrapping_sub(tick.frame) } else { 1 };
            tick.dt = Nanos(period.saturating_mul(owed));
        }
        (tick.now, tick.frame) = (start.time.advanced(elapsed), frame);
    }

    /// The instant for a poll that asked to be followed at `wake_at`, if one ever comes.
    #[inline]
    pub(super) fn plan(&mut self, wake_at: Time, tick: &Tick) -> Option<Instant> {
        let start = self.start?;
        // As on a stage, a time that has passed means the next frame.
        self.was_busy = wake_at <= tick.now;
        let due = match wake_at {
            Time::NEVER => None,
            _ if self.was_busy => {
                Some(Nanos(self.period.0.saturating_mul(tick.frame.wrapping_sub(start.frame) + 1)))
            }
            time => Some(time.since(start.time)),
        };
        self.due = due.and_then(|due| Some((start.instant.checked_add(due.into())?, due)));
        Some(self.due?.0)
    }
}
