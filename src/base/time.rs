//! Game time, in whole nanoseconds, and frames.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// A length of game time. Lengths past 584 years are endless.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Nanos(pub(crate) u64);

impl Nanos {
    pub(crate) const ZERO: Self = Self(0);
    pub(crate) const ENDLESS: Self = Self(u64::MAX);
}

impl From<Duration> for Nanos {
    #[inline]
    fn from(duration: Duration) -> Self {
        Self(duration.as_nanos().try_into().unwrap_or(u64::MAX))
    }
}

impl From<Nanos> for Duration {
    #[inline]
    fn from(nanos: Nanos) -> Self {
        Self::from_nanos(nanos.0)
    }
}

/// A reading of a game clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Time(pub(crate) u64);

impl Time {
    pub(crate) const ZERO: Self = Self(0);
    /// As a time to wake at: always past, so it means the very next frame.
    pub(crate) const NEXT_FRAME: Self = Self::ZERO;
    /// A time that no clock reaches.
    pub(crate) const NEVER: Self = Self(u64::MAX);

    /// The deadline `length` from now.
    #[inline]
    pub(crate) fn after(self, length: Nanos) -> Self {
        Self(self.0.saturating_add(length.0))
    }

    pub(crate) fn before(self, length: Nanos) -> Self {
        Self(self.0.saturating_sub(length.0))
    }

    /// The clock's reading `length` from now, which stays short of `NEVER`.
    pub(crate) fn advanced(self, length: Nanos) -> Self {
        self.after(length).min(Self(u64::MAX - 1))
    }

    #[inline]
    pub(crate) fn since(self, earlier: Self) -> Nanos {
        Nanos(self.0.saturating_sub(earlier.0))
    }
}

impl From<Time> for Duration {
    fn from(time: Time) -> Self {
        Self::from_nanos(time.0)
    }
}

/// A deadline that is fixed the first time it is asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Deadline(Time);

impl Deadline {
    /// Zero stands for "not fixed". A deadline that really is zero has passed, so nothing keeps it.
    #[inline]
    pub(crate) fn get_or(&mut self, fix: impl FnOnce() -> Time) -> Time {
        if self.0 == Time::ZERO {
            self.0 = fix();
        }
        self.0
    }

    pub(crate) fn get(self) -> Option<Time> {
        (self.0 != Time::ZERO).then_some(self.0)
    }
}

impl From<Option<Time>> for Deadline {
    fn from(time: Option<Time>) -> Self {
        Self(time.unwrap_or(Time::ZERO))
    }
}

/// Tells one frame from the next, so that a second poll in a frame does no second step.
///
/// The default equals no frame. Stamps are not saved: a restored agent begins on a new frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct FrameStamp(u32);

impl FrameStamp {
    pub(crate) fn of(frame: u64) -> Self {
        Self(frame as u32 | 1 << 31)
    }

    /// The low ones are those of the frame's number.
    #[inline(always)]
    pub(crate) fn bits(self) -> u32 {
        self.0
    }
}
