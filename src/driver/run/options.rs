//! A run's options, and the ways to reach its agent.

use std::task::Waker;
use std::time::Duration;

use serde::Serialize;
use tokio_util::sync::CancellationToken;

use super::future::Run;
use super::parts::Parts;
use crate::base::random;
use crate::base::wakers::Subscriber;
use crate::driver::agent::Agent;
use crate::driver::saving::copy::AgentsCopy;
use crate::engine::context::tick::Tick;
use crate::engine::observe::observers::Observer;
use crate::model::stop::Stop;
use crate::{AgentId, Board, Mailbox, NodeRef, SharedBoard, Snapshot, SnapshotError};

impl<A: 'static, W: 'static, P: Parts<A, W>> Run<A, W, P> {
    /// RequestStop: when `token` is cancelled, the running leaves are asked to stop, and the run
    /// ends once they have or the grace period is over.
    pub fn request_stop_on(mut self, token: CancellationToken) -> Self {
        self.tokens.add(Stop::REQUEST, token);
        self
    }

    /// RequestStop, with [`StopCause::Timeout`](crate::StopCause::Timeout), once `limit` has passed
    /// since the first poll. Cleanups run, so the run can last for the [grace period](Self::grace)
    /// beyond that. [`Exit::timed_out`](crate::Exit::timed_out) tells this stop from others.
    ///
    /// It keeps time as [`timeout`](crate::Decorate::timeout) does: a tree that ends just as the
    /// limit is reached has its result. Of several limits, the shortest holds.
    ///
    /// Like a token, the limit is not saved, so give a [restored](crate::Tree::restore) run a new one.
    /// A stop that it has already asked for is saved, and goes on.
    ///
    /// ```
    /// use std::time::Duration;
    /// use arborway::prelude::*;
    ///
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() {
    /// let refund = effect("refund", |gold: &mut u32, _| *gold += 10);
    /// let trade = Tree::new("trade", idle().finally(refund));
    /// let exit = trade.run(90).request_stop_after(Duration::from_secs(30)).await;
    /// assert_eq!((exit.timed_out(), exit.agent), (true, 100));
    /// # }
    /// ```
    #[doc(alias = "timeout", alias = "deadline")]
    pub fn request_stop_after(mut self, limit: Duration) -> Self {
        self.stop_at = self.stop_at.min(self.tick.now.after(limit.into()));
        self
    }

    /// ForceStop: when `token` is cancelled, the tree is dropped and no cleanup runs.
    pub fn force_stop_on(mut self, token: CancellationToken) -> Self {
        self.tokens.add(Stop::Force, token);
        self
    }

    /// When `token` is cancelled, the run is saved and dropped silently. It ends with
    /// [`Halt::Suspended`](crate::Halt::Suspended) and an [`Exit::snapshot`](crate::Exit::snapshot).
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

    /// Seeds the agent's generator. The default seed is 0, so runs of one tree roll alike, unless
    /// they are given other seeds or a [fresh one](Self::fresh_seed).
    pub fn seed(mut self, seed: u64) -> Self {
        self.tick.seed = seed;
        self
    }

    /// Gives the run a seed that differs from run to run and from process to process, and so dice
    /// of its own. The generator is not cryptographic. To be able to replay a run, choose a
    /// [`seed`](Self::seed) yourself and log it.
    ///
    /// ```
    /// use arborway::prelude::*;
    ///
    /// # #[tokio::main(flavor = "current_thread")] async fn main() {
    /// let chest = Tree::new("chest", action("roll", async |cx: Cx<f64>| {
    ///     cx.with(|loot, _| *loot = cx.random());
    ///     Ok(())
    /// }));
    /// assert_eq!(chest.run(0.0).await.agent, chest.run(0.0).await.agent);
    /// assert_ne!(chest.run(0.0).fresh_seed().await.agent, chest.run(0.0).fresh_seed().await.agent);
    /// # }
    /// ```
    #[doc(alias = "random", alias = "entropy")]
    pub fn fresh_seed(self) -> Self {
        self.seed(random::fresh())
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
        self.agent.state.mailbox(|_| {}).clone()
    }
}

fn capture<A: Serialize>(data: &A, agent: &Agent, tick: &Tick) -> Result<Snapshot, SnapshotError> {
    let mut copy = AgentsCopy::default();
    copy.begin(tick, tick.frame.wrapping_add(1), 1, true)?;
    copy.add(AgentId::SOLE, tick.lifelong_ids.term_of(AgentId::SOLE), data, agent, false)?;
    copy.into_snapshot()
}
