//! Running a guard's test again and again.

use std::mem;
use std::task::Poll;

use serde::{Deserialize, Serialize};

use super::Protocol;
use super::binder::Binder;
use super::coast::Coasting;
use super::erased::{Erased, ErasedRun};
use super::pace::{Pace, Ticker};
use super::scope::{Scope, Turn};
use crate::base::time::Nanos;
use crate::model::label::NodeId;
use crate::{Halt, Outcome};

/// A guard's test, shared with the composite that watches it.
#[derive(Clone)]
pub(crate) struct Test {
    pub(crate) node: Erased,
    /// Overrides the pace that the test would be given.
    pub(crate) interval: Option<Nanos>,
    /// The most grace that a stop in this guard's name allows.
    pub(crate) within: Nanos,
    /// Both are set when it is bound.
    pub(crate) guard: NodeId,
    pace: Pace,
}

impl Test {
    pub(crate) fn new(node: impl Protocol) -> Self {
        Self {
            node: node.erase(),
            interval: None,
            within: Nanos::ENDLESS,
            guard: NodeId::ROOT,
            pace: Pace::EVERY_FRAME,
        }
    }

    #[inline(always)]
    fn poll(&self, run: &mut ErasedRun, turn: Turn<'_>) -> Poll<Outcome> {
        let polled = if turn.is_hooked() {
            std::hint::cold_path();
            turn.quietly(|| self.node.poll_run(run, turn))
        } else {
            self.node.poll_plainly(run, turn)
        };
        if polled.is_pending() {
            // Its state may be in the ledger, and a shortcut must point only into the run.
            turn.coast.note(Coasting::Barred);
        }
        polled
    }

    /// Binds the test as the last child of the node being bound.
    pub(crate) fn bind(&mut self, binder: &mut Binder) {
        self.guard = binder.current();
        self.pace = match (binder.bind_test(&mut self.node), self.interval) {
            (_, Some(interval)) => Pace::Every(interval),
            (Some(keys), None) => Pace::Keys(keys),
            (None, None) => Pace::EVERY_FRAME,
        };
    }
}

/// One agent's readings of a test.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Sensor {
    /// The last answer, which stands while the next is awaited.
    pub(crate) answer: Option<bool>,
    /// How the guard's branch of a parallel ended, so that a restart can take that back.
    pub(crate) branch_outcome: Option<Outcome>,
    /// Whether `answer` has just restarted the guard's branch, and so need not be awaited again.
    pub(super) has_fired: bool,
    ticker: Ticker,
    /// Whether a run of the test is under way. After a restore it begins again.
    is_asking: bool,
    #[serde(skip)]
    run: ErasedRun,
}

impl Sensor {
    /// Begins a run of the test now, unless one is under way, to decide whether a branch starts.
    pub(crate) fn ask(&mut self, test: &Test, turn: Turn<'_>) {
        if !mem::take(&mut self.has_fired) {
            self.answer = None;
        }
        if !mem::replace(&mut self.is_asking, true) {
            test.pace.note_look(&mut self.ticker, turn);
        }
    }

    /// Runs the test if it is due or under way, and returns the answer that stands. The only
    /// `Err` is the test's own [`Halt::Error`].
    #[inline(always)]
    pub(crate) fn read(&mut self, test: &Test, turn: Turn<'_>) -> Result<Option<bool>, Halt> {
        let was_asking = self.is_asking;
        self.is_asking = self.is_asking || test.pace.take_look(&mut self.ticker, turn);
        if self.is_asking
            && let Poll::Ready(outcome) = test.poll(&mut self.run, turn)
        {
            (self.run, self.is_asking) = (None, false);
            if was_asking {
                // The interval runs from the answer, or a slow test would never rest.
                test.pace.note_answer(&mut self.ticker, turn);
            }
            if outcome == Err(Halt::Error) {
                return Err(Halt::Error);
            }
            self.answer = Some(outcome.is_ok());
        }
        Ok(self.answer)
    }

    /// What a snapshot keeps of it.
    pub(crate) fn saved(&self) -> Self {
        Self { ticker: self.ticker.saved(), run: None, ..*self }
    }

    pub(crate) fn is_asking(&self) -> bool {
        self.is_asking
    }

    /// Asks to be woken for the next reading.
    #[inline]
    pub(crate) fn sleep(&mut self, test: &Test, turn: Turn<'_>) {
        if !self.is_asking {
            test.pace.sleep(&mut self.ticker, turn);
        }
    }

    /// Stops reading. A test that is no longer polled is dropped, since it might hold a lock that
    /// a cleanup needs.
    pub(crate) fn rest(&mut self, test: &Test, scope: &Scope<'_>) {
        self.ticker.unsubscribe();
        self.is_asking = false;
        if self.run.take().is_some() {
            scope.forget_run(test.node.label().span);
        }
    }
}

impl Scope<'_> {
    /// Works on the sensor that a guard shares with its composite. It is out of the ledger
    /// meanwhile, since a test runs user code.
    #[inline(never)]
    pub(crate) fn with_sensor<T>(&self, guard: NodeId, work: impl FnOnce(&mut Sensor) -> T) -> T {
        let kept = self.in_ledger(|ledger| ledger.sensors.get_mut(guard).map(mem::take));
        let mut sensor = kept.unwrap_or_default();
        let result = work(&mut sensor);
        self.ledger(|ledger| ledger.sensors.insert(guard, sensor));
        result
    }
}
