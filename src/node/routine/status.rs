//! What all the sections of a routine share.

use serde::{Deserialize, Serialize};

use super::failure::Failure;
use super::site::Matching;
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
    /// Whether a replay has come to a round with branches, where another matching may fit.
    pub(super) has_met_branches: bool,
    /// Whether it has failed in a round where it may have mistaken one branch for another.
    pub(super) has_guessed: bool,
    pub(super) failure: Option<Box<Failure>>,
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
