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
        with_current(
            #[inline(always)]
            |scope| match scope {
                Some(scope) if scope.leaf.is_calm(task.waker()) => {
                    self.poll_in::<true>(scope, task)
                }
                _ => self.poll_with_care(task),
            },
        )
    }
}

impl<T: Awaited> Listen<T> {
    #[cold]
    #[inline(never)]
    fn poll_with_care(
        self: Pin<&mut Self>,
        task: &mut Context<'_>,
    ) -> Poll<Result<T::Output, Halt>> {
        in_leaf(|scope| self.poll_in::<false>(scope, task))
    }

    /// `IS_CALM` leaves out the checks for a stop, a spent allowance and another waker, when the
    /// caller has found none of them.
    #[inline(always)]
    fn poll_in<const IS_CALM: bool>(
        self: Pin<&mut Self>,
        scope: &Scope<'_>,
        task: &mut Context<'_>,
    ) -> Poll<Result<T::Output, Halt>> {
        let mut this = self.project();
        let (listener, leaf) = (this.listener, &scope.leaf);
        if !IS_CALM && T::IS_STOPPABLE && leaf.has(flag::ASKED) && listener.report_stop(scope) {
            return Poll::Ready(Err(Halt::Stopped));
        }
        let is_new = listener.phase == Phase::Unlisted;
        let is_held = if is_new {
            this.awaited.as_mut().begin(scope);
            let yields = T::YIELDS || !IS_CALM && leaf.has(flag::MUST_YIELD);
            if yields {
                listener.held_in = scope.frame;
            }
            yields
        } else {
            listener.held_in == scope.frame
        };
        let wake_at =
            match if is_held { Err(Time::NEXT_FRAME) } else { this.awaited.poll(scope, task) } {
                Ok(output) => {
                    if is_new {
                        leaf.count_ready();
                    } else {
                        listener.unlist::<IS_CALM>(scope);
                    }
                    return Poll::Ready(Ok(output));
                }
                Err(wake_at) => wake_at,
            };
        if is_new {
            leaf.count_wait(1);
            let is_late = !IS_CALM && leaf.has(flag::REPORTED);
            listener.phase = if is_late { Phase::PendingInCleanup } else { Phase::Pending };
        }
        if IS_CALM || leaf.is_own_waker(task.waker()) {
            scope.wake_at(wake_at);
        } else {
            listener.set_alarm(scope, task.waker(), wake_at);
        }
        Poll::Pending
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
            self.unlist::<false>(scope);
        }
        reports
    }

    /// A calm leaf has no notes, and so no alarm to clear.
    #[inline(always)]
    fn unlist<const IS_CALM: bool>(&mut self, scope: &Scope<'_>) {
        if std::mem::replace(&mut self.phase, Phase::Unlisted) != Phase::Unlisted {
            scope.leaf.count_wait(-1);
            if !IS_CALM && self.alarm != NO_ALARM {
                self.clear_alarm(scope);
            }
        }
    }

    /// A pending wait is dropped. If its leaf goes with it, there is nothing to put right.
    #[inline(never)]
    fn abandon(&mut self) {
        with_current(|scope| {
            if let Some(scope) = scope.filter(|scope| scope.leaf.has(flag::POLLING)) {
                self.unlist::<false>(scope);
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
