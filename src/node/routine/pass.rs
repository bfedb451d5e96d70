//! The journal whose function is being polled on this thread, where a `Routine` finds it.

use std::cell::RefCell;
use std::mem::{self, ManuallyDrop};
use std::ops::Range;
use std::task::Waker;

use super::journal::{Journal, Kept};
use super::line::{StepId, describe};
use super::recorder::Recorder;
use super::replayer::Replayer;
use super::status::Status;
use crate::base::time::Time;
use crate::base::unwind::catch;
use crate::engine::context::leaf::READY_LIMIT;

pub(super) struct Pass {
    pub(super) journal: Journal,
    pub(super) status: Status,
    pub(super) recorder: Recorder,
    pub(super) replayer: Replayer,
    pub(super) surroundings: Surroundings,
    /// Whether a step has been polled with the function's own waker, in this poll of it.
    pub(super) has_listeners: bool,
    /// The earliest time that those have asked for.
    pub(super) wake_at: Time,
    pub(super) admits: Admits,
    /// The step whose source is being polled.
    pub(super) admitted: StepId,
    /// Room to encode a value in.
    pub(super) scratch: Vec<u8>,
}

/// Which steps may end in this poll of the function.
#[derive(Default)]
pub(super) enum Admits {
    #[default]
    Any,
    Only(StepId),
    /// It has those that have been polled, in order.
    None(Vec<StepId>),
}

impl Admits {
    pub(super) fn lets_end(&mut self, step: StepId) -> bool {
        match self {
            Self::Any => true,
            Self::Only(only) => step == *only,
            Self::None(seen) => {
                seen.push(step);
                false
            }
        }
    }
}

pub(super) struct Surroundings {
    /// The memory of the function's future.
    pub(super) future: Range<usize>,
    /// The data of the waker that it is polled with, which only combinators have reason to keep.
    pub(super) own_waker: usize,
    /// What its steps are to wake instead of that.
    pub(super) parent: Waker,
}

thread_local! {
    /// Never dropped, so that it is still there for the destructors of other thread-locals.
    static PASS: RefCell<ManuallyDrop<Option<Pass>>> = const { RefCell::new(ManuallyDrop::new(None)) };
}

/// Runs `work` where it can find the journal and the status, which come back even after a panic.
pub(super) fn enter<T>(
    journal: &mut Journal,
    status: &mut Status,
    surroundings: Surroundings,
    work: impl FnOnce() -> T,
) -> T {
    let mut other = Some(Pass {
        journal: mem::take(journal),
        status: mem::take(status),
        recorder: Recorder::default(),
        replayer: Replayer::default(),
        surroundings,
        has_listeners: false,
        wake_at: Time::NEVER,
        admits: Admits::Any,
        admitted: 0,
        scratch: Vec::new(),
    });
    let mut swap = || PASS.with_borrow_mut(|pass| mem::swap(&mut **pass, &mut other));
    swap();
    let result = catch(work);
    swap();
    if let Some(pass) = other {
        (*journal, *status) = (pass.journal, pass.status);
    }
    result.unwrap_or_else(|panic| panic.resume())
}

/// `work` must not reach the pass again, so it runs no user code but serde's.
#[inline(always)]
pub(super) fn current<T>(work: impl FnOnce(&mut Pass) -> T) -> T {
    try_current(work).unwrap_or_else(|| outside_a_routine())
}

#[inline(always)]
pub(super) fn try_current<T>(work: impl FnOnce(&mut Pass) -> T) -> Option<T> {
    PASS.with_borrow_mut(|pass| pass.as_mut().map(work))
}

#[cold]
fn outside_a_routine() -> ! {
    panic!(
        "a `Routine` was used outside its function; a spawned task or a leaf of another tree cannot take its steps"
    )
}

impl Pass {
    pub(super) fn describe(&self, step: StepId) -> String {
        describe(&self.journal.lines, step)
    }

    pub(super) fn kept(&mut self, step: StepId) -> Option<&mut Kept> {
        self.journal.get(step).map(|open| &mut open.kept)
    }

    /// Has a pending step polled no later than the first frame at or after `time`.
    pub(super) fn wake_step_at(&mut self, step: StepId, time: Time) {
        let is_relayed = self.journal.relay.as_mut().is_some_and(|it| it.set_alarm(step, time));
        if !is_relayed {
            self.wake_at = self.wake_at.min(time);
        }
    }

    fn is_new(&mut self, step: StepId) -> bool {
        self.journal.get(step).is_some_and(|open| open.begun_in == self.status.frame)
    }

    /// The step, or a lap of it, has ended.
    pub(super) fn count_if_ready(&mut self, step: StepId) {
        self.status.ready = self.status.ready.saturating_add(self.is_new(step).into());
    }

    /// Has the step wait for the next frame, if the routine looks like a loop that takes no time.
    pub(super) fn yields(&mut self, step: StepId) -> bool {
        let yields = self.status.ready >= READY_LIMIT && self.is_new(step);
        if yields {
            self.wake_step_at(step, Time::NEXT_FRAME);
        }
        yields
    }
}
