//! When a node last looked at something, and what a test then answered.

use serde::{Deserialize, Serialize};

use crate::Outcome;
use crate::base::time::{FrameStamp, Time};

/// When one agent last looked. It is packed, since every agent has one for each test.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(from = "SavedLook", into = "SavedLook")]
#[repr(Rust, packed)]
pub(crate) struct LastLook {
    /// When to look next or, after a look at keys, their stamp.
    next: u64,
    /// The agent's count of demands, or [`AT_KEYS`].
    demands: u32,
    pub(crate) frame: FrameStamp,
}

/// A count of demands that came to this would only bring one look forward.
const AT_KEYS: u32 = u32::MAX;

#[derive(Serialize, Deserialize)]
struct SavedLook {
    next: Time,
    demands: u32,
}

impl LastLook {
    /// When the next look is due, and how many demands there had been at the last.
    #[inline(always)]
    pub(crate) fn schedule(self) -> (Time, u32) {
        if self.demands == AT_KEYS { (Time::ZERO, 0) } else { (Time(self.next), self.demands) }
    }

    #[inline(always)]
    pub(crate) fn set_schedule(&mut self, next: Time, demands: u32) {
        (self.next, self.demands) = (next.0, demands);
    }

    /// The stamp that its keys had, unless it has stopped listening for them.
    #[inline(always)]
    pub(crate) fn stamp(self) -> Option<u64> {
        (self.demands == AT_KEYS).then_some(self.next)
    }

    pub(crate) fn set_stamp(&mut self, stamp: u64) {
        (self.next, self.demands) = (stamp, AT_KEYS);
    }

    /// Stops listening for keys, until the next look.
    #[inline]
    pub(crate) fn forget_keys(&mut self) {
        let (next, demands) = self.schedule();
        self.set_schedule(next, demands);
    }
}

impl From<SavedLook> for LastLook {
    fn from(SavedLook { next, demands }: SavedLook) -> Self {
        let mut look = Self { next: next.0, demands, frame: FrameStamp::default() };
        look.forget_keys();
        look
    }
}

impl From<LastLook> for SavedLook {
    fn from(look: LastLook) -> Self {
        let (next, demands) = look.schedule();
        Self { next, demands }
    }
}

/// One agent's readings of a test.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(from = "SavedSensor", into = "SavedSensor")]
pub(crate) struct Sensor {
    /// The last answer, which stands while the next is awaited.
    pub(crate) answer: Option<bool>,
    /// How the guard's branch of a parallel ended, so that a restart can take that back.
    pub(crate) branch_outcome: Option<Outcome>,
    pub(crate) look: LastLook,
    pub(crate) phase: Phase,
}

/// Two flags, in one byte.
#[derive(Clone, Copy, Default)]
pub(crate) struct Phase(u8);

impl Phase {
    /// The answer has just restarted the guard's branch, and so need not be awaited again.
    pub(crate) const FIRED: Self = Self(1);
    /// A run of the test is under way. After a restore it begins again.
    pub(crate) const ASKING: Self = Self(2);

    #[inline(always)]
    pub(crate) fn is(self, flag: Self) -> bool {
        self.0 & flag.0 != 0
    }

    /// Gives what it was.
    #[inline(always)]
    pub(crate) fn replace(&mut self, flag: Self, value: bool) -> bool {
        let was = self.is(flag);
        self.0 = if value { self.0 | flag.0 } else { self.0 & !flag.0 };
        was
    }
}

#[derive(Serialize, Deserialize)]
struct SavedSensor {
    answer: Option<bool>,
    branch_outcome: Option<Outcome>,
    has_fired: bool,
    look: LastLook,
    is_asking: bool,
}

impl From<SavedSensor> for Sensor {
    fn from(saved: SavedSensor) -> Self {
        let SavedSensor { answer, branch_outcome, has_fired, look, is_asking } = saved;
        let mut phase = Phase::default();
        phase.replace(Phase::FIRED, has_fired);
        phase.replace(Phase::ASKING, is_asking);
        Self { answer, branch_outcome, look, phase }
    }
}

impl From<Sensor> for SavedSensor {
    fn from(Sensor { answer, branch_outcome, look, phase }: Sensor) -> Self {
        let (has_fired, is_asking) = (phase.is(Phase::FIRED), phase.is(Phase::ASKING));
        Self { answer, branch_outcome, has_fired, look, is_asking }
    }
}
