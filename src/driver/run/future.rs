//! The future, and its options.

use std::cell::Cell;
use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use pin_project::{pin_project, pinned_drop};
use serde::Serialize;
use tokio::sync::oneshot;
use tokio::time::{Sleep, sleep_until};
use tokio_util::sync::CancellationToken;

use super::frame_clock::FrameClock;
use crate::base::prefetch::prefetch;
use crate::base::wakers::{Subscriber, TaskId};
use crate::driver::agent::{Agent, Due, TurnStart};
use crate::driver::exit::Exit;
use crate::driver::saving::copy::AgentsCopy;
use crate::driver::tokens::Tokens;
use crate::engine::context::budget;
use crate::engine::context::host::{Call, Host};
use crate::engine::context::plan::NextPoll;
use crate::engine::context::scope::IdleScope;
use crate::engine::context::tick::Tick;
use crate::engine::observe::observers::Observer;
use crate::model::stop::Stop;
use crate::{
    AgentId, Board, Mailbox, NodeRef, Outcome, SharedBoard, Snapshot, SnapshotError, Tree,
};

impl<A: Send + 'static> Tree<A> {
    /// Runs one agent, as a future for any tokio runtime that has its timer enabled.
    pub fn run(&self, agent: A) -> Run<A> {
        self.run_in(agent, ())
    }
}

impl<A: Send + 'static, W: 'static> Tree<A, W> {
    /// Like [`run`](Tree::run), with a world of the agent's own, which the [`Exit`] hands back.
    pub fn run_in(&self, agent: A, world: W) -> Run<A, W> {
        Run::new(Agent::new(&self.definition), agent, world, Tick::default())
    }
}

type Capture<A> = fn(&A, &Agent, &Tick) -> Result<Snapshot, SnapshotError>;

fn capture<A: Serialize>(data: &A, agent: &Agent, tick: &Tick) -> Result<Snapshot, SnapshotError> {
    let mut copy = AgentsCopy::default();
    copy.begin(tick, tick.frame.wrapping_add(1), 1, true)?;
    copy.add(AgentId::SOLE, data, agent, false)?;
    copy.into_snapshot()
}

/// One agent's tree as a future, on tokio's clock. Made by [`Tree::run`].
///
/// Game time starts at the first poll, and follows a paused tokio clock too.
///
/// # Cancel safety
///
/// Dropping it is a ForceStop, except that the agent's data is dropped too.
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
pub struct Run<A: 'static, W: 'static = ()> {
    agent: Agent,
    /// What boards know it by.
    id: TaskId,
    /// Handed back by the last poll.
    parts: Option<(A, W)>,
    tick: Tick,
    frame_clock: FrameClock,
    tokens: Tokens,
    capture: Option<Capture<A>>,
    #[pin]
    timer: Option<Sleep>,
}

impl<A: 'static, W: 'static> Run<A, W> {
    pub(in crate::driver) fn new(agent: Agent, data: A, world: W, mut tick: Tick) -> Self {
        // An own board that was made later would have no waker at hand to watch it with.
        if agent.state.sole_shared_board().is_some() {
            agent.state.own_board(|_| {});
        }
        tick.observers.never_pause = true;
        Self {
            agent,
            id: TaskId::new(),
            parts: Some((data, world)),
            tick,
            frame_clock: FrameClock::default(),
            tokens: Tokens::default(),
            capture: None,
            timer: None,
        }
    }

    /// RequestStop: when `token` is cancelled, the running leaves are asked to stop, and the run
    /// ends once they have or the grace period is over.
    pub fn request_stop_on(mut self, token: CancellationToken) -> Self {
        self.tokens.add(Stop::REQUEST, token);
        self
    }

    /// ForceStop: when `token` is cancelled, the tree is dropped and no cleanup runs.
    pub fn force_stop_on(mut self, token: CancellationToken) -> Self {
        self.tokens.add(Stop::Force, token);
        self
    }

    /// When `token` is cancelled, the run is saved and dropped silently. It ends with
    /// [`Halt::Suspended`](crate::Halt::Suspended) and an [`Exit::snapshot`].
    pub fn suspend_on(mut self, token: CancellationToken) -> Self
    where
        A: Serialize,
    {
        self.tokens.add(Stop::Suspend, token);
        self.capture = Some(capture);
        self
    }

    /// Sets the grace period, which is 5 seconds by default.
    pub fn grace(mut self, period: Duration) -> Self {
        self.tick.grace = period.into();
        self
    }

