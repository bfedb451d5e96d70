//! Each agent's own time: its pauses, and how often it thinks.

use serde::{Deserialize, Serialize};

use crate::base::time::{Nanos, Time};

/// An agent's own time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Clock {
    /// How far it is behind the driver's, wrapping if it is ahead.
    lag: u64,
    paused_at: Option<Time>,
    pub(crate) interval: Option<Interval>,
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

impl Clock {
    pub(crate) fn read(&self, driver: Time) -> Time {
        self.paused_at.unwrap_or(Time(driver.0.wrapping_sub(self.lag)))
    }

    /// When the driver's clock will read what this one reads at `time`.
    pub(crate) fn to_driver(self, time: Time, driver: Time) -> Time {
        match time {
            Time::NEXT_FRAME | Time::NEVER => time,
            _ => driver.after(time.since(self.read(driver))),
        }
    }

    pub(crate) fn set(&mut self, own: Time, driver: Time) {
        self.lag = driver.0.wrapping_sub(own.0);
    }

    pub(crate) fn is_paused(&self) -> bool {
        self.paused_at.is_some()
    }

    pub(crate) fn pause(&mut self, driver: Time) {
        self.paused_at = Some(self.read(driver));
    }

    pub(crate) fn resume(&mut self, driver: Time) {
        if let Some(own) = self.paused_at.take() {
            self.set(own, driver);
        }
    }
}

impl Interval {
    /// The agent's first turn after `time`.
    pub(crate) fn turn_after(&self, time: Time) -> Time {
        let length = self.length.0;
        if length == 0 {
            return time;
        }
        let into = (u128::from(time.0) + u128::from(self.phase.0)) % u128::from(length);
        time.after(Nanos(length - into as u64))
    }
}
