//! Time and stopping: what a node is told by those above it, and how it holds a child.

use std::cell::Cell;
use std::future::poll_fn;
use std::ops::Deref;
use std::pin::{Pin, pin};
use std::rc::Rc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use arborway::{Halt, Outcome, StopCause};
pub(super) use futures::pending as next_poll;

use super::agent::{Agent, World};
use crate::generate::GRACE;
use crate::generate::spec::Spec;
use crate::support::{FRAME, STOPPED};

#[derive(Clone)]
pub(super) struct Scope {
    pub(super) world: Rc<World>,
    agent: Rc<Agent>,
    stop: Rc<Stop>,
    /// The grace period of the requests that are made here.
    grace: u32,
    /// In a cleanup, who stopped the child.
    cleans_up_after: Option<StopCause>,
}

/// A place where a stop can be asked for. It travels down, until it meets a mask.
#[derive(Default)]
struct Stop {
    cause: Cell<Option<StopCause>>,
    above: Option<Rc<Self>>,
}

impl Stop {
    fn cause(&self) -> Option<StopCause> {
        self.cause.get().or_else(|| self.above.as_ref()?.cause())
    }
}

impl Deref for Scope {
    type Target = Agent;

    fn deref(&self) -> &Agent {
        &self.agent
    }
}

impl Scope {
    pub(super) fn root(world: Rc<World>, agent: Rc<Agent>) -> Self {
        Self { world, agent, stop: Rc::default(), grace: GRACE, cleans_up_after: None }
    }

    /// The agent's clock.
    pub(super) fn now(&self) -> Duration {
        self.world.now() - self.time_paused.get()
    }

    /// How many frames have begun. A flush before the first tick is no part of the first.
    pub(super) fn frame(&self) -> u64 {
        self.world.frame.get() + u64::from(!self.world.frame_length.get().is_zero())
    }

    pub(super) fn after(&self, frames: u32) -> Duration {
        self.now() + FRAME * frames
    }

    pub(super) fn with_grace(&self, grace: u32) -> Self {
        Self { grace, ..self.clone() }
    }

    /// Hides outside requests. Their deadline holds, since whoever asked will drop the branch.
    pub(super) fn masked(&self) -> Self {
        Self { stop: Rc::default(), ..self.clone() }
    }

    pub(super) fn for_cleanup(&self) -> Self {
        Self { cleans_up_after: self.stop_reason(), ..self.masked() }
    }

    /// Who was the first to ask this node to stop.
    pub(super) fn stop_cause(&self) -> Option<StopCause> {
        self.stop.cause()
    }

    pub(super) fn stop_reason(&self) -> Option<StopCause> {
        self.stop_cause().or(self.cleans_up_after)
    }

    pub(super) fn is_stopping(&self) -> bool {
        self.stop_cause().is_some()
    }

    pub(super) fn go_on(&self) -> Outcome {
        if self.is_stopping() { STOPPED } else { Ok(()) }
    }

    /// Waits for `find` to give something. A stop wins, even if that was also due.
    pub(super) async fn wait_for<T>(&self, mut find: impl FnMut() -> Option<T>) -> Result<T, Halt> {
        loop {
            self.go_on()?;
            if let Some(found) = find() {
                return Ok(found);
            }
            next_poll!();
        }
    }

    /// Awaits `work`. Once a stop has come, `rest` goes before each poll, so that no key wakes it.
    pub(super) async fn resting_in_a_stop<F: Future>(&self, rest: impl Fn(), work: F) -> F::Output {
        let mut work = pin!(work);
        poll_fn(|task| {
            if self.is_stopping() {
                rest();
            }
            work.as_mut().poll(task)
        })
        .await
    }

    /// Not the same as a frame's length: a flush after a pause is a new frame at the old time.
    pub(super) async fn next_frame(&self) -> Outcome {
        let began_in = self.frame();
        self.wait_for(|| (self.frame() != began_in).then_some(())).await
    }

    pub(super) async fn wait_until(&self, deadline: Duration) -> Outcome {
        self.wait_for(|| (self.now() >= deadline).then_some(())).await
    }

    pub(super) async fn wait(&self, frames: u32) -> Outcome {
        self.wait_until(self.after(frames)).await
    }
}

