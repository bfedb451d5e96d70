//! The one future behind every wait of a leaf. It keeps the rules of yielding and of stops.

use std::pin::Pin;
use std::task::{Context, Poll};

use pin_project::{pin_project, pinned_drop};

use super::in_leaf;
use super::listing::Listing;
use crate::Halt;
use crate::base::time::Time;
use crate::engine::context::leaf::flag;
use crate::engine::context::scope::Scope;
use crate::engine::context::scope::with_current;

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

#[pin_project(PinnedDrop)]
#[must_use = "a wait does nothing unless it is awaited"]
pub(crate) struct Listen<T> {
    #[pin]
    awaited: T,
    listing: Listing,
}

impl<T> Listen<T> {
    #[inline]
    pub(crate) fn new(awaited: T) -> Self {
        Self { awaited, listing: Listing::UNLISTED }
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
        let (listing, leaf) = (this.listing, &scope.leaf);
        if !IS_CALM && T::IS_STOPPABLE && leaf.has(flag::ASKED) && listing.report_stop(scope) {
            return Poll::Ready(Err(Halt::Stopped));
        }
        let is_new = *listing == Listing::UNLISTED;
        let is_held = if is_new {
            this.awaited.as_mut().begin(scope);
            T::YIELDS || !IS_CALM && leaf.must_yield()
        } else {
            listing.is_held::<IS_CALM>(scope)
        };
        let polled = if is_held { Err(Time::NEXT_FRAME) } else { this.awaited.poll(scope, task) };
        let wake_at = match polled {
            Ok(output) => {
                if is_new {
                    leaf.count_ready();
                } else {
                    listing.unlist::<IS_CALM>(scope);
                }
                return Poll::Ready(Ok(output));
            }
            Err(wake_at) => wake_at,
        };
        if is_new {
            listing.list(scope, is_held, !IS_CALM && leaf.has(flag::REPORTED));
        }
        if !IS_CALM && !leaf.is_own_waker(task.waker()) {
            listing.set_alarm(scope, task.waker(), wake_at, is_held);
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
        if self.listing != Listing::UNLISTED {
            self.listing.abandon();
        }
    }
}
