//! One run of a routine: its function, its journal and its trees, taking turns.

use std::mem;
use std::pin::Pin;
use std::task::Waker;

use super::attempts::Attempts;
use super::failure::Failure;
use super::journal::{Journal, Open, TreeTurns};
use super::play::{drop_function, play};
use super::saving::SavedJournal;
use super::signal::KeptSignal;
use super::status::{Findings, Mode, Status, StopState};
use crate::base::codec::{self, CodecError};
use crate::base::time::Time;
use crate::base::unwind::catch;
use crate::engine::context::plan::Polled;
use crate::engine::context::scope::{hide, with_current};
use crate::engine::context::turn::Turn;
use crate::engine::walk::entry::TreeView;
use crate::model::node_id::NodeId;
use crate::model::stop::Request;
use crate::model::tree_error::Cause;
use crate::{Halt, Outcome};

pub(super) type Function = Pin<Box<dyn Future<Output = Outcome> + Send>>;

#[derive(Default)]
pub(super) struct Running {
    function: Option<Function>,
    /// Set once the function has ended, while the trees that it abandoned wind down.
    outcome: Option<Outcome>,
    journal: Journal,
    status: Status,
    /// The function is polled at this time, or when the signal has been woken.
    wake_at: Time,
    signal: KeptSignal,
    /// The last error that it or one of its trees stated, which it may yet end with.
    cause: Option<Cause>,
}

/// The stop, the cause and the journal. It is stored data.
type Saved<'a> = (StopState, Option<&'a str>, Option<SavedJournal<'a>>);

impl Running {
    pub(super) fn new(function: Function) -> Self {
        let mut running = Self::default();
        running.function = Some(function);
        running
    }

    /// A poll of the node or, with `stop`, its winding down.
    pub(super) fn poll(&mut self, node: NodeId, turn: Turn<'_>, stop: Option<Request>) -> Polled {
        turn.acting.set(node);
        self.status.now = turn.now;
        if mem::replace(&mut self.status.frame, turn.frame) != turn.frame {
            self.status.ready = 0;
        }
        if stop.is_some() && !self.status.is_asked() {
            // Its trees hear of the stop from the steps that await them, unless those are shielded.
            self.status.stop = StopState::Asked;
            self.journal.make_all_due();
            self.poll_function(node, turn);
        }
        let (mut is_repeat, mut trees_wake_at) = (false, Time::NEVER);
        while self.status.failure.is_none() {
            // The trees go first, so that their results beat the function's timers.
            let has_news;
            (has_news, trees_wake_at) = self.poll_trees(turn, stop, is_repeat);
            let is_due = !is_repeat && turn.now >= self.wake_at || self.signal.is_woken();
            if has_news || is_due {
                self.poll_function(node, turn);
            }
            is_repeat = true;
            if !self.status.trees_have_news {
                break;
            }
        }
        self.conclude(node, turn, trees_wake_at)
    }

    fn poll_function(&mut self, node: NodeId, turn: Turn<'_>) {
        let Self { function: Some(function), journal, status, signal, .. } = self else { return };
        status.note_progress();
        let play = |_: &_, waker: &Waker| hide(|| play(journal, status, function.as_mut(), waker));
        let played = signal.lend(turn.waker, play);
        self.cause = turn.retract_cause(node).or(self.cause.take());
        self.note(played);
    }

    fn note(&mut self, played: Result<Outcome, Time>) {
        self.wake_at = played.err().unwrap_or(Time::NEVER);
        if let Ok(outcome) = played {
            (self.function, self.outcome) = (None, Some(outcome));
        }
    }

