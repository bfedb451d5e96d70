//! One agent as a future.

use std::cell::Cell;
use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use pin_project::{pin_project, pinned_drop};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::oneshot;
use tokio::time::{Sleep, sleep_until};
use tokio_util::sync::CancellationToken;

use super::duties::Tokens;
use super::exit::Exit;
use super::metronome::Metronome;
use super::mind::Mind;
use super::saving::capture::capture_run;
use super::turn::{Advanced, Occasion};
use crate::base::prefetch::prefetch;
use crate::engine::budget;
use crate::engine::host::{Call, Host};
use crate::engine::loan::Loan;
use crate::engine::observers::Observer;
use crate::engine::scope::Tick;
use crate::engine::stop::Stop;
use crate::{
    AgentId, Board, Mailbox, NodeRef, Outcome, Restore, RestoreError, SharedBoard, Snapshot,
    SnapshotError, Tree,
};

impl<A: Send + 'static> Tree<A> {
    /// Runs one agent, as a future for any tokio runtime that has its timer enabled.
    pub fn run(&self, agent: A) -> Run<A> {
        self.run_in(agent, ())
    }

    /// Carries on with a run that was [suspended](Run::suspend_on), perhaps on another host. For a
    /// world and other options, see [`Restore::into_run`].
    pub fn resume(&self, snapshot: &Snapshot) -> Result<Run<A>, RestoreError>
    where
        A: DeserializeOwned,
    {
        Restore::new(snapshot, [self]).into_run(())
    }
}

impl<A: Send + 'static, W: 'static> Tree<A, W> {
    /// Like [`run`](Tree::run), with a world of the agent's own, which the [`Exit`] hands back.
    pub fn run_in(&self, agent: A, world: W) -> Run<A, W> {
        Run::new(Mind::new(&self.definition), agent, world, Tick::default())
    }
}

type Capture<A> = fn(&A, &Mind, &Tick) -> Result<Snapshot, SnapshotError>;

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
    mind: Mind,
    /// Handed back by the last poll.
    parts: Option<(A, W)>,
    tick: Tick,
    metronome: Metronome,
    tokens: Tokens,
    capture: Option<Capture<A>>,
    #[pin]
    timer: Option<Sleep>,
}

impl<A: 'static, W: 'static> Run<A, W> {
    pub(super) fn new(mind: Mind, agent: A, world: W, mut tick: Tick) -> Self {
        tick.observers.never_pause = true;
        Self {
            mind,
            parts: Some((agent, world)),
            tick,
            metronome: Metronome::default(),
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
        self.capture = Some(capture_run);
        self
    }

    /// Sets the grace period, which is 5 seconds by default.
    pub fn grace(mut self, period: Duration) -> Self {
        self.tick.grace = period.into();
        self
    }

    /// Sets the length of a frame, which is a sixtieth of a second by default and at least 1 ms.
    pub fn frame_period(mut self, period: Duration) -> Self {
        self.metronome.set_period(period.into());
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
        self.mind.duties().scrutiny.is_traced = true;
        self
    }

    /// Makes `shared` the parent of the agent's board.
    pub fn share_board(self, shared: &SharedBoard) -> Self {
        self.mind.extras().board().set_parent(Some(shared));
        self
    }

    /// The nodes that the agent is in, parents first, as for a [drawing](crate::draw).
    pub fn running(&self) -> Vec<NodeRef> {
        self.mind.running()
    }

    /// The agent's own board, which can be written while it runs.
    pub fn board(&self) -> Board {
        self.mind.extras().board().clone()
    }

    /// The agent's mailbox, which can be sent to while it runs.
    pub fn mailbox(&self) -> Mailbox {
        self.mind.extras().mailbox().clone()
    }
}

impl<A: 'static, W: 'static> Future for Run<A, W> {
    type Output = Exit<A, W>;

    fn poll(self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<Self::Output> {
        // Reading the clock takes as long as these loads, which would otherwise come one by one.
        prefetch(&*self, size_of::<Run<()>>());
        self.mind.prefetch();
        let mut this = self.project();
        let (mind, tick, metronome) = (this.mind, this.tick, this.metronome);
        let (agent, world) = this.parts.as_mut().expect("a `Run` was polled after it ended");

        let is_first = !metronome.has_started();
        metronome.set_clock(tick);
        if is_first && let Some(id) = tick.observers.arrivals.pop() {
            mind.report_arrival(id, tick);
        }
        let mut snapshot = None;
        if let Some(stop) = this.tokens.poll(task.waker()) {
            let capture = this.capture.filter(|_| stop == Stop::Suspend);
            snapshot = capture.map(|capture| Box::new(capture(agent, mind, tick)));
            mind.order(stop, tick.now);
        }

        let host = Alone::default();
        let occasion = Occasion { id: AgentId::SOLE, tick, waker: task.waker(), is_frame: true };
        let advanced = budget::one_turn(|| {
            loop {
                let advanced = mind.advance(agent, world, &host, occasion);
                let is_stopped_by_itself =
                    host.0.take().is_some_and(|stop| mind.order(stop, tick.now));
                if matches!(advanced, Advanced::Ended(_)) || !is_stopped_by_itself {
                    break advanced;
                }
            }
        });
        let wake_at = match advanced {
            Advanced::Sleeps(time) => time,
            Advanced::Ended(end) => {
                let (agent, world) = this.parts.take().expect("they were there a moment ago");
                return Poll::Ready(Exit { snapshot, ..end.into_exit(agent, world) });
            }
        };

        match (metronome.plan(wake_at, tick), this.timer.as_mut().as_pin_mut()) {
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
        if let Some((agent, world)) = this.parts {
            let host: &dyn Host<A, W> = &Alone::default();
            let occasion = Occasion {
                id: AgentId::SOLE,
                tick: this.tick,
                waker: Waker::noop(),
                is_frame: false,
            };
            this.mind.order(Stop::Force, this.tick.now);
            this.mind.take_turn(Loan::new(agent, world, &host), occasion);
        }
    }
}

impl<A, W> fmt::Debug for Run<A, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tree = &self.mind.tree().outline.name;
        f.debug_struct("Run").field("tree", tree).finish_non_exhaustive()
    }
}

/// The host of an agent that has no others to reach. It holds the stop that the agent gave itself.
#[derive(Default)]
struct Alone(Cell<Option<Stop>>);

impl<A, W> Host<A, W> for Alone {
    fn other(&self, _: AgentId) -> Option<&A> {
        None
    }

    fn mailbox(&self, _: AgentId) -> Option<Mailbox> {
        None
    }

    fn spawn(&self, _: &Tree<A, W>, _: A, _: Option<AgentId>) -> Option<AgentId> {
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
