//! The one future behind every wait of a leaf. It keeps the rules of yielding and of stops.

use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use pin_project::{pin_project, pinned_drop};

use super::in_leaf;
use crate::Halt;
use crate::base::time::{FrameStamp, Time};
use crate::protocol::leaf::flag;
use crate::protocol::loan::with_current;
use crate::protocol::notes::Alarm;
use crate::protocol::scope::Scope;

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

/// Where a wait stands with its leaf. It is one word, since every leaf's future holds one.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Listing(u32);

impl Listing {
    /// Not counted among the leaf's pending waits.
    const UNLISTED: Self = Self(0);
    const PENDING: Self = Self(1);
    /// Begun after the stop was reported, and so deaf to it.
    const PENDING_IN_CLEANUP: Self = Self(2);
    /// The bits above these three hold its place among the leaf's alarms, from 1.
    const PHASE_BITS: u32 = 2;

    fn without_alarm(self) -> Self {
        Self(self.0 % (1 << Self::PHASE_BITS))
    }

    fn with_alarm(self, place: usize) -> Self {
        Self(self.without_alarm().0 | (place as u32 + 1) << Self::PHASE_BITS)
    }

    fn alarm(self) -> Option<usize> {
        ((self.0 >> Self::PHASE_BITS) as usize).checked_sub(1)
    }
}

struct Listener {
    /// The wait does not end in this frame.
    held_in: FrameStamp,
    listing: Listing,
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
        let listener = Listener { held_in: FrameStamp::default(), listing: Listing::UNLISTED };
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
        let is_new = listener.listing == Listing::UNLISTED;
        let is_held = if is_new {
            this.awaited.as_mut().begin(scope);
            let yields = T::YIELDS || !IS_CALM && leaf.must_yield();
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
            listener.listing = if is_late { Listing::PENDING_IN_CLEANUP } else { Listing::PENDING };
        }
        if !IS_CALM && !leaf.is_own_waker(task.waker()) {
            listener.set_alarm(scope, task.waker(), wake_at);
        } else if wake_at == Time::NEXT_FRAME {
            leaf.want_frame();
        } else {
            scope.wake_at(wake_at);
        }
        Poll::Pending
    }
}

#[pinned_drop]
impl<T> PinnedDrop for Listen<T> {
    #[inline]
    fn drop(self: Pin<&mut Self>) {
        let listener = self.project().listener;
        if listener.listing != Listing::UNLISTED {
            listener.abandon();
        }
    }
}

impl Listener {
    /// Whether it falls to this wait to report the leaf's stop.
    #[cold]
    fn report_stop(&mut self, scope: &Scope<'_>) -> bool {
        let reports = match self.listing.without_alarm() {
            _ if scope.leaf.has(flag::SHIELDED) => false,
            Listing::UNLISTED => !scope.leaf.has(flag::REPORTED),
            listing => listing == Listing::PENDING,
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
        if self.listing != Listing::UNLISTED {
            scope.leaf.count_wait(-1);
            if !IS_CALM {
                self.clear_alarm(scope);
            }
            self.listing = Listing::UNLISTED;
        }
    }

    /// A pending wait is dropped. If its leaf goes with it, there is nothing to put right.
    #[inline(never)]
    fn abandon(&mut self) {
        with_current(|scope| {
            if let Some(scope) = scope.filter(|scope| scope.leaf.is_polling()) {
                self.unlist::<false>(scope);
            }
        });
    }

    #[cold]
    fn set_alarm(&mut self, scope: &Scope<'_>, waker: &Waker, at: Time) {
        self.clear_alarm(scope);
        let alarm = Alarm { at, set_in: scope.frame, waker: Some(waker.clone()) };
        self.listing =
            self.listing.with_alarm(scope.leaf.notes(|notes| notes.alarms.insert(alarm)));
    }

    fn clear_alarm(&mut self, scope: &Scope<'_>) {
        if let Some(place) = self.listing.alarm() {
            scope.leaf.notes(|notes| notes.alarms.try_remove(place));
            self.listing = self.listing.without_alarm();
        }
    }
}
