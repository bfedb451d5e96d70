//! How far a restored leaf has come, on its way back to the place that it had recorded.
//!
//! A leaf that runs straight down passes all its old waits again. One that skips ahead by its
//! progress does not, and when it next uses their names it means new waits. Nothing says which kind
//! a leaf is, so this follows what it does, and in doubt lets it replay.

use crate::base::codec::Record;
use crate::base::time::FrameStamp;

pub(super) struct Resumption {
    phase: Phase,
    /// When the leaf read its progress or, if it is [`Phase::MovingOn`], when that began.
    since: Moment,
    saved_progress: Vec<u8>,
    has_recorded_it_again: bool,
    /// Whether a wait had begun since the last `record`, by which to tell that the leaf is back.
    has_landmark: bool,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Phase {
    /// It has not read its progress, so it has skipped nothing.
    Unread,
    Returning,
    /// It is past its last `record`.
    Back,
    /// It has recorded a new place. Other branches of its future may be still to come in this poll.
    MovingOn,
    MovedOn,
}

/// It changes whenever a leaf gets past a wait that is not a replay.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Moment {
    pub(crate) frame: FrameStamp,
    pub(crate) ready_waits: u8,
}

impl Resumption {
    pub(super) fn new(saved_progress: &[u8], has_landmark: bool) -> Self {
        Self {
            phase: Phase::Unread,
            since: Moment::default(),
            saved_progress: saved_progress.to_vec(),
            has_recorded_it_again: false,
            has_landmark,
        }
    }

    pub(super) fn phase(&self) -> Phase {
        self.phase
    }

    pub(super) fn phase_after_poll(&self) -> Phase {
        if self.phase == Phase::MovingOn { Phase::MovedOn } else { self.phase }
    }

    pub(super) fn read(&mut self, now: Moment) {
        if self.phase == Phase::Unread {
            (self.phase, self.since) = (Phase::Returning, now);
        }
    }

    /// The leaf comes to a wait that had begun since its last `record`.
    pub(super) fn reach_latest_wait(&mut self) {
        if self.phase == Phase::Returning {
            self.phase = Phase::Back;
        }
    }

    #[cold]
    pub(super) fn record(&mut self, progress: &Record, now: Moment) {
        let phase = self.catch_up(now);
        if !matches!(phase, Phase::Returning | Phase::Back) {
            return;
        }
        let mut bytes = Vec::new();
        if progress.append(&mut bytes).is_ok() && bytes == self.saved_progress {
            self.has_recorded_it_again = true;
        } else if phase == Phase::Back || self.has_recorded_it_again {
            (self.phase, self.since) = (Phase::MovingOn, now);
        }
    }

    /// Takes in what the leaf has awaited since it was last seen.
    pub(super) fn catch_up(&mut self, now: Moment) -> Phase {
        let seems_back = !self.has_landmark && (self.has_recorded_it_again || now != self.since);
        match self.phase {
            Phase::Returning if seems_back => self.phase = Phase::Back,
            Phase::MovingOn if now.frame != self.since.frame => self.phase = Phase::MovedOn,
            _ => {}
        }
        self.phase
    }
}
