//! The future.

use std::fmt;
use std::marker::PhantomData;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use pin_project::{pin_project, pinned_drop};
use tokio::time::{Sleep, sleep_until};

use super::alone::Alone;
use super::frame_clock::FrameClock;
use super::parts::Parts;
use crate::base::prefetch::prefetch;
use crate::base::time::Time;
use crate::base::wakers::{Subscriber, TaskId};
use crate::driver::agent::{Agent, Due, TurnStart};
use crate::driver::exit::Exit;
use crate::driver::tokens::Tokens;
use crate::engine::context::budget;
use crate::engine::context::host::Host;
use crate::engine::context::plan::NextPoll;
use crate::engine::context::scope::IdleScope;
use crate::engine::context::tick::Tick;
use crate::model::stop::Stop;
use crate::{AgentId, Snapshot, SnapshotError, StopCause, Tree};

const TIMEOUT: Stop = Stop::Request(StopCause::Timeout);

type Capture<A> = fn(&A, &Agent, &Tick) -> Result<Snapshot, SnapshotError>;

/// One agent's tree as a future, on tokio's clock. Made by [`Tree::run`].
///
/// Game time starts at the first poll, and follows a paused tokio clock too. All runs roll the same
/// dice, unless they are given a [`fresh_seed`](Self::fresh_seed).
///
/// `P` is how it holds agent and world. Leave it out, or write [`BorrowedRun`].
///
/// # Cancel safety
///
/// Dropping it is a ForceStop, except that the agent's data is dropped too. A [`BorrowedRun`]
/// leaves the data with its owner.
///
/// # Panics
///
/// If it has to wait for game time outside a tokio runtime, or in one whose timer is off.
///
/// ```
/// use std::time::Duration;
/// use arborway::prelude::*;
/// use tokio_util::sync::CancellationToken;
///
/// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() {
/// let stop = CancellationToken::new();
/// let task = tokio::spawn(Tree::new("sentry", idle()).run("Bob").request_stop_on(stop.clone()));
/// tokio::time::sleep(Duration::from_secs(60)).await;
/// stop.cancel();
/// let exit = task.await.unwrap();
/// assert_eq!((exit.outcome, exit.agent), (Err(Halt::Stopped), "Bob"));
/// # }
/// ```
#[pin_project(PinnedDrop)]
#[must_use = "a run does nothing unless it is awaited"]
pub struct Run<A: 'static, W: 'static = (), P: Parts<A, W> = (A, W)> {
    pub(super) agent: Agent,
    /// What boards know it by.
    pub(super) id: TaskId,
    /// Given up by the last poll.
    parts: Option<P>,
    pub(super) tick: Tick,
    pub(super) frame_clock: FrameClock,
    pub(super) tokens: Tokens,
    /// When its time limit runs out, unless it already has.
    pub(super) stop_at: Time,
    pub(super) capture: Option<Capture<A>>,
    #[pin]
    timer: Option<Sleep>,
    world: PhantomData<fn() -> W>,
}

/// A [`Run`] that borrows agent and world, and has all the same options. Made by [`Tree::run_mut`].
///
/// Its [`Exit`] holds neither, so they can be used again as soon as it has ended.
///
/// # Cancel safety
///
/// Dropping it is a ForceStop: no cleanup runs, `Drop` guards still reach agent and world, and what
/// the tree has done to them stays done. For a time limit that lets cleanups run, use
/// [`request_stop_after`](Run::request_stop_after).
pub type BorrowedRun<'a, A, W = ()> = Run<A, W, (&'a mut A, &'a mut W)>;

impl<A: 'static, W: 'static> Run<A, W> {
    pub(in crate::driver) fn new(agent: Agent, data: A, world: W, tick: Tick) -> Self {
        Self::holding(agent, (data, world), tick)
    }
}

impl<A: 'static, W: 'static, P: Parts<A, W>> Run<A, W, P> {
    pub(super) fn holding(agent: Agent, parts: P, mut tick: Tick) -> Self {
        // An own board that was made later would have no waker at hand to watch it with.
        if agent.state.sole_shared_board().is_some() {
            agent.state.own_board(|_| {});
        }
        tick.observers.never_pause = true;
        Self {
            agent,
            id: TaskId::new(),
            parts: Some(parts),
            tick,
            frame_clock: FrameClock::default(),
            tokens: Tokens::default(),
            stop_at: Time::NEVER,
            capture: None,
            timer: None,
            world: PhantomData,
        }
    }

