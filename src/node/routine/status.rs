//! What all the sections of a routine share.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::failure::Failure;
use super::line::Matching;
use crate::base::time::{FrameStamp, Time};

#[derive(Default)]
pub(super) struct Status {
    pub(super) mode: Mode,
    pub(super) stop: StopState,
    pub(super) now: Time,
    pub(super) frame: FrameStamp,
    /// How many steps and laps have both begun and ended in this frame.
    pub(super) ready: u8,
    /// Changes with each round, and with each poll of the routine.
    pub(super) progress: u32,
    pub(super) is_shielded: bool,
    /// Whether a step's closure or future is running.
    pub(super) is_in_step: bool,
    /// Whether a tree has been begun or asked to stop since they last had their turns.
    pub(super) trees_have_news: bool,
    pub(super) findings: Findings,
    pub(super) failure: Option<Box<Failure>>,
}

/// Where steps are taken now, and where they were before a deploy: `(new, old)`.
pub(super) type Places = BTreeSet<(u32, u32)>;

/// What the replays of one journal have found, for the next attempt.
#[derive(Default)]
pub(super) struct Findings {
    /// Whether there is a round with branches, where another matching may fit.
    pub(super) has_met_branches: bool,
    pub(super) has_failed_in_branches: bool,
    pub(super) layout: Layout,
    pub(super) places: Places,
}

/// Whether a future that has kept its size has also kept its `Routine`s where they were.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Layout {
    #[default]
    Same,
    /// One was elsewhere, but it may have been another branch's.
    Doubted,
    Changed,
}

#[derive(Clone, Copy, Default)]
pub(super) enum Mode {
    #[default]
    Live,
    Replay(Matching),
    /// The function is being dropped, and only its `Drop` guards run. Nothing is journalled.
    Dropping {
        /// Off if the agent lives on elsewhere, or was never here.
        has_effects: bool,
    },
}

/// It is stored data.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum StopState {
    #[default]
    NotAsked,
    Asked,
    /// A step has given `Stopped`, so later ones are cleanup.
    Reported,
}

impl Status {
    /// The first failure stands.
    #[cold]
    pub(super) fn fail(&mut self, failure: Failure) {
        self.failure.get_or_insert_with(|| Box::new(failure));
    }

    /// Notes the failure, if it is one.
    #[inline(always)]
    pub(super) fn check<T>(&mut self, result: Result<T, Failure>) -> Option<T> {
        result.map_err(|failure| self.fail(failure)).ok()
    }

    pub(super) fn matching(&self) -> Matching {
        if let Mode::Replay(matching) = self.mode { matching } else { Matching::Place }
    }

    pub(super) fn is_asked(&self) -> bool {
        self.stop != StopState::NotAsked
    }

    pub(super) fn note_progress(&mut self) {
        self.progress = self.progress.wrapping_add(1);
    }
}