    /// Sets the length of a frame, which is a sixtieth of a second by default and at least 1 ms.
    pub fn frame_period(mut self, period: Duration) -> Self {
        self.frame_clock.set_period(period.into());
        self
    }

    /// Seeds the agent's generator. The default seed is 0, so runs of one tree roll alike.
    pub fn seed(mut self, seed: u64) -> Self {
        self.tick.seed = seed;
        self
    }

    /// Adds an observer beside any others.
    pub fn add_observer(mut self, observer: Observer) -> Self {
        self.tick.observers.add(observer);
        self.tick.observes_all = true;
        self
    }

    /// Switches [`tracing`] on, as [`Stage::set_traced`](crate::Stage::set_traced) does.
    pub fn traced(mut self) -> Self {
        self.agent.instruct().debug.is_traced = true;
        self
    }

    /// Makes `shared` the parent of the agent's board.
    pub fn share_board(self, shared: &SharedBoard) -> Self {
        let agent = self.agent.as_ref(AgentId::SOLE, Subscriber::Task(self.id, Waker::noop()));
        agent.unwatch_all(false);
        agent.own_board().set_parent(Some(shared));
        self
    }

    /// The nodes that the agent is in, parents first, as for a [drawing](crate::draw).
    pub fn running(&self) -> Vec<NodeRef> {
        self.agent.running()
    }

    /// The agent's own board, which can be written while it runs.
    pub fn board(&self) -> Board {
        self.agent.state.own_board(|_| {}).clone()
    }

    /// The agent's mailbox, which can be sent to while it runs.
    pub fn mailbox(&self) -> Mailbox {
        self.agent.state.mailbox().clone()
    }
}

impl<A: 'static, W: 'static> Future for Run<A, W> {
    type Output = Exit<A, W>;

    fn poll(self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<Self::Output> {
        // Reading the clock takes as long as these loads, which would otherwise come one by one.
        prefetch(&*self, size_of::<Run<()>>());
        self.agent.block.prefetch();
        let mut this = self.project();
        let (agent, tick, frame_clock) = (this.agent, this.tick, this.frame_clock);
        let (data, world) = this.parts.as_mut().expect("a `Run` was polled after it ended");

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
                if !alone.0.take().is_some_and(|stop| agent.order(stop, tick.now)) {
                    break Some(next);
                }
            }
        });
        let Some(wake_at) = next.map(NextPoll::time) else {
            let mut end = end.expect("an agent with no next poll has ended");
            agent.leave(&mut end, tick);
            let (data, world) = this.parts.take().expect("they were there a moment ago");
            return Poll::Ready(Exit { snapshot, ..end.into_exit(data, world) });
        };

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

#[pinned_drop]
impl<A: 'static, W: 'static> PinnedDrop for Run<A, W> {
    fn drop(self: Pin<&mut Self>) {
        let this = self.project();
        if let Some((data, world)) = this.parts {
            let host: &dyn Host<A, Tree<A, W>> = &Alone::default();
            let mut scope = IdleScope::new(this.tick, world, &host);
            let subscriber = Subscriber::Task(*this.id, Waker::noop());
            this.agent.drop_tree(&mut scope.lend(data), AgentId::SOLE, subscriber);
        }
    }
}

impl<A, W> fmt::Debug for Run<A, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tree = &self.agent.tree().outline().name;
        f.debug_struct("Run").field("tree", tree).finish_non_exhaustive()
    }
}

/// The host of an agent that has no others to reach. It holds the stop that the agent gave itself.
#[derive(Default)]
struct Alone(Cell<Option<Stop>>);

impl<A, T> Host<A, T> for Alone {
    fn read_other(&self, _: AgentId, _: &mut dyn FnMut(&A)) {}

    fn mailbox(&self, _: AgentId) -> Option<Mailbox> {
        None
    }

    fn spawn(&self, _: &T, _: A, _: Option<AgentId>) -> Option<AgentId> {
        None
    }

    fn call(&self, call: Call) {
        match call {
            Call::RequestStop(AgentId::SOLE) => self.0.set(self.0.get().or(Some(Stop::REQUEST))),
            Call::ForceStop(AgentId::SOLE) => self.0.set(Some(Stop::Force)),
            _ => {}
        }
    }

    fn watch_exit(&self, _: AgentId, _: AgentId, _: oneshot::Sender<Outcome>) {}
}
