//! Waiting, and hearing of a stop.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use futures::FutureExt;
use pin_project::pin_project;
use tokio_util::sync::CancellationToken;

use super::listen::{Awaited, Listen};
use super::{Cx, in_leaf, in_tree};
use crate::base::time::{Nanos, Time};
use crate::engine::context::leaf::flag;
use crate::engine::context::scope::Scope;
use crate::{Halt, Outcome, StopReason};

/// # Waits and stops
///
/// A leaf is *listening* while one of its waits or shields is pending, and from when it takes its
/// [`stop_token`](Self::stop_token). Asked to stop, a listener gets the grace period to wind down.
/// Any other leaf is dropped at once.
///
/// A stop is reported once. Every wait that is pending at the request gives `Err(Halt::Stopped)`,
/// even if it was also due; if none was, the next one does. Later waits run normally, so cleanup is
/// ordinary code.
///
/// After 128 waits in one poll that were ready at once, the next yields a frame.
impl<A: 'static, W: 'static> Cx<A, W> {
    /// Waits for `duration` of game time, counted from the first poll. Zero ends at once.
    ///
    /// After a restore it starts over; [`wait_named`](Self::wait_named) keeps its deadline.
    #[inline]
    pub fn wait(self, duration: Duration) -> impl Future<Output = Outcome> + Send {
        Listen::new(Timer::For(duration.into()))
    }

    /// Waits until the next frame.
    #[inline]
    pub fn next_frame(self) -> impl Future<Output = Outcome> + Send {
        Listen::new(NextFrame)
    }

    /// Makes any future a wait: gives its output, or drops it and gives `Err(Halt::Stopped)`.
    ///
    /// ```
    /// use arborway::prelude::*;
    /// use arborway::testing::Trial;
    ///
    /// let haggle = action("haggle", async |cx: Cx<&str>| {
    ///     let offer = cx.until_stopped(std::future::pending::<u32>()).await;
    ///     cx.with(|said, _| *said = "some other time");
    ///     offer.map(drop)
    /// });
    /// let mut trial = Trial::new(haggle, "");
    /// trial.tick().request_stop();
    /// assert_eq!(trial.finish(), Err(Halt::Stopped));
    /// assert_eq!(*trial.agent(), "some other time");
    /// ```
    #[inline]
    pub fn until_stopped<F: IntoFuture>(
        self,
        future: F,
    ) -> impl Future<Output = Result<F::Output, Halt>> {
        Listen::new(Foreign::<_, true>(future.into_future()))
    }

    /// Runs a future to its end even if the leaf is asked to stop, and leaves the stop for the next
    /// wait. Waits inside it do not hear the stop. The grace period still applies.
    pub fn shield<F: IntoFuture>(self, future: F) -> impl Future<Output = F::Output> {
        let shielded = Listen::new(Foreign::<_, false>(future.into_future()));
        shielded.map(|output| output.expect("a stop does not end a shield"))
    }

    /// A token for work that this leaf spawns. Any kind of stop cancels it, and so does a panic;
    /// the leaf ending by itself does not.
    ///
    /// Taking it makes the leaf a listener from then on, so the leaf must end when it is cancelled.
    pub fn stop_token(self) -> CancellationToken {
        in_leaf(|scope| {
            let token = scope.leaf_details(|details| details.token());
            if scope.leaf.has(flag::ASKED) {
                token.cancel();
            }
            token
        })
    }

    /// Who asked this leaf to stop, from the request on. In a cleanup it is who stopped the child.
    pub fn stop_reason(self) -> Option<StopReason> {
        in_tree(|scope| Some(scope.reason(scope.request.get()?)))
    }
}

enum Timer {
    For(Nanos),
    Until(Time),
}

impl Awaited for Timer {
    type Output = ();

    #[inline]
    fn begin(mut self: Pin<&mut Self>, scope: &Scope<'_>) {
        if let Self::For(length) = *self {
            *self = Self::Until(scope.now.after(length));
        }
    }

    #[inline]
    fn poll(self: Pin<&mut Self>, scope: &Scope<'_>, _: &mut Context<'_>) -> Result<(), Time> {
        match *self {
            Self::Until(deadline) if deadline > scope.now => Err(deadline),
            _ => Ok(()),
        }
    }
}

struct NextFrame;

impl Awaited for NextFrame {
    type Output = ();

    const YIELDS: bool = true;

    #[inline]
    fn poll(self: Pin<&mut Self>, _: &Scope<'_>, _: &mut Context<'_>) -> Result<(), Time> {
        Ok(())
    }
}

#[pin_project]
struct Foreign<F, const IS_STOPPABLE: bool>(#[pin] F);

impl<F: Future, const IS_STOPPABLE: bool> Awaited for Foreign<F, IS_STOPPABLE> {
    type Output = F::Output;

    const IS_STOPPABLE: bool = IS_STOPPABLE;

    #[inline]
    fn poll(
        mut self: Pin<&mut Self>,
        scope: &Scope<'_>,
        task: &mut Context<'_>,
    ) -> Result<F::Output, Time> {
        let mut poll = || self.as_mut().project().0.poll(task);
        let polled = if IS_STOPPABLE { poll() } else { scope.leaf.shielded(poll) };
        match polled {
            Poll::Ready(output) => Ok(output),
            Poll::Pending => Err(Time::NEVER),
        }
    }
}
