//! The world of a generated tree, and the log that its leaves keep there.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use arborway::{AgentId, CancellationToken, IdempotencyKey, StopCause, Ticket};

use super::FEW;
use super::spec::Tag;

/// A handle, so that a test can reach the world of a run, and a future that of a dropped stage.
#[derive(Clone, Default)]
pub(crate) struct World(pub(super) Shared);

pub(super) type Shared = Arc<Mutex<State>>;

#[derive(Default)]
pub(super) struct State {
    log: Vec<Line>,
    inputs: [bool; FEW],
    is_cursed: bool,
    logs_tests: bool,
    has_own_cues: bool,
    token: CancellationToken,
    frame: u64,
    /// The frame on which each job is done.
    jobs: BTreeMap<IdempotencyKey, u64>,
    tickets: Vec<(u64, bool, Ticket)>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Line {
    pub(crate) agent: AgentId,
    pub(crate) now: Duration,
    pub(crate) tag: Tag,
    pub(crate) deed: Deed,
    /// The paths and messages that go with the deed.
    pub(crate) aside: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Deed {
    Effect,
    Recall {
        count: u32,
        roll: f64,
        has_caught: bool,
    },
    Mail(u32),
    Step {
        calls: u32,
        is_start: bool,
        dt: Duration,
    },
    Cancel {
        calls: u32,
        dt: Duration,
    },
    /// An async leaf got this far, and knew of this stop.
    Reached(&'static str, Option<StopCause>),
    Leg(u32),
    Job,
    /// The node's condition, start test, check, pick or scores were evaluated.
    Tested,
    /// A future was made. A restore makes it anew.
    Opened,
    Dropped,
}

impl Line {
    pub(crate) fn is_of_a_future(&self) -> bool {
        matches!(self.deed, Deed::Opened | Deed::Dropped)
    }
}

impl World {
    /// One in which leaves set cues as they go.
    pub(crate) fn with_own_cues() -> Self {
        Self(Arc::new(Mutex::new(State { has_own_cues: true, ..State::default() })))
    }

    pub(super) fn has_own_cues(&self) -> bool {
        self.0.lock().unwrap().has_own_cues
    }

    /// A world that also logs each run of a test. It is no default, since a restore adds runs.
    pub(crate) fn logging_tests() -> Self {
        Self(Arc::new(Mutex::new(State { logs_tests: true, ..State::default() })))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    pub(crate) fn take_log(&self) -> Vec<Line> {
        std::mem::take(&mut self.state().log)
    }

    pub(super) fn log(&self, line: Line) {
        let mut state = self.state();
        if state.logs_tests || line.deed != Deed::Tested {
            state.log.push(line);
        }
    }

    pub(super) fn inputs(&self) -> [bool; FEW] {
        self.state().inputs
    }

    pub(crate) fn set_input(&self, input: usize, value: bool) {
        self.state().inputs[input] = value;
    }

    /// The next leaf to log a deed will panic.
    pub(crate) fn curse(&self) {
        self.state().is_cursed = true;
    }

    pub(super) fn take_curse(&self) -> bool {
        std::mem::take(&mut self.state().is_cursed)
    }

    pub(super) fn token(&self) -> CancellationToken {
        self.state().token.clone()
    }

    /// Cancels the tokens that have been handed out. Later ones are idle again.
    pub(super) fn cancel_tokens(&self) {
        std::mem::take(&mut self.state().token).cancel();
    }

    pub(super) fn has_job(&self, key: IdempotencyKey) -> bool {
        self.state().jobs.contains_key(&key)
    }

    /// A job that is asked for again is not begun again, and keeps the frame that it had.
    pub(super) fn take_on(&self, key: IdempotencyKey, frames: u32, succeeds: bool, ticket: Ticket) {
        let mut state = self.state();
        let frame = state.frame;
        let due = *state.jobs.entry(key).or_insert(frame + u64::from(frames));
        state.tickets.push((due, succeeds, ticket));
        drop(state);
        self.work(frame);
    }

    /// Settles the tickets that are due before `frame`.
    pub(crate) fn work(&self, frame: u64) {
        let mut state = self.state();
        state.frame = frame;
        for (_, succeeds, ticket) in state.tickets.extract_if(.., |(due, ..)| *due <= frame) {
            // The leaf may have been stopped.
            let _ = if succeeds { ticket.answer(()) } else { ticket.fail() };
        }
    }
}
