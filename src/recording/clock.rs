//! The recorder's own time, which goes on when a restore turns the stage's back.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// Past this, the oldest is forgotten, and any records of its time show a later stage's first frame.
const MAX_STAGES: usize = 1024;

/// A count of ticks, and game time in milliseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub(super) ticks: u64,
    pub(super) millis: u64,
    /// Orders all the records of one tick. It is not added or subtracted.
    pub(super) serial: u32,
}

impl Stamp {
    /// Of a stage that has had so many frames.
    pub(super) fn of(frames: u64, now: Duration) -> Self {
        Self { ticks: frames, millis: now.as_millis() as u64, serial: 0 }
    }

    pub(super) fn since(self, earlier: Self) -> Self {
        let ticks = self.ticks.saturating_sub(earlier.ticks);
        Self { ticks, millis: self.millis.saturating_sub(earlier.millis), ..self }
    }

    pub(super) fn plus(self, more: Self) -> Self {
        let ticks = self.ticks.saturating_add(more.ticks);
        Self { ticks, millis: self.millis.saturating_add(more.millis), ..more }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Clock {
    pub(super) now: Stamp,
    /// For each stage that has been recorded, when that began by this clock and by the stage's.
    stages: Vec<(Stamp, Stamp)>,
}

impl Clock {
    pub(super) fn begin_stage(&mut self, on_stage: Stamp) {
        (self.now.ticks, self.now.serial) = (self.now.ticks + 1, 0);
        if self.stages.len() == MAX_STAGES {
            self.stages.remove(0);
        }
        self.stages.push((self.now, on_stage));
    }

    pub(super) fn advance_to(&mut self, on_stage: Stamp) {
        let now = self.stages.last().map(|&(own, first)| own.plus(on_stage.since(first)));
        // Each shard tells of the same frame.
        self.now = now.filter(|now| now.ticks != self.now.ticks).unwrap_or(self.now);
    }

    /// For the next record.
    #[inline]
    pub(super) fn next(&mut self) -> Stamp {
        self.now.serial = self.now.serial.saturating_add(1);
        self.now
    }

    /// The last frame that had begun at `stamp`, and its game time.
    pub(super) fn on_stage(&self, stamp: Stamp) -> (u64, Duration) {
        let later = self.stages.partition_point(|(own, _)| own.ticks <= stamp.ticks);
        let (own, first) = self.stages.get(later.saturating_sub(1)).copied().unwrap_or_default();
        let Stamp { ticks, millis, .. } = first.plus(stamp.since(own));
        (ticks.saturating_sub(1), Duration::from_millis(millis))
    }
}
