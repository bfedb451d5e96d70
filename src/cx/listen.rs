//! The one future behind every wait of a leaf. It keeps the rules of yielding and of stops.

use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use pin_project::{pin_project, pinned_drop};

use super::in_leaf;
use crate::Halt;
use crate::base::time::{FrameStamp, Time};
use crate::protocol::loan::with_current;
use crate::protocol::notes::Alarm;
use crate::protocol::scope::Scope;
use crate::protocol::task::flag;

/// After this many waits in one poll that were ready at once, the next yields a frame.
pub(crate) const READY_LIMIT: u8 = 128;

/// What a wait waits for.
pub(crate) trait Awaited {
    type Output;

    /// Whether a stop request ends the wait.
    const IS_STOPPABLE: bool = true;
    /// Whether the wait lasts at least until the next frame.
    const YIELDS: bool = false;

    /// Called at the wait's first poll.
    #[inline]
    fn begin(self: Pin<&mut Self>, _scope: &Scope<'_>) {}

    /// The output, or else the time to be polled again at, if no waker does it sooner.
    fn poll(
        self: Pin<&mut Self>,
        scope: &Scope<'_>,
        task: &mut Context<'_>,
    ) -> Result<Self::Output, Time>;
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    /// Not counted among the leaf's pending waits.
    Unlisted,
    Pending,
    /// Begun after the stop was reported, and so deaf to it.
    PendingInCleanup,
}

const NO_ALARM: u32 = u32::MAX;

struct Listener {
    /// The wait does not end in this frame.
    held_in: FrameStamp,
    /// Its place among the leaf's alarms.
    alarm: u32,
    phase: Phase,
}

#[pin_project(PinnedDrop)]
#[must_use = "a wait does nothing unless it is awaited"]
pub(crate) struct Listen<T> {
    #[pin]
    awaited: T,
    listener: Listener,
}

impl<T> Listen<T> {
    #[inline]
    pub(crate) fn new(awaited: T) -> Self {
        let listener =
            Listener { held_in: FrameStamp::default(), alarm: NO_ALARM, phase: Phase::Unlisted };
        Self { awaited, listener }
    }
}

impl<T: Awaited> Future for Listen<T> {
    type Output = Result<T::Output, Halt>;

    #[inline(always)]
    fn poll(self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<Self::Output> {
        let mut this = self.project();
        let listener = this.listener;
        in_leaf(
            #[inline(always)]
            |scope| {
                if T::IS_STOPPABLE && scope.leaf.has(flag::ASKED) && listener.report_stop(scope) {
                    return Poll::Ready(Err(Halt::Stopped));
                }
                let is_new = listener.phase == Phase::Unlisted;
                if is_new {
                    this.awaited.as_mut().begin(scope);
                    if T::YIELDS || scope.leaf.ready.get() >= READY_LIMIT {
                        listener.held_in = scope.frame;
                    }
                }
                let polled = if listener.held_in == scope.frame {
                    Err(Time::NEXT_FRAME)
                } else {
                    this.awaited.poll(scope, task)
                };
                match polled {
                    Ok(output) => {
                        let ready = &scope.leaf.ready;
                        ready.set(ready.get().saturating_add(is_new.into()));
                        listener.unlist(scope);
                        Poll::Ready(Ok(output))
                    }
                    Err(wake_at) => {
                        listener.sleep(scope, task.waker(), wake_at);
                        Poll::Pending
                    }
                }
            },
        )
    }
}

#[pinned_drop]
impl<T> PinnedDrop for Listen<T> {
    #[inline]
    fn drop(self: Pin<&mut Self>) {
        let listener = self.project().listener;
        if listener.phase != Phase::Unlisted {
            listener.abandon();
        }
    }
}

impl Listener {
    /// Whether it falls to this wait to report the leaf's stop.
    #[cold]
    fn report_stop(&mut self, scope: &Scope<'_>) -> bool {
        let reports = match self.phase {
            _ if scope.leaf.has(flag::SHIELDED) => false,
            Phase::Unlisted => !scope.leaf.has(flag::REPORTED),
            Phase::Pending => true,
            Phase::PendingInCleanup => false,
        };
        if reports {
            scope.leaf.raise(flag::REPORTED);
            self.unlist(scope);
        }
        reports
    }

    #[inline(always)]
    fn sleep(&mut self, scope: &Scope<'_>, waker: &Waker, until: Time) {
        let leaf = &scope.leaf;
        if self.phase == Phase::Unlisted {
            leaf.waits.set(leaf.waits.get().wrapping_add(1));
            self.phase =
                if leaf.has(flag::REPORTED) { Phase::PendingInCleanup } else { Phase::Pending };
        }
        if leaf.is_own_waker(waker) {
            scope.wake_at(until);
        } else {
            self.set_alarm(scope, waker, until);
        }
    }

    #[inline(always)]
    fn unlist(&mut self, scope: &Scope<'_>) {
        if self.phase != Phase::Unlisted {
            self.phase = Phase::Unlisted;
            scope.leaf.waits.set(scope.leaf.waits.get().saturating_sub(1));
            if self.alarm != NO_ALARM {
                self.clear_alarm(scope);
            }
        }
    }

    /// A pending wait is dropped. If its leaf goes with it, there is nothing to put right.
    #[inline(never)]
    fn abandon(&mut self) {
        with_current(|scope| {
            if let Some(scope) = scope.filter(|scope| scope.leaf.has(flag::POLLING)) {
                self.unlist(scope);
            }
        });
    }

    #[cold]
    fn set_alarm(&mut self, scope: &Scope<'_>, waker: &Waker, at: Time) {
        self.clear_alarm(scope);
        let alarm = Alarm { at, set_in: scope.frame, waker: Some(waker.clone()) };
        self.alarm = scope.leaf.notes(|notes| notes.alarms.insert(alarm)) as u32;
    }

    #[cold]
    fn clear_alarm(&mut self, scope: &Scope<'_>) {
        let place = std::mem::replace(&mut self.alarm, NO_ALARM);
        scope.leaf.notes(|notes| notes.alarms.try_remove(place as usize));
    }
}