    /// Gives whether the function has anything new to hear, and when the trees are next due.
    fn poll_trees(
        &mut self,
        turn: Turn<'_>,
        above: Option<Request>,
        is_repeat: bool,
    ) -> (bool, Time) {
        self.status.trees_have_news = false;
        let mut turns = TreeTurns {
            turn,
            above,
            is_repeat,
            may_begin: false,
            has_abandoned: false,
            has_unbegun: false,
            wake_at: Time::NEVER,
            cause: &mut self.cause,
        };
        let mut has_news = self.journal.poll_trees(&mut turns);
        // An old tree and a new one never overlap.
        if turns.has_unbegun && !turns.has_abandoned {
            (turns.is_repeat, turns.may_begin) = (true, true);
            has_news |= self.journal.poll_trees(&mut turns);
        }
        (has_news, turns.wake_at)
    }

    fn conclude(&mut self, node: NodeId, turn: Turn<'_>, trees_wake_at: Time) -> Polled {
        if let Some(failure) = self.status.failure.take() {
            return Polled::Ended(Err(turn.state_cause(node, Cause::given(*failure))));
        }
        match self.outcome.filter(|_| !self.journal.open().any(Open::has_running_trees)) {
            Some(Err(Halt::Error)) => {
                self.cause.take().map(|cause| turn.state_cause(node, cause));
                return Polled::Ended(Err(Halt::Error));
            }
            Some(outcome) => return Polled::Ended(outcome),
            None => {}
        }
        match self.wake_at.min(trees_wake_at) {
            // A demand for a re-check is for the trees around this one too.
            Time::NEXT_FRAME if !turn.state().wants_full_poll() => return Polled::Busy,
            time => turn.wake_at(time),
        }
        Polled::Waiting
    }

    pub(super) fn deadline(&self) -> Option<Time> {
        Some(self.wake_at).filter(|&time| time != Time::NEXT_FRAME && time != Time::NEVER)
    }

    pub(super) fn visit_trees(&self, visit: &mut dyn FnMut(TreeView<'_>)) {
        self.journal.visit_trees(visit);
    }

    /// Appends what postcard would for a [`Saved`].
    pub(super) fn save(&mut self, out: &mut Vec<u8>) -> Result<(), CodecError> {
        let cause = self.cause.as_ref().map(Cause::to_string);
        codec::append_compactly(&(self.status.stop, cause), out)?;
        self.journal.save(out)
    }

    /// Replays a function from `begin` up to where the saved one was. `None` if that had not begun.
    pub(super) fn load(
        bytes: &[u8],
        begin: &dyn Fn() -> Function,
    ) -> Result<Option<Self>, CodecError> {
        let (stop, cause, saved): Saved<'_> = codec::read_compactly(bytes)?;
        let Some(saved) = saved else { return Ok(None) };
        let (mut attempts, mut findings) = (Attempts::default(), Findings::default());
        loop {
            let mut running = Self::default();
            (running.journal, running.status.mode) =
                (Journal::load(&saved), Mode::Replay(attempts.matching));
            running.status.findings = findings;
            running.replay(begin);
            let Some(misfit) = running.status.failure.take() else {
                running.status = Status { stop, ..Status::default() };
                (running.wake_at, running.cause) = (Time::NEXT_FRAME, cause.map(Cause::given));
                return Ok(Some(running));
            };
            findings = mem::take(&mut running.status.findings);
            let verdict = attempts.after_failure(running.status.progress, *misfit, &mut findings);
            // Its guards are the user's code, and a restore does not panic.
            let _ = catch(|| hide(|| drop(running)));
            verdict.map_err(CodecError::new)?;
        }
    }

    fn replay(&mut self, begin: &dyn Fn() -> Function) {
        let Self { function, journal, status, .. } = self;
        let replay = || play(journal, status, function.insert(begin()).as_mut(), Waker::noop());
        match catch(|| hide(replay)) {
            Ok(played) => self.note(played),
            Err(panic) => self.status.fail(Failure::Panicked(panic.message().to_owned())),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(function) = self.function.take() {
            let has_effects = with_current(|scope| scope.is_some_and(|it| !it.is_silent.get()));
            hide(|| drop_function(&mut self.journal, has_effects, || drop(function)));
        }
    }
}
