//! The cues that an agent's leaves have set for themselves.

use serde::{Deserialize, Serialize};

use crate::base::Name;
use crate::base::codec::ids::rename_in;
use crate::base::time::Time;
use crate::model::cue::CueRun;

/// A leaf's cue for one key, which lasts until the leaf ends. It is stored data.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct OwnCue {
    pub(crate) key: Name,
    /// In MessagePack.
    pub(crate) value: Vec<u8>,
    pub(crate) run: CueRun,
    /// Whether the leaf has slept since it set the cue.
    #[serde(skip)]
    has_slept: bool,
    #[serde(skip)]
    restart: Restart,
}

/// After a restore an action starts again, and sets each of its earlier cues in passing. So only
/// the last that it sets in its first poll counts.
#[derive(Clone, Default)]
enum Restart {
    #[default]
    Over,
    Expected,
    Set(Box<Setting>),
}

#[derive(Clone)]
pub(crate) struct Setting {
    pub(crate) value: Vec<u8>,
    pub(crate) run: CueRun,
    pub(crate) repeat: Repeat,
}

/// What it means to set the value that is shown.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Repeat {
    NewRun,
    /// A leaf that runs on every frame may set it on each.
    SameRunIfAwake,
    /// A restored action is on its way back to the wait that it was in.
    SameRun,
}

impl OwnCue {
    pub(crate) fn new(key: Name, Setting { value, run, .. }: Setting) -> Self {
        Self { key, value, run, has_slept: false, restart: Restart::Over }
    }

    pub(crate) fn restored(self) -> Self {
        Self { value: rename_in(self.value), has_slept: false, restart: Restart::Expected, ..self }
    }

    /// Says whether that is a change.
    pub(crate) fn set(&mut self, setting: Setting, now: Time) -> bool {
        match &self.restart {
            // A wait that the action has skipped never gets its replay.
            Restart::Over if setting.repeat == Repeat::SameRun => {
                return self.apply(Setting { repeat: Repeat::SameRunIfAwake, ..setting }, now);
            }
            Restart::Over => return self.apply(setting, now),
            Restart::Expected => {}
            // If this one comes after the wait, the action has slept in that.
            Restart::Set(earlier) => self.has_slept |= earlier.repeat == Repeat::SameRun,
        }
        self.restart = Restart::Set(Box::new(setting));
        false
    }

    fn apply(&mut self, setting: Setting, now: Time) -> bool {
        let goes_on = match setting.repeat {
            Repeat::NewRun => false,
            Repeat::SameRunIfAwake => !self.has_slept && !self.run.is_over(now),
            Repeat::SameRun => true,
        };
        let is_new = !goes_on || setting.value != self.value;
        if is_new {
            (self.value, self.run, self.has_slept) = (setting.value, setting.run, false);
        }
        is_new
    }

    /// The leaf has been polled, and expects to `end` then. Says whether the cue has changed.
    pub(crate) fn settle(&mut self, now: Time, end: Option<Time>, sleeps: bool) -> bool {
        let is_new = match std::mem::take(&mut self.restart) {
            Restart::Set(last) => self.apply(*last, now),
            Restart::Over | Restart::Expected => false,
        };
        self.has_slept |= sleeps;
        self.run.expect_end(end) || is_new
    }
}
