//! Each agent's own time: its pauses, and how often it thinks.

use serde::{Deserialize, Serialize};

use crate::base::time::{Nanos, Time};

/// An agent's own time. No clock ever reads [`Time::NEVER`], so that stands for "none".
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "SavedClock", into = "SavedClock")]
pub(crate) struct Clock {
    /// How far it is behind the driver's, wrapping if it is ahead.
    lag: u64,
    paused_at: Time,
    /// The fields of an [`Interval`], which it has unless the phase is endless.
    length: Nanos,
    phase: Nanos,
    busy_since: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Interval {
    /// Zero is every frame, for an agent that is still owed the time since its last poll.
    pub(crate) length: Nanos,
    /// Where in each interval this agent's turn falls.
    pub(crate) phase: Nanos,
    /// The time of the last poll, if the agent then asked for the next frame.
    pub(crate) busy_since: Option<Time>,
}

#[derive(Default, Serialize, Deserialize)]
struct SavedClock {
    lag: u64,
    paused_at: Option<Time>,
    interval: Option<Interval>,
}

fn unless_never(time: Time) -> Option<Time> {
    (time != Time::NEVER).then_some(time)
}

impl Clock {
    #[inline]
    pub(crate) fn read(&self, driver: Time) -> Time {
        unless_never(self.paused_at).unwrap_or(Time(driver.0.wrapping_sub(self.lag)))
    }

    /// When the driver's clock will read what this one reads at `time`.
    #[inline]
    pub(crate) fn to_driver(self, time: Time, driver: Time) -> Time {
        match time {
            Time::NEXT_FRAME | Time::NEVER => time,
            _ => driver.after(time.since(self.read(driver))),
        }
    }

    /// The same for a time that may be past. A pause that has not ended is left out.
    pub(crate) fn as_driver_read(self, time: Time) -> Time {
        Time(time.0.saturating_add_signed(self.lag.cast_signed()))
    }

    pub(crate) fn set(&mut self, own: Time, driver: Time) {
        self.lag = driver.0.wrapping_sub(own.0);
    }

    #[inline]
    pub(crate) fn is_paused(&self) -> bool {
        self.paused_at != Time::NEVER
    }

    pub(crate) fn pause(&mut self, driver: Time) {
        self.paused_at = self.read(driver);
    }

    pub(crate) fn resume(&mut self, driver: Time) {
        if let Some(own) = unless_never(std::mem::replace(&mut self.paused_at, Time::NEVER)) {
            self.set(own, driver);
        }
    }

    #[inline]
    pub(crate) fn interval(&self) -> Option<Interval> {
        let Self { length, phase, busy_since, .. } = *self;
        (phase != Nanos::ENDLESS).then(|| Interval {
            length,
            phase,
            busy_since: unless_never(busy_since),
        })
    }

    #[inline]
    pub(crate) fn set_interval(&mut self, interval: Option<Interval>) {
        let none = Interval { length: Nanos::ZERO, phase: Nanos::ENDLESS, busy_since: None };
        let Interval { length, phase, busy_since } = interval.unwrap_or(none);
        (self.length, self.phase) = (length, phase);
        self.busy_since = busy_since.unwrap_or(Time::NEVER);
    }
}

impl Default for Clock {
    fn default() -> Self {
        SavedClock::default().into()
    }
}

impl From<SavedClock> for Clock {
    fn from(SavedClock { lag, paused_at, interval }: SavedClock) -> Self {
        let (paused_at, zero) = (paused_at.unwrap_or(Time::NEVER), Nanos::ZERO);
        let mut clock = Self { lag, paused_at, length: zero, phase: zero, busy_since: Time::NEVER };
        clock.set_interval(interval);
        clock
    }
}

impl From<Clock> for SavedClock {
    fn from(clock: Clock) -> Self {
        let paused_at = unless_never(clock.paused_at);
        Self { lag: clock.lag, paused_at, interval: clock.interval() }
    }
}

impl Interval {
    /// The agent's first turn after `time`.
    #[inline]
    pub(crate) fn turn_after(&self, time: Time) -> Time {
        let length = self.length.0;
        if length == 0 {
            return time;
        }
        let wide = || ((u128::from(time.0) + u128::from(self.phase.0)) % u128::from(length)) as u64;
        let into = time.0.checked_add(self.phase.0).map_or_else(wide, |sum| sum % length);
        time.after(Nanos(length - into))
    }
}