/// A running child that its parent can stop. Dropping it is a ForceStop.
pub(super) struct Branch<'a> {
    node: Option<&'a Spec>,
    scope: Scope,
    /// `None` once it has been dropped for want of grace.
    run: Option<Pin<Box<dyn Future<Output = Outcome> + 'a>>>,
    deadline: Option<Duration>,
    wind_down: Option<Rc<()>>,
}

impl<'a> Branch<'a> {
    /// Nothing happens until the first poll.
    pub(super) fn new(node: &'a Spec, parent: &Scope) -> Self {
        let mut branch = Self::of(parent, |scope| async move { super::run(node, &scope).await });
        branch.node = Some(node);
        branch
    }

    /// A branch over any work, which is given the scope that a stop will come by.
    pub(super) fn of<F>(parent: &Scope, work: impl FnOnce(Scope) -> F) -> Self
    where
        F: Future<Output = Outcome> + 'a,
    {
        let stop = Rc::new(Stop { cause: Cell::new(None), above: Some(Rc::clone(&parent.stop)) });
        let scope = Scope { stop, ..parent.clone() };
        let run = Box::pin(work(scope.clone()));
        Self { node: None, scope, run: Some(run), deadline: None, wind_down: None }
    }

    /// RequestStop, with the grace period or `within` if that is shorter.
    pub(super) fn ask(&mut self, cause: StopCause, within: Option<u32>) {
        if !self.scope.is_stopping() {
            self.scope.stop.cause.set(Some(cause));
        }
        let grace = within.map_or(self.scope.grace, |within| within.min(self.scope.grace));
        let deadline = self.scope.after(grace);
        self.deadline = Some(self.deadline.map_or(deadline, |earlier| earlier.min(deadline)));
        self.wind_down = Some(Rc::clone(&self.scope.wind_downs));
        if grace == 0 {
            self.run = None;
        }
    }

    pub(super) fn has_expired(&self) -> bool {
        self.run.is_none()
    }

    /// At the deadline, this is the child's last poll.
    pub(super) fn poll(&mut self) -> Option<Outcome> {
        let Some(run) = &mut self.run else { return Some(STOPPED) };
        match run.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(outcome) => Some(outcome),
            Poll::Pending if self.deadline.is_some_and(|at| self.scope.now() >= at) => {
                self.run = None;
                Some(STOPPED)
            }
            Poll::Pending => None,
        }
    }

    pub(super) async fn end(&mut self) -> Outcome {
        loop {
            if let Some(outcome) = self.poll() {
                return outcome;
            }
            next_poll!();
        }
    }

    /// The old branch has ended before anything takes its place.
    pub(super) async fn stop(mut self, cause: StopCause, within: Option<u32>) {
        self.ask(cause, within);
        _ = self.end().await;
        self.node.iter().for_each(|node| super::guards::forget(node, &self.scope));
    }

    /// A child that was started by hand counts as running before its first poll.
    pub(super) fn is_placed(&self) -> bool {
        self.node.is_some_and(|node| self.scope.running.is_placed(node))
    }

    /// Runs the child to its end, unless `object` gives something first.
    pub(super) async fn run_unless<T>(
        &mut self,
        mut object: impl FnMut() -> Option<T>,
    ) -> Result<Outcome, T> {
        if self.is_placed() {
            object().map_or(Ok(()), Err)?;
        }
        match self.poll() {
            Some(outcome) => Ok(outcome),
            None => self.go_on_unless(object).await,
        }
    }

    /// The same from the next poll on. `object` is asked before the child is polled, and not once a
    /// stop has come.
    pub(super) async fn go_on_unless<T>(
        &mut self,
        mut object: impl FnMut() -> Option<T>,
    ) -> Result<Outcome, T> {
        loop {
            next_poll!();
            if !self.scope.is_stopping() {
                object().map_or(Ok(()), Err)?;
            }
            if let Some(outcome) = self.poll() {
                return Ok(outcome);
            }
        }
    }
}

impl Drop for Branch<'_> {
    fn drop(&mut self) {
        self.node.iter().for_each(|node| self.scope.running.unplace(node));
    }
}

/// Does something when a node ends, even if it is dropped.
pub(super) struct Defer<F: FnMut()>(pub(super) F);

impl<F: FnMut()> Drop for Defer<F> {
    fn drop(&mut self) {
        self.0();
    }
}
