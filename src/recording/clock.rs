//! The recorder's own time, which goes on when a restore turns the stage's back.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// A count of ticks, and game time in milliseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub(super) ticks: u64,
    pub(super) millis: u64,
}

impl Stamp {
    /// Of a stage that has had so many frames.
    pub(super) fn of(frames: u64, now: Duration) -> Self {
        Self { ticks: frames, millis: now.as_millis() as u64 }
    }

    pub(super) fn since(self, earlier: Self) -> Self {
        let ticks = self.ticks.saturating_sub(earlier.ticks);
        Self { ticks, millis: self.millis.saturating_sub(earlier.millis) }
    }

    pub(super) fn plus(self, more: Self) -> Self {
        let ticks = self.ticks.saturating_add(more.ticks);
        Self { ticks, millis: self.millis.saturating_add(more.millis) }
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
        self.now.ticks += 1;
        self.stages.push((self.now, on_stage));
    }

    pub(super) fn advance_to(&mut self, on_stage: Stamp) {
        if let Some(&(own, first)) = self.stages.last() {
            self.now = own.plus(on_stage.since(first));
        }
    }

    /// The last frame that had begun at `stamp`, and its game time.
    pub(super) fn on_stage(&self, stamp: Stamp) -> (u64, Duration) {
        let later = self.stages.partition_point(|(own, _)| own.ticks <= stamp.ticks);
        let (own, first) = self.stages[..later].last().copied().unwrap_or_default();
        let Stamp { ticks, millis } = first.plus(stamp.since(own));
        (ticks.saturating_sub(1), Duration::from_millis(millis))
    }
}