    /// `hand_back` says what the exit holds of the parts.
    #[inline(always)]
    fn poll_to_exit<B, X>(
        self: Pin<&mut Self>,
        task: &mut Context<'_>,
        hand_back: impl FnOnce(P) -> (B, X),
    ) -> Poll<Exit<B, X>> {
        // Reading the clock takes as long as these loads, which would otherwise come one by one.
        prefetch(&*self, size_of::<Run<()>>());
        self.agent.block.prefetch();
        let mut this = self.project();
        let (agent, tick, frame_clock) = (this.agent, this.tick, this.frame_clock);
        let (data, world) = this.parts.as_mut().expect("a `Run` was polled after it ended").lend();

        let is_first = !frame_clock.has_started();
        frame_clock.set_clock(tick);
        if is_first && let Some(id) = tick.observers.arrivals.pop() {
            agent.report_arrival(id, tick);
        }
        let mut snapshot = None;
        if let Some(stop) = this.tokens.poll(task.waker()) {
            let capture = this.capture.filter(|_| stop == Stop::Suspend);
            snapshot = capture.map(|capture| Box::new(capture(data, agent, tick)));
            agent.order(stop, tick.now);
        }

        let alone = Alone::default();
        let host: &dyn Host<A, Tree<A, W>> = &alone;
        let mut scope = IdleScope::new(tick, world, &host);
        // Tokio does not say why a task is polled.
        let subscriber = Subscriber::Task(*this.id, task.waker());
        let start = TurnStart { id: AgentId::SOLE, subscriber, due: Due::Woken, is_frame: true };
        let mut end = None;
        let next = budget::with_budget(|_budget| {
            loop {
                let next = agent.advance(&mut scope.lend(data), start, &mut end)?;
                // After the tree's poll, since a result beats a timeout.
                let stop = alone.take_stop().or_else(|| take_timeout(this.stop_at, tick.now));
                if !stop.is_some_and(|stop| agent.order(stop, tick.now)) {
                    break Some(next);
                }
            }
        });
        let Some(wake_at) = next.map(NextPoll::time) else {
            let mut end = end.expect("an agent with no next poll has ended");
            agent.leave(&mut end, tick);
            let timed_out = agent.stop() == Some(TIMEOUT);
            let (data, world) = hand_back(this.parts.take().expect("they were there a moment ago"));
            return Poll::Ready(Exit { snapshot, timed_out, ..end.into_exit(data, world) });
        };

        let wake_at = wake_at.min(*this.stop_at);
        match (frame_clock.plan(wake_at, tick), this.timer.as_mut().as_pin_mut()) {
            (Some(deadline), Some(timer)) if timer.deadline() == deadline => {}
            (Some(deadline), Some(timer)) => timer.reset(deadline),
            (deadline, _) => this.timer.set(deadline.map(sleep_until)),
        }
        if this.timer.as_pin_mut().is_some_and(|timer| timer.poll(task).is_ready()) {
            task.waker().wake_by_ref();
        }
        Poll::Pending
    }
}

/// The stop for a time limit that has run out. It is given once.
#[inline]
fn take_timeout(stop_at: &mut Time, now: Time) -> Option<Stop> {
    (*stop_at <= now).then(|| {
        *stop_at = Time::NEVER;
        TIMEOUT
    })
}

impl<A: 'static, W: 'static> Future for Run<A, W> {
    type Output = Exit<A, W>;

    fn poll(self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<Self::Output> {
        self.poll_to_exit(task, |parts| parts)
    }
}

// Two lifetimes, since rustc forgets that they are one when it checks that a caller is `Send`.
impl<A: 'static, W: 'static> Future for Run<A, W, (&mut A, &mut W)> {
    type Output = Exit<()>;

    fn poll(self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<Self::Output> {
        self.poll_to_exit(task, |_| ((), ()))
    }
}

#[pinned_drop]
impl<A: 'static, W: 'static, P: Parts<A, W>> PinnedDrop for Run<A, W, P> {
    fn drop(self: Pin<&mut Self>) {
        let this = self.project();
        if let Some((data, world)) = this.parts.as_mut().map(P::lend) {
            let host: &dyn Host<A, Tree<A, W>> = &Alone::default();
            let mut scope = IdleScope::new(this.tick, world, &host);
            let subscriber = Subscriber::Task(*this.id, Waker::noop());
            this.agent.drop_tree(&mut scope.lend(data), AgentId::SOLE, subscriber);
        }
    }
}

impl<A, W, P: Parts<A, W>> fmt::Debug for Run<A, W, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tree = &self.agent.tree().outline().name;
        f.debug_struct("Run").field("tree", tree).finish_non_exhaustive()
    }
}
