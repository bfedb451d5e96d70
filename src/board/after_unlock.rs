//! Work that may run user code, and so waits until a board's lock is released.

use std::sync::Arc;
use std::task::Waker;

use smallvec::SmallVec;

use super::listeners::{KeyListener, Report};
use super::value::Value;
use crate::base::unwind::catch_each;
use crate::base::wakers::{ParentWake, SlotSet};

/// Does its work when it is dropped, so declare it before the lock's guard.
#[derive(Default)]
pub(super) struct AfterUnlock(SmallVec<[Job; 4]>);

#[expect(dead_code, reason = "some are held only to be dropped")]
pub(super) enum Job {
    Wake(Waker),
    WakeParent(ParentWake),
    Report(Box<Report>),
    DropListener(Arc<dyn KeyListener>),
    DropWaker(Waker),
    DropSlots(SlotSet),
    DropValue(Value),
    DropBoard(Box<dyn Send>),
}

impl AfterUnlock {
    pub(super) fn push(&mut self, job: Job) {
        self.0.push(job);
    }

    pub(super) fn discard(&mut self, value: Option<Value>) {
        if let Some(value) = value {
            self.push(Job::DropValue(value));
        }
    }

    /// Wakes the slots now, and their parent later.
    pub(super) fn wake_slots(&mut self, slots: &mut SlotSet) {
        if let Some(rest) = slots.wake() {
            self.push(Job::WakeParent(rest));
        }
    }

    /// A panic in one job must not cost the other watchers their only wake.
    fn run(&mut self) {
        let woken = catch_each(&self.0, |job| match job {
            Job::Wake(waker) => waker.wake_by_ref(),
            Job::WakeParent(rest) => rest.finish(),
            Job::Report(report) => report.deliver(),
            _ => {}
        });
        if let Err(panic) = woken.and(catch_each(self.0.drain(..), drop))
            && !std::thread::panicking()
        {
            panic.resume();
        }
    }
}

impl Drop for AfterUnlock {
    #[inline]
    fn drop(&mut self) {
        if !self.0.is_empty() {
            self.run();
        }
    }
}
